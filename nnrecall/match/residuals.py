"""What an account leaves over: ink that is neither its example nor damage. It is given in bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnrecall.arrays import Array, Mask, grouped, spans
from nnrecall.image import marks
from nnrecall.image.components import Components
from nnrecall.image.despeckling import despeckle
from nnrecall.image.filters import dilated
from nnrecall.image.pose import Pose
from nnrecall.image.shading import Shading, may_be_shaded
from nnrecall.image.threshold import divided
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Match
from nnrecall.model.index import Index
from nnrecall.model.trained import TrainedModel

RIM = 0.25  # of a pen's width: ink so near a stroke is its edge


def beside_copies(
    index: Index, ink: Mask, known: Mask | None, examples: Array, poses: Pose
) -> Array:
    """Measure the ink that these examples, so posed, leave over in each picture."""
    bits, shape = np.zeros(len(ink)), (ink.shape[1], ink.shape[2])
    # An enlarged picture is thinned to the example's scale, at which its flips are independent.
    strides = np.maximum(poses.scale.min(axis=1).round(), 1).astype(int)
    for places in map(np.array, grouped(strides.tolist())):
        thinned = np.s_[..., :: strides[places[0]], :: strides[places[0]]]
        for rows in (places[span] for span in spans(len(places), ink[0].size)):
            drawn = poses[rows].paint(index.ink(examples[rows]), shape)[thinned]
            paper = ~dilated(drawn, _rim(index.pen)) & (known is None or known[thinned])
            bits[rows] = _marks(ink[rows][thinned], drawn, paper, index.pen)
    return bits


def beside_shapes(index: Index, ink: Mask, clean: Mask, alike: Array, turns: bool) -> Array:
    """Measure the ink that cleaning dropped from each shape, and pieces that its class lacks.

    `alike` holds, for each, some examples of its class.
    """
    bits, counts = np.full(len(ink), -np.inf), marks.piece_counts(clean)
    for row in np.flatnonzero((counts > 1).any(axis=1) | (ink > clean).any(axis=(1, 2))):
        shape = clean[row, None]
        if counts[row].max() > 1:
            examples = despeckle(index.ink(alike[row]))[0]
            expected = marks.piece_counts(examples).max(axis=0)
            if turns:  # at some angle, any two parts have a blank row between them
                expected[:] = max(len(Components(each).area) for each in examples)
            shape = shape & ~marks.surplus_pieces(clean[row], expected)
        pen = float(min(marks.stroke_widths(shape)[0], marks.widest_pen(ink.shape[1:])))
        bits[row] = _marks(ink[row, None], shape, ~dilated(shape, _rim(pen)), pen)[0]
    return bits


def outside(index: Index, picture: Pictures, part: Any, match: Match) -> float:
    """Measure the ink of one picture outside the part that was matched."""
    paper = np.ones_like(picture.light)
    paper[..., part[1].start : part[1].stop, part[2].start : part[2].stop] = False
    stray = picture.ink(index, match.negative) & paper
    return float(marks.mark_bits(stray, paper, _pen(index, match))[0])


def below_threshold(model: TrainedModel, pictures: Pictures, matches: Sequence[Match]) -> Array:
    """Measure the faint marks that two levels lose, and that the winning example lacks."""
    index, bits = model.index, np.full(len(matches), -np.inf)
    if pictures.levels is None or index.of_photographs or not model.weights.go_by_ink:
        return bits
    fine = np.array([match.by != "strokes" for match in matches])
    if not fine.all():  # a shape that is drawn anew may have what the examples have, anywhere
        fine |= not index.has_fine_marks
    shaded = np.zeros(len(matches), dtype=bool)
    for finely in False, True:
        rows = fine == finely
        shaded[rows] = may_be_shaded(pictures.levels[rows], pictures.light[rows], fine=finely)
    for row in np.flatnonzero(shaded).tolist():
        if (match := matches[row]).ranking.winners != 1:
            continue
        seen = Shading.of(pictures.levels[row], pictures.light[row], fine=fine[row])
        known = pictures.known
        paper, pen = seen.clear if known is None else seen.clear & known, _pen(index, match)
        if np.count_nonzero(seen.marks & paper) >= marks.least_mark(pen):
            shape = pictures.take(np.array([row])).ink(index, match.negative)
            unlike = _unlike_example(index, seen, match, fine[row])
            bits[row] = _marks(unlike[None], shape, paper[None], pen)[0]
    return bits


def _unlike_example(index: Index, seen: Shading, match: Match, fine: bool) -> Mask:
    levels, light = divided(index.examples.greys(np.array([match.ranking.best.example])))
    own = Shading.of(levels[0], light[0], fine=fine)
    if match.by == "strokes":  # a redrawn shape would have its shading elsewhere
        return seen.marks & (np.count_nonzero(own.marks) < marks.least_mark(index.pen))
    in_frame = Pose.upright(index.corner_of(match.ranking.best.example))
    expected = (match.pose @ in_frame)[None].paint(own.levels[None], seen.levels.shape)[0]
    expected *= -1 if match.negative else 1
    if power := np.square(expected[seen.clear]).sum():  # another paper gives another contrast
        expected *= np.clip((expected * seen.levels)[seen.clear].sum() / power, 0.5, 2)
    # A fine mark may fall a pixel to either side of its place in the example.
    taught = dilated(np.abs(expected[None]) > 2, 1)[0] & (np.abs(seen.levels) > 2)
    return np.asarray(seen.marks & (np.abs(seen.levels - expected) > 1) & ~taught)


def _pen(index: Index, match: Match) -> float:
    return index.pen * float(match.pose.scale.min())


def _marks(ink: Mask, shapes: Mask, paper: Mask, pen: float) -> Array:
    """Measure the ink on the paper, less blots."""
    bits = marks.mark_bits(ink & paper, paper, pen)
    for row in np.flatnonzero(bits > 0):
        unblotted = paper[row, None] & ~marks.blots(ink[row], shapes[row])
        bits[row] = marks.mark_bits(ink[row] & unblotted, unblotted, pen)[0]
    return bits


def _rim(pen: float) -> int:
    return max(1, round(RIM * pen))
