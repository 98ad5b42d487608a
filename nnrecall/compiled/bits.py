"""Hamming distances in LLVM's vector instructions, which it fits to any processor.

Left to itself, Numba keeps the sums in memory and takes twice as long. This uses Numba's
internals, so `jit` imports it only under the releases that `cache.TESTED` names.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnrecall.compiled.arithmetic import ADDENDS, DIGITS, LANES, SIEVED

_WORD = ir.IntType(64)
_LANES = ir.VectorType(_WORD, LANES)
_BYTES = ir.VectorType(ir.IntType(8), 8 * LANES)
_PLANE = ir.VectorType(_WORD, SIEVED // 64)
_AVX2_BYTES = 32
_ROWS_A_BYTE = 31  # whose counts, of 8 at most, a byte can add up


def _typed(typing_context: Any, query: Any, block: Any, start: Any, sums: Any) -> Any:
    contiguous = all(array.layout == "C" for array in (query, block, start, sums))
    return (types.int64(query, block, start, sums), _emit) if contiguous else None


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    query, block, start, sums = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    # AVX2 counts bits only within bytes, so it is cheaper to add those up before they are joined.
    features = context.codegen().magic_tuple()[2].split(",")
    in_bytes = "+avx2" in features and "+avx512vpopcntdq" not in features
    counted, run = (_BYTES, _WORD(_ROWS_A_BYTE)) if in_bytes else (_LANES, query.nitems)

    def lanes(array: Any, place: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [place]), _LANES.as_pointer())

    def add(cell: Any, value: Any) -> None:
        builder.store(builder.add(builder.load(cell), value), cell)

    def differing(row: Any, column: Any) -> Any:
        word = builder.load(builder.gep(query.data, [row]))
        word = builder.insert_element(ir.Constant(_LANES, None), word, _WORD(0))
        word = _picked(builder, word, word, [0] * LANES)
        place = builder.add(builder.mul(row, sums.nitems), column)
        return builder.xor(word, builder.load(lanes(block, place), align=8))

    total, least, counts = (cgutils.alloca_once(builder, t) for t in (_LANES, _LANES, counted))
    builder.store(ir.Constant(_LANES, [1 << 62] * LANES), least)
    with cgutils.for_range_slice(builder, _WORD(0), sums.nitems, _WORD(LANES)) as (column, _):
        builder.store(builder.load(lanes(start, column), align=8), total)
        with cgutils.for_range_slice(builder, _WORD(0), query.nitems, run) as (first, _):
            last = _call(builder, "smin.i64", _WORD, builder.add(first, run), query.nitems)
            builder.store(ir.Constant(counted, None), counts)
            with cgutils.for_range_slice(builder, first, last, _WORD(1)) as (row, _):
                bits = builder.bitcast(differing(row, column), counted)
                add(counts, _call(builder, f"ctpop.{_suffix(counted)}", counted, bits))
            add(total, _joined(builder, builder.load(counts)) if in_bytes else builder.load(counts))
        builder.store(builder.load(total), lanes(sums, column), align=8)
        both = builder.load(least), builder.load(total)
        builder.store(_call(builder, f"smin.{_suffix(_LANES)}", _LANES, *both), least)
    return _call(builder, f"vector.reduce.smin.{_suffix(_LANES)}", _WORD, builder.load(least))


def _typed_sums(typing_context: Any, planes: Any, rows: Any, least: Any, marks: Any) -> Any:
    contiguous = planes.layout == rows.layout == marks.layout == "C"
    return (types.int64(planes, rows, types.int64, marks), _emit_sums) if contiguous else None


def _emit_sums(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Add planes by a tree of carry-save adders (Harley and Seal), each digit in a register."""
    planes, rows, marks = (
        context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 3)
    )

    def plane(row: Any) -> Any:
        words = builder.gep(planes.data, [builder.mul(row, _WORD(_PLANE.count))])
        return builder.load(builder.bitcast(words, _PLANE.as_pointer()), align=8)

    def carried(digit: int, first: Any, offset: int) -> Any:
        """Add 2 ** (digit + 1) planes into the digits up to this one, and return the carry."""
        if digit < 0:
            row = builder.load(builder.gep(rows.data, [builder.add(first, _WORD(offset))]))
            return plane(builder.zext(row, _WORD))
        a, b = (carried(digit - 1, first, offset + (i << digit)) for i in (0, 1))
        old, either = builder.load(digits[digit]), builder.xor(a, b)
        builder.store(builder.xor(old, either), digits[digit])
        return builder.or_(builder.and_(a, b), builder.and_(old, either))

    digits = [cgutils.alloca_once_value(builder, plane(_WORD(i))) for i in range(DIGITS)]
    levels = ADDENDS.bit_length() - 1
    with cgutils.for_range_slice(builder, _WORD(0), rows.nitems, _WORD(ADDENDS)) as (first, _):
        carry = carried(levels - 1, first, 0)
        for digit in digits[levels:]:
            builder.store(builder.xor(old := builder.load(digit), carry), digit)
            carry = builder.and_(old, carry)
    least = _call(builder, "smax.i64", _WORD, arguments[2], _WORD(0))
    reached = ir.Constant(_PLANE, [-1] * _PLANE.count)
    for i, digit in enumerate(map(builder.load, digits)):
        wanted = builder.trunc(builder.lshr(least, _WORD(i)), ir.IntType(1))
        reached = builder.select(wanted, builder.and_(reached, digit), builder.or_(reached, digit))
    builder.store(reached, builder.bitcast(marks.data, _PLANE.as_pointer()), align=8)
    counts = _call(builder, f"ctpop.{_suffix(_PLANE)}", _PLANE, reached)
    return _call(builder, f"vector.reduce.add.{_suffix(_PLANE)}", _WORD, counts)


def _joined(builder: Any, counts: Any) -> Any:
    """Add up each eight bytes into a word."""
    parts = []
    for first in range(0, counts.type.count, _AVX2_BYTES):
        part = _picked(builder, counts, counts, [*range(first, first + _AVX2_BYTES)])
        words, zeros = ir.VectorType(_WORD, _AVX2_BYTES // 8), ir.Constant(part.type, None)
        parts.append(_call(builder, "x86.avx2.psad.bw", words, part, zeros))
    while len(parts) > 1:
        both = [*range(2 * parts[0].type.count)]
        parts = [_picked(builder, *parts[i : i + 2], both) for i in range(0, len(parts), 2)]
    return parts[0]


def _picked(builder: Any, *vectors_and_places: Any) -> Any:
    *vectors, places = vectors_and_places
    return builder.shuffle_vector(*vectors, ir.VectorType(ir.IntType(32), len(places))(places))


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values
    )


def _suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element}"


lane_distances, sliced_sums = intrinsic(_typed), intrinsic(_typed_sums)
