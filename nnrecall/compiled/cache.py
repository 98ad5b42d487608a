"""Keeping machine code between runs, such that the cache can neither stop a job nor go stale."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

TESTED = 0, 68  # the last release that was tested with what builds on Numba's internals


def is_tested() -> bool:
    return bool(numba.version_info.short <= TESTED)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba would first import all that it can compile, which is half of its start-up.

    Our machine code needs only the runtime.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class CachedLoop:
    """A compiled loop that does without the cache once the cache has failed."""

    def __init__(self, loop: Callable[..., Any], **settings: Any) -> None:
        self._open_cache = partial(_cached, _stamped(loop), settings)
        self._uncached = self._current = numba.njit(**settings)(loop)
        with suppress(RuntimeError, OSError):  # no folder is writable
            self._current = self._open_cache()

    def __call__(self, *arguments: Any) -> Any:
        if self._current is not self._uncached:
            # Our loops raise nothing but MemoryError, so any other error came before the loop ran.
            try:
                return self._current(*arguments)
            except MemoryError:
                raise
            except Exception:  # a damaged pickle can raise anything
                self._current = self._uncached
                with suppress(Exception):
                    self._open_cache().recompile()  # empties it, for the next run to fill
        return self._uncached(*arguments)


def _cached(loop: Callable[..., Any], settings: dict[str, Any]) -> Any:
    compiled = numba.njit(cache=True, **settings)(loop)
    if is_tested():
        compiled._cache = _QuickCache(loop)
    return compiled


def _stamped(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Return a copy whose name, and so its cache, changes with the source of this package.

    Numba watches only the loop's own file, and not the helpers that are compiled into it.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    copy = FunctionType(loop.__code__, loop.__globals__, None, loop.__defaults__, loop.__closure__)
    copy.__qualname__ = f"{loop.__qualname__}_{zlib.crc32(sources):08x}"
    return copy
