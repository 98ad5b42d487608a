"""Copies of the examples anywhere in a picture: proposed, aligned, and given to the judge."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import repeat
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnrecall.arrays import Array, Mask, grouped, spans
from nnrecall.image.boxes import Boxes
from nnrecall.image.filters import dilated
from nnrecall.image.observation import Making, Observation
from nnrecall.image.pose import Pose
from nnrecall.image.templates import BEHIND, Template
from nnrecall.match.judge import light
from nnrecall.match.judge.benefits import benefits
from nnrecall.match.judge.net import BLOCK, MARGIN, mean
from nnrecall.match.judge.overlay import LIKELY, Overlay, places, worst
from nnrecall.match.judge.registration import aligned
from nnrecall.match.propose.sliding.proposer import Proposer
from nnrecall.match.propose.sliding.sweeps import Poses, Proposals
from nnrecall.match.verdict import CLEAR, Evidence, excess
from nnrecall.model.appearance import Appearance
from nnrecall.model.trained import TrainedModel

KEPT_LOCATORS = 8
ROUND = 24  # places of each example
COARSER = 1.5  # times the pixels in which it is compared: a proposal so rough is aligned twice
ANGLES = 3  # in which a round part is finely aligned, of all that it was roughly aligned in
ALIKE, RECOLOURED = 0.58, 0.75  # the likeness that is worth a record: in its colours, and in others
PROMISING = 0.66  # the promise that is worth one under a lamp, where no two things are quite alike
MISFIT = 0.35  # two thirds of the example's edges must be there
LAMP = 0.7  # of a misfit counts under a lamp
SAME_SIZE, SAME_RIM = 0.05, 0.7  # a copy may be off the scales asked for by a share, and by pixels
VISIBLE, SAME = 40, 0.6  # levels; and the share of its pixels that must be so near


class Account(NamedTuple):
    """An example at a place."""

    example: int
    pose: Pose
    """Of the model's frame."""
    area: float
    error: float
    """The mean squared difference, in levels."""
    misfit: float
    """One less the likeness."""
    evidence: Evidence
    differences: Boxes | None = None
    notable: bool = True
    """It is enough like the example to be reported."""


