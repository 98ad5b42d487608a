"""The places that templates' edges and colours propose."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Mask
from nnrecall.image.templates import Template
from nnrecall.match.propose.sliding.scene import Scene
from nnrecall.match.propose.sliding.swatches import Swatches
from nnrecall.match.propose.sliding.sweeps import Poses, ProbeSweep, Proposals


class Demands(NamedTuple):
    """The least of each that a proposal must have, and the weight of colour in its promise."""

    votes: int
    agreement: float
    promise: float
    colour: float


LIKELY, REMOTE = Demands(18, 0.52, 0.63, 0.3), Demands(13, 0.2, 0, 0.3)
BITMAP = Demands(19, 0.5, 0.65, 0.5), Demands(24, 0.7, 0.85, 0.5)
"""For a transparent icon of several colours, which shows no paper, and must show those: in any
picture, and in a lossless screenshot."""


class Voters:
    """Takes templates of one `kind`, by the numbers of their examples."""

    def __init__(self, templates: dict[int, Template], poses: Poses) -> None:
        sweeps = [x for each in templates.items() for x in ProbeSweep.all_of(*each, poses)]
        self._sweeps, self._examples = [*ProbeSweep.merged(sweeps)], np.array([*templates])
        self._swatches = Swatches.join(map(Swatches.of, templates.values()))
        self._demands = BITMAP if templates[self._examples[0]].is_bitmap else (LIKELY, LIKELY)
        self.reach = max((each.reach for each in self._sweeps), default=0)

    def likely(self, scene: Scene) -> Iterator[Proposals]:
        demands = self._demands[scene.lossless]
        return (self._proposed(scene, each, demands) for each in self._sweeps)

    def remote(self, scene: Scene, wanted: Mask) -> Iterator[Proposals]:
        return (self._proposed(scene, each.only(wanted), REMOTE) for each in self._sweeps)

    def _proposed(self, scene: Scene, sweep: ProbeSweep, demands: Demands) -> Proposals:
        votes, agreement, least, weight = demands
        found = sweep(scene, votes, agreement)
        which = self._examples.searchsorted(found.example)
        colours = self._swatches.likeness(scene.pixels, which, found.pose)
        found.promise[:] += weight * (colours - found.promise)
        return found.take(np.flatnonzero(found.promise >= least))
