"""Asking the judge whether a picture that is all but a copy of its example differs from it."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.components import Components
from nnrecall.image.filters import dilated, flanked, opened
from nnrecall.image.levels import as_levels
from nnrecall.image.marks import stroke_widths
from nnrecall.image.pose import Pose
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Match
from nnrecall.match.verdict import Evidence
from nnrecall.model.index import Index
lazy from nnrecall.image.templates import Template
lazy from nnrecall.match.judge.net import MARGIN, Pair, mean
lazy from nnrecall.match.judge.overlay import Overlay, places, worst
lazy from nnrecall.match.judge.registration import aligned, slopes

COPY = 0.7  # likeness: a drawn board has 0.85 to its twin, nine leaves in ten under 0.6 to theirs
STROKE, PART = 4, 64  # pixels: the net has learned strokes and parts of about these sizes
FLAW = 1e-3  # of its pixels: two examples that differ in fewer are of one thing
WITNESSES = 8  # examples that must be the first again: two written ones can agree by chance
COARSEST = 32  # pixels; alignment starts at about this size
COVER = 0.1  # of the example's side: the least width of what may tear or blot it
PLAIN = 0.25  # of the example's range, by which a cover may vary
UNDER = 0.7  # of a place that a cover accounts for

_ONE_THING: WeakKeyDictionary[Index, dict[int, bool]] = WeakKeyDictionary()


def inspected(index: Index, picture: Pictures, match: Match) -> Match:
    """Return the match with the places where one picture differs, other than under a cover."""
    best, redrawn = match.ranking.best, match.by == "strokes"
    if not (redrawn or _is_worth_a_look(index, picture, match)):
        return match
    if not holds_copies(index, best.target):
        return match
    # Strokes go by the whole, so to them two digits in one frame are much alike.
    frame = _frame(index, best.example) if redrawn and not match.doubt else None
    if not match.rough and frame is None:
        return match
    # Greys tell only beside greys, and a user's threshold says to ignore what is fainter.
    toned = index.examples.has_tones[best.example] and picture.levels is not None
    levels = as_levels(picture.greys) if toned else picture.light * np.uint8(255)
    overlay = _overlay(index, best.example, levels[0], match.pose, picture.known)
    whole = match.rough and overlay.likeness[0] >= COPY
    if redrawn and not (whole or (frame is not None and _is_a_copy(overlay, frame))):
        return match
    pairs, odds = overlay.odds(overlay.roughness)
    pair, parts = pairs.take(0), places(odds[0])
    stroke = _stroke(index, best.example) / overlay.templates.pose.scale[0, 0]
    width = round(max(stroke + 1, COVER * (min(pair.seen.shape) - 2 * MARGIN)))
    # A shape that was drawn anew has been tried as a torn or blotted copy, and was none.
    real = np.flatnonzero(redrawn | ~_covered(pair, parts, width))
    lighter = parts.means(pair.seen - pair.expected)[real] > 0
    boxes = overlay.in_picture(0, parts.boxes.take(real))
    evidence = Evidence.of_places(worst(odds[0], parts)[real], lighter != index.dark_paper)
    return match._replace(differences=boxes).against(evidence)


def _is_worth_a_look(index: Index, picture: Pictures, match: Match) -> bool:
    """Say whether a copy differs other than along its outline, or by a tear from outside."""
    example = index.ink(np.array([match.ranking.best.example]))
    drawn = match.pose[None].paint(example, picture.shape)
    ink = picture.ink(index, match.negative)
    wrong = ink != drawn
    outline = np.all([dilated(each, 1) for each in (drawn, ~drawn, ink, ~ink)], axis=0)
    left, top, right, bottom = box = np.ravel(ink_boxes(wrong))
    torn = not ink[0, top:bottom, left:right].any() and (box == np.ravel(ink_boxes(drawn))).any()
    return bool((wrong > outline).any() and not torn)


def holds_copies(index: Index, target: int) -> bool:
    """Say whether a class is one thing. If its own examples differ, so may its pictures."""
    if target not in (known := _ONE_THING.setdefault(index, {})):
        first, *others = np.flatnonzero(index.targets == target).tolist()
        asked = others[:: -1 - len(others) // WITNESSES]
        greys = (index.examples.greys(np.array([each]))[0] for each in asked)
        known[target] = all(
            _same(_overlay(index, first, grey, Pose.upright(-index.corner_of(each))))
            for each, grey in zip(asked, greys, strict=True)
        )
    return known[target]


def _own_ink(index: Index, example: int) -> Mask:
    """Return a batch of one example's ink, at its own size and not in the model's frame."""
    return index.to_ink(index.examples.patterns(np.array([example])))


def _stroke(index: Index, example: int) -> float:
    return float(stroke_widths(_own_ink(index, example))[0])


def _overlay(
    index: Index, example: int, levels: Array, pose: Pose, known: Mask | None = None
) -> Overlay:
    """Take the pose of the model's frame."""
    stored = index.examples.greys(np.array([example]))[0]
    zoom = min(_stroke(index, example) / STROKE, math.sqrt(math.sqrt(stored.size) / PART))
    pose = pose @ Pose.upright(index.corner_of(example))
    zoom, template = max(zoom, 1, 1 / float(pose.scale.min())), Template.whole(stored)
    octaves = max(int(math.log2(math.sqrt(stored.size) / zoom / COARSEST)), 0)
    poses = pose[None]
    for octave in range(octaves, -1, -1):
        drawn = template.scaled(0.5**octave / zoom).padded(MARGIN)
        poses = aligned(stack := Template.stack([drawn], drawn.shape), levels, poses, known)[0]
    return Overlay(stack, levels, poses, known)


def _frame(index: Index, example: int) -> Mask | None:
    """Return the piece of an example's ink that lies around other pieces, if it has one."""
    ink = _own_ink(index, example)[0]
    pieces = Components(ink)
    if len(pieces.area) < 2:
        return None
    frame = pieces.paint(np.arange(len(pieces.area)) == pieces.boxes.size.prod(axis=1).argmax())
    return frame if ((flanked(frame, 0) & flanked(frame, 1) & ink) > frame).any() else None


def _is_a_copy(overlay: Overlay, part: Mask) -> bool:
    """Say whether the picture has the edges of this part of the example."""
    (alike, edges), templates = overlay.agreement, overlay.templates
    near = dilated(templates.pose.view(part[None], np.zeros(1, int), templates.shape), 1)
    return bool(mean(alike, edges * near) >= COPY)


def _same(overlay: Overlay) -> bool:
    return bool(
        overlay.likeness[0] >= COPY and np.mean(overlay.odds(overlay.roughness)[1] > 0) < FLAW
    )


def _covered(pair: Pair, places: Components, width: int) -> Mask:
    """Tell a tear or a blot: a large place that lies in a plain patch, broader than any stroke.

    It only adds or only takes away, and makes an edge of its own.
    """
    ends = pair.expected.min() + PLAIN, pair.expected.max() - PLAIN
    patches = np.array(
        [opened(x, width, width) for x in (pair.seen < ends[0], pair.seen > ends[1])]
    )
    apart, (dark, light) = pair.seen - pair.expected, map(places.means, dilated(patches, 2))
    plain = np.where(places.means(apart) > 0, light, dark) > UNDER
    one_sided = np.abs(places.means(apart)) > UNDER * places.means(np.abs(apart))
    new_edges = (np.abs(slopes(pair.seen)) - np.abs(slopes(pair.expected))).max(axis=0) > 2 * PLAIN
    edged = places.means(dilated(new_edges[None], 1)[0]) > 0
    return plain & one_sided & edged & (places.area >= width**2)
