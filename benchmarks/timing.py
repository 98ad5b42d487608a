"""How a race between nnrecall and a peer is timed."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from nnrecall.compiled import Threads


class Race(NamedTuple):
    work: str
    peer: str
    ours_seconds: float
    peer_seconds: float
    ours_quality: str = ""
    peer_quality: str = ""


def best_of(runs: int, work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the shortest time of several runs, and the last result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Limit nnrecall's kernels, and everyone's matrix products, to so many threads."""
    usual, Threads.limit = Threads.limit, count
    with threadpool_limits(count):
        yield
    Threads.limit = usual


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""
    output: str


# A child inherits its parent's peak memory, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:]).returncode
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, file=sys.stderr)
sys.exit(code > 1)
"""


def measure(command: list[Any], **options: Any) -> Usage:
    """Run a whole process, on Linux. An exit code above 1 is an error."""
    meter = [sys.executable, "-c", _METER, *map(str, command)]
    run = subprocess.run(meter, capture_output=True, text=True, **options)
    if run.returncode:
        raise RuntimeError(run.stderr)
    seconds, megabytes = map(float, run.stderr.split()[-2:])
    return Usage(seconds, megabytes, run.stdout)