class Locator:
    def __init__(self, templates: list[Template], poses: Poses, grey: bool) -> None:
        self.templates, self._poses, self._grey = templates, poses, grey
        self.proposer = Proposer(templates, poses)
        self._drawn, self.edges = cache(self._draw), cache(self._edges)

    @classmethod
    def of(cls, model: TrainedModel, poses: Poses) -> Locator:
        """Return the model's locator for these poses. It keeps the last few."""
        known = _LOCATORS.setdefault(model.appearance, {})
        if poses not in known:
            if len(known) >= KEPT_LOCATORS:
                known.clear()
            every = range(len(model.index))
            templates = [model.appearance.template(i, poses.turn > 0) for i in every]
            known[poses] = cls(templates, poses, model.appearance.grey)
        return known[poses]

    def __call__(self, seen: Observation) -> list[Account]:
        """Return the notable accounts.

        Each example's places are judged from the best down, until a round of them gives none.
        """
        accounts: list[Account] = []
        done = 0
        as_taught = seen.making.lossless and self._poses == Poses()
        found, ranks = self.proposer(seen.pixels, as_taught)
        while len(rows := np.flatnonzero((ranks >= done) & (ranks < 2 * done + ROUND))):
            new = [each for each in self._accounts(seen, found.take(rows), False) if each.notable]
            ranks[~np.isin(found.example, [each.example for each in new])] = -1
            accounts, done = accounts + new, 2 * done + ROUND
        return accounts

    def nearest(self, seen: Observation, count: int, wanted: Mask) -> list[Account]:
        """Return the best accounts by the examples that are `wanted`, however poor."""
        found = self.proposer.nearest(seen.pixels, count, wanted)
        return list(self._accounts(seen, found, True))

    def _accounts(self, seen: Observation, found: Proposals, all_: bool) -> Iterator[Account]:
        pixels, making = seen.pixels, seen.making
        for row in np.flatnonzero(found.settled).tolist():
            example = int(found.example[row])
            yield Account(example, found.pose[row], self._areas[example], 0, 0, CLEAR)
        if not len((found := found.take(np.flatnonzero(~found.settled))).example):
            return
        scales = found.pose.scale[:, 0]
        zooms = np.where(found.zoom, np.maximum(self._finest[found.example], 1 / scales), 1)
        least, most, turn, _ = self._poses
        by_hand = not making.rendered  # which tilts a camera or a sheet, but never a screen
        free = least < most or by_hand, turn > 0 or by_hand
        errors, kept = np.zeros(len(zooms)), np.ones(len(zooms), bool)

        def align(which: Mask, zooms: Array) -> None:
            for rows, stack in self._stacks(found, which, zooms, MARGIN):
                poses, errors[rows] = aligned(stack, pixels, found.pose[rows], None, free)
                found.pose.matrix[rows] = poses.matrix

        align(rough := found.zoom / scales > COARSER * zooms, found.zoom / scales)
        kept[rough] = self._ranks(found.take(rough), errors[rough]) < ANGLES
        align(kept & (found.zoom > 0), zooms)
        # The judge sees only the best pose at a place, or the luckiest of them would be sure.
        kept[kept] = self._ranks(found.take(kept), errors[kept]) == 0
        for rows, stack in self._stacks(found, kept, zooms, BEHIND):
            overlay = Overlay(stack, pixels, found.pose[rows])
            yield from self._judged(overlay, found.take(rows), making, all_)

    def _ranks(self, found: Proposals, errors: Array) -> Array:
        """Count for each proposal the better ones of its example, at its place and size."""
        middles = found.pose.apply(self._middles[found.example]) @ (1, 1j)
        ranks, scales = np.zeros(len(errors), int), found.pose.scale[:, 0]
        inexact = np.flatnonzero(found.zoom)  # nothing is better than an exact copy
        for rows in (inexact[span] for span in spans(len(inexact), len(errors))):
            near = abs(middles[rows, None] - middles) < 2 * found.zoom[rows, None]
            near &= found.example[rows, None] == found.example
            near &= abs(scales[rows, None] / scales - 1) < SAME_SIZE
            ranks[rows] = np.count_nonzero(near & (errors < errors[rows, None]), axis=1)
        return ranks

    def _judged(
        self, overlay: Overlay, found: Proposals, making: Making, all_: bool
    ) -> Iterator[Account]:
        by_lamp = light.is_grainy(overlay) if making.grainy else np.zeros(len(found.example), bool)
        own = overlay.pair.own * overlay.templates.alpha * overlay.templates.core
        likeness = overlay.likeness
        apart, misfits = overlay.apart, (1 - likeness) * np.where(by_lamp, LAMP, 1)
        same = mean(np.float32(1) * (np.abs(apart).max(axis=1) < VISIBLE), own).ravel()
        notable = (likeness >= ALIKE) & (same >= SAME) | by_lamp & (found.promise >= PROMISING)
        if not len(rows := np.flatnonzero(notable | (likeness >= RECOLOURED) | all_)):
            return
        overlay, examples = overlay.take(rows), found.example[rows]
        lit = np.square(overlay.pair.apart)
        squares = np.where(by_lamp[rows, None, None], lit, np.square(apart[rows]).sum(axis=1))
        errors = mean(squares, overlay.pair.own).ravel()
        in_own_colours = self._grey or not found.zoom.any()
        changes = 0 * errors if in_own_colours else light.change(overlay, by_lamp[rows], making)
        poses = self._allowed(examples, overlay.poses)
        scales, radii = poses.scale[:, 0], np.sqrt(self._areas[examples]) / 2
        resized = abs(overlay.poses.scale[:, 0] - scales) / (SAME_SIZE * scales + SAME_RIM / radii)
        unfit = np.maximum(misfits[rows] / MISFIT, resized)
        areas = self._areas[examples] * poses.scale.prod(axis=1)
        spots = light.spots(overlay, making.ripple) - 1 if overlay.templates.is_bitmap else None
        granted = benefits(overlay, by_lamp[rows] | making.two_level, making.lossless)
        pairs, odds = overlay.odds(granted, spots)
        for i, row in enumerate(rows.tolist()):
            evidence = Evidence(recoloured=excess(changes[i], 1), misfit=excess(unfit[i], 1))
            boxes = None
            if odds[i].max() > LIKELY:
                parts = places(odds[i])
                boxes = overlay.in_picture(i, parts.boxes)
                evidence |= Evidence.of_places(worst(odds[i], parts), pairs.take(i).lacking(parts))
            worth = bool(notable[row] or (boxes is None and likeness[row] >= RECOLOURED))
            fit = areas[i], errors[i], misfits[row]
            yield Account(int(examples[i]), poses[i], *fit, evidence, boxes, worth)

    def _allowed(self, example: Array, pose: Pose) -> Pose:
        """Return the nearest poses that were asked for. The judge allows a little more."""
        middles = self._middles[example]
        scales = pose.scale[:, :1].clip(self._poses.least_scale, self._poses.most_scale)
        angles = pose.angle.clip(-self._poses.turn, self._poses.turn)
        moved = Pose.upright(pose.apply(middles), scales) @ Pose.turned(angles, pose.mirrored)
        return moved @ Pose.upright(-middles)

    def _stacks(
        self, found: Proposals, which: Mask, zooms: Array, behind: int
    ) -> Iterator[tuple[Array, Template]]:
        """Shrink each example by its zoom. Yield the rows that can be compared together.

        A transparent one gets a margin of so many pixels, which show what lies `behind` it.
        """
        rows = np.flatnonzero(which)
        quarters = np.rint(4 * np.log2(zooms[rows].clip(1))).astype(int).tolist()
        drawn = list(map(self._drawn, found.example[rows].tolist(), quarters, repeat(behind)))
        shapes = [(h + -h % BLOCK, w + -w % BLOCK) for h, w in (each.shape for each in drawn)]
        kinds = zip(shapes, (x.kind for x in drawn), found.zoom[rows] > 0, strict=True)
        for group in grouped(kinds):
            shape = shapes[group[0]]
            for some in (group[span] for span in spans(len(group), math.prod(shape), 1 << 15)):
                yield rows[some], Template.stack([drawn[i] for i in some], shape)

    def _draw(self, example: int, quarter_octaves: int, behind: int) -> Template:
        drawn = self.templates[example].scaled(2 ** (-quarter_octaves / 4))
        return drawn.padded(MARGIN if drawn.opaque else behind)

    def _edges(self, example: int) -> tuple[Array, Mask]:
        """Return some points of its edges, in the model's frame, and its pixels near any edge."""
        template = self.templates[example]
        points = np.argwhere(template.edges)[:, ::-1] + 0.5
        near = dilated(template.edges[None], max(2, min(template.shape) // 25))[0]
        return template.pose.apply(points[:: len(points) // 64 + 1]), near

    @cached_property
    def _middles(self) -> Array:
        return np.array([each.middle for each in self.templates])

    @cached_property
    def _finest(self) -> Array:
        return np.array([each.shrinkable() for each in self.templates])

    @cached_property
    def _areas(self) -> Array:
        return np.array([np.vdot(each.alpha, each.extent > 0) for each in self.templates], float)


_LOCATORS: WeakKeyDictionary[Appearance, dict[Poses, Locator]] = WeakKeyDictionary()
