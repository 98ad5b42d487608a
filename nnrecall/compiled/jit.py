"""The only module that imports Numba: it compiles loops and the helpers that they call."""

from typing import Any, cast

import numba
from numba.extending import intrinsic, overload
from numba.np.numpy_support import as_dtype, from_dtype
from numpy import result_type

from nnrecall.compiled import Loop, add_scaled, dot, popcount

# Sums must be free to reorder if they are to vectorise. NaN and infinity keep their meaning.
_REORDER = {"fastmath": {"reassoc", "contract"}}


def compile_loop(loop: Loop) -> Loop:
    settings = {"nogil": True, "error_model": "numpy", **_REORDER}
    try:
        return cast(Loop, numba.njit(cache=True, **settings)(loop))
    except RuntimeError:  # no folder is writable, so there is nowhere to cache
        return cast(Loop, numba.njit(**settings)(loop))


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


def _ctpop(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits = intrinsic(_ctpop)

overload(dot, jit_options=_REORDER)(_dot)
overload(add_scaled, jit_options=_REORDER)(_add_scaled)
overload(popcount)(lambda word: lambda word: _count_bits(word))
