"""Kohonen's self-organising map."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import inf, prod
from typing import Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, ArrayLike, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import move_towards, squared_distances
from nnrecall.engines.lattice import NEIGHBOURHOODS, neighbourhood, steps_apart
from nnrecall.engines.learner import Learner, is_shown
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
    zero_or_more,
)
from nnrecall.engines.training import (
    given_weights,
    own_axes,
    presentations,
    repeatable_arithmetic,
    require_finite,
    require_room,
    spelled,
)
from nnrecall.errors import NnrecallError

LEAST_SURVEYED = 1000  # without labels, a map is measured on the samples shown, but on so many
STEPS_A_UNIT = 50  # by default, at least
SNAPSHOTS = 0, 0.01, 0.1, 1  # shares of the steps
LAST_RADIUS = 0.4  # by the end a winner moves nearly alone


def _self_organise(rows: Array, pulls: Array, reach: float, weights: Array) -> None:
    """Show each row: Δw = α h (x - w), where `pulls[step]` holds α h around a winner."""
    columns = pulls.shape[2]
    down, across = np.arange(len(weights)) // columns, np.arange(len(weights)) % columns
    for step in range(len(rows)):
        x = rows[step]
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


@dataclass(kw_only=True, eq=False, repr=False)
class Kohonen(Learner):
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
        optional(zero_or_more),
    )
    rate: float = option(0.5, "First share of the way that a winner moves.", number(above=0))
    epochs: int | None = epochs_option()
    steps: int | None = option(
        None, "Samples to show in all, in place of epochs.", optional(whole_number(0))
    )
    order: str = order_option("samples")
    seed: int = seed_option()
    initial_weights: ArrayLike | None = None

    def units(self, X: ArrayLike) -> Array:
        """Return the flat index of the unit that answers each row."""
        distances = self._distances(self._queries(X))
        if self.stands_for_.size:
            distances[:, ~self.stands_for_.any(axis=1)] = inf
        winners: Array = distances.argmin(axis=1)
        return winners

    def u_matrix(self) -> Array:
        """Return each unit's mean distance from the weights of its four neighbours."""
        sums, counts = np.zeros((2, *self.weights_.shape[:2]))
        for axis in 0, 1:
            gaps = np.linalg.norm(np.diff(self.weights_, axis=axis), axis=2).swapaxes(0, axis)
            for side in np.s_[1:], np.s_[:-1]:
                sums.swapaxes(0, axis)[side] += gaps
                counts.swapaxes(0, axis)[side] += 1
        return np.asarray(sums / np.maximum(counts, 1))

    def class_scores(self, samples: Array) -> Array:
        """Return minus the distance to the nearest unit that stands for each class."""
        nearness = -self._distances(self._queries(samples))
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

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        options = self.settings()
        self.steps_ = _step_count(options, len(samples))
        with repeatable_arithmetic():
            reduced = own_axes(samples) if self.initial_weights is None else None
            rows, axes = reduced or (samples, None)
            weights = self._first_weights(rows)
            yield from self._organise(rows, weights, axes, traced)
            if axes is not None:
                dtype = np.result_type(samples, np.float32)
                weights = weights.astype(dtype) @ axes.astype(dtype)
            require_finite(np.vecdot(weights, weights), rate=options["rate"])
        self.weights_: Array = weights.reshape(*options["lattice"], -1)
        if not len(targets) and len(samples) > max(self.steps_, LEAST_SURVEYED):
            shown = next(presentations(len(samples), self.order, options["seed"]))
            samples = samples[shown[: max(self.steps_, LEAST_SURVEYED)]]
        winners = self._survey(samples, targets)
        if len(targets) and self.initial_weights is None:
            self._recruit(samples, targets, winners)

    def _begin(self, samples: Array) -> None:
        self.weights_ = self._first_weights(samples).reshape(*_lattice(self.lattice), -1)
        self.steps_ = 0

    def _go_on(self, samples: Array, targets: Array) -> None:
        """The end is not known, so the progress only tends to 1."""
        weights, steps = self.input_weights().copy(), self.steps_ + np.arange(len(samples))
        progress = steps / (steps + STEPS_A_UNIT * len(weights) / 2)
        show = self._shower(samples, weights, len(samples))
        with repeatable_arithmetic():
            for span in spans(len(samples), max(weights.shape), 1 << 18):
                show(np.arange(span.start, span.stop), progress[span])
            require_finite(np.vecdot(weights, weights), rate=float(self.rate))
        self.weights_, self.steps_ = weights.reshape(self.weights_.shape), self.steps_ + len(steps)
        self._survey(samples, targets, getattr(self, "_votes", 0))

    def _first_weights(self, rows: Array) -> Array:
        """Return those given, or else samples drawn at random."""
        options = self.settings()
        if options["rate"] >= 2:
            raise NnrecallError(f"training would diverge at rate {options['rate']:g}: lower it")
        units = prod(shape := options["lattice"])
        require_room(units * (self.n_features_in_ + 4 * sum(shape)), "lattice")
        if self.initial_weights is not None:
            return given_weights(self.initial_weights, units, rows.shape[1])
        drawn = np.resize(np.random.default_rng(options["seed"]).permutation(len(rows)), units)
        return rows[drawn].astype(np.result_type(rows, np.float32), order="C")

    def _organise(
        self, rows: Array, weights: Array, axes: Array | None, traced: bool
    ) -> Iterator[str]:
        """Move the weights. Those of a map of the plane are kept at a few steps, to be drawn."""
        steps, show = self.steps_, self._shower(rows, weights, self.steps_)
        orders = presentations(len(rows), self.order, int(self.seed))
        shown = chain.from_iterable(order.tolist() for order in orders)
        marks, snapshots = sorted({round(share * steps) for share in SNAPSHOTS}), []
        planar = rows.shape[1] == self.n_features_in_ == 2
        for start, stop in pairwise([0, *marks]):
            for span in spans(stop - start, max(weights.shape), 1 if traced else 1 << 18):
                progress = np.arange(start + span.start, start + span.stop) / steps
                order = np.fromiter(shown, dtype=np.int64, count=len(progress))
                before = np.linalg.norm(rows[order[0]] - weights, axis=1) if traced else None
                show(order, progress)
                if before is not None and is_shown(step := start + span.stop):
                    w = weights[winner := before.argmin()]
                    row, column = divmod(winner, _lattice(self.lattice)[1])
                    yield (
                        f"step {step}: sample {order[0] + 1}, "
                        f"distances {spelled(before.round(3))}, "
                        f"w[{row},{column}] = {spelled(w if axes is None else w @ axes)}"
                    )
            snapshots += [weights.copy()] if planar else []
        self.snapshots_: Array = np.array(snapshots)
        self.snapshot_steps_: list[int] = marks if planar else []

    def _shower(self, rows: Array, weights: Array, steps: int) -> Callable[[Array, Array], None]:
        """Return what shows some of the rows, each at its share of the whole training."""
        options = self.settings()
        shape = options["lattice"]
        radius = max(shape) / 2 if options["radius"] is None else options["radius"]
        shrinkage = LAST_RADIUS / max(radius, LAST_RADIUS)
        reach = 4 * float(squared_distances(weights, rows[0].astype(weights.dtype)).max())
        loop = SELF_ORGANISE.choose(steps * (2e-5 + weights.size * 1.5e-9))

        def show(order: Array, progress: Array) -> None:
            h = neighbourhood(self.neighbourhood, shape, radius * shrinkage ** np.sqrt(progress))
            pulls = (options["rate"] * (1 - progress))[:, None, None] * h
            loop(
                rows[order].astype(weights.dtype, order="C"),
                pulls.astype(weights.dtype),
                reach,
                weights,
            )

        return show

    def _survey(self, samples: Array, targets: Array, earlier: Array | int = 0) -> Array:
        """Measure the map, label it with any `earlier` votes too, and return the winning units."""
        units = len(self.input_weights())
        winners, seconds = np.empty((2, len(samples)), dtype=np.int64)
        errors = np.empty(len(samples))
        for span in spans(len(samples), units):
            with repeatable_arithmetic():
                distances = self._distances(samples[span], exact=len(samples) <= LEAST_SURVEYED)
            winners[span], errors[span] = distances.argmin(axis=1), distances.min(axis=1)
            np.put_along_axis(distances, winners[span, None], inf, axis=1)
            seconds[span] = distances.argmin(axis=1)
        torn = steps_apart(winners, seconds, self.weights_.shape[1]) > 1
        self.quantisation_error_: float = float(errors.mean())
        self.topographic_error_: float = float(torn.mean())
        self.hits_: Array = np.bincount(winners, minlength=units)
        votes = np.zeros((units, len(self.classes_) if len(targets) else 0), dtype=np.int64)
        np.add.at(votes, (winners[: len(targets)], targets), 1)
        self._votes: Array = (votes := votes + earlier)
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

    def _distances(self, samples: Array, exact: bool = True) -> Array:
        """Return ‖x - w‖ in shape (samples, units), from ‖x‖² - 2 w·x + ‖w‖².

        Unless it must be `exact`, a row may be rounded according to its place in the batch.
        """
        weights = self.input_weights()
        squares = np.empty((len(samples), len(weights)))
        for units in spans(len(weights), self.n_features_in_):
            w = weights[units].astype(np.float64)
            layer = np.column_stack([-2 * w, np.vecdot(w, w)])
            squares[:, units] = net_inputs(samples, layer, exact)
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
    return epochs * samples if epochs else max(3 * samples, STEPS_A_UNIT * prod(options["lattice"]))
