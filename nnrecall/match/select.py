"""From the accounts of a picture's places to the objects that are there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import Boxes
from nnrecall.image.pose import Pose
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.match.locating import Account, Locator
from nnrecall.match.verdict import Evidence, excess, verdict

LEAD = 12  # pixels that fit
LEAST_ERROR = 4.0  # squared levels
UNLIKE = 128  # levels of error, which count as much as having no edge in common
PART = 0.6  # of the largest account of a place: a smaller one is only a part
OVERLAP = 0.5  # of the smaller box: two accounts that share more may be of one place
SHARED = 0.4  # of an account's edges: it is, if so many lie on the other's


class Object(NamedTuple):
    match: Match
    box: Boxes
    """Of its ink."""


def objects(accounts: list[Account], locator: Locator, targets: Array) -> Iterator[Object]:
    """Settle each place by its best account, whose rivals are the other classes there."""
    if not accounts:
        return
    examples, areas, errors = np.array([(x.example, x.area, x.error) for x in accounts]).T
    classes = targets[examples := examples.astype(int)]
    boxes = locator.proposer.boxes(examples, Pose.join(each.pose for each in accounts))
    fitting = np.array([not verdict(1, each.evidence).doubt for each in accounts])
    waiting = np.ones(len(accounts), bool)

    def around(row: int) -> Array:
        near = np.flatnonzero(waiting & overlapping(boxes, boxes.take(row))).tolist()
        return np.array(
            [i for i in near if i == row or _share(locator, accounts[i], accounts[row])]
        )

    misfits = [each.misfit for each in accounts] + np.sqrt(errors) / UNLIKE
    for seed in np.lexsort([errors, np.where(fitting, 0, misfits), ~fitting]).tolist():
        if not waiting[seed]:
            continue
        best, near, leads = seed, around(seed), np.zeros(0)
        if len(near) > 1:
            able = near[fitting[near]] if fitting[seed] else np.array([seed])
            # A plain part fits better than any whole, so it cannot set the standard.
            standard = errors[able[areas[able] >= PART * areas[able].max()]].min() + LEAST_ERROR
            # A pixel that fits as well as the best account's is worth one, and a misfit costs.
            scores = areas * (2 - errors / standard)
            best = able[scores[able].argmax()]
            near = near if best == seed else around(best)
            # One in doubt is a rival too, if it has as much of the place and fits that better.
            better = (misfits[near] < misfits[best]) & (areas[near] >= PART * areas[best])
            rivalling = better | (fitting[near] == fitting[best])
            rivals = near[rivalling & (classes[near] != classes[best])]
            rivals = rivals[np.argsort(-scores[rivals], kind="stable")]
            rivals = rivals[np.sort(np.unique(classes[rivals], return_index=True)[1])]
            leads = scores[best] - scores[rivals]
        waiting[near], waiting[seed] = False, False
        ranked = [accounts[i] for i in (best, *(rivals if len(leads) else ()))]
        yield Object(_match(ranked, targets, leads.tolist()), boxes.take(best))


def overlapping(boxes: Boxes, box: Boxes) -> Mask:
    smaller = np.minimum(boxes.width * boxes.height, box.width * box.height)
    return np.asarray(boxes.shared_area(box) > OVERLAP * smaller)


def _share(locator: Locator, one: Account, other: Account) -> bool:
    """Say whether two accounts claim the same edges. Parts that interlock do not."""
    lesser, greater = sorted((one, other), key=lambda each: each.area)
    points, near = locator.edges(lesser.example)[0], locator.edges(greater.example)[1]
    frame = greater.pose @ locator.templates[greater.example].pose
    x, y = np.floor((frame.inverse @ lesser.pose).apply(points)).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < near.shape[1]) & (y < len(near))
    return bool(near[y[inside], x[inside]].sum() >= SHARED * len(points))


def _match(ranked: list[Account], targets: Array, leads: list[float]) -> Match:
    best, lead = ranked[0], min(leads, default=np.inf)
    candidates = tuple(Candidate(x.example, int(targets[x.example]), None, x.pose) for x in ranked)
    ties = sum(abs(each) < 1e-3 for each in leads) * (not verdict(1, best.evidence).doubt)
    ranking = Ranking(candidates, 1 + ties, round(lead, 1) if leads else None)
    ranking = ranking.with_evidence(best.evidence | Evidence(rival=excess(LEAD, lead)))
    return Match("aligned", ranking, differences=best.differences)
