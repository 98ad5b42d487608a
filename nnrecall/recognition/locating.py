"""Copies of the examples anywhere in a picture, on any background, as candidates."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnrecall.arrays import Array, grouped, spans
from nnrecall.errors import NnrecallError
from nnrecall.model.looks import Looks
from nnrecall.model.trained import TrainedModel
from nnrecall.vision import fitting
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.pose import Pose
from nnrecall.vision.probes import Posed, Probes
from nnrecall.vision.refining import refined
from nnrecall.vision.samples import SAMPLES, UNLIKE, Samples
from nnrecall.vision.scene import Scene
from nnrecall.vision.stacks import Stack
from nnrecall.vision.templates import Template

PROBED_SIZE = 32  # pixels; in other poses than its own, a larger template is probed shrunk
FITTED_SIZE = 56  # and compared at no more than this size
STEP = 1.1  # pixels that a template's rim moves from one pose to the next
SECTOR = 20  # degrees; at one place, only the best pose within each is compared
KEPT_LOCATORS = 8
BEHIND = {True: 8, False: 14}  # levels, in a sample: in the taught pose, and in any other
FLOOD = 3  # places for each that could hold a copy

ROUND_DOWN = 0.25  # octaves: a step that is too long would miss copies


class Poses(NamedTuple):
    """The poses in which examples are looked for."""

    least_scale: float = 1.0
    most_scale: float = 1.0
    turn: float = 0.0
    """Degrees to either side."""
    mirror: bool = False

    def scales(self, size: int, breadth: float) -> Iterator[float]:
        """Step by halves, quarters or eighths and so on, for screens are scaled by those."""
        scale = self.least_scale
        while scale < self.most_scale:
            yield scale
            longest = 2 * STEP / size * max(1, scale * breadth / PROBED_SIZE)
            step = 2.0 ** round(math.log2(longest) - ROUND_DOWN)
            scale = (scale // step + 1) * step
        yield self.most_scale

    def turns(self, size: float) -> Pose:
        steps = math.ceil(math.radians(self.turn) * size / 2 / STEP)
        angles = np.linspace(-self.turn, self.turn, 2 * steps + 1)
        angles = angles[:-1] if self.turn == 180 else angles
        return Pose.join(Pose.turned(angles, side) for side in range(1 + self.mirror))


class Located(NamedTuple):
    """One entry for each place at which an example may lie."""

    example: Array
    pose: Pose
    """Of the model's frame."""
    boxes: Boxes
    """Of its ink."""
    fits: fitting.Fits

    def take(self, rows: Array) -> Located:
        fits = fitting.Fits(*(each[rows] for each in self.fits))
        return Located(self.example[rows], self.pose[rows], self.boxes.take(rows), fits)


class _Sweep(NamedTuple):
    """The probes of one example at one scale, at all angles."""

    example: int
    zoom: int
    channel: int | None
    poses: Pose
    probes: Posed
    samples: Samples


