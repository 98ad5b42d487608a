"""Sweeping a Hopfield net until its states rest."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines.base import Recall

AT_REST = 1e-3  # a sweep that moves no unit further than this has changed nothing


class Recurrent(Protocol):
    def sweep(self, s: Array, order: Array | None, noise: Array) -> Array:
        """Update all units at once, or in the order given. `noise` adds to the fields."""

    def outputs(self, s: Array) -> Array:
        """Return what the units show of these states."""

    def energy(self, s: Array) -> Array:
        """Return that of each row of outputs."""


class Heat(NamedTuple):
    """Noise that turns a unit on with probability 1 / (1 + exp(-2h/T)) (Glauber, 1963)."""

    temperature: float
    dice: Sequence[Any]
    """A generator for each cue."""

    @classmethod
    def of(cls, temperature: float, cues: Array, seed: int) -> Heat:
        """Seed each cue by its content, so that its run does not depend on the others."""
        repeats: Counter[int] = Counter()
        dice = []
        for cue in cues if temperature else ():
            repeats[key := zlib.crc32(np.sign(cue).astype(np.int8))] += 1
            dice.append(np.random.default_rng([seed, key, repeats[key]]))
        return cls(temperature, dice)

    def noise(self, shape: tuple[int, ...]) -> Array:
        if not self.temperature:
            return np.zeros(shape)
        return np.array([each.logistic(0, self.temperature / 2, shape[1]) for each in self.dice])


class Sweep(NamedTuple):
    order: Array | None
    outputs: Array


def settled(
    net: Recurrent,
    start: Array,
    orders: Iterable[Array | None],
    heat: Heat,
    log: list[Sweep] | None = None,
) -> Recall:
    """Sweep each row until it rests or cycles; under heat, for as long as there are `orders`."""
    states, steps = start.copy(), np.zeros(len(start), dtype=np.int64)
    resting, cycling = np.zeros((2, len(start)), dtype=bool)
    live, before = np.arange(len(start)), None
    for order in orders:
        now = states[live]
        after = net.sweep(now, order, heat.noise(now.shape))
        moved = np.abs(after - now).max(axis=1) > AT_REST
        states[live[moved]], resting[live] = after[moved], ~moved
        steps[live] += moved
        if log is not None and (moved.any() or heat.temperature):
            log.append(Sweep(order, net.outputs(states).copy()))
        if heat.temperature:
            continue
        if order is None and before is not None:
            cycling[live] = moved & (after == before).all(axis=1)
        going = moved & ~cycling[live]
        live, before = live[going], now[going]
        if not len(live):
            break
    outputs = net.outputs(states)
    return Recall(outputs, np.ones_like(resting), resting, cycling, steps, net.energy(outputs))


def unit_by_unit(start: Array, sweeps: Iterable[Sweep]) -> Iterator[Array]:
    """Yield the state of one cue after each change. Units that changed at once stay together."""
    state = start
    for order, (after,) in sweeps:
        if order is None:
            yield (state := after)
            continue
        for unit in order[(after != state)[order]]:
            state = state.copy()
            state[unit] = after[unit]
            yield state
