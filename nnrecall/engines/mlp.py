"""A multilayer net of sigmoid units, trained by back-propagation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise
from math import ceil, log, prod, sqrt
from typing import Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, ArrayLike, softmax
from nnrecall.engines.learner import Learner, is_shown, slackening
from nnrecall.engines.linear import net_inputs
from nnrecall.engines.options import (
    epochs_option,
    number,
    option,
    optional,
    order_option,
    seed_option,
    sizes,
)
from nnrecall.engines.training import (
    affordable,
    given_weights,
    has_learned,
    outcome,
    presentations,
    repeatable_arithmetic,
    require_finite,
    require_room,
)
from nnrecall.errors import NnrecallError

BATCH = 128
DROPOUT = 0.2  # share of the inputs hidden at each step, so that the net leans on none
FEW_INPUTS = 64  # a row shorter than this has no inputs to spare
WARM_UP = 0.05  # share of the steps over which the rate rises, before it falls to 0
WARM_UP_STEPS, HALVED_AT = 10, 100  # for `partial_fit`, whose end is not known
WIDEST = 1e18  # of a sigmoid: the square of this still fits a float32


def sigmoid(net: Array) -> Array:
    """Return 1 / (1 + exp(-net)), in a form that cannot overflow."""
    output: Array = 0.5 + 0.5 * np.tanh(0.5 * net)
    return output


def gradients(layers: list[Array], inputs: Array, desired: Array, theta0: float) -> list[Array]:
    """Return the gradient of the outputs' cross-entropy, summed over the rows, for each layer.

    A layer has one row a unit: its weights, then its threshold θ.
    """
    return _backward(layers, _forward(layers, inputs, theta0), desired, theta0)


def _forward(layers: list[Array], inputs: Array, theta0: float) -> list[Array]:
    """Return the inputs, and then the outputs of each layer."""
    signals = [inputs]
    for layer in layers:
        signals.append(sigmoid((signals[-1] @ layer[:, :-1].T + layer[:, -1]) / theta0))
    return signals


def _backward(
    layers: list[Array], signals: list[Array], desired: Array, theta0: float
) -> list[Array]:
    slopes = [np.empty_like(layer) for layer in layers]
    delta = (signals[-1] - desired) / theta0
    for depth, below in reversed(list(enumerate(signals[:-1]))):
        np.matmul(delta.T, below, out=slopes[depth][:, :-1])
        slopes[depth][:, -1] = delta.sum(axis=0)
        if depth:
            delta = delta @ layers[depth][:, :-1] * below * (1 - below) / theta0
    return slopes


@dataclass(kw_only=True, eq=False, repr=False)
class Mlp(Learner):
    """Layers of units 1 / (1 + exp(-(I + θ)/θ0)), with one output a class.

    `weights_`, like `initial_weights`, lists the layers from the input up, each with one row a
    unit and θ last. A class's score is (I + θ)/θ0 of its output, which never saturates into a
    false tie. `converged_` says that every training sample is named rightly.

    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Mlp(hidden=8).fit(xor, [0, 1, 1, 0]).predict(xor)
    array([0, 1, 1, 0])
    """

    curve_measure: ClassVar[str] = "mean squared error"

    hidden: int | str | Sequence[int] | None = option(
        None, "Sizes of the hidden layers, such as 64,32; by default one of 256.", optional(sizes)
    )
    epochs: int | None = epochs_option()
    rate: float = option(0.1, "Size of the steps, before they shrink to 0.", number(above=0))
    temperature: float = option(1.0, "Width θ0 of the sigmoid.", number(1 / WIDEST, WIDEST))
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: Sequence[ArrayLike] | None = None

    def class_scores(self, samples: Array) -> Array:
        theta0, samples = float(self.temperature), self._queries(samples)
        for layer in self.weights_[:-1]:
            samples = sigmoid(net_inputs(samples, layer) / theta0)
        return net_inputs(samples, self.weights_[-1]).astype(np.float64) / theta0

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the outputs, scaled to add up to 1."""
        log_outputs = -np.logaddexp(0, -self.class_scores(self._queries(X)))
        return softmax(log_outputs)

    def report(self) -> dict[str, Any]:
        advice = "some examples are still misnamed; more epochs or hidden units may help"
        facts = outcome("mlp", self.epochs_, converged=self.converged_, advice=advice)
        return facts | {"layers": [self.n_features_in_, *map(len, self.weights_)]}

    def input_weights(self) -> Array:
        return self.weights_[0][:, :-1]

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        options, batches = self.settings(), ceil(len(samples) / BATCH)
        with repeatable_arithmetic():
            self._begin(samples)
            least_steps = affordable(self._descent.layers[0].size, budget=2e8, least=200, most=1000)
            epochs = options["epochs"] or max(15, ceil(least_steps / batches))
            paces, curve = _rise_and_fall(epochs * batches), []
            for order in islice(presentations(len(samples), self.order, options["seed"]), epochs):
                curve.append(self._epoch(samples, targets, order, paces))
                if traced and (is_shown(len(curve), first=10) or len(curve) == epochs):
                    yield f"epoch {len(curve)}: mean squared error {curve[-1]:.6g}"
            self._conclude(samples, targets, curve)

    def _begin(self, samples: Array, weights: list[Array] | None = None) -> None:
        options, self._standard = self.settings(), _Standard(samples)
        random = np.random.default_rng(options["seed"])
        layers = self._first_layers(options["hidden"], weights or self.initial_weights, random)
        self._descent = _Descent(layers, options["rate"])
        self._dropout = _Dropout(min(len(samples), BATCH), samples.shape[1], random)
        self.learning_curve_ = np.zeros(0)

    def _go_on(self, samples: Array, targets: Array) -> None:
        with repeatable_arithmetic():
            if not hasattr(self, "_descent"):  # it came from a file
                self._begin(samples, self.weights_)
            steps = count(self._descent.taken + 1)
            paces = (
                min(step / WARM_UP_STEPS, float(slackening(step, HALVED_AT))) for step in steps
            )
            error = self._epoch(samples, targets, np.arange(len(samples)), paces)
            self._conclude(samples, targets, [error])

    def _epoch(self, samples: Array, targets: Array, order: Array, paces: Iterator[float]) -> float:
        """Show the samples in batches, and return the mean squared error of the outputs."""
        layers, theta0, squares = self._descent.layers, float(self.temperature), 0.0
        batches = ceil(len(order) / BATCH)
        for batch in (order[first::batches] for first in range(batches)):
            signals = _forward(layers, self._dropout(self._standard.inputs(samples[batch])), theta0)
            desired = targets[batch, None] == np.arange(len(self.classes_))
            squares += float(np.square(signals[-1] - desired).sum())
            self._descent.step(_backward(layers, signals, desired, theta0), next(paces))
        return squares / max(len(order), 1) / len(self.classes_)

    def _conclude(self, samples: Array, targets: Array, errors: list[float]) -> None:
        self.weights_: list[Array] = self._standard.for_raw_inputs(self._descent.layers)
        require_finite(*(np.vecdot(each, each) for each in self.weights_), rate=float(self.rate))
        self.learning_curve_ = np.append(self.learning_curve_, errors)
        self.epochs_: int = len(self.learning_curve_)
        self.converged_: bool = has_learned(self, samples, targets)

    def _first_layers(
        self,
        hidden: tuple[int, ...] | None,
        given: Sequence[Any] | None,
        random: np.random.Generator,
    ) -> list[Array]:
        if hidden is None and given is not None:
            hidden = tuple(len(np.atleast_2d(layer)) for layer in given[:-1])
        elif hidden is None:  # huge pictures get fewer units, to bound the memory
            hidden = (affordable(self.n_features_in_, budget=1 << 23, least=32, most=256),)
        widths = self.n_features_in_, *hidden, len(self.classes_)
        shapes = [(units, inputs + 1) for inputs, units in pairwise(widths)]
        require_room(sum(map(prod, shapes)), "hidden")
        if given is None:
            return [_random_layer(*shape, random) for shape in shapes]
        if len(given) != len(shapes):
            raise NnrecallError(f"initial_weights must list layers of the shapes {shapes}")
        layers = [given_weights(each, *shape) for each, shape in zip(given, shapes, strict=True)]
        return self._standard.for_standard_inputs(layers)


