"""Hopfield nets: recall stored patterns by descending an energy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask, Words, bipolar, pack, spans, unpack
from nnrecall.engines import hopfield_rules as rules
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

Watcher = Callable[[Mask, float], object]
"""Is shown the state and the energy of one cue, at the start and after each change."""


class Recall(NamedTuple):
    """What became of each cue."""

    states: Words
    steps: Array
    """The number of sweeps that changed something."""
    cycled: Mask
    settled: Mask
    tied: Mask
    """The cue was equally near to several classes."""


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

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        if self.rule == "storkey" and units > STORKEY_MAX_UNITS:
            raise NnrecallError(
                f"the storkey rule takes at most {STORKEY_MAX_UNITS} units, not {units}: "
                "use smaller pictures or another rule"
            )
        self._each_pattern = PatternIndex(index.patterns)
        self._built: rules.Weights | rules.Dense | rules.Graded | None = None
        return super().adopt(index, classes, units)

    def restore(self, X: ArrayLike) -> Array:
        """Return the state in which each row comes to rest, as -1 and +1."""
        return bipolar(unpack(self.settle(pack_rows(self._queries(X))).states, self.n_features_in_))

    def class_scores(self, samples: Array) -> Array:
        """Score the settled state; but the cue itself where it ties, lest the tie be broken."""
        cues = pack_rows(samples)
        recall = self.settle(cues)
        return self.similarities(np.where(recall.tied[:, None], cues, recall.states))

    def settle(
        self, cues: Words, known: Mask | None = None, watch: Watcher | None = None
    ) -> Recall:
        """Run the net from packed cues. Units that are not `known` start at 0."""
        states, tied = self._nearest_states(cues, known)
        steps = (states != cues).any(axis=1).astype(np.int64)
        recall = Recall(states, steps, np.zeros_like(tied), steps < self.max_sweeps, tied)
        # One sync sweep of a dense net ends on the nearest pattern, so a search stands in for it.
        searched = self.rule == "dense" and self.update != "async" and watch is None
        waiting = np.arange(0 if searched else len(cues))
        if self.rule == "dense" and not searched:  # its sweeps would break a tie, or blend it
            found = _masked(self._each_pattern, known).nearest(_visible(cues, known), 2, within=0)
            waiting = np.flatnonzero((found.index >= 0).sum(axis=1) == 1)
        for span in spans(len(waiting), self.n_features_in_ + len(self.index_.patterns), 1 << 18):
            self._iterate(cues, known, waiting[span], recall, watch)
        return recall

    def energy(self, states: Words) -> Array:
        """Return the energy of packed states; for graded units, of their signs."""
        if self.rule == "dense":
            near = self._each_pattern.nearest(states, ENERGY_TERMS).distance
            return rules.dense_energy(self.n_features_in_ - 2 * near, len(self.index_.patterns))
        net = self._net
        return (net.weights if isinstance(net, rules.Graded) else net).energy(self._floats(states))

    def unheld(self) -> Array:
        """Return the indices of the stored patterns that the net does not keep as they are."""
        patterns = self.index_.patterns
        if self.rule == "dense":
            return np.arange(0)
        return np.flatnonzero((self.settle(patterns).states != patterns).any(axis=1))

    def _nearest_states(self, cues: Words, known: Mask | None) -> tuple[Words, Mask]:
        """Return each cue's nearest pattern or, on a tie, the cue with what the winners share."""
        patterns = self.index_.patterns
        found = _masked(self.index_, known).leaders(_visible(cues, known), within=0)
        leading = found.distance == found.distance[:, :1]
        states, tied = patterns[found.index[:, 0]], leading.sum(axis=1) > 1
        for row in np.flatnonzero(tied):
            states[row] = repair_shared(cues[row], patterns[found.index[row, leading[row]]])
        return states, tied

    def _iterate(
        self, cues: Words, known: Mask | None, rows: Array, recall: Recall, watch: Watcher | None
    ) -> None:
        """Sweep the chosen rows until each rests or cycles, and enter them in `recall`."""
        start = self._floats(cues[rows])
        states = start.copy() if known is None else start * known
        recall.steps[rows], recall.settled[rows] = 0, False
        live, before, now = np.arange(len(rows)), None, states.copy()
        for order in self._orders():
            if watch is not None:
                watch(np.where(now[0] == 0, start[0], now[0]) > 0, self._net.energy(now)[0])
            states[live] = after = self._net.sweep(now, order)
            moved = np.abs(after - now).max(axis=1) > AT_REST
            cycled = moved & (
                before is not None and order is None and (after == before).all(axis=1)
            )
            recall.steps[rows[live]] += moved
            recall.settled[rows[live]], recall.cycled[rows[live]] = ~moved, cycled
            going = moved & ~cycled
            live, before, now = live[going], now[going], after[going]
            if not len(live):
                break
        if watch is not None and not recall.settled[rows[0]]:
            watch(states[0] > 0, self._net.energy(states)[0])
        recall.states[rows] = pack(np.where(states == 0, start, states) > 0)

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


def _visible(patterns: Words, known: Mask | None) -> Words:
    return patterns if known is None else patterns & pack(known[None])


def _masked(index: PatternIndex, known: Mask | None) -> PatternIndex:
    return index if known is None else PatternIndex(_visible(index.patterns, known), index.groups)


def repair_shared(cue: Array, winners: Array) -> Array:
    """Set the bits on which all winners agree, and leave the rest of the cue alone."""
    repaired: Array = np.bitwise_and.reduce(winners) | (cue & np.bitwise_or.reduce(winners))
    return repaired
