"""The poses in which a template is looked for, and the places that its probes propose."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, grouped
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.propose.sliding.probes import ENOUGH, Probes
from nnrecall.match.propose.sliding.scene import Scene
from nnrecall.match.propose.sliding.votes import Posed

BREADTH, THINNEST = 14, 9  # pixels; a template is shrunk by halves while it stays so large
STEP = 1.1  # of those pixels, by which its rim moves from one pose to the next
ROUND_DOWN = 0.25  # octaves: a step that is too long would miss copies


class Poses(NamedTuple):
    """The poses in which examples are looked for."""

    least_scale: float = 1.0
    most_scale: float = 1.0
    turn: float = 0.0
    """Degrees to either side."""
    mirror: bool = False

    def scale_after(self, scale: float, length: float) -> float:
        """Step by halves, quarters or eighths and so on, for screens are scaled by those.

        At this scale the template is probed with this length.
        """
        step = 2.0 ** round(math.log2(2 * STEP * scale / length) - ROUND_DOWN)
        return min(float(scale // step + 1) * step, self.most_scale)

    def turns(self, length: float) -> Pose:
        steps = math.ceil(math.radians(self.turn) * length / 2 / STEP)
        angles = np.linspace(-self.turn, self.turn, 2 * steps + 1)
        angles = angles[:-1] if self.turn == 180 else angles
        return Pose.join(Pose.turned(angles, side) for side in range(1 + self.mirror))


class Proposals(NamedTuple):
    """One entry for each place at which an example may lie."""

    example: Array
    pose: Pose
    """Of the model's frame."""
    promise: Array
    """How well its edges and colours agree, up to 1. An exact copy has more."""
    zoom: Array
    """About so many of the picture's pixels it may be off. It is 0 for an exact copy."""
    settled: Mask
    """It is exact, and only background lies on its transparent pixels, so no judge is needed."""

    @classmethod
    def join(cls, parts: Iterable[Proposals]) -> Proposals:
        empty = np.zeros(0, int)
        none = cls(empty, Pose(np.zeros((0, 3, 3))), np.zeros(0), empty, np.zeros(0, bool))
        examples, poses, *rest = zip(none, *parts, strict=True)
        return cls(np.concatenate(examples), Pose.join(poses), *map(np.concatenate, rest))

    def take(self, rows: Array) -> Proposals:
        return Proposals._make(each[rows] for each in self)


class ProbeSweep(NamedTuple):
    """The probes for one size and channel of a picture, in many poses."""

    example: Array
    """For each pose."""
    zoom: int
    channel: int | None
    poses: Pose
    probes: Posed

    @classmethod
    def all_of(cls, example: int, template: Template, poses: Poses) -> Iterator[ProbeSweep]:
        marked = ink_boxes(template.edges[None]).size[0]
        scale, (short, long) = poses.least_scale, sorted(marked.tolist())
        while True:
            most = scale * min(math.sqrt(short * long) / BREADTH, short / THINNEST)
            zoom = 1 << max(int(most).bit_length() - 1, 0)
            probes = Probes.of(template, scale / zoom)
            while zoom > 1 and max((each.distinct for each in probes), default=0) < ENOUGH:
                probes = Probes.of(template, scale / (zoom := zoom // 2))
            turned = Pose.upright(scale=scale / zoom) @ poses.turns(long * scale / zoom)
            for each in probes:
                # The first probe lies in the middle of a pixel, and so do all if it is upright.
                placed = Pose.upright(0.5 - turned.apply(each.points[0])) @ turned
                yield cls(
                    np.full(len(placed), example), zoom, each.channel, placed, each.posed(placed)
                )
            if scale >= poses.most_scale:
                return
            scale = poses.scale_after(scale, long * scale / zoom)

    @classmethod
    def merged(cls, sweeps: list[ProbeSweep]) -> Iterator[ProbeSweep]:
        """Join the sweeps that look at the same planes."""
        for group in grouped((each.zoom, each.channel) for each in sweeps):
            examples, zooms, channels, poses, probes = zip(*(sweeps[i] for i in group), strict=True)
            posed = Posed(*map(np.concatenate, zip(*probes, strict=True)))
            yield cls(np.concatenate(examples), zooms[0], channels[0], Pose.join(poses), posed)

    def only(self, wanted: Mask) -> ProbeSweep:
        """Keep the poses of the examples that are `wanted`."""
        rows = wanted[self.example]
        example, poses, probes = self.example[rows], self.poses[rows], self.probes.take(rows)
        return self._replace(example=example, poses=poses, probes=probes)

    @property
    def reach(self) -> int:
        return int(self.probes.spans[:, 1].max())

    def __call__(self, scene: Scene, votes: int, agreement: float) -> Proposals:
        places = scene.edges(self.zoom, self.channel).places(self.probes, votes, agreement)
        poses, every = self.poses[places.pose], np.ones_like(places.pose)
        poses.corner[:] += places.shift
        poses.matrix[:, :2] *= self.zoom
        return Proposals(
            self.example[places.pose], poses, places.agreement, self.zoom * every, every < 0
        )
