"""The Widrow-Hoff rule, or least mean squares."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import add_outer, dot, dots
from nnrecall.engines.base import Engine
from nnrecall.engines.linear import (
    augmented,
    desired_signs,
    net_inputs,
    scores_by_class,
    unit_count,
)
from nnrecall.engines.options import (
    epochs_option,
    number,
    option,
    optional,
    order_option,
    seed_option,
)
from nnrecall.engines.training import (
    affordable,
    given_weights,
    has_learned,
    outcome,
    own_axes,
    presentations,
    repeatable_arithmetic,
    require_finite,
)
from nnrecall.errors import NnrecallError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

TOLERANCE = 1e-4  # training stops once the errors of a whole epoch have this norm


def _widrow_hoff(rows: Array, r: Array, order: Array, gains: Array, weights: Array) -> float:
    """Show the rows in order, and return Σe². With e = r - w·y, w ← w + α e y / ‖y‖².

    `gains` holds α / ‖y‖² for each step.
    """
    squared_error = 0.0
    for step, sample in enumerate(order):
        y = rows[sample]
        e = r[sample] - dots(weights, y)
        add_outer(weights, gains[step] * e, y)
        squared_error += dot(e, e)
    return squared_error


WIDROW_HOFF = Kernel(_widrow_hoff)


@dataclass(kw_only=True, eq=False)
class Lms(Engine):
    """Fit linear units to outputs of +1 and -1 by least squares, a sample at a time.

    Weights are laid out as in `Perceptron`. `converged_` says that every training sample is
    named rightly, which least squares does not promise even for separable classes.

    >>> net = Lms().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 2, 2])
    >>> np.allclose(net.weights_, [-2, 0, 1], atol=0.001)
    True
    """

    epochs: int | None = epochs_option()
    rate: float | None = option(
        None,
        "Share of an error that one step removes; by default it falls from 1 to 0.",
        optional(number(above=0)),
    )
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: ArrayLike | None = None

    def learn(self, samples: Array, targets: Array) -> None:
        if (rate := self.settings()["rate"] or 1) >= 2:
            raise NnrecallError(f"training would diverge at rate {rate:g}: lms needs one below 2")
        rows, r = augmented(samples), desired_signs(targets, unit_count(len(self.classes_)))
        shape = r.shape[1], rows.shape[1]
        with repeatable_arithmetic():
            if self.initial_weights is not None:
                weights = self._descend(rows, r, given_weights(self.initial_weights, *shape))
            elif reduced := own_axes(rows):
                coordinates, axes = reduced
                weights = self._descend(coordinates, r, np.zeros((shape[0], len(axes)))) @ axes
            else:
                weights = self._descend(rows, r, np.zeros(shape))
        self.weights_: Array = weights
        self.converged_: bool = has_learned(self, samples, targets)

    def class_scores(self, samples: Array) -> Array:
        return scores_by_class(net_inputs(samples, self.weights_), len(self.classes_))

    def report(self) -> dict[str, Any]:
        advice = "some examples are still misnamed, and least squares may never separate them"
        facts = outcome("lms", self.epochs_, converged=self.converged_, advice=advice)
        return facts | {"mean_squared_error": self.error_}

    def input_weights(self) -> Array:
        return self.weights_[:, :-1]

    def _descend(self, rows: Array, r: Array, weights: Array) -> Array:
        options = self.settings()
        limit = options["epochs"] or affordable(len(rows), budget=25_000, least=10, most=1000)
        show = WIDROW_HOFF.choose(limit * len(rows) * (4e-6 + weights.size * 1.2e-9))
        squared_norms = np.einsum("ij,ij->i", rows, rows, dtype=np.float64)
        orders = presentations(len(rows), self.order, options["seed"])
        for epoch, order in enumerate(islice(orders, limit)):
            progress = (epoch + np.arange(len(rows)) / len(rows)) / limit
            alpha = options["rate"] or (1 - progress) ** 2
            squared_error = show(rows, r, order, alpha / squared_norms[order], weights)
            if squared_error < TOLERANCE**2:
                break
        require_finite(weights, squared_norms, np.array(squared_error), rate=options["rate"] or 1)
        self.epochs_: int = epoch + 1
        self.error_: float = float(squared_error / r.size)
        return weights
