"""How a race between nnrecall and a peer is timed."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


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
