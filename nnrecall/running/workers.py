"""Workers that share out the tasks of one job."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from functools import partial
from typing import Any

from nnrecall.errors import NnrecallError

_inherited: Callable[[Any], Any]  # set in a forked worker, so the job need not be pickled
_is_first = True


class Pool:
    """Forked processes where they can be had, since decoding holds the interpreter; else threads.

    `prepare` runs first in each process.
    """

    def __init__(self, job: Callable[[Any], Any], size: int, prepare: Callable[[], None]) -> None:
        self._size = size
        processes = _processes(size, partial(_start_worker, job, prepare))
        self._executor = processes or futures.ThreadPoolExecutor(size)
        self._job = _run_inherited if processes else job

    def in_order(self, tasks: Iterable[Any]) -> Iterator[Any]:
        """Yield the answers. Only a few tasks are taken ahead, so that memory stays flat."""
        try:
            yield from self._executor.map(self._job, tasks, buffersize=2 * self._size + 1)
        except futures.BrokenExecutor:
            raise NnrecallError(
                "a worker was killed, perhaps for lack of memory: try fewer --jobs"
            ) from None

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _processes(size: int, start: Callable[[], None]) -> futures.Executor | None:
    safe_to_fork = sys.platform == "linux" and threading.active_count() == 1
    if not safe_to_fork or multiprocessing.current_process().daemon:  # a daemon may not fork
        return None
    try:
        executor = futures.ProcessPoolExecutor(size, multiprocessing.get_context("fork"), start)
    except NotImplementedError, ImportError, OSError:  # the host has no semaphores
        return None
    # The first task starts the workers and the pool's threads, which inherit this mask. Ctrl-C
    # then reaches only the caller, and writing to a dead worker does not end the program.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGPIPE})
    try:
        executor.submit(int)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return executor


def _start_worker(job: Callable[[Any], Any], prepare: Callable[[], None]) -> None:
    global _inherited
    _inherited = job
    threading.Thread(target=_follow_parent, daemon=True).start()
    prepare()
    gc.disable()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(task: Any) -> Any:
    """Collect between tasks. What the first leaves is mostly modules, which stay."""
    global _is_first
    answer = _inherited(task)
    (gc.freeze if _is_first else gc.collect)()
    _is_first = False
    return answer
