"""Hopfield learning rules, and the sweeps and energies that go with them.

Patterns X have shape (p, n) and states have shape (cues, n); both hold -1 and +1 as floats.
"""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, softmax
from nnrecall.compiled import Kernel, across_threads
from nnrecall.compiled.arithmetic import add_scaled, dot

ZERO = 1e-9  # a field this small is zero on paper, and the unit keeps its state
ROUNDING = 1e-13  # and so is a weight this small


def take_sign(fields: Array, states: Array) -> Array:
    return np.where(np.abs(fields) > ZERO, np.sign(fields), states)


class Weights(NamedTuple):
    """W = scale · (L Rᵀ - diag(own)), in factors of shape (n, rank), so that n may be large."""

    left: Array
    right: Array
    scale: float
    own: Array

    @classmethod
    def without_diagonal(cls, left: Array, right: Array, scale: float = 1.0) -> Weights:
        return cls(left, right, scale, np.einsum("ij,ij->i", left, right))

    def matrix(self, rows: Array, columns: Array | None = None) -> Array:
        columns = rows if columns is None else columns
        diagonal = (rows[:, None] == columns) * self.own[columns]
        w = self.scale * (self.left[rows] @ self.right[columns].T - diagonal)
        return np.where(np.abs(w) > ROUNDING, w, 0)

    def outputs(self, s: Array) -> Array:
        return s

    def fields(self, s: Array) -> Array:
        """h = Ws"""
        h: Array = self.scale * ((s @ self.right) @ self.left.T - self.own * s)
        return h

    def energy(self, s: Array) -> Array:
        """E = -½ sᵀWs"""
        energy: Array = 0 - np.vecdot(s, self.fields(s)) / 2
        return energy

    def sweep(self, s: Array, order: Array | None, noise: Array) -> Array:
        if order is None:
            return take_sign(self.fields(s) + noise, s)
        s, overlaps = s.copy(), s @ self.right
        loop = WEIGHTS_SWEEP.choose(s.size * 4e-6)

        def sweep_span(span: slice) -> None:
            loop(s[span], overlaps[span], noise[span], order, *self)

        across_threads(sweep_span, len(s), grain=5_000_000 // max(self.left.size, 1))
        return s


def _weights_sweep(
    states: Array,
    overlaps: Array,
    noise: Array,
    order: Array,
    left: Array,
    right: Array,
    scale: float,
    own: Array,
) -> None:
    for cue in range(len(states)):
        s, m = states[cue], overlaps[cue]
        for i in order:
            h = scale * (dot(left[i], m) - own[i] * s[i]) + noise[cue, i]
            if abs(h) > ZERO and h * s[i] <= 0:
                add_scaled(m, np.sign(h) - s[i], right[i])
                s[i] = np.sign(h)


def hebb(x: Array) -> Weights:
    """W = XᵀX / n, with a zero diagonal (Hopfield, 1982)."""
    factor = np.ascontiguousarray(x.T)
    return Weights.without_diagonal(factor, factor, 1 / x.shape[1])


def projection(x: Array) -> Weights:
    """W = X⁺X, with a zero diagonal: the projection onto the span of the patterns."""
    few = len(x) <= x.shape[1]
    values, vectors = np.linalg.eigh(x @ x.T if few else x.T @ x)  # the smaller Gram matrix
    spanned = values > values[-1] * 1e-11  # look-alike glyphs are often linearly dependent
    vectors = np.ascontiguousarray(vectors[:, spanned])
    basis = x.T @ (vectors / np.sqrt(values[spanned])) if few else vectors
    return Weights.without_diagonal(basis, basis)


def storkey(patterns: Array) -> Weights:
    """W_ij += (x_i x_j - x_i h_ji - h_ij x_j) / n, where h_ij = Σ W_ik x_k over k ≠ i, j (1997)."""
    n = patterns.shape[1]
    w = np.zeros((n, n))
    for x in patterns:
        h = w @ x  # h_ij = h_i - W_ij x_j, and the two terms left out add up to 2W/n
        w *= 1 + 2 / n
        w += np.stack([x, -h], axis=1) @ np.stack([x - h, x]) / n
        np.fill_diagonal(w, 0)
    return Weights.without_diagonal(w, np.eye(n))


def given(w: Array, graded: bool) -> Weights:
    """Any matrix. For graded units, `own` must bound how far its eigenvalues are below 0."""
    own = max(0, -np.linalg.eigvalsh((w + w.T) / 2)[0]) if graded else 0.0
    return Weights(w + own * np.eye(len(w)), np.eye(len(w)), 1.0, np.full(len(w), float(own)))


class Dense(NamedTuple):
    """Dense associative memory (Krotov and Hopfield, 2016; Demircigil and others, 2017).

    Updated in turn, a unit's field is half of the energy that it saves by being +1, not -1.
    """

    x: Array
    beta: float

    def outputs(self, s: Array) -> Array:
        return s

    def energy(self, s: Array) -> Array:
        return dense_energy(s @ self.x.T, self.beta)

    def sweep(self, s: Array, order: Array | None, noise: Array) -> Array:
        overlaps = s @ self.x.T
        if order is None:
            return take_sign(softmax(self.beta * overlaps) @ self.x + noise, s)
        s = s.copy()
        loop = DENSE_SWEEP.choose(s.size * (1e-5 + len(self.x) * 1e-8))
        loop(s, overlaps, noise, order, np.ascontiguousarray(self.x.T), self.beta)
        return s


def _dense_sweep(
    states: Array, overlaps: Array, noise: Array, order: Array, units: Array, beta: float
) -> None:
    for cue in range(len(states)):
        s, m = states[cue], overlaps[cue]
        for i in order:
            others = m - units[i] * s[i]
            shares = np.exp(beta * (others - others.max()))
            pull = dot(units[i], shares) / shares.sum()
            h = math.atanh(math.tanh(beta) * pull) / beta + noise[cue, i]
            if abs(h) > ZERO and h * s[i] <= 0:
                add_scaled(m, np.sign(h) - s[i], units[i])
                s[i] = np.sign(h)


def dense_beta(count: int) -> float:
    """Above ln(p)/2, the nearest pattern outweighs all the others together."""
    return math.log(count) / 2 + 1


def dense_energy(overlaps: Array, beta: float) -> Array:
    """E = -log Σ exp(β x·s) / β"""
    top = overlaps.max(axis=1)
    energy: Array = -top - np.log(np.exp(beta * (overlaps - top[:, None])).sum(axis=1)) / beta
    return energy


class Modern(NamedTuple):
    """The dense memory with states of any real values (Ramsauer and others, 2021)."""

    x: Array
    beta: float

    def outputs(self, s: Array) -> Array:
        return s

    def energy(self, s: Array) -> Array:
        """E = -log Σ exp(β x·s) / β + ½ s·s"""
        return np.asarray(dense_energy(s @ self.x.T, self.beta) + np.vecdot(s, s) / 2)

    def sweep(self, s: Array, order: Array | None, noise: Array) -> Array:
        """s ← Xᵀ softmax(β X s)"""
        return softmax(self.beta * (s @ self.x.T)) @ self.x


class Graded(NamedTuple):
    """Graded units: du/dt = -u + Wv, v = tanh(λu) (Hopfield, 1984). The state is u."""

    weights: Weights
    gain: float

    def outputs(self, u: Array) -> Array:
        return np.tanh(self.gain * u)

    def energy(self, v: Array) -> Array:
        """E = -½ vᵀWv + Σ ∫₀ᵛ artanh / λ"""
        integral = sum(t * np.log(np.maximum(t, 1e-300)) for t in (1 + v, 1 - v)) / 2
        return np.asarray(self.weights.energy(v) + np.sum(integral, axis=1) / self.gain)

    def sweep(self, u: Array, order: Array | None, noise: Array) -> Array:
        """Integrate over one time constant, in steps too short for the energy to rise."""
        steps = math.ceil(4 + self.gain * self.weights.scale * self.weights.own.max())
        for _ in range(steps):
            u = u + (self.weights.fields(self.outputs(u)) - u) / steps
        return u


# Only the signs of the fields are kept, and ZERO is far above any difference in rounding.
WEIGHTS_SWEEP = Kernel(_weights_sweep, exact=True)
DENSE_SWEEP = Kernel(_dense_sweep, exact=True)
