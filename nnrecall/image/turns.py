"""Shapes at any angle: the poses in which they are tried, and their squares in those poses."""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.image import strokes
from nnrecall.image.pose import Pose
from nnrecall.image.strokes import DIRECTIONS, SIDE

STEP = 15  # degrees from one pose to the next
WIDE = 48  # the side of the square from which the turned ones are sampled
ROOM = 1.3  # times a square's own span, so that its corners are there too


class Moments(NamedTuple):
    """One entry a shape."""

    middle: Array
    spread: Array
    """The covariance of (x, y)."""

    @classmethod
    def of(cls, ink: Array) -> Moments:
        density = ink.astype(np.float32)
        y, x = (np.arange(side) + 0.5 for side in ink.shape[1:])
        rows, columns = density.sum(axis=2), density.sum(axis=1)
        mass = np.maximum(rows.sum(axis=1), 1)
        middle = np.column_stack([columns @ x, rows @ y]) / mass[:, None]
        mixed = (density @ x.astype(np.float32)) @ y
        squares = np.array([[columns @ x**2, mixed], [mixed, rows @ y**2]]).T / mass[:, None, None]
        return cls(middle, squares - middle[:, None] * middle[..., None] + np.eye(2) / 12)

    @property
    def size(self) -> Array:
        return np.asarray(np.sqrt(np.trace(self.spread, axis1=1, axis2=2)))

    @property
    def slant(self) -> Array:
        return self.spread[:, 0, 1] / self.spread[:, 1, 1]

    @property
    def axis(self) -> Array:
        """A complex number whose angle is twice that of the long axis from the upright."""
        (xx, xy), (_, yy) = self.spread.T
        return np.asarray((yy - xx + 2j * xy) / (xx + yy))


class Turns(NamedTuple):
    """The poses to try. A quarter turn or a mirror only reorders a square, so it costs nothing."""

    bases: Array
    """The degrees at which squares are sampled."""
    quarters: tuple[int, ...] = (0,)
    mirrors: tuple[bool, ...] = (False,)

    @classmethod
    def of(cls, turn: float, mirror: bool, scarcity: float) -> Turns:
        """At any angle, shapes are set on their long axes. The less scarce the examples are,
        from 1 down to 0, the nearer to that the poses stay."""
        mirrors = (False, True)[: 1 + mirror]
        if turn < 180:
            return cls(np.linspace(-turn, turn, 2 * math.ceil(turn / STEP) + 1), (0,), mirrors)
        count, step = round(3 + 3 * scarcity), STEP * (1 + scarcity) / 2
        bases = (np.arange(count) - count // 2) * step
        return cls(bases, (0, 1, 2, 3), mirrors)

    @property
    def table(self) -> Array:
        """A row for each pose: its mirror, its quarter turns and its base."""
        grid = np.meshgrid(self.mirrors, self.quarters, range(len(self.bases)), indexing="ij")
        return np.array(grid).reshape(3, -1).T

    def pose(self, numbers: Array) -> Pose:
        mirrored, quarters, base = self.table[numbers].T
        return Pose.turned(self.bases[base] + 90 * quarters, mirrored)


def reordered(cells: Array, mirrored: Mask | bool, quarters: int, directed: bool = True) -> Array:
    """Turn and then mirror arrays of (..., rows, columns), which have directions before those."""
    cells = np.rot90(cells, -quarters, axes=(-2, -1))
    cells = cells[..., ::-1] if mirrored else cells
    before = np.arange(DIRECTIONS)
    sources = ((4 - before if mirrored else before) - 2 * quarters) % DIRECTIONS
    return cells[..., sources, :, :] if directed else cells


def round_drawings(ink: Array, degrees: Array, on_axis: bool) -> tuple[Array, Array]:
    """Like `standard_drawings`, but alike at every angle: (shapes, degrees, SIDE, SIDE).

    Also return the angle from which the degrees count.
    """
    moments = Moments.of(ink)
    variances, axes = np.linalg.eigh(moments.spread)
    longest = np.sqrt(variances[:, 1])
    step = ROOM * strokes.SPAN * longest / WIDE
    wide = strokes.sampled(ink.astype(np.float32), moments.middle - 0.5, step, WIDE)
    # The proportions are halved, in log, as in upright shapes.
    scales = (variances / variances[:, 1:]) ** 0.25 * WIDE / (ROOM * SIDE)
    squeeze = axes * scales[:, None] @ axes.swapaxes(1, 2)
    start = np.degrees(np.angle(moments.axis)) / 2 * on_axis
    turns = Pose.turned(start[:, None] + degrees).matrix[..., :2, :2]
    return _sampled(wide, squeeze[:, None] @ turns), start


def turned_squares(squares: Array, degrees: Array) -> Array:
    turns = Pose.turned(degrees).matrix[..., :2, :2]
    return _sampled(squares, np.broadcast_to(turns, (len(squares), *turns.shape)))


def _sampled(pictures: Array, matrices: Array) -> Array:
    """Interpolate each square picture on grids about its middle. Its border goes on outside."""
    side = pictures.shape[1]
    grid = (np.indices((SIDE, SIDE))[::-1].reshape(2, -1) - (SIDE - 1) / 2).astype(np.float32)
    squares = np.empty((*matrices.shape[:2], SIDE**2), np.float32)
    for some in spans(len(pictures), squares[0].size, 1 << 15):
        points = (matrices[some].astype(np.float32) @ grid + (side - 1) / 2).clip(0, side - 1.001)
        whole = points.astype(np.int32)
        across, down = np.moveaxis(points - whole.astype(np.float32), 2, 0)
        flat = pictures[some].ravel()
        at = whole[:, :, 1] * side + whole[:, :, 0] + side**2 * np.arange(len(whole))[:, None, None]
        upper, lower = (
            (left := flat.take(row)) + across * (flat.take(row + 1) - left)
            for row in (at, at + side)
        )
        squares[some] = upper + down * (lower - upper)
    return squares.reshape(*matrices.shape[:2], SIDE, SIDE)
