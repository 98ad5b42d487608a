"""Connected parts of a drawing, and the boxes around them."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import Boxes, enclose


class Components:
    """The parts of `ink` whose pixels touch at an edge or a corner, numbered from 0.

    >>> Components(np.array([[1, 0, 0, 1], [0, 1, 0, 1]]) > 0).area
    array([2, 2])
    """

    def __init__(self, ink: Mask) -> None:
        self._ink = ink
        stride = ink.shape[1] + 2
        padded = np.zeros((len(ink), stride), dtype=bool)
        padded[:, 1:-1] = ink
        flat = padded.ravel()
        edges = np.flatnonzero(flat[1:] != flat[:-1])
        starts, stops = edges[::2], edges[1::2]
        self._lengths = stops - starts
        self._owners = _join_runs(starts, stops, stride)
        rows, lefts = np.divmod(starts, stride)
        self.area = np.bincount(self._owners, self._lengths).astype(np.intp)
        self.boxes = enclose(self._owners, Boxes(lefts, rows, lefts + self._lengths, rows + 1))

    def paint(self, values: Array) -> Array:
        """Return a picture with each part filled by its value, on zeros."""
        picture = np.zeros(self._ink.shape, dtype=values.dtype)
        picture[self._ink] = np.repeat(values[self._owners], self._lengths)
        return picture

    def means(self, values: Array) -> Array:
        """Return the mean, over each component, of a picture of values."""
        numbers = self.paint(np.arange(1, len(self.area) + 1))
        return np.bincount(numbers.ravel(), values.ravel())[1:] / self.area


def stretches(flags: Mask) -> tuple[Array, Array]:
    """Return where each stretch of True starts and stops."""
    padded = np.zeros(len(flags) + 2, dtype=bool)
    padded[1:-1] = flags
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """List every (i, j) with starts[i] <= j < stops[i], as two arrays."""
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]


def _join_runs(starts: Array, stops: Array, stride: int) -> Array:
    """Number the horizontal runs of ink so that runs which touch share a number."""
    lower, upper = ranges(
        stops.searchsorted(starts - stride), starts.searchsorted(stops - stride, side="right")
    )
    root = own = np.arange(len(starts))
    while len(lower):
        root = root.copy()
        np.minimum.at(root, np.maximum(lower, upper), np.minimum(lower, upper))
        while ((further := root[root]) != root).any():
            root = further[further]
        lower, upper = root[lower], root[upper]
        apart = lower != upper
        lower, upper = lower[apart], upper[apart]
    return np.asarray(((root == own).cumsum() - 1)[root])
