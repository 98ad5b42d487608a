"""Finding where a template may lie, by testing a few of its edges at every place at once.

A probe says that the picture gets brighter in one of four directions at some point. Each direction
has a plane of bits, so one AND of two planes tests two probes at all places.
"""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.vision import colour
from nnrecall.vision.pose import Pose
from nnrecall.vision.templates import Template

GROUPS, GROUP = 4, 8  # a place is looked at if all the probes of any one group hold
PROBES = GROUPS * GROUP
EDGE = 5  # the two sides of an edge in a picture differ by more levels than this
STRONG = 30  # and in a template, so that compression cannot erase the edge
FEWEST, ENOUGH = 6, 20  # distinct edges
BACKGROUND = 400  # levels: more than any can add to an edge, which must keep its height too
SHOWS_THROUGH = 0.2  # how far the background may change under a pixel that is not opaque
GREEN = 1
SPREAD = 4  # probes are taken evenly from so many rows and columns of the template
AGREEMENT = 0.72  # the cosine between the steps that the probes expect and those that they find
BANDS = 8  # of a picture, one to each bit of a byte


class Probes(NamedTuple):
    """Edges of a template, on one kind of background."""

    points: Array
    """Rows of (x, y), in the example."""
    slopes: Array
    channel: int | None
    """Of RGB, or None for brightness. One channel is far cheaper to get."""

    @classmethod
    def of(cls, template: Template) -> list[Probes]:
        """Take edges within it. Unless those are enough, also its outline on several grounds."""
        paint, alpha = template.paint, template.alpha
        channels: dict[int | None, Array] = {None: paint[0]}
        if len(paint) == 3 and not template.kind.any_ink:
            channels = dict(enumerate(np.tensordot(colour.RGB, paint, 1)))
        found = []
        if not template.kind.flat:
            channel = GREEN if GREEN in channels else None
            slopes = _slopes(channels[channel])
            # Compression keeps an edge only so far as it is one of brightness too.
            steps = np.minimum(np.abs(slopes), np.abs(slopes + _slopes(paint[0])) / 2)
            steps -= BACKGROUND * (np.abs(_slopes(alpha)) + SHOWS_THROUGH * (1 - alpha[1:-1, 1:-1]))
            found = cls._strongest(template, slopes * (steps > EDGE), channel)
            if (steps >= STRONG).any(axis=(1, 2)).all() and (steps >= STRONG).sum() >= ENOUGH:
                return found
        for background in (255, 0) if template.kind.flat else (255, 128, 0):
            inks = {
                c: (255 - background) * alpha if template.kind.any_ink else v
                for c, v in channels.items()
            }
            channel = max(inks, key=lambda each: np.abs(inks[each] - alpha * background).sum())
            found += cls._strongest(
                template, _slopes(inks[channel] + (1 - alpha) * background), channel
            )
        return found

    @classmethod
    def _strongest(cls, template: Template, slopes: Array, channel: int | None) -> list[Probes]:
        """Take strong edges in turn from each direction and each part of the template."""
        strength = np.abs(slopes).max(axis=0)
        rows, columns = np.nonzero(strength >= max(2 * EDGE, strength.max() / 5))
        if len(rows) < FEWEST:
            return []
        order = np.argsort(-strength[rows, columns], kind="stable")
        rows, columns = rows[order], columns[order]
        across, down = slopes[:, rows, columns]
        directions = np.where(np.abs(down) > np.abs(across), 2 + (down < 0), across < 0)
        cells = rows * SPREAD // len(strength) * SPREAD + columns * SPREAD // strength.shape[1]
        order = np.argsort(_turns(cells * 4 + directions), kind="stable")
        chosen = np.resize(
            order[np.argsort(_turns(directions[order]), kind="stable")][:PROBES], PROBES
        )
        # Dealt out in this order, each group has every direction and reaches over the whole.
        chosen = (
            chosen[np.lexsort([cells[chosen], directions[chosen]])].reshape(GROUP, GROUPS).T.ravel()
        )
        rows, columns = rows[chosen], columns[chosen]
        points = template.pose.apply(np.column_stack([columns, rows]) + 1.5)
        return [cls(points, slopes[:, rows, columns].T, channel)]

    def posed(self, poses: Pose) -> Posed:
        points = np.floor(poses[:, None].apply(self.points) + 1e-6).astype(np.intp)
        turns = poses.matrix[:, None, :2, :2]
        slopes = np.einsum("...ij,...j", turns, self.slopes)
        down = np.abs(slopes[..., 1]) > np.abs(slopes[..., 0])
        steps = np.where(down, slopes[..., 1], slopes[..., 0])
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        corners = points.min(axis=1)
        return Posed(points - corners[:, None], corners, down, steps.astype(np.float32))


