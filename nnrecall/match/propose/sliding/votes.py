"""Counting, at every place of a picture at once, how many of a template's edges it has there.

Each of eight directions has a plane of bits, set where the picture gets brighter that way. A
probe is a direction at a point.
"""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import PROBES
from nnrecall.image.voting import BANDS, BLOCK, elected

DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
"""As (x, y). An edge has a direction if it rises along both of that direction's neighbours."""
EDGE = 4  # levels; a smaller step is no edge
BORDER = 2  # pixels by which a picture is taken to go on


class Posed(NamedTuple):
    """Probes in several poses, on whole pixels."""

    points: Array
    """Of shape (poses, probes, 2), from the `corners`."""
    slopes: Array
    directions: Array
    corners: Array
    spans: Array

    def take(self, rows: Array) -> Posed:
        return Posed._make(each[rows] for each in self)

    @classmethod
    def of(cls, points: Array, slopes: Array) -> Posed:
        corners, angles = points.min(axis=1), np.arctan2(slopes[..., 1], slopes[..., 0])
        points, directions = points - corners[:, None], np.rint(angles * 4 / np.pi).astype(int) % 8
        return cls(points, slopes.astype(np.float32), directions, corners, points.max(axis=1))


class Places(NamedTuple):
    pose: Array
    shift: Array
    """Rows of (x, y), to be added to the pose."""
    agreement: Array


class Edges:
    """The planes of one picture of bytes, for probes that span at most so many rows."""

    def __init__(self, levels: Array, reach: int) -> None:
        self._size = np.add(levels.shape[::-1], 2 * BORDER)
        self._levels = flat = np.pad(levels, BORDER, "edge").ravel()
        width, height = self._size.tolist()
        self._band = band = -(-height // BANDS) * width
        size = band + (min(reach, height) + 1) * width + 8
        self.planes = np.zeros((8, size), np.uint8)
        _planes.choose(len(flat) * 3e-9)(flat, DIRECTIONS @ (1, width), band, self.planes)

    def places(self, posed: Posed, votes: int, agreement: float) -> Places:
        """Return the places and poses with at least so many votes, and slopes that so agree."""
        width, room = int(self._size[0]), self._size - 1 - posed.spans
        offsets, fitting = posed.points @ (1, width), np.flatnonzero((room > 1).all(axis=1))
        starts = posed.directions * self.planes.shape[1] + offsets
        found = [(fitting[:0], np.zeros((0, 2), int), np.zeros(0))]
        for poses in (fitting[span] for span in spans(len(fitting), self._band, 1 << 23)):
            row, place = elected(self.planes, self._band, starts[poses], votes)
            pose, (y, x) = poses[row], np.divmod(place, width)
            inside = (x > 0) & (y > 0) & (x < room[pose, 0]) & (y < room[pose, 1])
            pose, place, scores = pose[inside], place[inside], np.empty(inside.sum(), np.float32)
            agree = _agree.choose(len(place) * 1e-6)
            agree(self._levels, width, place, pose, offsets, posed.slopes, scores)
            pose, place, scores = (each[scores >= agreement] for each in (pose, place, scores))
            shift = np.column_stack(np.divmod(place, width)[::-1]) - posed.corners[pose]
            found.append((pose, shift - BORDER, scores))
        return Places(*map(np.concatenate, zip(*found, strict=True)))


def _planes_loop(levels: Array, steps: Array, band: int, planes: Array) -> None:
    """Set bit k of a plane's byte i if pixel k · `band` + i has that plane's direction."""
    rises, edge = np.empty((8, BLOCK), np.uint8), steps.max()
    for at in range(0, planes.shape[1], BLOCK):
        rises[:] = 0
        size = min(BLOCK, planes.shape[1] - at)
        for bit in range(BANDS):
            first, mark = bit * band + at, np.uint8(1 << bit)
            start, stop = max(first, edge), min(first + size, len(levels) - edge)
            for way in range(8 if start < stop else 0):
                ahead, behind = levels[start + steps[way] :], levels[start - steps[way] :]
                rise = rises[way, start - first : stop - first]
                for i in range(len(rise)):
                    higher = np.uint8(max(ahead[i], behind[i]) - behind[i]) > np.uint8(EDGE)
                    rise[i] |= mark if higher else np.uint8(0)
        for way in range(8):
            plane, before, after = planes[way, at:], rises[way - 1], rises[way - 7]
            for i in range(size):
                plane[i] = before[i] & after[i]


def _planes_arrays(levels: Array, steps: Array, band: int, planes: Array) -> None:
    rises, raised, edge = np.zeros_like(planes), np.minimum(levels, 255 - EDGE) + EDGE, steps.max()
    for bit in range(BANDS):
        first = bit * band
        start, stop = max(first, edge), min(first + planes.shape[1], len(levels) - edge)
        for rise, step in zip(rises, steps.tolist(), strict=True) if start < stop else ():
            higher = levels[start + step : stop + step] > raised[start - step : stop - step]
            rise[start - first : stop - first] += higher.view(np.uint8) * (1 << bit)
    for way in range(8):
        np.bitwise_and(rises[way - 1], rises[way - 7], out=planes[way])


def _agree_loop(
    levels: Array,
    width: int,
    places: Array,
    poses: Array,
    offsets: Array,
    slopes: Array,
    out: Array,
) -> None:
    """Give each place the mean of 2 e·s / (e·e + s·s): expected and seen slopes, scaled alike."""
    across, down = np.empty(PROBES, np.float32), np.empty(PROBES, np.float32)
    for row in range(len(places)):
        own, expected = offsets[poses[row]], slopes[poses[row]]
        for i in range(PROBES):
            at = np.uint64(places[row] + own[i])
            across[i] = np.int32(levels[at + np.uint64(1)]) - np.int32(levels[at - np.uint64(1)])
            below, above = levels[at + np.uint64(width)], levels[at - np.uint64(width)]
            down[i] = np.int32(below) - np.int32(above)
        seen = drawn = total = np.float32(0)
        for i in range(PROBES):
            seen += abs(across[i]) + abs(down[i])
            drawn += abs(expected[i, 0]) + abs(expected[i, 1])
        for i in range(PROBES):
            x, y = expected[i, 0] * (seen / drawn), expected[i, 1] * (seen / drawn)
            powers = x * x + y * y + across[i] * across[i] + down[i] * down[i]
            total += (x * across[i] + y * down[i]) / (powers + np.float32(EDGE * EDGE))
        out[row] = 2 * total / PROBES


def _agree_arrays(
    levels: Array,
    width: int,
    places: Array,
    poses: Array,
    offsets: Array,
    slopes: Array,
    out: Array,
) -> None:
    for span in spans(len(places), PROBES, 1 << 15):
        at = places[span, None] + offsets[poses[span]]
        x, y = slopes.transpose(2, 0, 1)[:, poses[span]]
        across, down = (levels[at + i].astype(np.float32) - levels[at - i] for i in (1, width))
        gain = ((abs(across) + abs(down)).sum(axis=1) / (abs(x) + abs(y)).sum(axis=1))[:, None]
        powers = (x * x + y * y) * gain**2 + across * across + down * down
        out[span] = (2 * gain * (x * across + y * down) / (powers + EDGE**2)).mean(axis=1)


_planes = Kernel(_planes_loop, twin=_planes_arrays, exact=True)
_agree = Kernel(_agree_loop, twin=_agree_arrays, exact=True)