class Locator:
    """Probes find a few places, samples rule most of them out, and all pixels judge the rest."""

    def __init__(self, templates: list[Template], poses: Poses) -> None:
        self._as_taught, self._poses = poses == Poses(), poses
        self._sweeps = [sweep for each in enumerate(templates) for sweep in self._swept(*each)]
        self._templates = [
            each if self._as_taught else each.scaled(1 / math.ceil(each.breadth / FITTED_SIZE))
            for each in templates
        ]
        self._within = Pose.join(each.pose for each in self._templates)
        self._boxes = Boxes.join(each.box for each in self._templates)
        self.reach = max(
            (int(each.probes.points[..., 1].max()) for each in self._sweeps), default=0
        )

    @classmethod
    def of(cls, model: TrainedModel, poses: Poses) -> Locator:
        """Return the model's locator for these poses. It keeps the last few."""
        known = _LOCATORS.setdefault(model.looks, {})
        if poses not in known:
            if len(known) >= KEPT_LOCATORS:
                known.clear()
            every = range(len(model.index))
            known[poses] = cls([model.looks.template(i, poses.turn > 0) for i in every], poses)
        return known[poses]

    def __call__(self, scene: Scene, searched: bool = True) -> Located | None:
        """Unless the scene is `searched`, it is known to show one thing at each place."""
        found = [guess for sweep in self._sweeps if (guess := self._probed(scene, sweep))]
        if not found:
            return None
        examples, poses, errors = zip(*found, strict=True)
        example, pose = np.concatenate(examples), Pose.join(poses)
        pose = pose @ self._within[example]
        kept = self._promising(scene, example, pose, np.concatenate(errors))
        example, pose = example[kept], pose[kept]
        fits = np.empty((len(fitting.Fits._fields), len(kept)))
        for rows, zoom, stack in self._stacks(example, pose):
            if not self._as_taught:
                scales = self._within[example[rows]].scale[:, :1] * self._poses[:2]
                best = refined(stack, scene, pose[rows], zoom, scales, self._poses.turn > 0)
                pose.matrix[rows] = best.matrix
            seen = scene.views(pose[rows], stack.shape, zoom)
            around = scene.surroundings(pose[rows], stack.shape, zoom)
            fits[:, rows] = fitting.fits(stack, seen, around, not self._as_taught, searched)
        fits[-2:] *= pose.scale.prod(axis=1)  # errors and areas, in the picture's pixels
        measured = fitting.Fits(*fits)
        if searched:  # text and other pictures look like grain, but only where they are
            measured.grain.clip(max=scene.ripple + fitting.RESAMPLED_GRAIN, out=measured.grain)
        boxes = pose.around(self._boxes.take(example))
        return Located(example, pose @ self._within[example].inverse, boxes, measured)

    def _swept(self, example: int, template: Template) -> Iterator[_Sweep]:
        for scale in self._poses.scales(template.size, template.breadth):
            size, breadth = template.size * scale, template.breadth * scale
            zoom = 1 if self._as_taught else _power_of_two(2 * (breadth - 1) / PROBED_SIZE)
            turned = Pose.upright(scale=scale / zoom) @ self._poses.turns(size / zoom)
            drawn = template.scaled(scale / zoom)
            if not drawn.extent.any():  # it has shrunk to nothing
                continue
            samples = Samples.of(drawn, resampled=not self._as_taught)
            # The pixels of the drawn template lie on those of the picture.
            turned = Pose.upright(-turned.apply(drawn.pose.corner)) @ turned
            for probes in Probes.of(drawn):
                yield _Sweep(example, zoom, probes.channel, turned, probes.posed(turned), samples)

    def _probed(self, scene: Scene, sweep: _Sweep) -> tuple[Array, Pose, Array] | None:
        places = scene.edges(sweep.zoom, sweep.channel).places(sweep.probes)
        if not len(places.pose):
            return None
        poses = sweep.poses[places.pose]
        poses.corner[:] += places.shift
        if not len(hopeful := sweep.samples.hopeful(scene.pixels(sweep.zoom), poses)):
            return None
        poses, agreement = poses[hopeful], places.agreement[hopeful]
        parts = spans(len(poses), SAMPLES, 1 << 17)
        errors = np.concatenate(
            [sweep.samples.errors(scene.pixels(sweep.zoom), poses[p]) for p in parts]
        )
        if not len(good := np.flatnonzero(errors <= sweep.samples.limit)):
            return None
        # Samples cannot tell a shape of one ink from itself a pixel further, but its edges can.
        errors = errors[good] + UNLIKE * (1 - agreement[good])
        return (
            np.full(len(good), sweep.example),
            Pose.upright(scale=sweep.zoom) @ poses[good],
            errors,
        )

    def _promising(self, scene: Scene, example: Array, pose: Pose, errors: Array) -> Array:
        """Keep each example's best pose at a place, unless others of its size do far better."""
        boxes, order = pose.around(self._boxes.take(example)), np.argsort(errors, kind="stable")
        sizes = self._boxes.size.max(axis=1)[example] * pose.scale[:, 0]
        level = np.floor(np.log2(sizes)).clip(2)
        place = np.column_stack([boxes.middle // 2 ** (level[:, None] - 1), level])
        own = np.column_stack([place, example, pose.angle // SECTOR, pose.mirrored])
        kept = order[_firsts(own[order])[1]]
        room = math.prod(scene.shape) / sizes[kept] ** 2 + 40
        if (np.bincount(example[kept])[example[kept]] > FLOOD * room).any():
            raise NnrecallError("a pattern matches nearly everywhere: take one with more detail")
        kept = kept[np.argsort(errors[kept], kind="stable")]
        places, firsts = _firsts(place[kept])
        return kept[errors[kept] <= errors[kept[firsts]][places] + BEHIND[self._as_taught]]

    def _stacks(self, example: Array, pose: Pose) -> Iterator[tuple[Array, int, Stack]]:
        """Yield the rows that can be compared together, their zoom and their templates."""
        templates = [self._templates[each] for each in example.tolist()]
        zooms = map(_power_of_two, pose.scale[:, 0].tolist())
        kinds: list[Any] = [
            (_padded(t), zoom, t.kind) for t, zoom in zip(templates, zooms, strict=True)
        ]
        for places in grouped(kinds):
            shape, zoom = kinds[places[0]][:2]
            for rows in (places[span] for span in spans(len(places), math.prod(shape), 1 << 15)):
                yield (
                    np.array(rows),
                    zoom,
                    Stack.of([templates[row] for row in rows], shape),
                )


_LOCATORS: WeakKeyDictionary[Looks, dict[Poses, Locator]] = WeakKeyDictionary()


def _firsts(rows: Array) -> tuple[Array, Array]:
    """Number the distinct rows of integers. Return each row's number, and where each is first."""
    rows = rows.astype(np.int64) - rows.min(axis=0).astype(np.int64)
    keys = np.ravel_multi_index(tuple(rows.T), rows.max(axis=0) + 1)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return numbers, firsts


def _padded(template: Template) -> tuple[int, int]:
    """Round a template's shape up, so that more can be compared together."""
    height, width = template.alpha.shape
    return height + -height % 8, width + -width % 8


def _power_of_two(most: float) -> int:
    return 1 << max(int(most + 1e-6).bit_length() - 1, 0)