class Posed(NamedTuple):
    """Probes in several poses, on whole pixels: arrays of (poses, probes, ...)."""

    points: Array
    corners: Array
    """Where each pose's points count from."""
    down: Array
    """Whether the probe steps down, and not across."""
    steps: Array


class Places(NamedTuple):
    pose: Array
    shift: Array
    """Rows of (x, y), to be added to the pose."""
    agreement: Array


class Edges:
    """The planes of one picture, for probes that reach at most so many rows down."""

    def __init__(self, levels: Array, reach: int) -> None:
        self._height, self._width = levels.shape
        self._levels = np.ascontiguousarray(levels).ravel()
        self._band = -(-len(levels) // BANDS) * self._width
        size = self._band + (min(reach, len(levels)) + 1) * self._width
        self._planes = np.zeros((4, size + 8), dtype=np.uint8)
        raised = np.minimum(self._levels, 255 - EDGE)
        raised += EDGE
        for axis, step in enumerate((1, self._width)):
            for bit in range(BANDS):
                start = max(bit * self._band, step)
                stop = max(min(bit * self._band + size, len(raised) - step), start)
                before, after = slice(start - step, stop - step), slice(start + step, stop + step)
                band = slice(start - bit * self._band, stop - bit * self._band)
                for darker, (high, low) in enumerate([(after, before), (before, after)]):
                    holds = (self._levels[high] > raised[low]).view(np.uint8)
                    holds *= 1 << bit
                    self._planes[2 * axis + darker, band] |= holds

    def places(self, posed: Posed) -> Places:
        """Return where in the picture the probes agree with it, in any of their poses."""
        offsets = posed.points[..., 1] * self._width + posed.points[..., 0]
        room = (self._width, self._height) - posed.points.max(axis=1)
        planes, found = 2 * posed.down + (posed.steps < 0), [(np.zeros(0, dtype=np.intp),) * 3]
        for pose in np.flatnonzero((room > 0).all(axis=1)).tolist():
            starts = self._passing(planes[pose].tolist(), offsets[pose].tolist())
            y, x = np.divmod(starts, self._width)
            starts = starts[(x < room[pose, 0]) & (y < room[pose, 1])]
            stride = np.where(posed.down[pose], self._width, 1)
            for span in spans(len(starts), PROBES, 1 << 18):
                points = starts[span, None] + offsets[pose]
                steps = self._levels.take(points + stride, mode="clip").astype(np.float32)
                steps -= self._levels.take(points - stride, mode="clip")
                agreement = steps @ posed.steps[pose] / np.sqrt(np.vecdot(steps, steps) + 1)
                good = agreement >= AGREEMENT
                found.append((np.full(good.sum(), pose), starts[span][good], agreement[good]))
        poses, starts, agreement = map(np.concatenate, zip(*found, strict=True))
        shifts = np.column_stack(np.divmod(starts, self._width)[::-1]) - posed.corners[poses]
        return Places(poses, shifts, agreement)

    def _passing(self, planes: list[int], offsets: list[int]) -> Array:
        """Return the flat places at which some group of probes holds."""
        size = -(-self._band // 8) * 8
        tests = [self._planes[p, at : at + size] for p, at in zip(planes, offsets, strict=True)]
        passing, other = np.empty((2, size), dtype=np.uint8)
        for first in range(0, PROBES, GROUP):
            group = np.bitwise_and(tests[first], tests[first + 1], out=other if first else passing)
            for test in tests[first + 2 : first + GROUP]:
                group &= test
            if first:
                passing |= group
        words = np.flatnonzero(passing.view(np.uint64) != 0)
        bits = np.flatnonzero(
            np.unpackbits(passing.view(np.uint64)[words].view(np.uint8), bitorder="little").view(
                np.bool_
            )
        )
        places = words[bits // 64] * 8 + bits // 8 % 8
        return np.asarray((places + bits % 8 * self._band)[places < self._band])


def _turns(keys: Array) -> Array:
    """Return for each key how often it has come before."""
    order, turns = np.argsort(keys, kind="stable"), np.empty(len(keys), dtype=np.intp)
    turns[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return turns


def _slopes(levels: Array) -> Array:
    """Return the steps across and down, over two pixels, of all but the outermost."""
    return np.array([levels[1:-1, 2:] - levels[1:-1, :-2], levels[2:, 1:-1] - levels[:-2, 1:-1]])
