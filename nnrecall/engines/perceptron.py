"""The perceptron, trained by the fixed-increment rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, ArrayLike, spans
from nnrecall.compiled import Kernel, across_threads, progress
from nnrecall.compiled.arithmetic import add_scaled, dot
from nnrecall.engines.learner import Learner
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
    order_option,
    seed_option,
    yes_or_no,
)
from nnrecall.engines.training import (
    affordable,
    given_weights,
    outcome,
    presentations,
    repeatable_arithmetic,
    require_finite,
    spelled,
)

BLOCK = 128  # units
GRAIN = 50_000_000  # products, which repay a thread


def _fixed_increment(
    rows: Array,
    targets: Array,
    order: Array,
    step: int,
    units: Array,
    weights: Array,
    missed: Array,
    corrections: Array,
) -> None:
    """Show the rows in order: when r w·y ≤ 0, w ← w + r y.

    `missed` sums each correction over the steps before it, so that after t steps the weights
    add up to t w - missed. That gives their average at no cost to a step that corrects nothing.
    """
    for sample in order:
        y = rows[sample]
        for unit in units:
            r = 1 if targets[sample] == unit else -1
            if r * dot(weights[unit], y) <= 0:
                add_scaled(weights[unit], r, y)
                add_scaled(missed[unit], r * step, y)
                corrections[unit] += 1
        step += 1


FIXED_INCREMENT = Kernel(_fixed_increment)


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(Learner):
    """Separate classes by planes, correcting a unit whenever its output has the wrong sign.

    Weights, learned or initial, have one row a unit with the bias last. Two classes share one
    unit, which is positive for the first.

    >>> net = Perceptron(order="index", average=False)
    >>> net.fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 2, 2]).weights_
    array([[-2.,  0.,  1.]])
    """

    curve_measure: ClassVar[str] = "corrections"
    advice: ClassVar[str] = "the classes may not be linearly separable"

    epochs: int | None = epochs_option()
    rate: float = option(1.0, "Size of a correction.", number(above=0))
    average: bool = option(True, "Answer with the weights averaged over all steps.", yes_or_no)
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: ArrayLike | None = None

    @property
    def weights_(self) -> Array:
        """The weights that answer. They are kept as a tally, whose whole numbers tie exactly."""
        return self.tally_ * self.scale_

    def class_scores(self, samples: Array) -> Array:
        outputs = net_inputs(self._inputs(self._queries(samples)), self.tally_) * self.scale_
        return scores_by_class(outputs, len(self.classes_))

    def report(self) -> dict[str, Any]:
        name = type(self).__name__.lower()
        facts = outcome(name, self.epochs_, converged=self.converged_, advice=self.advice)
        facts["corrections"] = self.corrections_
        return facts if self.bound_ is None else facts | {"bound": self.bound_}

    def input_weights(self) -> Array | None:
        return self.weights_[:, :-1]

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        options, samples, curve = self.settings(), self._inputs(samples), list[int]()
        rows, rate = augmented(samples), options["rate"]
        limit = options["epochs"] or affordable(rows.size, budget=5e8, least=10, most=5000)
        weights = self._first_weights(rows, steps=limit * len(rows))  # in units of the rate
        missed = np.zeros(weights.shape)
        corrections = np.zeros(len(weights), dtype=np.int64)
        learning = np.arange(len(weights))
        step, plain_seconds = 0, 0.0

        for order in islice(presentations(len(rows), self.order, options["seed"]), limit):
            plain_seconds += len(learning) * _seconds(rows)
            show, before_epoch = FIXED_INCREMENT.choose(plain_seconds), corrections.copy()
            for run in order[:, None] if traced else [order]:
                before = corrections.copy()
                work = partial(
                    _quietly, show, (rows, targets, run, step), (weights, missed, corrections)
                )
                _in_blocks(work, learning, len(run) * rows.shape[1], len(curve), limit)
                step += len(run)
                for unit in np.flatnonzero(corrections > before) if traced else ():
                    owner = f"[{self.classes_[unit]}]" if len(weights) > 1 else ""
                    vector = spelled(weights[unit] * rate)
                    yield f"step {step}: sample {run[0] + 1}, w{owner} = {vector}"
            curve.append((corrections - before_epoch).sum())
            learning = np.flatnonzero(corrections > before_epoch)  # the rest are right for good
            if not len(learning):
                break

        self.epochs_: int = step // len(rows)
        self.converged_: bool = not len(learning)
        self.corrections_: int = int(corrections.sum())
        self.learning_curve_ = np.array(curve)
        self._so_far = weights, missed, step
        with np.errstate(over="ignore", invalid="ignore"):
            self._conclude(samples, targets, weights.astype(np.float64), missed, step)
            require_finite(self.weights_, rate=rate)

    def _inputs(self, samples: Array) -> Array:
        """Return what the trained units see."""
        return samples

    def _begin(self, samples: Array) -> None:
        self.tally_: Array = self._first_weights(augmented(self._inputs(samples)), steps=0)
        self.scale_, self.epochs_, self.corrections_ = float(self.rate), 0, 0
        self.learning_curve_ = np.arange(0)

    def _go_on(self, samples: Array, targets: Array) -> None:
        rows, rate = augmented(self._inputs(samples)), self.settings()["rate"]
        last, missed, step = getattr(self, "_so_far", (self.weights_ / rate, 0.0 * self.tally_, 0))
        last, missed, units = last.astype(np.float64), missed.copy(), np.arange(len(last))
        made, show = np.zeros_like(units), FIXED_INCREMENT.choose(_seconds(rows) * len(units))
        with np.errstate(over="ignore", invalid="ignore"):
            show(rows, targets, np.arange(len(rows)), step, units, last, missed, made)
            require_finite(np.vecdot(last, last), missed, rate=rate)
        self._so_far = last, missed, step + len(rows)
        self._answer_with(*self._so_far)
        self.converged_ = not made.any()
        self.bound_: float | None = None
        self.epochs_, self.corrections_ = self.epochs_ + 1, self.corrections_ + int(made.sum())
        self.learning_curve_ = np.append(self.learning_curve_, made.sum())

    def _first_weights(self, rows: Array, steps: int) -> Array:
        shape = unit_count(len(self.classes_)), rows.shape[1]
        if self.initial_weights is not None:
            return given_weights(self.initial_weights, *shape) / float(self.rate)
        if rows.dtype != np.int8:
            return np.zeros(shape)
        # After k corrections ‖w‖² ≤ k M, so no sum passes M √k, where M bounds ‖y‖².
        longest = rows.shape[1] * max(int(rows.max()), -int(rows.min())) ** 2
        return np.zeros(shape, dtype=np.int32 if longest**2 * steps < 2**62 else np.float64)

    def _conclude(
        self, samples: Array, targets: Array, last: Array, missed: Array, steps: int
    ) -> None:
        """Choose the weights that answer, and find the bound that the last ones give."""
        require_finite(np.vecdot(last, last), missed, rate=float(self.rate))
        self.bound_ = None
        if self.converged_:
            least, needed = _leads(samples, targets, last, missed)
            if self.initial_weights is None:
                self.bound_ = convergence_bound(samples, last, least)
            # The average may still be wrong. Further steps draw it towards the last weights,
            # which are right: take as many as the worst sample needs, and as many again.
            steps = steps if needed < steps else 2 * np.ceil(needed)
        self._answer_with(last, missed, steps)

    def _answer_with(self, last: Array, missed: Array, steps: float) -> None:
        rate, average = float(self.rate), yes_or_no(self.average) and steps > 0
        self.tally_ = steps * last - missed if average else last
        self.scale_ = float(rate / steps) if average else rate


def _quietly(show: Any, lesson: tuple[Any, ...], state: tuple[Array, ...], units: Array) -> None:
    with np.errstate(over="ignore", invalid="ignore"):  # which holds for one thread only
        show(*lesson, units, *state)


def _in_blocks(
    work: Callable[[Array], None], units: Array, cost: int, epoch: int, epochs: int
) -> None:
    """Units learn apart, so they can share out the cores, in blocks that stay in the cache."""

    def part(some: Array, span: slice) -> None:
        work(some[span])

    for block in spans(len(units), 1, BLOCK):
        across_threads(partial(part, units[block]), len(units[block]), grain=-(-GRAIN // cost))
        progress.report(epoch * len(units) + block.stop, epochs * len(units))


def _leads(samples: Array, targets: Array, last: Array, missed: Array) -> tuple[Array, float]:
    """Return each unit's least r w·y, and the steps after which the average is right everywhere."""
    least, needed = np.full(len(last), np.inf), -np.inf
    with repeatable_arithmetic():
        for span in spans(len(samples), max(len(last), samples.shape[1])):
            y = augmented(samples[span]).astype(np.float64)
            r = desired_signs(targets[span], len(last))
            leads = r * (y @ last.T)
            least = np.minimum(least, leads.min(axis=0))
            needed = max(needed, (r * (y @ missed.T) / leads).max())
    return least, needed


def convergence_bound(samples: Array, weights: Array, least_outputs: Array) -> float:
    """Return M/δ², summed over the units: the most corrections that they can need from w = 0."""
    longest = 1 + np.einsum("ij,ij->i", samples, samples, dtype=np.float64).max()
    return float(np.sum(longest * np.vecdot(weights, weights) / least_outputs**2))


def _seconds(rows: Array) -> float:
    """Return how long one unit takes over these rows, uncompiled."""
    return len(rows) * 1.5e-6 + rows.size * 7e-10
