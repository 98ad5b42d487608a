"""What the search finds for a picture, and what an engine makes of it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Shape, Words
from nnrecall.engines.search import Nearest
from nnrecall.recognition.verdict import BEATEN, TEXTBOOK, Doubt, Evidence, Limits, verdict
from nnrecall.vision.alignment import fitted
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.pose import IN_PLACE, Pose


class Candidate(NamedTuple):
    """A stored example in some pose, as an account of a picture."""

    example: int
    """-1 for a class that an engine named by itself."""
    target: int
    distance: int | None
    pose: Pose
    evidence: Evidence = BEATEN


class Ranking(NamedTuple):
    """The best candidate of each class, best first. With no winners the picture is unknown."""

    candidates: tuple[Candidate, ...] = ()
    winners: int = 0
    margin: float | None = None

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def targets(self) -> list[int]:
        """The winning classes, in the order of their labels."""
        return sorted(candidate.target for candidate in self.candidates[: self.winners])

    @property
    def evidence(self) -> Evidence:
        return self.best.evidence if self.candidates else BEATEN

    def with_evidence(self, evidence: Evidence) -> Ranking:
        """Attach the evidence for the winner. In a tie no class has any of its own."""
        if self.winners != 1:
            return self
        best = Candidate(*self.best[:-1], evidence)
        return Ranking((best, *self.candidates[1:]), 1, self.margin)


class Match(NamedTuple):
    """The search's account of one picture."""

    by: str | None = None
    """`pixels`, `aligned` or `strokes`; None if nothing fits."""
    ranking: Ranking = Ranking()
    limits: Limits = TEXTBOOK
    negative: bool = False
    nearest: bool = False
    """The ranking is that of plain Hamming distances, so it is the Hamming net's own."""
    damaged: bool = False
    """The picture is a copy, but no exact one."""
    code: Words | None = None
    """The picture's stroke code, if the search had need of it."""
    rough: bool = False
    """It is all but a copy, in a way that no count of bits can vouch for."""
    alike: bool = False
    """It differs by more than flips, fading or one cover, so it may only be alike by chance."""
    differences: Boxes | None = None
    """The places where the judge saw any."""

    @property
    def pose(self) -> Pose:
        return self.ranking.best.pose if self.ranking.candidates else IN_PLACE

    @property
    def doubt(self) -> Doubt | None:
        return verdict(self.ranking.winners, self.ranking.evidence, self.limits).doubt

    @property
    def misfit(self) -> float:
        return self.ranking.evidence.misfit

    @property
    def unvouched(self) -> Match:
        """The same match, where nothing shows how well its class's own pictures would fit."""
        return self._replace(limits=self.limits._replace(misfit=-np.inf))

    def moved(self, outwards: Pose) -> Match:
        """Return the match as it lies in a larger picture, of which this one is a part."""
        moved = tuple(each._replace(pose=outwards @ each.pose) for each in self.ranking.candidates)
        differences = self.differences and outwards.around(self.differences)
        return self._replace(
            ranking=self.ranking._replace(candidates=moved), differences=differences
        )

    def differing(self, boxes: Boxes, added: int, missing: int) -> Match:
        """Return the match with the judge's places, in so many of which ink is added or missing."""
        evidence = self.ranking.evidence._replace(added=added, missing=missing)
        return self._replace(ranking=self.ranking.with_evidence(evidence), differences=boxes)

    @property
    def boxed(self) -> list[list[int]]:
        """The x, y, width and height of each difference."""
        return [] if self.differences is None else [*self.differences.for_records().tolist()]

    def differences_in(self, shape: Shape, seen: Shape) -> list[list[int]]:
        """Return each x, y, width and height in a picture of this `shape`, resized to `seen`."""
        if self.differences is None:
            return []
        return [*fitted(seen, shape).around(self.differences).for_records().tolist()]

    def leaving(self, bits: float) -> Match:
        """Return the match with at least so much left over."""
        if bits <= (evidence := self.ranking.evidence).unexplained:
            return self
        return self._replace(
            ranking=self.ranking.with_evidence(evidence._replace(unexplained=bits))
        )


NO_MATCH = Match()


def by_distance(found: Nearest, targets: Array, poses: Iterable[Pose]) -> list[Ranking]:
    """Return the Hamming net's rankings, from its search for the leaders in these poses."""
    winners = np.count_nonzero(found.distance == found.distance[:, :1], axis=1).tolist()
    places = np.count_nonzero(found.index >= 0, axis=1).tolist()
    columns = found.index.tolist(), targets[found.index].tolist(), found.distance.tolist()
    rankings = []
    for pose, tied, filled, *row in zip(poses, winners, places, *columns, strict=True):
        candidates = tuple(map(Candidate, *row, [pose] * filled))
        margin = row[2][1] - row[2][0] if filled > 1 else None
        rankings.append(Ranking(candidates, min(tied, filled), margin))
    return rankings
