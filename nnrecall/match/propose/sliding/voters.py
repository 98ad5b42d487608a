"""The places that one template's edges and colours propose."""

from itertools import product
from typing import NamedTuple

import numpy as np

from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.propose.sliding.scene import Scene
from nnrecall.match.propose.sliding.swatches import Swatches
from nnrecall.match.propose.sliding.sweeps import Poses, ProbeSweep, Proposals

NUDGES = np.array([*product((-0.5, 0, 0.5), repeat=2)])  # of a pixel that was probed
NUDGED = 0.25  # by which a nudge may raise the likeness of the colours


class Demands(NamedTuple):
    """The least of each that a proposal must have, and the weight of colour in its promise."""

    votes: int
    agreement: float
    promise: float
    colour: float


LIKELY, REMOTE = Demands(18, 0.52, 0.63, 0.3), Demands(13, 0.2, 0, 0.3)
BITMAP = Demands(20, 0.55, 0.68, 0.5), Demands(24, 0.7, 0.85, 0.5)
"""For a transparent icon of several colours, which shows no paper, and must show those: in any
picture, and in a lossless screenshot."""


class Voter:
    def __init__(self, example: int, template: Template, poses: Poses) -> None:
        self._sweeps, self._samples = (
            [*ProbeSweep.all_of(example, template, poses)],
            Swatches.of(template),
        )
        self._demands = BITMAP if template.is_bitmap else (LIKELY, LIKELY)
        self.reach = max((each.reach for each in self._sweeps), default=0)

    def __call__(self, scene: Scene, demands: Demands | None = None) -> Proposals | None:
        votes, agreement, least, weight = demands or self._demands[scene.lossless]
        if not (
            parts := [some for each in self._sweeps if (some := each(scene, votes, agreement))]
        ):
            return None
        found = parts[0] if len(parts) == 1 else Proposals.join(parts)
        colours = self._samples.likeness(scene.pixels, found.pose)
        lacking = (least - (1 - weight) * found.promise) / weight - colours
        if len(rough := np.flatnonzero((found.zoom > 1) & (lacking > 0) & (lacking < NUDGED))):
            nudged = Pose.upright(NUDGES * found.zoom[rough, None, None]) @ found.pose[rough, None]
            tried = self._samples.likeness(scene.pixels, Pose.join([nudged]))
            colours[rough] = tried.reshape(len(rough), -1).max(axis=1)
        found.promise[:] += weight * (colours - found.promise)
        return found.take(np.flatnonzero(found.promise >= least))
