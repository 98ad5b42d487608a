"""Kohonen's self-organising map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf, prod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import move_towards, squared_distances
from nnrecall.engines.base import Engine
from nnrecall.engines.lattice import NEIGHBOURHOODS, neighbourhood, steps_apart
from nnrecall.engines.linear import net_inputs
from nnrecall.engines.options import (
    epochs_option,
    number,
    one_of,
    option,
    optional,
    order_option,
    seed_option,
    sizes,
    whole_number,
)
from nnrecall.engines.training import (
    given_weights,
    own_axes,
    presentations,
    repeatable_arithmetic,
    require_finite,
    require_room,
)
from nnrecall.errors import NnrecallError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LAST_RADIUS = 0.4  # by the end a winner moves nearly alone


def _self_organise(rows: Array, order: Array, pulls: Array, reach: float, weights: Array) -> None:
    """Show the rows in order: Δw = α h (x - w), where `pulls[step]` holds α h around a winner."""
    columns = pulls.shape[2]
    down, across = np.arange(len(weights)) // columns, np.arange(len(weights)) % columns
    for step, sample in enumerate(order):
        x = rows[sample].astype(weights.dtype)
        distances = squared_distances(weights, x)
        winner = distances.argmin()
        offsets = np.abs(down - down[winner]) * columns + np.abs(across - across[winner])
        shares = pulls[step].ravel()[offsets]
        shares[(shares < 0) & (distances > reach)] = 0  # or a repelled unit would fly off
        move_towards(weights, shares, x)


SELF_ORGANISE = Kernel(_self_organise)


def _lattice(value: Any) -> tuple[int, ...]:
    if len(shape := sizes(value)) != 2:
        raise NnrecallError("rows by columns, such as 10x10, or 1x20 for a chain")
    return shape


def _radius(value: Any) -> float:
    if not 0 <= float(value) < inf:
        raise NnrecallError("a number of 0 or more")
    return float(value)


@dataclass(kw_only=True, eq=False)
class Kohonen(Engine):
    """Spread a lattice of units over the samples, so that neighbours answer to similar ones.

    Without labels the classes are the units' flat indices. With labels a unit stands for the
    commonest class among the samples that it wins, and a unit that wins none never answers.
    Where look-alikes of different classes share a unit, empty ones nearby are set on them,
    unless `initial_weights` are given.

    >>> first = [[0.27, 0.81], [0.42, 0.70], [0.43, 0.21]]
    >>> net = Kohonen(lattice="1x3", radius=0, rate=0.1, steps=1, initial_weights=first)
    >>> net.fit([[0.52, 0.12]]).weights_[0, 2]
    array([0.439, 0.201])
    """

    needs_labels: ClassVar[bool] = False

    lattice: str | Sequence[int] = option("10x10", "Rows and columns of the map.", _lattice)
    neighbourhood: str = option(
        "gaussian",
        "Shape of a winner's pull: gaussian, rectangular or mexican-hat.",
        one_of(*NEIGHBOURHOODS),
    )
    radius: float | None = option(
        None,
        "First radius of the pull; by default half the map. With 0 only the winner moves.",
        optional(_radius),
    )
    rate: float = option(0.5, "First share of the way that a winner moves.", number(above=0))
    epochs: int | None = epochs_option()
    steps: int | None = option(
        None, "Samples to show in all, in place of epochs.", optional(whole_number(0))
    )
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: ArrayLike | None = None

    def learn(self, samples: Array, targets: Array) -> None:
        options = self.settings()
        if options["rate"] >= 2:
            raise NnrecallError(f"training would diverge at rate {options['rate']:g}: lower it")
        shape = options["lattice"]
        require_room(prod(shape) * (samples.shape[1] + 4 * sum(shape)), "lattice")
        self.steps_: int = _step_count(options, len(samples))
        with repeatable_arithmetic():
            if self.initial_weights is None:
                weights = self._organised_from_samples(samples)
            else:
                given = given_weights(self.initial_weights, prod(shape), samples.shape[1])
                weights = self._organise(samples, given)
            require_finite(np.vecdot(weights, weights), rate=options["rate"])
        self.weights_: Array = weights.reshape(*shape, -1)
        winners = self._survey(samples, targets)
        if len(targets) and self.initial_weights is None:
            self._recruit(samples, targets, winners)

    def units(self, X: ArrayLike) -> Array:
        """Return the flat index of the unit that answers each row."""
        distances = self._distances(self._queries(X))
        if self.stands_for_.size:
            distances[:, ~self.stands_for_.any(axis=1)] = inf
        winners: Array = distances.argmin(axis=1)
        return winners

    def class_scores(self, samples: Array) -> Array:
        """Return minus the distance to the nearest unit that stands for each class."""
        nearness = -self._distances(samples)
        if not self.stands_for_.size:
            return nearness
        best = [nearness[:, units].max(axis=1, initial=-inf) for units in self.stands_for_.T]
        return np.stack(best, axis=1)

    def details(self, samples: Array) -> list[dict[str, Any]]:
        return [{"unit": place} for place in self._places(self.units(samples))]

    def report(self) -> dict[str, Any]:
        facts = {
            "steps": self.steps_,
            "quantisation_error": self.quantisation_error_,
            "topographic_error": self.topographic_error_,
            "empty_units": self._places(np.flatnonzero(self.hits_ == 0)),
        }
        if self.stands_for_.size and (mute := np.count_nonzero(~self._sole_units().any(axis=0))):
            lacking = f"{mute} of {len(self.classes_)} classes"
            return facts | {"warning": f"kohonen has no unit that stands alone for {lacking}"}
        return facts

    def input_weights(self) -> Array:
        return self.weights_.reshape(-1, self.n_features_in_)

    def _prepare(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Array, Array]:
        samples, targets = super()._prepare(X, y)
        if y is None:
            self.classes_, targets = np.arange(prod(_lattice(self.lattice))), targets[:0]
        return samples, targets

    def _organised_from_samples(self, samples: Array) -> Array:
        """Return the weights of a map that started on samples drawn at random."""
        random = np.random.default_rng(int(self.seed))
        drawn = np.resize(random.permutation(len(samples)), prod(_lattice(self.lattice)))
        dtype = np.result_type(samples, np.float32)
        if reduced := own_axes(samples):
            coordinates, axes = reduced
            moved = self._organise(coordinates, coordinates[drawn])
            weights: Array = moved.astype(dtype) @ axes.astype(dtype)
            return weights
        return self._organise(samples, samples[drawn].astype(dtype, order="C"))

    def _organise(self, rows: Array, weights: Array) -> Array:
        options, steps = self.settings(), self.steps_
        shape = options["lattice"]
        radius = max(shape) / 2 if options["radius"] is None else options["radius"]
        shrinkage = LAST_RADIUS / max(radius, LAST_RADIUS)
        orders = presentations(len(rows), self.order, options["seed"])
        shown = chain.from_iterable(order.tolist() for order in orders)
        rows = np.ascontiguousarray(rows, dtype=np.int8 if rows.dtype == np.int8 else weights.dtype)
        reach = 4 * float(squared_distances(weights, rows[0].astype(weights.dtype)).max())
        show = SELF_ORGANISE.choose(steps * (2e-5 + weights.size * 1.5e-9))
        for span in spans(steps, len(weights), 1 << 16):
            progress = np.arange(span.start, span.stop) / steps
            h = neighbourhood(self.neighbourhood, shape, radius * shrinkage ** np.sqrt(progress))
            pulls = (options["rate"] * (1 - progress))[:, None, None] * h
            order = np.fromiter(shown, dtype=np.int64, count=len(progress))
            show(rows, order, pulls.astype(weights.dtype), reach, weights)
        return weights

    def _survey(self, samples: Array, targets: Array) -> Array:
        """Measure and label the map, and return each sample's winning unit."""
        units = len(self.input_weights())
        winners, seconds = np.empty((2, len(samples)), dtype=np.int64)
        errors = np.empty(len(samples))
        for span in spans(len(samples), units):
            distances = self._distances(samples[span])
            winners[span], errors[span] = distances.argmin(axis=1), distances.min(axis=1)
            np.put_along_axis(distances, winners[span, None], inf, axis=1)
            seconds[span] = distances.argmin(axis=1)
        torn = steps_apart(winners, seconds, self.weights_.shape[1]) > 1
        self.quantisation_error_: float = float(errors.mean())
        self.topographic_error_: float = float(torn.mean())
        self.hits_: Array = np.bincount(winners, minlength=units)
        votes = np.zeros((units, len(self.classes_) if len(targets) else 0), dtype=np.int64)
        np.add.at(votes, (winners[: len(targets)], targets), 1)
        self.stands_for_: Array = votes == votes.max(axis=1, keepdims=True, initial=1)
        return winners

    def _recruit(self, samples: Array, targets: Array, winners: Array) -> None:
        """Set the nearest empty unit on each sample that the map would misname, if they are few."""
        weights, served = self.input_weights(), np.zeros(len(samples), dtype=np.bool_)
        while True:
            misnamed = np.flatnonzero(~self._sole_units()[winners, targets] & ~served)
            empty = np.flatnonzero(self.hits_ == 0)
            if not len(empty) or not 0 < len(misnamed) <= len(weights):
                return
            for sample in misnamed[: len(empty)]:
                nearest = steps_apart(empty, winners[sample], self.weights_.shape[1]).argmin()
                weights[empty[nearest]], served[sample] = samples[sample], True
                empty = np.delete(empty, nearest)
            winners = self._survey(samples, targets)

    def _sole_units(self) -> Array:
        """Return, in shape (units, classes), where a unit stands for that class and no other."""
        sole: Array = self.stands_for_ & (self.stands_for_.sum(axis=1, keepdims=True) == 1)
        return sole

    def _distances(self, samples: Array) -> Array:
        """Return ‖x - w‖ in shape (samples, units), from ‖x‖² - 2 w·x + ‖w‖²."""
        weights = self.input_weights()
        squares = np.empty((len(samples), len(weights)))
        for units in spans(len(weights), self.n_features_in_):
            w = weights[units].astype(np.float64)
            squares[:, units] = net_inputs(samples, np.column_stack([-2 * w, np.vecdot(w, w)]))
        for span in spans(len(samples), self.n_features_in_, 1 << 16):
            x = np.ascontiguousarray(samples[span], dtype=np.float64)
            squares[span] += np.vecdot(x, x)[:, None]
        distances: Array = np.sqrt(np.maximum(squares, 0))
        return distances

    def _places(self, units: Array) -> list[list[int]]:
        return [list(divmod(unit, self.weights_.shape[1])) for unit in units.tolist()]


def _step_count(options: dict[str, Any], samples: int) -> int:
    steps: int | None = options["steps"]
    epochs: int | None = options["epochs"]
    if steps is not None:  # it outranks epochs, which may be meant for another engine
        return steps
    return epochs * samples if epochs else max(3 * samples, 50 * prod(options["lattice"]))
