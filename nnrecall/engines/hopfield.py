"""Hopfield nets: recall stored patterns by descending an energy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from nnrecall.arrays import Array, ArrayLike, Mask, Words, bipolar, pack, softmax, spans, unpack
from nnrecall.engines import hopfield_rules as rules
from nnrecall.engines.base import Recall
from nnrecall.engines.checks import as_rows
from nnrecall.engines.memory import Memory, as_states, known_units, pack_rows
from nnrecall.engines.nearest import PatternIndex
from nnrecall.engines.options import (
    number,
    one_of,
    option,
    optional,
    order_option,
    seed_option,
    whole_number,
    zero_or_more,
)
from nnrecall.engines.settling import Heat, Recurrent, Sweep, settled, unit_by_unit
from nnrecall.engines.training import require_room, spelled
from nnrecall.errors import NnrecallError

RULES = ("dense", "hebb", "projection", "storkey", "continuous")
STORKEY_MAX_UNITS = 4096  # its matrix is then 128 MB
ENERGY_TERMS = 64  # further patterns add less than rounding to the dense energy
DECAYED = 0.2  # continuous units that all rest nearer to 0 than this hold no pattern
MOST_ROWS_TRACED = 16


@dataclass(kw_only=True, eq=False, repr=False)
class Hopfield(Memory):
    """Recall stored patterns by descending an energy.

    >>> net = Hopfield(rule="hebb").fit([[1, 1, -1]])
    >>> net.restore([[0, 1, -1]]).tolist(), (3 * net.weights_).tolist()
    ([[1, 1, -1]], [[0.0, 1.0, -1.0], [1.0, 0.0, -1.0], [-1.0, -1.0, 0.0]])
    """

    needs_labels: ClassVar[bool] = False

    rule: str = option("dense", f"Learning rule: {', '.join(RULES)}.", one_of(*RULES))
    update: str = option(
        "auto",
        "Update units all at once (sync) or in turn (async); auto is sync for the dense rule.",
        one_of("auto", "sync", "async"),
    )
    order: str = order_option("units in an async sweep")
    max_sweeps: int = option(100, "Sweeps after which a net is unsettled.", whole_number(1))
    gain: float = option(50.0, "Gain of the continuous rule's units.", number(0, 1e4 + 1))
    beta: float | None = option(
        None,
        "Gives the dense rule grey levels, and this sharpness: a low one mixes patterns.",
        optional(number(1e-18, 1e18)),
    )
    temperature: float = option(
        0.0, "Update units at random, the more so the higher.", zero_or_more
    )
    seed: int = seed_option()

    _has_patterns = True

    @classmethod
    def from_weights(
        cls, weights: ArrayLike, patterns: ArrayLike | None = None, **options: Any
    ) -> Self:
        """Return a net with this matrix. `patterns` are only for `overlaps` and `predict`."""
        matrix, net = as_rows(weights), cls(rule="hebb").set_params(**options)
        net.fit(np.ones((1, len(matrix))) if patterns is None else patterns)
        net.weights_, net._has_patterns = matrix, patterns is not None
        return net

    @property
    def finds_nearest(self) -> bool:
        return self.rule == "dense" and not (self.in_greys or self.temperature)

    @property
    def in_greys(self) -> bool:
        return self.beta is not None

    @property
    def traces(self) -> bool:
        return self.rule != "dense"

    @property
    def weights_(self) -> Array:
        """The matrix, to read. To change it, assign another."""
        require_room(self.n_features_in_**2, "size")
        matrix = self.weights_among(np.arange(self.n_features_in_))
        matrix.flags.writeable = False
        return matrix

    @weights_.setter
    def weights_(self, weights: ArrayLike) -> None:
        matrix, units = as_rows(weights), self.n_features_in_
        if self.rule == "dense" or matrix.shape != (units, units):
            raise NnrecallError(
                f"weights need the shape {units, units}, and a rule other than dense"
            )
        vars(self).pop("_net", None)
        self._weights = rules.given(matrix, graded=self.rule == "continuous")

    def weights_among(self, units: ArrayLike) -> Array:
        """Return a part of the matrix, which may be too large to hold whole."""
        if self.rule == "dense":
            raise AttributeError("the dense rule has no weight matrix: choose another rule")
        return self._weights.matrix(np.asarray(units))

    @property
    def patterns_(self) -> Array:
        if not self._has_patterns:
            raise NnrecallError("this net has only weights: give `from_weights` the patterns too")
        return super().patterns_ if self._greys is None else self._greys

    def learn(self, samples: Array, targets: Array) -> None:
        if self.in_greys:
            super().learn(samples > 0, targets)
            self._greys: Array | None = as_states(samples)
        else:
            super().learn(samples, targets)

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        if self.rule == "storkey" and units > STORKEY_MAX_UNITS:
            raise NnrecallError(
                f"the storkey rule takes at most {STORKEY_MAX_UNITS} units, not {units}: "
                "use smaller pictures or another rule"
            )
        if self.in_greys and (self.rule != "dense" or self.update == "async"):
            raise NnrecallError("beta needs the dense rule, with sync updates")
        if self.temperature and (self.in_greys or self.rule == "continuous"):
            raise NnrecallError(
                "temperature needs two-level units: not beta, nor the continuous rule"
            )
        self._each_pattern, self._greys = PatternIndex(index.patterns), None
        self._has_patterns = True
        for built in "_net", "_weights":
            vars(self).pop(built, None)
        return super().adopt(index, classes, units)

    def trace_fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Iterator[str]:
        """Fit, and yield the rows of the matrix."""
        self.fit(X, y)
        for unit in range(min(self.n_features_in_, MOST_ROWS_TRACED) if self.traces else 0):
            row = self._weights.matrix(np.array([unit]), np.arange(self.n_features_in_))[0]
            yield f"W[{unit + 1}] = {spelled(row)}"

    def restore(self, X: ArrayLike, known: ArrayLike | None = None) -> Array:
        """Return the state in which each row comes to rest: -1 and +1, or greys under a `beta`.

        `known` is True for the units that count, in each row or in all. The others start at 0,
        and so do the zeros of a row that holds -1. A continuous state that decays is all 0.
        """
        return self._run(X, known).states

    def settle(self, X: ArrayLike, known: ArrayLike | None = None) -> Recall:
        """Like `restore`, but also say how each row ended, in how many steps and at what energy."""
        ends = self._run(X, known)
        if ends.energies is not None:
            return ends
        near = self._each_pattern.nearest(pack(ends.states > 0), ENERGY_TERMS).distance
        overlaps = self.n_features_in_ - 2 * near
        return ends._replace(energies=rules.dense_energy(overlaps, self._beta))

    def trajectory(
        self, cue: ArrayLike, known: ArrayLike | None = None, *, by_unit: bool = False
    ) -> Array:
        """Return one cue and its states after each sweep, or each unit, that changed something.

        Continuous units are given by their outputs, from -1 to 1.
        """
        if len(samples := self._queries(np.atleast_2d(cue))) != 1:
            raise NnrecallError(f"a trajectory starts from one cue, not {len(samples)}")
        start, sweeps = self._start(samples, self._known(samples, known)), list[Sweep]()
        settled(self._net, start, self._orders(by_unit), self._heat(start), sweeps)
        first = self._net.outputs(start)[0]
        if not (self.in_greys or self.rule == "continuous"):
            first = first.astype(np.int8)  # by unit, there may be as many states as units
        later = unit_by_unit(first, sweeps) if by_unit else (each.outputs[0] for each in sweeps)
        return np.array([first, *later], dtype=first.dtype)

    def energy(self, X: ArrayLike) -> Array:
        """Return the energy of each row."""
        samples = self._queries(X)
        if self.rule == "continuous" and np.abs(samples).max(initial=0) > 1:
            raise NnrecallError("the outputs of continuous units lie between -1 and 1")
        return self._net.energy(as_states(samples))

    def attention(self, X: ArrayLike) -> Array:
        """Return softmax(β x·s) in shape (rows, patterns): each one's share in a dense sweep."""
        return softmax(self._beta * self.n_features_in_ * self.overlaps(X))

    def class_scores(self, samples: Array) -> Array:
        """Score the settled state; but the cue itself where it ties, lest the tie be broken."""
        samples = self._queries(samples)
        if self.in_greys:
            return self._best_of_each_class(self.overlaps(self.restore(samples)))
        tied = np.array([len(each) > 1 for each in self._nearest_classes(samples)], dtype=bool)
        states = self.restore(samples)
        kept = tied | ~states.any(axis=1)
        return self.similarities(np.where(kept[:, None], as_states(samples), states))

    def unheld(self) -> Array:
        if self.rule == "dense" or self.temperature:
            return super().unheld()
        patterns = self.patterns_
        return np.flatnonzero((self.restore(patterns) != patterns).any(axis=1))

    def report(self) -> dict[str, Any]:
        if self.rule == "continuous" or self.gain == Hopfield.gain:
            return {}
        return {"warning": f"gain has no effect under the {self.rule} rule, only under continuous"}

    def _run(self, X: ArrayLike, known: ArrayLike | None) -> Recall:
        samples = self._queries(X)
        counted = self._known(samples, known)
        if not self.finds_nearest:
            return self._swept(samples, counted)
        ends = self._searched(pack_rows(samples), counted)
        if self.update != "async":
            return ends
        swept = self._swept(samples, counted)
        rows = ends.ran  # where there is a tie, the sweeps have broken it
        for kept, new in zip(ends[:-1], swept, strict=False):
            kept[rows] = new[rows]  # type: ignore[index]
        return ends

    def _searched(self, cues: Words, known: Mask | None) -> Recall:
        """Stand in for a dense net, whose first sync sweep ends on the nearest pattern.

        Its sweeps would break a tie, or blend it, so then only what the winners share is repaired.
        """
        patterns, window = self.index_.patterns, None if known is None else pack(known)
        found = self._each_pattern.leaders(cues, within=0, known=window).index
        states, ran = patterns[found[:, 0]], np.count_nonzero(found >= 0, axis=1) == 1
        for row in np.flatnonzero(~ran):
            tied = found[row, found[row] >= 0]
            one_a_class = tied[np.unique(self.index_.groups[tied], return_index=True)[1]]
            states[row] = repair_shared(cues[row], patterns[one_a_class])
        steps = 1 * ((states != cues).any(axis=1) | (known is not None and ~known.all(axis=1)))
        ends = bipolar(unpack(states, self.n_features_in_))
        return Recall(ends, ran, steps < self.max_sweeps, np.zeros_like(ran), steps)

    def _swept(self, samples: Array, known: Mask | None) -> Recall:
        heat, parts = self._heat(samples, known), []
        size = self.n_features_in_ + len(self.index_.patterns)
        for span in spans(len(samples), size, 1 << 18) or [slice(0)]:
            start = self._start(samples[span], None if known is None else known[span])
            ends = settled(self._net, start, self._orders(), heat._replace(dice=heat.dice[span]))
            parts.append(ends._replace(states=self._read_out(ends.states, samples[span])))
        return Recall(*map(np.concatenate, zip(*parts, strict=True)))

    def _read_out(self, outputs: Array, cues: Array) -> Array:
        """A unit that is still unknown keeps what the cue had there."""
        if self.in_greys:
            return outputs
        signs = bipolar(np.where(outputs == 0, cues, outputs) > 0)
        if self.rule == "continuous":
            signs[np.abs(outputs).max(axis=1) < DECAYED] = 0
        return signs

    def _known(self, samples: Array, known: ArrayLike | None) -> Mask | None:
        given = known_units(samples)
        if known is None:
            return given
        if np.shape(known) not in (samples.shape, samples.shape[1:]):
            raise NnrecallError(f"known must have the shape {samples.shape}, not {np.shape(known)}")
        counted = np.broadcast_to(np.asarray(known, bool), samples.shape)
        return counted if given is None else counted & given

    def _start(self, samples: Array, known: Mask | None) -> Array:
        if not self.in_greys:
            pack_rows(samples)  # refuses grey levels
        return as_states(samples) if known is None else as_states(samples) * known

    def _heat(self, samples: Array, known: Mask | None = None) -> Heat:
        cues = self._start(samples, known) if self.temperature else samples
        return Heat.of(float(self.temperature), cues, int(self.seed))

    def _orders(self, in_turn: bool = False) -> Iterator[Array | None]:
        """Yield each sweep's order of units, the same for every cue; None means all at once."""
        at_once = self.update == "sync" or (
            self.update == "auto" and self.finds_nearest and not in_turn
        )
        if at_once or self.rule == "continuous" or self.in_greys:
            yield from (None for _ in range(self.max_sweeps))
            return
        arrange = (
            np.arange if self.order == "index" else np.random.default_rng(self.seed).permutation
        )
        yield from (arrange(self.n_features_in_) for _ in range(self.max_sweeps))

    @property
    def _beta(self) -> float:
        return (
            rules.dense_beta(len(self.index_.patterns)) if self.beta is None else float(self.beta)
        )

    @cached_property
    def _weights(self) -> rules.Weights:
        rule = rules.projection if self.rule == "continuous" else getattr(rules, self.rule)
        return rule(self.patterns_.astype(np.float64))

    @cached_property
    def _net(self) -> Recurrent:
        if self.rule == "dense":
            kind = rules.Modern if self.in_greys else rules.Dense
            return kind(self.patterns_.astype(np.float64), self._beta)
        return (
            rules.Graded(self._weights, self.gain) if self.rule == "continuous" else self._weights
        )


def repair_shared(cue: Array, winners: Array) -> Array:
    """Set the bits on which all winners agree, and leave the rest of the cue alone."""
    repaired: Array = np.bitwise_and.reduce(winners) | (cue & np.bitwise_or.reduce(winners))
    return repaired
