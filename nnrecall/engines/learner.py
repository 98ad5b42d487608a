"""The base of engines that learn step by step, and so can show their steps and go on later."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np

from nnrecall.arrays import Array, ArrayLike
from nnrecall.engines.base import Engine
from nnrecall.engines.checks import as_labels, as_rows
from nnrecall.errors import NnrecallError

STEPS_TRACED = 40  # one by one; later, ever fewer are shown


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Engine):
    curve_measure: ClassVar[str | None] = None
    """What `learning_curve_` holds for each epoch."""

    learning_curve_, steps_ = cast(Array, np.zeros(0)), 0  # where a model file holds none

    def learn(self, samples: Array, targets: Array) -> None:
        for _ in self._train(samples, targets, traced=False):
            pass

    def trace_fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Iterator[str]:
        """Fit, yielding a line for each step. Steps, samples and epochs count from 1."""
        return self._train(*self._prepare(X, y), traced=True)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike | None = None, classes: ArrayLike | None = None
    ) -> Self:
        """Go on learning: show these rows once, in their order.

        The first call names all `classes` that will come, unless its `y` holds them.
        """
        if not hasattr(self, "classes_"):
            samples = self._prepare(X, y)[0]
            if classes is not None:
                self.classes_ = np.unique(classes)
            self._begin(samples)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise NnrecallError(f"classes must stay {self.classes_.tolist()}")
        self._go_on(self._queries(X), self._targets(y, len(as_rows(X))))
        return self

    def _targets(self, y: ArrayLike | None, count: int) -> Array:
        if y is None and not self.needs_labels:
            return np.arange(0)
        labels = as_labels(y, count)
        for label in labels[~np.isin(labels, self.classes_)].tolist():
            raise NnrecallError(f"{label!r} is a new class: name all `classes` in the first call")
        return np.searchsorted(self.classes_, labels)

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        """Learn from the start, and if `traced` yield the steps."""
        raise NotImplementedError

    def _begin(self, samples: Array) -> None:
        """Set the state of a net that has seen nothing yet."""
        raise NotImplementedError

    def _go_on(self, samples: Array, targets: Array) -> None:
        raise NotImplementedError


def is_shown(number: int, first: int = STEPS_TRACED) -> bool:
    """Choose the steps or epochs of a trace: the first few, and then 100, 200 … 1000, 2000 …"""
    return number <= first or not str(number)[1:].strip("0")


def slackening(steps: Array | int, halved_at: float) -> Array:
    """Return a share of the rate for learning whose end is not known. It falls as 1/√steps."""
    return np.asarray((1 + 3 * np.asarray(steps) / halved_at) ** -0.5)
