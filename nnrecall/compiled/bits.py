"""Hamming distances in LLVM's vector instructions, which it fits to any processor.

Left to itself, Numba keeps the sums in memory and takes twice as long. This uses Numba's
internals, so `jit` imports it only under the releases that `cache.TESTED` names.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnrecall.compiled.arithmetic import LANES

_WORD = ir.IntType(64)
_LANES = ir.VectorType(_WORD, LANES)


def _typed(typing_context: Any, query: Any, block: Any, start: Any, sums: Any) -> Any:
    contiguous = all(array.layout == "C" for array in (query, block, start, sums))
    return (types.int64(query, block, start, sums), _emit) if contiguous else None


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    query, block, start, sums = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )

    def lanes(array: Any, place: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [place]), _LANES.as_pointer())

    def call(name: str, returns: Any, *values: Any) -> Any:
        kind = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}i64")
        return builder.call(function, values)

    total, least = cgutils.alloca_once(builder, _LANES), cgutils.alloca_once(builder, _LANES)
    builder.store(ir.Constant(_LANES, [1 << 62] * LANES), least)
    with cgutils.for_range_slice(builder, _WORD(0), sums.nitems, _WORD(LANES)) as (column, _):
        builder.store(builder.load(lanes(start, column), align=8), total)
        with cgutils.for_range(builder, query.nitems) as row:
            word = builder.load(builder.gep(query.data, [row.index]))
            word = builder.insert_element(ir.Constant(_LANES, None), word, _WORD(0))
            in_every_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
            word = builder.shuffle_vector(word, word, in_every_lane)
            place = builder.add(builder.mul(row.index, sums.nitems), column)
            differing = builder.xor(word, builder.load(lanes(block, place), align=8))
            builder.store(builder.add(builder.load(total), call("ctpop", _LANES, differing)), total)
        builder.store(builder.load(total), lanes(sums, column), align=8)
        builder.store(call("smin", _LANES, builder.load(least), builder.load(total)), least)
    return call("vector.reduce.smin", _WORD, builder.load(least))


lane_distances = intrinsic(_typed)
