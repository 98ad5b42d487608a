"""Small filters over batches of pictures, of shape (pictures, height, width)."""

import math

import numpy as np

from nnrecall.arrays import Array, Mask


def running(extreme: np.ufunc, pictures: Array, size: int) -> Array:
    """Return the `np.maximum` or `np.minimum` of each size x size window (size is odd)."""
    return _boxed(extreme, extended(pictures, size // 2), size, size)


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
    flat = pictures.ravel()
    for length, stride in (rows, pictures.shape[-1]), (columns, 1):
        covered = 1
        while covered < length:  # each pass doubles the window
            step = min(covered, length - covered)
            flat = extreme(flat[step * stride :], flat[: -step * stride])
            covered += step
    return _inside(flat, pictures.shape, rows, columns)


def _inside(flat: Array, shape: tuple[int, ...], rows: int, columns: int) -> Array:
    """Filters run on all rows end to end, which is far faster. Keep the boxes that do not wrap."""
    strides = [flat.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    kept = *shape[:-2], shape[-2] - rows + 1, shape[-1] - columns + 1
    if not math.prod(kept):
        return np.empty(kept, flat.dtype)
    return np.ndarray(kept, flat.dtype, flat, 0, strides).copy()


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
    return _box_sums(extended(values, size // 2), size) / size**2


def local_range(values: Array) -> Array:
    """Return how far the values in each 3 x 3 window over the last two axes lie apart."""
    wide = extended(values, 1)
    return _boxed(np.maximum, wide, 3, 3) - _boxed(np.minimum, wide, 3, 3)


def _box_sums(values: Array, size: int) -> Array:
    """Return the sum of every size x size box that lies wholly inside."""
    flat = values.ravel()
    for stride in 1, values.shape[-1]:
        single, covered = flat, 1
        for digit in f"{size:b}"[1:]:  # each doubles the window, and a 1 adds a pixel
            flat, covered = flat[covered * stride :] + flat[: -covered * stride], 2 * covered
            if digit == "1":
                flat = np.add(flat[:-stride], single[covered * stride :], out=flat[:-stride])
                covered += 1
    return _inside(flat, values.shape, size, size)


def extended(values: Array, reach: int) -> Array:
    """Repeat the ends of the last two axes."""
    *batch, height, width = values.shape
    wide = np.empty((*batch, height + 2 * reach, width + 2 * reach), values.dtype)
    rows = wide[..., reach : reach + height, :]
    rows[..., reach : reach + width] = values
    rows[..., :reach], rows[..., reach + width :] = values[..., :1], values[..., -1:]
    wide[..., :reach, :], wide[..., reach + height :, :] = rows[..., :1, :], rows[..., -1:, :]
    return wide


def flanked(bits: Mask, axis: int) -> Mask:
    """Tell the pixels from the first set one to the last, along an axis."""
    after = np.logical_or.accumulate(bits, axis)
    return after & np.flip(np.logical_or.accumulate(np.flip(bits, axis), axis), axis)
