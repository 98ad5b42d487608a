"""From the places at which examples may lie to the objects that are there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, median, spans
from nnrecall.recognition.candidates import Candidate, Match, Ranking
from nnrecall.recognition.locating import Located
from nnrecall.recognition.verdict import Evidence, Limits
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.fitting import Fits

LIMITS = Limits(lead=12, misfit=1, unexplained=1)
"""The lead is in pixels that fit. The other two are shares of what the picture's grain allows."""

# The errors that are allowed in a clean picture, and more for each level of grain. They were
# chosen on drawn screens, as they are and after JPEG.
USUAL, WORST = (2.0, 1.4), (10.0, 3.0)
TINT, WORST_TINT = (3.0, 1.5), (6.0, 3.5)
UNLIKENESS = 0.08, 0.05
LEAST_VARIANCE = 4.0
ALIKE = 0.12  # the unlikeness up to which something that does not fit is still reported
PART = 0.6  # of the largest account of a place: a smaller one is only a part
OVERLAP = 0.5  # of the smaller box: two accounts that share more are of one place


class Object(NamedTuple):
    match: Match
    box: Boxes
    """Of its ink."""


def objects(found: Located, targets: Array) -> Iterator[Object]:
    """Settle each place by its best account, whose rivals are the other classes there."""
    if not len(found.example):
        return
    fits, classes = found.fits, targets[found.example]
    misfit, unexplained = _shares_of_allowance(fits)
    fitting = (misfit <= 1) & (unexplained <= 1)
    variance, waiting = fits.error / fits.area, fitting | (fits.unlikeness <= ALIKE)
    alone = _alone(found.boxes, waiting)
    for seed in np.lexsort([variance, ~fitting]).tolist():
        if not waiting[seed]:
            continue
        if alone[seed]:
            waiting[seed] = False
            yield _object(found, classes, [seed], np.zeros(0), misfit, unexplained)
            continue
        near = np.flatnonzero(waiting & overlapping(found.boxes, found.boxes.take(seed)))
        able = near[fitting[near] == fitting[seed]]
        # A plain part fits better than any whole, so it cannot set the standard.
        whole = able[fits.area[able] >= PART * fits.area[able].max()] if fitting[seed] else [seed]
        # A pixel that fits as well as the best account's is worth one, and a misfit costs.
        scores = 2 * fits.area - fits.error / (variance[whole].min() + LEAST_VARIANCE)
        best = able[scores[able].argmax()]
        near = np.flatnonzero(waiting & overlapping(found.boxes, found.boxes.take(best)))
        waiting[near], waiting[seed] = False, False
        rivals = near[classes[near] != classes[best]]
        rivals = rivals[np.argsort(-scores[rivals], kind="stable")]
        ranked = [best, *rivals[np.sort(np.unique(classes[rivals], return_index=True)[1])]]
        yield _object(
            found, classes, ranked, scores[best] - scores[ranked[1:]], misfit, unexplained
        )


def _object(
    found: Located,
    classes: Array,
    ranked: list[int],
    leads: Array,
    misfits: Array,
    unexplained: Array,
) -> Object:
    candidates = tuple(
        Candidate(int(found.example[i]), int(classes[i]), None, found.pose[i]) for i in ranked
    )
    misfit, spot = float(misfits[best := ranked[0]]), float(unexplained[best])
    lead, fitting = min(leads.tolist(), default=np.inf), max(misfit, spot) <= 1
    winners = 1 + sum(abs(each) < 1e-3 for each in leads.tolist()) * fitting
    ranking = Ranking(candidates, winners, round(lead, 1) if len(leads) else None)
    evidence = Evidence(lead, misfit, spot)
    if not fitting and spot <= max(misfit, 1):
        evidence = Evidence(lead, misfit=np.inf)  # it is wrong all over, not in one place
    return Object(Match("aligned", ranking.with_evidence(evidence), LIMITS), found.boxes.take(best))


def _alone(boxes: Boxes, among: Mask) -> Mask:
    """Tell the boxes that share their place with no other, as most do."""
    rows, alone = np.flatnonzero(among), np.zeros_like(among)
    for some in (rows[span] for span in spans(len(rows), len(rows), 1 << 16)):
        alone[some] = overlapping(boxes.take(rows), boxes.take(some[:, None])).sum(axis=1) == 1
    return alone


def overlapping(boxes: Boxes, box: Boxes) -> Mask:
    across = np.minimum(boxes.right, box.right) - np.maximum(boxes.left, box.left)
    down = np.minimum(boxes.bottom, box.bottom) - np.maximum(boxes.top, box.top)
    smaller = np.minimum(boxes.width * boxes.height, box.width * box.height)
    return np.asarray((across > 0) & (across * down > OVERLAP * smaller))


def _shares_of_allowance(fits: Fits) -> tuple[Array, Array]:
    """Return the error over the whole template, and that of its worst spot."""

    # One place tells little: text beside it looks like grain, and a small shape raises none.
    grain = median(fits.grain[fits.unlikeness <= max(ALIKE, fits.unlikeness.min())])

    def share(error: Array, allowed: tuple[float, float]) -> Array:
        return error / (allowed[0] + allowed[1] * grain)

    whole = share(fits.usual, USUAL), share(fits.tint, TINT), share(fits.unlikeness, UNLIKENESS)
    spot = share(fits.worst - 2 * fits.usual, WORST), share(fits.worst_tint - fits.tint, WORST_TINT)
    return np.max(whole, axis=0), np.max(spot, axis=0)
