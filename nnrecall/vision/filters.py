"""Small filters over batches of pictures, of shape (pictures, height, width)."""

import numpy as np

from nnrecall.arrays import Array


def running(extreme: np.ufunc, pictures: Array, size: int) -> Array:
    """Return the `np.maximum` or `np.minimum` of each size x size window (size is odd)."""
    reach = size // 2
    result = np.pad(pictures, ((0, 0), (reach, reach), (reach, reach)), mode="edge")
    covered = 1
    while covered < size:  # each pass doubles the window
        step = min(covered, size - covered)
        result = extreme(result[:, step:], result[:, :-step])
        result = extreme(result[:, :, step:], result[:, :, :-step])
        covered += step
    return result


def window_counts(bits: Array, size: int) -> Array:
    """Count the set pixels in each size x size window (size is odd, and at most 15)."""
    count, height, width = bits.shape
    padded = np.zeros((count, height + size - 1, width + size - 1), dtype=np.uint8)
    padded[:, size // 2 : size // 2 + height, size // 2 : size // 2 + width] = bits
    rows = sum((padded[:, i : i + height] for i in range(1, size)), padded[:, :height])
    return sum((rows[:, :, i : i + width] for i in range(1, size)), rows[:, :, :width])


def border(pictures: Array) -> Array:
    """Return the outermost pixels of each picture, as a row."""
    sides = pictures[:, 0], pictures[:, -1], pictures[:, 1:-1, 0], pictures[:, 1:-1, -1]
    return np.concatenate(sides, axis=1)
