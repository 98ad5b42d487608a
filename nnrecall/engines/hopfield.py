"""Hopfield nets: recall stored patterns by descending an energy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask, Words, bipolar, pack, spans, unpack
from nnrecall.engines import hopfield_rules as rules
from nnrecall.engines.base import Recall, Watcher
from nnrecall.engines.memory import Memory, pack_rows
from nnrecall.engines.options import number, one_of, option, order_option, seed_option, whole_number
from nnrecall.engines.search import PatternIndex
from nnrecall.errors import NnrecallError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

RULES = ("dense", "hebb", "projection", "storkey", "continuous")
STORKEY_MAX_UNITS = 4096  # its matrix is then 128 MB
ENERGY_TERMS = 64  # further patterns add less than rounding to the dense energy
AT_REST = 1e-3  # a sweep that moves no unit further than this has changed nothing


class _Runs(NamedTuple):
    """A `Recall` while it is filled in. Where a search stood in, the energy is left as NaN."""

    states: Words
    ran: Mask
    settled: Mask
    cycled: Mask
    steps: Array
    energies: Array


@dataclass(kw_only=True, eq=False)
class Hopfield(Memory):
    """Recall stored patterns by descending an energy.

    >>> Hopfield().fit([[1, 1, 1, 1], [1, -1, 1, -1]]).restore([[1, 1, 1, 1]]).tolist()
    [[1, 1, 1, 1]]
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
    seed: int = seed_option()

    @property
    def finds_nearest(self) -> bool:
        return self.rule == "dense"

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        if self.rule == "storkey" and units > STORKEY_MAX_UNITS:
            raise NnrecallError(
                f"the storkey rule takes at most {STORKEY_MAX_UNITS} units, not {units}: "
                "use smaller pictures or another rule"
            )
        self._each_pattern = PatternIndex(index.patterns)
        self._built: rules.Weights | rules.Dense | rules.Graded | None = None
        return super().adopt(index, classes, units)

    def restore(self, X: ArrayLike, known: ArrayLike | None = None) -> Array:
        """Return the state in which each row comes to rest, as -1 and +1.

        `known` is True for the units that count, in each row or in all. The others start at 0,
        and so do the zeros of a row that holds -1.
        """
        samples = self._queries(X)
        if known is not None and np.shape(known) not in (samples.shape, samples.shape[1:]):
            raise NnrecallError(f"known must have the shape {samples.shape}, not {np.shape(known)}")
        window = _known_units(samples, known)
        return bipolar(unpack(self._run(pack_rows(samples), window).states, self.n_features_in_))

    def class_scores(self, samples: Array) -> Array:
        """Score the settled state; but the cue itself where it ties, lest the tie be broken."""
        cues = pack_rows(samples)
        tied = np.array([len(classes) > 1 for classes in self.nearest_classes(cues)], dtype=bool)
        if (known := _known_units(samples)) is not None:
            tied &= known.all(axis=1)
        return self.similarities(np.where(tied[:, None], cues, self._run(cues, known).states))

    def settle(
        self, cues: Words, known: Mask | None = None, watch: Watcher | None = None
    ) -> Recall:
        """Run the net from packed cues. Units that are not `known` start at 0."""
        runs = self._run(cues, known, watch)
        if (searched := np.isnan(runs.energies)).any():
            runs.energies[searched] = self._energy(runs.states[searched])
        return Recall(*runs)

    def energy(self, X: ArrayLike) -> Array:
        """Return the energy of each row; for graded units, of their signs."""
        return self._energy(pack_rows(self._queries(X)))

    def _energy(self, states: Words) -> Array:
        if self.rule == "dense":
            near = self._each_pattern.nearest(states, ENERGY_TERMS).distance
            return rules.dense_energy(self.n_features_in_ - 2 * near, len(self.index_.patterns))
        net = self._net
        return (net.weights if isinstance(net, rules.Graded) else net).energy(self._floats(states))

    def unheld(self) -> Array:
        if self.finds_nearest:
            return super().unheld()
        patterns = self.index_.patterns
        return np.flatnonzero((self._run(patterns).states != patterns).any(axis=1))

    def report(self) -> dict[str, Any]:
        if self.rule == "continuous" or self.gain == Hopfield.gain:
            return {}
        return {"warning": f"gain has no effect under the {self.rule} rule, only under continuous"}

    def _run(self, cues: Words, known: Mask | None = None, watch: Watcher | None = None) -> _Runs:
        ran, steps = np.ones(len(cues), dtype=bool), np.zeros(len(cues), dtype=np.int64)
        runs = _Runs(cues.copy(), ran, ran.copy(), ~ran, steps, np.full(len(cues), np.nan))
        if self.finds_nearest:
            self._search(cues, known, runs)
            if self.update != "async" and watch is None:
                return runs
        waiting = np.flatnonzero(runs.ran)
        for span in spans(len(waiting), self.n_features_in_ + len(self.index_.patterns), 1 << 18):
            self._iterate(cues, known, waiting[span], runs, watch)
        return runs

    def _search(self, cues: Words, known: Mask | None, runs: _Runs) -> None:
        """Stand in for a dense net, whose first sync sweep ends on the nearest pattern.

        Its sweeps would break a tie, or blend it, so then only what the winners share is repaired.
        """
        patterns, window = self.index_.patterns, None if known is None else pack(known)
        found = self._each_pattern.leaders(cues, within=0, known=window).index
        runs.states[:], runs.ran[:] = patterns[found[:, 0]], (found[:, 1:] < 0).all(axis=1)
        for row in np.flatnonzero(~runs.ran):
            tied = found[row, found[row] >= 0]
            one_a_class = tied[np.unique(self.index_.groups[tied], return_index=True)[1]]
            runs.states[row] = repair_shared(cues[row], patterns[one_a_class])
        runs.steps[:] = (runs.states != cues).any(axis=1) | (known is not None and ~known.all(1))
        runs.settled[:] = runs.steps < self.max_sweeps

    def _iterate(
        self, cues: Words, known: Mask | None, rows: Array, runs: _Runs, watch: Watcher | None
    ) -> None:
        """Sweep the chosen rows until each rests or cycles, and enter them in `runs`."""
        start = self._floats(cues[rows])
        states = start.copy() if known is None else start * known[rows]
        runs.steps[rows], runs.settled[rows] = 0, False
        live, before, now = np.arange(len(rows)), None, states.copy()

        def show() -> None:
            if watch is not None:
                watch(
                    np.where(states[0] == 0, start[0], states[0]) > 0, self._net.energy(states)[0]
                )

        show()
        for order in self._orders():
            after = self._net.sweep(now, order)
            moved = np.abs(after - now).max(axis=1) > AT_REST
            cycled = moved & (
                before is not None and order is None and (after == before).all(axis=1)
            )
            states[live[moved]] = after[moved]
            if moved.any():
                show()
            runs.steps[rows[live]] += moved
            runs.settled[rows[live]], runs.cycled[rows[live]] = ~moved, cycled
            going = moved & ~cycled
            live, before, now = live[going], now[going], after[going]
            if not len(live):
                break
        runs.states[rows] = pack(np.where(states == 0, start, states) > 0)
        runs.energies[rows] = self._net.energy(states)

    def _orders(self) -> Iterator[Array | None]:
        """Yield each sweep's order of units, the same for every cue; None means all at once."""
        at_once = self.update == "sync" or (self.update == "auto" and self.rule == "dense")
        if at_once or self.rule == "continuous":
            yield from (None for _ in range(self.max_sweeps))
            return
        arrange = (
            np.arange if self.order == "index" else np.random.default_rng(self.seed).permutation
        )
        yield from (arrange(self.n_features_in_) for _ in range(self.max_sweeps))

    @property
    def _net(self) -> rules.Weights | rules.Dense | rules.Graded:
        if self._built is None:
            x = self._floats(self.index_.patterns)
            if self.rule == "continuous":
                self._built = rules.Graded(rules.projection(x), self.gain)
            else:
                self._built = (
                    rules.Dense(x) if self.rule == "dense" else getattr(rules, self.rule)(x)
                )
        return self._built

    def _floats(self, packed: Words) -> Array:
        return bipolar(unpack(packed, self.n_features_in_)).astype(np.float64)


def _known_units(samples: Array, known: ArrayLike | None = None) -> Mask | None:
    given = (samples != 0) | (samples.min(axis=1, keepdims=True) >= 0)
    if known is None:
        return None if given.all() else given
    return np.asarray(given & np.asarray(known, bool))


def repair_shared(cue: Array, winners: Array) -> Array:
    """Set the bits on which all winners agree, and leave the rest of the cue alone."""
    repaired: Array = np.bitwise_and.reduce(winners) | (cue & np.bitwise_or.reduce(winners))
    return repaired
