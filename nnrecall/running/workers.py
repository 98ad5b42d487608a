"""Workers that share out the tasks of one job."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from nnrecall.errors import NnrecallError

type Job = Callable[[Any], Any]


class Pool:
    """Forked processes where they can be had, since decoding holds the interpreter; else threads.

    `prepare` runs first in each process.
    """

    def __init__(self, job: Job, size: int, prepare: Callable[[], None]) -> None:
        forks = sys.platform == "linux" and threading.active_count() == 1
        forks &= not multiprocessing.current_process().daemon  # which may have no children
        self._workers = [_Worker(job, prepare) for _ in range(size * forks)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._job, self._ahead = self._by_a_worker if forks else job, 2 * size + 1
        self._threads = ThreadPoolExecutor(size, initializer=_block_signals if forks else None)

    def in_order(self, tasks: Iterable[Any]) -> Iterator[Any]:
        """Yield the answers. Only a few tasks are taken ahead, so that memory stays flat."""
        return self._threads.map(self._job, tasks, buffersize=self._ahead)

    def close(self) -> None:
        """Let the tasks that have begun end, so that no file is left half written."""
        self._threads.shutdown(cancel_futures=True)
        # Ctrl-C may have come as a thread started, which `shutdown` then does not wait for.
        for worker in [self._idle.get() for _ in self._workers]:
            worker.close()
            self._idle.put(worker)

    def _by_a_worker(self, task: Any) -> Any:
        worker = self._idle.get()
        try:
            return worker(task)
        finally:
            self._idle.put(worker)


class _Worker:
    """A process with a pipe of its own, which its death closes.

    Those of `ProcessPoolExecutor` share one, so it waits for ever on one that dies as it answers.
    """

    def __init__(self, job: Job, prepare: Callable[[], None]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, job, prepare), daemon=True)
        mask = _block_signals()
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()

    def __call__(self, task: Any) -> Any:
        try:
            self._pipe.send(task)
            answer = self._pipe.recv()
        except EOFError, OSError:
            raise NnrecallError(
                "a worker was killed, perhaps for lack of memory: try fewer --jobs"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _block_signals() -> Iterable[int]:
    """Ctrl-C must reach only the caller, and writing to a dead worker must not end the program."""
    return signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGPIPE})


def _serve(pipe: Connection, job: Job, prepare: Callable[[], None]) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    prepare()
    gc.disable()
    tidy: Callable[[], object] = gc.freeze  # what the first task leaves is mostly modules
    while True:
        task = pipe.recv()
        try:
            pipe.send(job(task))
        except Exception as error:
            pipe.send(error)
        tidy()
        tidy = gc.collect


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
