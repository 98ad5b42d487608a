"""What a kernel's loop may call. `jit` has a compiled form of each."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array

LANES = 32  # patterns compared at once
SIEVED, ADDENDS, DIGITS = 256, 16, 12  # columns of a plane; planes added at once; bits of a sum
PROBES = 32  # planes that vote on a place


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


def as_tuple(row: Array) -> tuple[Any, ...]:
    """Return a row of `PROBES` numbers as a tuple, which a loop need not read again each turn."""
    return tuple(row)


def outvoted(planes: Array, starts: Any, at: Any, spare: Any) -> Any:
    """Add up each bit of the `PROBES` bytes `planes[start + at]`, and set it if that overflows.

    The sums begin at `spare`, whose five binary digits are each all ones or all zeros.
    """
    ones, twos, fours, eights, sixteens = spare
    ones, twos, fours, a = add_eight(ones, twos, fours, planes, starts[:8], at)
    ones, twos, fours, b = add_eight(ones, twos, fours, planes, starts[8:16], at)
    ones, twos, fours, c = add_eight(ones, twos, fours, planes, starts[16:24], at)
    ones, twos, fours, d = add_eight(ones, twos, fours, planes, starts[24:], at)
    eights, first = full_adder(eights, a, b)
    return full_adder(sixteens, first, full_adder(eights, c, d)[1])[1]


def add_eight(ones: Any, twos: Any, fours: Any, planes: Array, starts: Any, at: Any) -> Any:
    """Return three digits and the carry. With a loop here, the caller's would not vectorise."""
    ones, a = full_adder(ones, planes[starts[0] + at], planes[starts[1] + at])
    ones, b = full_adder(ones, planes[starts[2] + at], planes[starts[3] + at])
    ones, c = full_adder(ones, planes[starts[4] + at], planes[starts[5] + at])
    ones, d = full_adder(ones, planes[starts[6] + at], planes[starts[7] + at])
    twos, first = full_adder(twos, a, b)
    twos, second = full_adder(twos, c, d)
    fours, carry = full_adder(fours, first, second)
    return ones, twos, fours, carry


def full_adder(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """Return the sum and the carry of each three bits."""
    either = b ^ c
    return a ^ either, b & c | a & either
