"""Loops that Numba compiles when a job is large enough to repay its start-up."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, cast
lazy from concurrent.futures import ThreadPoolExecutor

lazy from nnrecall.compiled.jit import compile_loop

START_UP_SECONDS = 0.3  # importing Numba and loading one cached kernel
LOADING_SECONDS = 0.03  # one more kernel


class Kernel[Loop: Callable[..., Any]]:
    """A loop that runs as plain Python (or as its NumPy `twin`) until compiling pays.

    The loop may call the functions of `arithmetic`, and no other function of ours.
    An `exact` kernel gives the same bits either way, so many small calls may add up to
    compiling it. Any other is chosen by the size of the call alone, to stay repeatable.
    """

    def __init__(self, loop: Loop, *, twin: Loop | None = None, exact: bool = False) -> None:
        self._loop = loop
        self.plain = twin or loop
        self._exact = exact
        self._seconds_spent = 0.0

    @cached_property
    def compiled(self) -> Loop:
        return cast(Loop, compile_loop(self._loop))

    def choose(self, plain_seconds: float) -> Loop:
        """Return the form to use for a call that would take about this long uncompiled."""
        self._seconds_spent = plain_seconds + (self._seconds_spent if self._exact else 0)
        started = self._exact and "nnrecall.compiled.jit" in sys.modules
        worth = LOADING_SECONDS if started else START_UP_SECONDS
        return self.compiled if self._seconds_spent > worth else self.plain


class Threads:
    """How many threads a compiled kernel may use in this process."""

    limit = os.process_cpu_count() or 1


def across_threads(work: Callable[[slice], object], count: int, *, grain: int) -> None:
    """Call `work` on slices that cover range(count), giving no thread under `grain` items."""
    threads = min(Threads.limit, count // max(grain, 1))
    if threads < 2:
        work(slice(0, count))
        return
    edges = [count * thread // threads for thread in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, [slice(start, stop) for start, stop in pairwise(edges)]))


def side_by_side[A, B](first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Return both results. The second job runs on another thread, if one may be used."""
    if Threads.limit < 2:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()
