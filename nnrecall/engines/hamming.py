"""The Hamming net that reports ties (Dmitrienko and Zakovorotnyi, 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnrecall.arrays import Array, ArrayLike, Mask
from nnrecall.engines.memory import Memory


@dataclass(kw_only=True, eq=False, repr=False)
class Hamming(Memory):
    """Name the stored pattern that differs in the fewest units, and report ties.

    >>> Hamming().fit([[1, 1, 1], [1, -1, -1]], ["a", "b"]).winners([[1, 1, 1], [1, 1, -1]])
    [['a'], ['a', 'b']]
    """

    @property
    def finds_nearest(self) -> bool:
        return True

    def class_scores(self, samples: Array) -> Array:
        return self.similarities(samples)

    # Maxnet always ends on the nearest classes, so a search stands in for its steps.

    def winners(self, X: ArrayLike) -> list[list[Any]]:
        nearest = self._nearest_classes(self._queries(X))
        return [self.classes_[row].tolist() for row in nearest]

    def predict(self, X: ArrayLike) -> Array:
        return np.array([row[0] for row in self.winners(X)], dtype=self.classes_.dtype)


class Layers(NamedTuple):
    """The state of the net after one step."""

    activity: Array
    counters: tuple[int, int, int, int]
    latch: Mask

    @property
    def winners(self) -> Mask:
        """The latch holds up to three. It is silent on more, which Maxnet leaves equal."""
        return self.latch if self.latch.any() else self.activity == self.activity.max()


def run_network(similarities: ArrayLike) -> Iterator[Layers]:
    """Yield every step of Maxnet, the counting layer and the latch, until the survivors are equal.

    >>> *_, last = run_network([7, 7, 5, 2])
    >>> last.activity.tolist(), last.counters, last.winners.tolist()
    ([2.375, 2.375, 0.0, 0.0], (0, 0, 1, 0), [True, True, False, False])
    """
    a = np.asarray(similarities, dtype=np.float64)
    epsilon = 1 / len(a)
    x = np.zeros(len(a), dtype=bool)
    while True:
        y = a > 0
        s0, s1, s2, s3 = counters = count_active(int(y.sum()))
        x = x + 2 * y + s1 + s2 + s3 + 2 * s0 - 3 >= 0
        yield Layers(a, counters, x)
        if np.all(a[y] == a.max()):  # equal leaders decay together and never reach zero
            return
        a = np.maximum(0, a - epsilon * (a.sum() - a))


def count_active(k: int) -> tuple[int, int, int, int]:
    """The counting layer: unit j is on when exactly j units of Maxnet are active."""
    s0 = int(-k >= 0)
    s1 = int(1 - k - 2 * s0 >= 0)
    s2 = int(2 - k - 3 * s0 - 2 * s1 >= 0)
    s3 = int(3 - k - 4 * s0 - 3 * s1 - 4 * s2 >= 0)
    return s0, s1, s2, s3
