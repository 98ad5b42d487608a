"""The Widrow-Hoff rule, or least mean squares."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, ArrayLike
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import add_outer, dot, dots
from nnrecall.engines.learner import Learner, is_shown, slackening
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
    spelled,
)
from nnrecall.errors import NnrecallError

HALVED_AT = 100  # steps of `partial_fit`, after which the default rate is a half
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


@dataclass(kw_only=True, eq=False, repr=False)
class Lms(Learner):
    """Fit linear units to outputs of +1 and -1 by least squares, a sample at a time.

    Weights are laid out as in `Perceptron`. `converged_` says that every training sample is
    named rightly, which least squares does not promise even for separable classes.

    >>> net = Lms().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 2, 2])
    >>> np.allclose(net.weights_, [-2, 0, 1], atol=0.001)
    True
    """

    curve_measure: ClassVar[str] = "mean squared error"

    epochs: int | None = epochs_option()
    rate: float | None = option(
        None,
        "Share of an error that one step removes; by default it falls from 1 to 0.",
        optional(number(above=0)),
    )
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: ArrayLike | None = None

    def class_scores(self, samples: Array) -> Array:
        return scores_by_class(
            net_inputs(self._queries(samples), self.weights_), len(self.classes_)
        )

    def report(self) -> dict[str, Any]:
        advice = "some examples are still misnamed, and least squares may never separate them"
        facts = outcome("lms", self.epochs_, converged=self.converged_, advice=advice)
        return facts | {"mean_squared_error": self.error_}

    def input_weights(self) -> Array:
        return self.weights_[:, :-1]

    def _begin(self, samples: Array) -> None:
        if (rate := self.settings()["rate"] or 1) >= 2:
            raise NnrecallError(f"training would diverge at rate {rate:g}: lms needs one below 2")
        shape, given = (unit_count(len(self.classes_)), samples.shape[1] + 1), self.initial_weights
        self.weights_: Array = np.zeros(shape) if given is None else given_weights(given, *shape)
        self.learning_curve_, self.steps_ = np.zeros(0), 0

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        self._begin(samples)
        rows, r = augmented(samples), desired_signs(targets, len(self.weights_))
        with repeatable_arithmetic():
            reduced = own_axes(rows) if self.initial_weights is None else None
            if reduced:
                rows, self.weights_ = reduced[0], np.zeros((len(self.weights_), len(rows)))
            for step, sample, e in self._descend(rows, r, traced):
                unit = np.abs(e).argmax()  # of several, the one that learns the most
                w = self.weights_[unit] @ reduced[1] if reduced else self.weights_[unit]
                owner = f"[{self.classes_[unit]}]" if len(e) > 1 else ""
                yield f"step {step}: sample {sample + 1}, e = {e[unit]:g}, w{owner} = {spelled(w)}"
            if reduced:
                self.weights_ = self.weights_ @ reduced[1]
        self.converged_: bool = has_learned(self, samples, targets)

    def _descend(self, rows: Array, r: Array, traced: bool) -> Iterator[tuple[int, int, Array]]:
        """Learn, and if `traced` yield some steps with their samples and errors."""
        options, weights, curve = self.settings(), self.weights_, []
        limit = options["epochs"] or affordable(len(rows), budget=25_000, least=10, most=1000)
        show = WIDROW_HOFF.choose(limit * len(rows) * _seconds(weights))
        squared_norms = np.einsum("ij,ij->i", rows, rows, dtype=np.float64)
        orders = presentations(len(rows), self.order, options["seed"])
        for epoch, order in enumerate(islice(orders, limit)):
            progress = (epoch + np.arange(len(rows)) / len(rows)) / limit
            gains = (options["rate"] or (1 - progress) ** 2) / squared_norms[order]
            squared_error = 0.0 if traced else show(rows, r, order, gains, weights)
            for place, sample in enumerate(order) if traced else ():
                e = r[sample] - weights @ rows[sample]
                squared_error += show(rows, r, order[place:][:1], gains[place:], weights)
                if is_shown(step := epoch * len(rows) + place + 1):
                    yield step, sample, e
            curve.append(squared_error / r.size)
            if squared_error < TOLERANCE**2:
                break
        require_finite(weights, squared_norms, np.array(squared_error), rate=options["rate"] or 1)
        self._enter(curve, len(curve) * len(rows))

    def _go_on(self, samples: Array, targets: Array) -> None:
        rows, r = augmented(samples), desired_signs(targets, len(self.weights_))
        rate, order, weights = self.settings()["rate"], np.arange(len(rows)), self.weights_.copy()
        alpha = rate or slackening(self.steps_ + order, HALVED_AT)
        show = WIDROW_HOFF.choose(len(rows) * _seconds(weights))
        with repeatable_arithmetic():
            gains = alpha / np.einsum("ij,ij->i", rows, rows, dtype=np.float64)
            squared_error = show(rows, r, order, gains, weights)
        require_finite(weights, np.array(squared_error), rate=rate or 1)
        self.weights_ = weights
        self._enter([squared_error / r.size], len(rows))
        self.converged_ = has_learned(self, samples, targets)

    def _enter(self, errors: list[float], steps: int) -> None:
        self.learning_curve_ = np.append(self.learning_curve_, errors)
        self.steps_ = self.steps_ + steps
        self.epochs_: int = len(self.learning_curve_)
        self.error_: float = float(errors[-1])


def _seconds(weights: Array) -> float:
    """Return how long one step takes, uncompiled."""
    return 4e-6 + weights.size * 1.2e-9
