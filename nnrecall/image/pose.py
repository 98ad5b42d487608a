"""Where a pattern lies in a picture. Points are (x, y), from the corner of the top left pixel."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, Mask, Shape
from nnrecall.image.boxes import Boxes


class Pose:
    """A shift, scale, turn, slant and mirror: the affine map from a pattern to its picture.

    Like an array, it may hold many, and is indexed and iterated.

    >>> pose = Pose.upright(corner=(10, 0), scale=2) @ Pose.turned(90)
    >>> pose.apply([1, 0]).round().tolist(), float(pose.angle), bool(pose.mirrored)
    ([10.0, -2.0], 90.0, False)
    """

    __slots__ = ("matrix",)

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        """Of shape (..., 3, 3). It multiplies a column (x, y, 1)."""

    @classmethod
    def upright(cls, corner: Any = (0, 0), scale: Any = 1.0) -> Pose:
        """Enlarge by `scale`, which may differ in x and y, and move the origin to `corner`."""
        matrix = np.zeros((*np.shape(corner)[:-1], 3, 3))
        matrix[..., :2, 2], matrix[..., (0, 1), (0, 1)], matrix[..., 2, 2] = corner, scale, 1
        return cls(matrix)

    @classmethod
    def turned(cls, degrees: Any, mirrored: Any = False) -> Pose:
        """Swap left and right if `mirrored`, then turn anticlockwise about the origin."""
        angle, side = np.broadcast_arrays(np.radians(degrees), np.where(mirrored, -1, 1))
        cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros(angle.shape)
        rows = [[side * cos, sin, zero], [-side * sin, cos, zero], [zero, zero, zero + 1]]
        return cls(np.moveaxis(np.array(rows), (0, 1), (-2, -1)))

    @classmethod
    def sheared(cls, slant: float) -> Pose:
        """Move points right by `slant` for each row down."""
        return cls(np.array([[1, slant, 0], [0, 1, 0], [0, 0, 1]], dtype=float))

    @classmethod
    def join(cls, poses: Iterable[Pose]) -> Pose:
        """Return all the poses, whether they come singly or in batches, as one row."""
        return cls(np.concatenate([pose.matrix.reshape(-1, 3, 3) for pose in poses]))

    def repeated(self, count: int) -> Pose:
        return Pose(np.broadcast_to(self.matrix, (count, *self.matrix.shape)))

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, which: Any) -> Pose:
        return Pose(self.matrix[which])

    def __iter__(self) -> Iterator[Pose]:
        return map(Pose, self.matrix)

    def __matmul__(self, first: Pose) -> Pose:
        """Apply `first`, then this."""
        return Pose(self.matrix @ first.matrix)

    @property
    def inverse(self) -> Pose:
        return Pose(np.linalg.inv(self.matrix))

    @property
    def corner(self) -> Array:
        """Where the pattern's origin lands."""
        return self.matrix[..., :2, 2]

    @property
    def scale(self) -> Array:
        """The lengths of a step in x and of one in y."""
        return np.hypot(self.matrix[..., 0, :2], self.matrix[..., 1, :2])

    @property
    def angle(self) -> Array:
        """The degrees by which the pattern's upright is turned anticlockwise."""
        return np.degrees(np.arctan2(self.matrix[..., 0, 1], self.matrix[..., 1, 1]))

    @property
    def mirrored(self) -> Mask:
        return np.asarray(np.linalg.det(self.matrix) < 0)

    def equals(self, other: Pose) -> Mask:
        return np.asarray((self.matrix == other.matrix).all(axis=(-2, -1)))

    def apply(self, points: Any) -> Array:
        """Return where points of the pattern land."""
        return np.asarray(np.einsum("...ij,...j", self.matrix[..., :2, :2], points) + self.corner)

    def around(self, boxes: Boxes) -> Boxes:
        """Return the upright boxes, in whole pixels, around where these land."""
        sides, linear = np.asarray(boxes, dtype=float).T[..., None], self.matrix[..., :2, :2]
        corner, end = sides[..., :2, :], sides[..., 2:, :]
        middle = linear @ (corner + end) / 2 + self.matrix[..., :2, 2:]
        reach = np.abs(linear) @ (end - corner) / 2
        sides = np.concatenate([middle - reach, middle + reach], axis=-2)[..., 0]
        return Boxes(*np.maximum(np.rint(sides).astype(int), 0).T)

    def view(self, pictures: Array, which: Array, frame: Shape) -> Array:
        """Return what lies under a frame in each pose, of the picture `which`. Outside is 0.

        It takes the nearest pixels, so that noise stays independent.
        """
        count, height, width = pictures.shape
        if (height, width) == frame and self.equals(IN_PLACE).all():
            return pictures[which]
        if len(which) >= count and (self.matrix[:, :2, :2] == np.eye(2)).all():
            return _shifted(pictures, which, self.corner, frame)
        padded = np.zeros((count, height + 1, width + 1), dtype=pictures.dtype)
        padded[:, :-1, :-1] = pictures
        (xx, xy, left), (yx, yy, top) = self.matrix[:, :2, :, None].transpose(1, 2, 0, 3)
        y, x = (np.arange(side) + 0.5 for side in frame)
        across, down = left + xx * x, top + yy * y
        if xy.any() or yx.any():
            rows = _pixel(down[:, :, None] + (yx * x)[:, None], height)
            columns = _pixel(across[:, None] + (xy * y)[:, :, None], width)
            return padded[which[:, None, None], rows, columns]
        rows = padded[which[:, None], _pixel(down, height)]  # whole rows are far faster to gather
        seen = rows[np.arange(len(rows))[:, None], :, _pixel(across, width)]
        return np.ascontiguousarray(seen.swapaxes(1, 2))

    def paint(self, patterns: Array, picture: Shape) -> Array:
        """Return each pattern in its pose, on a blank of the picture's size."""
        return self.inverse.view(patterns, np.arange(len(patterns)), picture)


IN_PLACE = Pose.upright()


def _shifted(pictures: Array, which: Array, corners: Array, frame: Shape) -> Array:
    """Return upright views at their own scale, which are whole windows and so quick to gather."""
    (count, height, width), (down, across) = pictures.shape, frame
    x, y = np.floor(corners + (0.5 + 1e-9)).clip((-across, -down), (width, height)).astype(int).T
    left, top = -x.min(initial=0), -y.min(initial=0)
    size = top + max(height, y.max(initial=0) + down), left + max(width, x.max(initial=0) + across)
    padded = np.zeros((count, *size), pictures.dtype)
    padded[:, top : top + height, left : left + width] = pictures
    views: Array = sliding_window_view(padded, frame, axis=(1, 2))[which, top + y, left + x]
    return views


def _pixel(places: Array, limit: int) -> Array:
    """Return the pixels that hold these places; outside, -1 or `limit`."""
    return np.clip(np.floor(places + 1e-9), -1, limit).astype(np.intp)
