"""What the engines that learn step by step have in common."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np
lazy from threadpoolctl import threadpool_limits

from nnrecall.arrays import Array, spans
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError

MOST_WEIGHTS = 1 << 28  # 1 GB of them


def presentations(count: int, order: str, seed: int) -> Iterator[Array]:
    """Yield, for one epoch after another, the order in which `count` samples are shown."""
    if order == "index":
        return repeat(np.arange(count))
    return map(np.random.default_rng(seed).permutation, repeat(count))


def affordable(cost: int, *, budget: float, least: int, most: int) -> int:
    """Return how many items of this cost fit the budget, within limits."""
    return min(max(int(budget / cost), least), most)


def own_axes(rows: Array) -> tuple[Array, Array] | None:
    """Return (coordinates, axes), whose product is `rows`, if the rows are few and long.

    A rule that only mixes samples into its weights runs the same, and faster, on these axes.
    """
    if len(rows) >= min(rows.shape[1], 500):
        return None
    axes, coordinates = np.linalg.qr(rows.T.astype(np.float64))
    return np.ascontiguousarray(coordinates.T), axes.T


def given_weights(weights: Any, *shape: int) -> Array:
    """Return a copy of a user's `initial_weights`, whose leading axes may be merged or absent."""
    try:
        given = np.array(weights, dtype=np.float64, order="C")
        if given.shape[-1:] == shape[-1:] and np.isfinite(given).all():
            return given.reshape(shape)
    except TypeError, ValueError:
        pass
    raise NnrecallError(f"initial_weights must be finite numbers of shape {shape}")


class _OneBlasThread:
    """The limit holds for the whole process, so the first in sets it and the last out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()


@contextmanager
def repeatable_arithmetic() -> Iterator[None]:
    """Keep BLAS to one thread, since threads round differently. See `require_finite` after."""
    with _ONE_BLAS_THREAD, np.errstate(over="ignore", invalid="ignore"):
        yield


def require_room(weights: int, option: str) -> None:
    if weights > MOST_WEIGHTS:
        raise NnrecallError(
            f"the net would need {weights:,} weights, more than the limit of {MOST_WEIGHTS:,}: "
            f"choose a smaller {option}"
        )


def require_finite(*weights: Array, rate: float) -> None:
    if not all(np.isfinite(each).all() for each in weights):
        raise NnrecallError(f"training diverged at rate {rate:g}: lower it, or scale the samples")


def has_learned(engine: Engine, samples: Array, targets: Array) -> bool:
    """Tell whether each sample's own class is its only winner."""
    for span in spans(len(samples), samples.shape[1], 1 << 18):
        scores = engine.class_scores(samples[span])
        own = np.take_along_axis(scores, targets[span, None], axis=1)
        if np.count_nonzero(scores >= own) > len(own):
            return False
    return True


def spelled(vector: Array) -> str:
    """Return a vector for a trace; of a long one, both ends."""
    parts = [*vector] if len(vector) <= 16 else [*vector[:8], None, *vector[-2:]]
    return f"({', '.join('...' if part is None else f'{part + 0:g}' for part in parts)})"


def outcome(name: str, epochs: int, *, converged: bool, advice: str) -> dict[str, Any]:
    """Return the facts that open a training report."""
    facts: dict[str, Any] = {"converged": converged, "epochs": epochs}
    if not converged:
        passes = "1 epoch" if epochs == 1 else f"{epochs} epochs"
        facts["warning"] = f"{name} did not converge in {passes}: {advice}"
    return facts
