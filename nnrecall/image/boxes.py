"""Upright boxes of pixels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask


class Boxes(NamedTuple):
    """One entry a box. `right` and `bottom` lie just outside it."""

    left: Array
    top: Array
    right: Array
    bottom: Array

    @classmethod
    def join(cls, boxes: Iterable[Boxes]) -> Boxes:
        """Gather single boxes, of which there may be none."""
        return cls(*np.array([*boxes], dtype=np.intp).reshape(-1, 4).T)

    @property
    def width(self) -> Array:
        return self.right - self.left

    @property
    def height(self) -> Array:
        return self.bottom - self.top

    @property
    def corner(self) -> Array:
        """Rows of (left, top)."""
        return np.stack([self.left, self.top], axis=-1)

    @property
    def end(self) -> Array:
        """Rows of (right, bottom)."""
        return np.stack([self.right, self.bottom], axis=-1)

    @property
    def size(self) -> Array:
        """Rows of (width, height)."""
        return np.stack([self.width, self.height], axis=-1)

    @property
    def middle(self) -> Array:
        return self.corner + self.size / 2

    def take(self, which: Array | int) -> Boxes:
        return Boxes(*(side[which] for side in self))

    def shared_area(self, other: Boxes) -> Array:
        across = np.minimum(self.right, other.right) - np.maximum(self.left, other.left)
        down = np.minimum(self.bottom, other.bottom) - np.maximum(self.top, other.top)
        area: Array = np.maximum(across, 0) * np.maximum(down, 0)
        return area

    def for_records(self) -> Array:
        """Return rows of (x, y, width, height), as users are given them."""
        return np.hstack([self.corner, self.size])


def ink_boxes(ink: Mask) -> Boxes:
    """Return the box around each picture's ink, or around the whole of a blank."""
    rows, columns = ink.max(axis=2), ink.max(axis=1)
    right = columns.shape[1] - columns[:, ::-1].argmax(axis=1)
    bottom = rows.shape[1] - rows[:, ::-1].argmax(axis=1)
    return Boxes(columns.argmax(axis=1), rows.argmax(axis=1), right, bottom)


def enclose(owners: Array, boxes: Boxes) -> Boxes:
    """Return the box around the boxes of each owner."""
    count = int(owners.max(initial=-1)) + 1
    sides = np.zeros((4, count), dtype=np.intp)
    sides[:2] = np.iinfo(np.intp).max
    for side, values, outermost in zip(sides, boxes, _OUTERMOST, strict=True):
        outermost.at(side, owners, values)
    return Boxes(*sides)


_OUTERMOST = np.minimum, np.minimum, np.maximum, np.maximum
