"""All the places at which some templates may lie, less those that others plainly beat."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, grouped, repeats, spans
from nnrecall.errors import NnrecallError
from nnrecall.image.boxes import Boxes
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.propose.sliding.exact import ExactSearch
from nnrecall.match.propose.sliding.scene import Scene
from nnrecall.match.propose.sliding.sweeps import Poses, Proposals
from nnrecall.match.propose.sliding.voters import Voters

BEHIND, FAR_BEHIND = 0.05, 0.15  # in promise: another angle; and another size or example
SECTOR, SAME_SIZE = 20, 0.06  # degrees, and a share: within both, a place keeps only its best pose
PART = 1.2  # times another's area: only what is no larger can be beaten by it
MOST_EXACT = 50_000


class _Peak(NamedTuple):
    middle: complex
    angle: float
    mirrored: bool
    scale: float
    promise: float

    def outdoes(self, other: _Peak) -> bool:
        """Say whether a less promising pose at its place need not be tried."""
        if SECTOR < abs(self.angle - other.angle) < 360 - SECTOR or self.mirrored != other.mirrored:
            return self.promise > other.promise + BEHIND
        # A frame may fit at one size, and its caption at another.
        resized = abs(self.scale / other.scale - 1) > SAME_SIZE
        return not resized or self.promise > other.promise + FAR_BEHIND


class Proposer:
    def __init__(self, templates: list[Template], poses: Poses) -> None:
        kinds = grouped(each.kind for each in templates)
        self._voters = [Voters({i: templates[i] for i in kind}, poses) for kind in kinds]
        as_taught = poses.least_scale <= 1 <= poses.most_scale
        searches = enumerate(map(ExactSearch, templates)) if as_taught else ()
        self._exact = {example: each for example, each in searches if each.possible}
        self._within = Pose.join(each.pose for each in templates)
        self._boxes = Boxes.join(each.box for each in templates)
        self._reach = max(each.reach for each in self._voters)

    def __call__(self, pixels: Array, lossless: bool) -> tuple[Proposals, Array]:
        """Take bytes of grey or RGB, and return the likely poses, best first.

        Also return for each how many other places of its example are better.
        """
        scene = Scene(pixels, self._reach, lossless)
        voted = (some for each in self._voters for some in each.likely(scene))
        found = Proposals.join([*self._exact_copies(scene), *voted])
        found = found.take(np.argsort(-found.promise, kind="stable"))
        rows, places = self._peaks(found)
        kept = ~self._beaten(found.take(rows))
        best, places = np.unique(places[kept], return_inverse=True)
        return found.take(rows[kept]), repeats(found.example[best])[places]

    def nearest(self, pixels: Array, count: int, wanted: Mask) -> Proposals:
        """Return the best places of the templates that are `wanted`, however unlikely."""
        scene = Scene(pixels, self._reach)
        found = Proposals.join(some for each in self._voters for some in each.remote(scene, wanted))
        found = found.take(np.argsort(-found.promise, kind="stable")[: 100 * count])
        return found.take(self._peaks(found)[0][:count])

    def boxes(self, example: Array, pose: Pose) -> Boxes:
        """Return the boxes around the examples' own pixels, where the model's frame has a pose."""
        return (pose @ self._within[example]).around(self._boxes.take(example))

    def _exact_copies(self, scene: Scene) -> Iterator[Proposals]:
        for example, search in self._exact.items():
            if len(corners := search(scene)) > MOST_EXACT:
                raise NnrecallError(
                    "a pattern matches nearly everywhere: take one with more detail"
                )
            if len(corners):
                every = np.ones(len(corners), int)
                poses = Pose.upright(corners - self._within[example].corner)
                whole = search.is_whole(scene, corners)
                yield Proposals(example * every, poses, every + FAR_BEHIND, 0 * every, whole)

    def _peaks(self, found: Proposals) -> tuple[Array, Array]:
        """Keep each example's best pose at a place, and other poses that are nearly as good.

        Return their rows, and for each the row of the best at its place.
        """
        boxes, scales = self._boxes.take(found.example), found.pose.scale[:, 0]
        middles = (found.pose @ self._within[found.example]).apply(boxes.middle)
        reaches = np.maximum(boxes.size.min(axis=1) * scales / 3, 2)
        cells = np.column_stack([found.example, middles // (2 * reaches.max(initial=1))]).tolist()
        columns = middles @ (1, 1j), found.pose.angle, found.pose.mirrored, scales, found.promise
        peaks = list(map(_Peak, *(each.tolist() for each in columns)))
        places: dict[int, int] = {}
        taken: dict[tuple[float, ...], list[int]] = defaultdict(list)
        for row, ((example, x, y), reach) in enumerate(zip(cells, reaches.tolist(), strict=True)):
            own, place = peaks[row], row
            for other in taken.get((example, x, y), ()):
                if abs(peaks[other].middle - own.middle) < reach:
                    if peaks[other].outdoes(own):
                        break
                    place = min(place, other)
            else:
                places[row] = place
                for i, j in product((-1, 0, 1), repeat=2):
                    taken[example, x + i, y + j].append(row)
        return np.array([*places], int), np.array([*places.values()], int)

    def _beaten(self, found: Proposals) -> Mask:
        """Tell those that lie within a far better one, which comes before them."""
        boxes, beaten = self.boxes(found.example, found.pose), np.zeros(len(found.example), bool)
        areas = boxes.width * boxes.height
        for rows in spans(len(areas), len(areas), 1 << 16):
            count = np.count_nonzero(found.promise > found.promise[rows.stop - 1] + FAR_BEHIND)
            own, leaders = boxes.take(np.r_[rows][:, None]), boxes.take(np.arange(count))
            within = leaders.shared_area(own) * PART**2 >= areas[rows, None]
            better = found.promise[:count] > found.promise[rows, None] + FAR_BEHIND
            as_large = PART * areas[:count] >= areas[rows, None]
            beaten[rows] = (within & better & as_large).any(axis=1)
        return beaten
