"""Small filters over batches of pictures, of shape (pictures, height, width)."""

from functools import reduce

import numpy as np

from nnrecall.arrays import Array, Mask


def running(extreme: np.ufunc, pictures: Array, size: int) -> Array:
    """Return the `np.maximum` or `np.minimum` of each size x size window (size is odd)."""
    return _boxed(extreme, _extended(pictures, size // 2), size, size)


def dilated(bits: Array, reach: int) -> Array:
    """Return the pixels within `reach` of a set one."""
    count, height, width = bits.shape
    padded = np.zeros((count, height + 2 * reach, width + 2 * reach), dtype=bool)
    padded[:, reach : reach + height, reach : reach + width] = bits
    return _boxed(np.maximum, padded, 2 * reach + 1, 2 * reach + 1)


def closed(pictures: Array, size: int) -> Array:
    """Paint over every dark mark that is thinner than `size`, right up to the edges."""
    size |= 1
    padded = np.pad(pictures, ((0, 0), (size - 1, size - 1), (size - 1, size - 1)), mode="edge")
    return _boxed(np.minimum, _boxed(np.maximum, padded, size, size), size, size)


def opened(picture: Array, rows: int, columns: int) -> Array:
    """Keep of one picture's bright marks only as much as a box of this size fits into."""
    if rows > picture.shape[0] or columns > picture.shape[1]:
        return np.zeros_like(picture)
    core = _boxed(np.minimum, picture, rows, columns)
    core = np.pad(core, ((rows - 1, rows - 1), (columns - 1, columns - 1)))
    return _boxed(np.maximum, core, rows, columns)


def _boxed(extreme: np.ufunc, pictures: Array, rows: int, columns: int) -> Array:
    """Return the extreme of every box of this size that lies wholly inside."""
    for length in (rows, columns):
        covered = 1
        while covered < length:  # each pass doubles the window
            step = min(covered, length - covered)
            pictures = extreme(pictures[..., step:, :], pictures[..., :-step, :])
            covered += step
        pictures = pictures.swapaxes(-1, -2)
    return pictures


def window_counts(bits: Array, size: int) -> Array:
    """Count the set pixels in each size x size window (size is odd, and at most 15)."""
    count, height, width = bits.shape
    padded = np.zeros((count, height + size - 1, width + size - 1), dtype=np.uint8)
    padded[:, size // 2 : size // 2 + height, size // 2 : size // 2 + width] = bits
    return _box_sums(padded, size)


def border(pictures: Array) -> Array:
    """Return the outermost pixels of each picture, as a row."""
    sides = pictures[:, 0], pictures[:, -1], pictures[:, 1:-1, 0], pictures[:, 1:-1, -1]
    return np.concatenate(sides, axis=1)


def box_means(values: Array, size: int) -> Array:
    """Return the mean of each size x size window over the last two axes, whose ends go on."""
    return np.asarray(_box_sums(_extended(values, size // 2), size) / size**2)


def local_range(values: Array) -> Array:
    """Return how far the values in each 3 x 3 window over the last two axes lie apart."""
    return np.asarray(running(np.maximum, values, 3) - running(np.minimum, values, 3))


def _box_sums(values: Array, size: int) -> Array:
    """Return the sum of every size x size box that lies wholly inside."""
    height, width = (side - size + 1 for side in values.shape[-2:])
    across = reduce(np.add, (values[..., i : i + width] for i in range(size)))
    return reduce(np.add, (across[..., i : i + height, :] for i in range(size)))


def _extended(values: Array, reach: int) -> Array:
    """Repeat the ends of the last two axes."""
    for axis in -1, -2:
        values = values.take(np.arange(-reach, values.shape[axis] + reach), axis, mode="clip")
    return values


def flanked(bits: Mask, axis: int) -> Mask:
    """Tell the pixels from the first set one to the last, along an axis."""
    after = np.logical_or.accumulate(bits, axis)
    return np.asarray(after & np.flip(np.logical_or.accumulate(np.flip(bits, axis), axis), axis))
