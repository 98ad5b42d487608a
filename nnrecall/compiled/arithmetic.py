"""What a kernel's loop may call. `jit` has a compiled form of each."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array

LANES = 32  # patterns compared at once
SIEVED, ADDENDS, DIGITS = 256, 16, 12  # columns of a plane; planes added at once; bits of a sum


def dot(a: Array, b: Array) -> Any:
    """Return a·b. The product of the two types must be wide enough to hold the sum."""
    return a @ b


def add_scaled(target: Array, factor: Any, step: Array) -> None:
    """Add factor · step to `target`, in place and in the type of `target`."""
    target += target.dtype.type(factor) * step


def dots(rows: Array, point: Array) -> Array:
    """Return row·point for each row, in the type of `rows`."""
    products: Array = rows @ point
    return products


def add_outer(rows: Array, factors: Array, step: Array) -> None:
    """Add its own factor · step to each row, in place."""
    rows += factors[:, None] * step


def squared_distances(rows: Array, point: Array) -> Array:
    """Return ‖point - row‖² for each row. Both have one floating type."""
    gaps = point - rows
    squares: Array = np.vecdot(gaps, gaps)
    return squares


def move_towards(rows: Array, shares: Array, point: Array) -> None:
    """Add share · (point - row) to each row, in place. A share of 0 costs nothing."""
    if len(moving := np.flatnonzero(shares)):
        span = slice(moving[0], moving[-1] + 1)
        steps = point - rows[span]
        steps *= shares[span, None]
        rows[span] += steps


def least_of(values: Array) -> Any:
    """Compiled, `min` of an array would import Numba's mathematics, and SciPy, at each start."""
    return values.min()


def block_distances(query: Array, block: Array, start: Array, sums: Array) -> Any:
    """Set `sums` to `start` plus the bits in which each column differs from `query`.

    Return the least. All four are contiguous, and the columns are a multiple of `LANES`.
    """
    sums[:] = start + np.bitwise_count(block ^ query[:, None]).sum(axis=0, dtype=np.int64)
    return sums.min()


def reaching(planes: Array, rows: Array, least: int, marks: Array) -> int:
    """Mark and count the columns of bits that sum to `least` or more over these rows of `planes`.

    The first `DIGITS` planes hold what each sum starts from. The rows are a multiple of `ADDENDS`.
    """
    bits = np.unpackbits(planes.view(np.uint8), axis=1).astype(np.int64)
    reached = (1 << np.arange(DIGITS)) @ bits[:DIGITS] + bits[rows].sum(axis=0) >= least
    marks[:] = np.packbits(reached).view(np.uint64)
    return int(reached.sum())


def marked_distances(query: Array, block: Array, marks: Array, sums: Array) -> Any:
    """Set `sums` to the bits in which the marked columns differ from `query`, and leave the rest.

    Return the least of those. Bit i of word j marks column i · len(marks) + j.
    """
    marked = np.flatnonzero(marks >> np.arange(64, dtype=np.uint64)[:, None] & np.uint64(1))
    sums[marked] = np.bitwise_count(block[:, marked] ^ query[:, None]).sum(axis=0)
    return sums[marked].min(initial=1 << 62)
