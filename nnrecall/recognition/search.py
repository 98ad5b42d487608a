"""The rule behind `--match auto`: believe the shortest description of the picture.

A picture can be described as noise, as a shape whose pixels follow their neighbours, or as a
stored picture plus its placement plus the pixels that differ. If the last is clearly shortest, it
is a damaged copy and is judged on pixels. Otherwise a shape is judged on its strokes, and noise is
unknown. `aligned` and `strokes` are the same rule with one of the accounts ruled out.
"""

import math

import numpy as np

from nnrecall.arrays import Array, Mask, pack
from nnrecall.errors import NnrecallError
from nnrecall.model.index import MIN_UNITS, Gallery
from nnrecall.recognition.candidates import UNKNOWN, Match, Question, plain_matches
from nnrecall.recognition.copies import Copies
from nnrecall.recognition.inks import Readings
from nnrecall.recognition.placements import guess_placements
from nnrecall.recognition.shapes import Shapes
from nnrecall.vision.description import own_bits
from nnrecall.vision.frames import size_text
from nnrecall.vision.ink import despeckle, ink_boxes, is_bar

SHAPE_BITS = 10  # the evidence that a picture is more than noise
WORKING_PIXELS = 512**2  # a picture far larger than the frame is cropped and thinned to this


def explain(gallery: Gallery, question: Question) -> list[Match]:
    patterns, top, skip = question.patterns, question.top, question.skip
    if question.match == "pixels":
        require_frame(gallery, patterns)
        return _in_place(gallery, patterns, top, skip)
    matches, nearest = [UNKNOWN] * len(patterns), np.full((len(patterns), 2), -1)
    undecided: Mask = np.ptp(patterns.view(np.uint8), axis=(1, 2)) > 0
    for blank in np.argwhere(~undecided):
        matches[blank[0]] = _blank(gallery, question.about(blank))
    if patterns.shape[1:] == gallery.frame and question.match != "strokes":
        for i, match in enumerate(_in_place(gallery, patterns, top, skip)):
            nearest[i, : len(match.ranking)] = [rank.example for rank in match.ranking[:2]]
            if undecided[i] and (gallery.units < MIN_UNITS or _lies_between(gallery, match)):
                matches[i], undecided[i] = match, False
    rows = np.flatnonzero(undecided)
    if patterns[0].size > _working_pixels(gallery):
        weighed = [_close_up(gallery, question.about(row)) for row in rows[:, None]]
    else:
        weighed = _weigh(gallery, question.about(rows), nearest[rows]) if len(rows) else []
    for row, match in zip(rows, weighed, strict=True):
        matches[row] = match
    return matches


def require_frame(gallery: Gallery, patterns: Mask) -> None:
    if patterns.shape[1:] != gallery.frame:
        raise NnrecallError(
            f"the picture is {size_text(patterns.shape[1:])} but the model's are "
            f"{size_text(gallery.frame)}, and --match pixels needs equal sizes"
        )


def _weigh(gallery: Gallery, question: Question, nearest: Array) -> list[Match]:
    """Apply the rule. `nearest` holds each picture's two nearest examples in place, or -1."""
    own = own_bits(question.patterns)
    is_shape = own.as_shape < own.as_noise - SHAPE_BITS
    readings = Readings.of(gallery, question)
    shapes = Shapes(gallery, question, readings, is_shape)
    copied: dict[int, Match] = {}
    nearly_copied: dict[int, int] = {}
    if question.match != "strokes":
        copies = Copies(gallery, readings, guess_placements(gallery, readings, shapes, nearest))
        must_copy = is_shape & (question.match == "aligned")
        copied, nearly_copied = copies.verdicts(np.minimum(*own), is_shape, must_copy, question.top)
    redrawn = {} if question.match == "aligned" else shapes.verdicts(copied.keys())
    for row, target in nearly_copied.items():
        if row in redrawn and redrawn[row].ranking[0].target != target:
            redrawn[row] = redrawn[row]._replace(sure=False)
    matches = [copied.get(row) or redrawn.get(row, UNKNOWN) for row in range(len(is_shape))]
    for reading in np.flatnonzero(is_bar(readings.clean)):  # at some scale, any bar is an I
        match = matches[row := readings.picture[reading]]
        if match.box is not None and match.negative == readings.negative[reading]:
            same_scale = np.allclose(match.box[2:], gallery.frame, rtol=0.15)
            matches[row] = match._replace(sure=match.sure and same_scale)
    return matches


def _in_place(gallery: Gallery, patterns: Mask, top: int, skip: Array) -> list[Match]:
    views = pack(patterns)
    if not top:
        return [Match("pixels", view=view) for view in views]
    return plain_matches(gallery, views, gallery.pixels.leaders(views, top, skip))


def _lies_between(gallery: Gallery, match: Match) -> bool:
    """Is every pixel that of a winner? Then it is an exact copy, or an exact tie."""
    if match.winners < 2:
        return match.winners == 1 and match.ranking[0].distance == 0
    winners = gallery.pixels.patterns[[rank.example for rank in match.ranking[: match.winners]]]
    return not np.bitwise_and.reduce(winners ^ match.view).any()


def _blank(gallery: Gallery, question: Question) -> Match:
    """A blank of any size matches a stored blank of its colour, and nothing else."""
    blank = np.full((1, *gallery.frame), question.patterns[0, 0, 0])
    match = _in_place(gallery, blank, question.top, question.skip)[0]
    if not match.winners or match.ranking[0].distance:
        return UNKNOWN
    return match._replace(box=np.array([0, 0, *question.patterns.shape[1:]]))


def _working_pixels(gallery: Gallery) -> int:
    return max(WORKING_PIXELS, 4 * gallery.units)


def _close_up(gallery: Gallery, question: Question) -> Match:
    """Explain one very large picture by the part that holds its ink, thinned out."""
    pattern = question.patterns[0]
    corner, end = np.zeros(2, dtype=int), np.array(pattern.shape)
    if not gallery.of_photographs:
        ink = pattern != (np.count_nonzero(pattern) > pattern.size / 2)
        box = ink_boxes(despeckle(ink[None])[0])[0]
        margin = max(box[2:].max(), *gallery.frame)
        corner, end = np.maximum(box[:2] - margin, 0), np.minimum(box[:2] + box[2:] + margin, end)
    stride = math.ceil(math.sqrt((end - corner).prod() / _working_pixels(gallery)))
    part = np.s_[:, corner[0] : end[0] : stride, corner[1] : end[1] : stride]
    smaller = question._replace(patterns=question.patterns[part], greys=question.greys[part])
    match = _weigh(gallery, smaller, np.full((1, 2), -1))[0]
    box = np.array([0, 0, *gallery.frame]) if match.box is None else match.box
    return match._replace(box=box * stride + (*corner, 0, 0))