def _random_layer(units: int, columns: int, random: np.random.Generator) -> Array:
    layer = random.standard_normal((units, columns), dtype=np.float32) / sqrt(columns)
    layer[:, -1] = -log(units)  # units that start nearly silent specialise sooner
    return layer


def _rise_and_fall(steps: int) -> Iterator[float]:
    return (min((taken + 1) / steps / WARM_UP, 1 - taken / steps) for taken in range(steps))


class _Dropout:
    """Hides inputs by windows on one random strip, which is cheaper than new draws."""

    SLACK = 1 << 16

    def __init__(self, rows: int, inputs: int, random: np.random.Generator) -> None:
        share = DROPOUT if inputs >= FEW_INPUTS else 0
        draws = random.random(rows * inputs + self.SLACK, np.float32)
        self._strip, self._random = (draws >= share) / np.float32(1 - share), random

    def __call__(self, inputs: Array) -> Array:
        window = self._strip[self._random.integers(self.SLACK) :]
        window = window if len(window) >= inputs.size else np.resize(window, inputs.size)
        inputs *= window[: inputs.size].reshape(inputs.shape)
        return inputs


class _Standard:
    """Inputs with mean 0 and spread 1, which train best, and the weights that go with them."""

    def __init__(self, samples: Array) -> None:
        some = samples[:: ceil(len(samples) / 2000)]
        self.mean = some.mean(axis=0, dtype=np.result_type(samples, np.float32))
        self.spread = float(np.sqrt(np.mean(np.square(some - self.mean), dtype=np.float64))) or 1.0

    def inputs(self, samples: Array) -> Array:
        centred: Array = samples - self.mean
        centred *= 1 / self.spread
        return centred.astype(np.float32, copy=False)

    def for_raw_inputs(self, layers: list[Array]) -> list[Array]:
        first = layers[0].astype(self.mean.dtype)
        first[:, :-1] /= self.spread
        first[:, -1] -= first[:, :-1] @ self.mean
        return [first, *(layer.copy() for layer in layers[1:])]

    def for_standard_inputs(self, layers: list[Array]) -> list[Array]:
        first = layers[0].copy()
        first[:, -1] += first[:, :-1] @ self.mean
        first[:, :-1] *= self.spread
        return [layer.astype(np.float32) for layer in [first, *layers[1:]]]


class _Descent:
    """Gradient descent in which each unit's step is measured against its recent gradients.

    This is RMSProp with one divisor a unit. It lets one rate suit nets of every shape.
    """

    MEMORY = 0.99
    OUTPUT_GAIN = 10  # the outputs hear hidden units that are mostly silent

    def __init__(self, layers: list[Array], rate: float) -> None:
        self.layers, self.taken = layers, 0
        self.rates = [rate] * (len(layers) - 1) + [rate * self.OUTPUT_GAIN]
        self.powers = [np.zeros(len(layer)) for layer in layers]

    def step(self, slopes: list[Array], pace: float) -> None:
        self.taken += 1
        for layer, slope, rate, power in zip(
            self.layers, slopes, self.rates, self.powers, strict=True
        ):
            power += (1 - self.MEMORY) * (np.vecdot(slope, slope) - power)
            usual_length = np.sqrt(power / (1 - self.MEMORY**self.taken)) + 1e-6
            slope *= (pace * rate / usual_length).astype(slope.dtype)[:, None]
            layer -= slope
