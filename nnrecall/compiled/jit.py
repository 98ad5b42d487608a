"""Compiling loops and the helpers that they call. Importing this imports Numba."""

from typing import Any

from numba.extending import overload, register_jitable
from numba.np.numpy_support import as_dtype, from_dtype
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy import empty, int64, result_type, uint64

from nnrecall.compiled.arithmetic import (
    PROBES,
    add_eight,
    add_outer,
    add_scaled,
    as_tuple,
    block_distances,
    dot,
    dots,
    full_adder,
    least_of,
    marked_distances,
    move_towards,
    outvoted,
    reaching,
    squared_distances,
)
from nnrecall.compiled.cache import CachedLoop, is_tested
lazy from nnrecall.compiled import bits

# Sums must be free to reorder if they are to vectorise. NaN and infinity keep their meaning.
_REORDER = {"fastmath": {"reassoc", "contract"}}


def compile_loop(loop: Any) -> CachedLoop:
    return CachedLoop(loop, nogil=True, error_model="numpy", **_REORDER)


def _dot(a: Any, b: Any) -> Any:
    narrow = from_dtype(result_type(as_dtype(a.dtype), as_dtype(b.dtype)))

    def loop(a: Any, b: Any) -> Any:
        total = narrow(0)
        for i in range(len(a)):
            total = narrow(total + narrow(a[i]) * narrow(b[i]))  # Numba would widen to 64 bits
        return total

    return loop


def _add_scaled(target: Any, factor: Any, step: Any) -> Any:
    narrow = target.dtype

    def loop(target: Any, factor: Any, step: Any) -> Any:
        for i in range(len(target)):
            target[i] += narrow(factor) * narrow(step[i])

    return loop


def _dots(rows: Any, point: Any) -> Any:
    def loop(rows: Any, point: Any) -> Any:
        products = empty(len(rows), dtype=rows.dtype)
        for row in range(len(rows)):
            products[row] = dot(rows[row], point)
        return products

    return loop


def _add_outer(rows: Any, factors: Any, step: Any) -> Any:
    def loop(rows: Any, factors: Any, step: Any) -> Any:
        for row, factor in enumerate(factors):
            add_scaled(rows[row], factor, step)

    return loop


def _squared_distances(rows: Any, point: Any) -> Any:
    narrow = rows.dtype

    def loop(rows: Any, point: Any) -> Any:
        squares = empty(len(rows), dtype=rows.dtype)
        for row in range(len(rows)):
            total = narrow(0)
            for i in range(len(point)):
                gap = point[i] - rows[row, i]
                total += gap * gap
            squares[row] = total
        return squares

    return loop


def _move_towards(rows: Any, shares: Any, point: Any) -> Any:
    def loop(rows: Any, shares: Any, point: Any) -> Any:
        for row, share in enumerate(shares):
            if share:
                for i in range(len(point)):
                    rows[row, i] += share * (point[i] - rows[row, i])

    return loop


def _least_of(values: Any) -> Any:
    def loop(values: Any) -> Any:
        least = values[0]
        for value in values:
            least = min(least, value)
        return least

    return loop


def _block_distances(query: Any, block: Any, start: Any, sums: Any) -> Any:
    if not is_tested():
        return _plain_block_distances
    lane_distances = bits.lane_distances  # Numba cannot see through a lazy name

    def loop(query: Any, block: Any, start: Any, sums: Any) -> Any:
        return lane_distances(query, block, start, sums)

    return loop


def _reaching(planes: Any, rows: Any, least: Any, marks: Any) -> Any:
    sliced_sums: Any = bits.sliced_sums if is_tested() else None

    def loop(planes: Any, rows: Any, least: Any, marks: Any) -> Any:
        return sliced_sums(planes, rows, least, marks)

    def too_many_to_mark(planes: Any, rows: Any, least: Any, marks: Any) -> Any:
        return 64 * len(marks)

    return loop if sliced_sums else too_many_to_mark


def _marked_distances(query: Any, block: Any, marks: Any, sums: Any) -> Any:
    def loop(query: Any, block: Any, marks: Any, sums: Any) -> Any:
        least = 1 << 62
        for lane in range(len(marks)):
            left = marks[lane]
            while left:
                column = _count_bits(~left & (left - uint64(1))) * len(marks) + lane
                total, left = 0, left & (left - uint64(1))
                for row in range(len(query)):
                    total += _count_bits(query[row] ^ block[row, column])
                sums[column], least = total, min(least, total)
        return least

    return loop


def _plain_block_distances(query: Any, block: Any, start: Any, sums: Any) -> Any:
    for column in range(len(sums)):
        sums[column] = start[column]
    for row in range(len(query)):
        for column in range(len(sums)):
            sums[column] += _count_bits(query[row] ^ block[row, column])
    return least_of(sums)


def _count_bits(word: Any) -> Any:
    """Add the bits in pairs, then in fours, then in bytes, and then add the bytes."""
    word -= (word >> uint64(1)) & uint64(0x5555555555555555)
    word = (word & uint64(0x3333333333333333)) + ((word >> uint64(2)) & uint64(0x3333333333333333))
    word = (word + (word >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
    return int64((word * uint64(0x0101010101010101)) >> uint64(56))


register_jitable(_count_bits)
register_jitable(full_adder)
register_jitable(forceinline=True)(add_eight)
register_jitable(forceinline=True)(outvoted)
overload(as_tuple)(lambda row: lambda row: to_fixed_tuple(row, PROBES))
overload(dot, jit_options=_REORDER)(_dot)
overload(add_scaled, jit_options=_REORDER)(_add_scaled)
overload(dots, jit_options=_REORDER)(_dots)
overload(add_outer, jit_options=_REORDER)(_add_outer)
overload(squared_distances, jit_options=_REORDER)(_squared_distances)
overload(move_towards, jit_options=_REORDER)(_move_towards)
overload(least_of)(_least_of)
overload(block_distances)(_block_distances)
overload(reaching)(_reaching)
overload(marked_distances)(_marked_distances)
