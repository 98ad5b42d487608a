"""What the search finds for a picture, and what an engine makes of it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Shape, Words
from nnrecall.engines.nearest import Nearest
from nnrecall.image.alignment import fitted
from nnrecall.image.boxes import Boxes
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.match.verdict import BEATEN, CLEAR, Doubt, Evidence, Verdict, excess, verdict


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
    textbook: bool = False
    """No evidence was weighed, so the answer is never in doubt."""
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
    elastic: float = 0
    """A redrawn shape's distance from its example."""
    differences: Boxes | None = None
    """The places where the judge saw any."""

    @property
    def pose(self) -> Pose:
        return self.ranking.best.pose if self.ranking.candidates else IN_PLACE

    @property
    def doubt(self) -> Doubt | None:
        return self.verdict_on(self.ranking).doubt

    def verdict_on(self, ranking: Ranking) -> Verdict:
        """Take its own ranking, or an engine's."""
        return verdict(ranking.winners, CLEAR if self.textbook else ranking.evidence)

    @property
    def misfit(self) -> float:
        return self.ranking.evidence.misfit

    def is_usual(self, trust: Array) -> bool:
        """Say whether a shape fits within the part of its limit that examples have shown."""
        return self.misfit <= excess(trust[self.ranking.best.target], 1)

    def moved(self, outwards: Pose) -> Match:
        """Return the match as it lies in a larger picture, of which this one is a part."""
        moved = tuple(each._replace(pose=outwards @ each.pose) for each in self.ranking.candidates)
        differences = self.differences and outwards.around(self.differences)
        return self._replace(
            ranking=self.ranking._replace(candidates=moved), differences=differences
        )

    @property
    def boxed(self) -> list[list[int]]:
        """The x, y, width and height of each difference."""
        return [] if self.differences is None else [*self.differences.for_records().tolist()]

    def differences_in(self, shape: Shape, seen: Shape) -> list[list[int]]:
        """Return each x, y, width and height in a picture of this `shape`, resized to `seen`."""
        if self.differences is None:
            return []
        return [*fitted(seen, shape).around(self.differences).for_records().tolist()]

    def against(self, evidence: Evidence) -> Match:
        """Return the match with this evidence against it too."""
        return self._replace(ranking=self.ranking.with_evidence(self.ranking.evidence | evidence))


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
