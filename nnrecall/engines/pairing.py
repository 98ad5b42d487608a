"""A Hopfield net as an optimiser: pair up points so that the distances add up to the least.

There is one sigmoid unit V_ij for each pair i < j, driven down the gradient of

    E = Σ d_ij V_ij + (γ/2) Σ_i (1 - Σ_j V_ij)².

Plain descent ends with odd cycles half on. So a run raises γ, and fades in the term
γ Σ V_ij (1 - V_ij), which is 0 wherever the units have decided, and at full strength cancels
each unit's connection to itself. Runs are repeated with noise on the units' inputs, and the
valid end state of least energy is the answer.
"""

import numpy as np

from nnrecall.arrays import Array, ArrayLike
from nnrecall.engines.training import repeatable_arithmetic
from nnrecall.errors import NnrecallError

MOST_POINTS = 100
ROUNDS, RUNS, STEPS = 24, 16, 200  # a round is a batch of runs

# These are in units of the usual distance between near neighbours.
TEMPERATURE = 0.5
FIRST_GAMMA, LAST_GAMMA = 4.0, 16.0
NOISE = 0.5
MEMORY = 0.4  # extra input to the units that are on in the best state so far


def pair_up(distances: ArrayLike, *, seed: int = 0) -> list[tuple[int, int]] | None:
    """Return the best matching that the net settles on, or None if it settles on none.

    `distances` is a symmetric table for an even number of points, at most `MOST_POINTS`.
    The result is usually the best matching or close to it, but that is not promised.

    >>> places = np.array([0, 10, 1, 12])
    >>> pair_up(abs(places[:, None] - places))
    [(0, 2), (1, 3)]
    """
    table = _checked(distances)
    pairs = np.transpose(np.triu_indices(len(table), k=1))
    touches = (pairs[:, :, None] == np.arange(len(table))).any(axis=1).astype(np.float32)
    d = _standardised(table)[*pairs.T]
    random = np.random.default_rng(seed)

    best, least = np.zeros(len(pairs), dtype=np.bool_), np.inf
    with repeatable_arithmetic():
        for _ in range(ROUNDS):
            # Clustered points need long pairs too, so each run sees them at its own scale.
            longest = (d[best] if best.any() else d).max(initial=1)
            scales = np.geomspace(1, longest, RUNS)[:, None]
            noise = random.normal(scale=NOISE, size=(RUNS, len(pairs)))
            for state in _settle((d / scales + noise - MEMORY * best).astype(np.float32), touches):
                if (state @ touches == 1).all() and state @ d < least:
                    best, least = state, state @ d
    return [(i, j) for i, j in pairs[best].tolist()] or None


def _settle(d: Array, touches: Array) -> Array:
    """Run one net for each row of `d`, and return which units end up on.

    `touches` has a 1 where a pair (its row) holds a point (its column).
    """
    last_gamma = max(LAST_GAMMA, float(d.max()))  # no pair may cost more than leaving it out
    u, v = -d, np.zeros_like(d)
    for step in range(STEPS):
        progress = step / STEPS
        gamma = FIRST_GAMMA * (last_gamma / FIRST_GAMMA) ** progress
        unmet = 1 - v @ touches
        slope = d - gamma * unmet @ touches.T + progress * gamma * (1 - 2 * v)
        u += (-slope - u) * (1.5 * TEMPERATURE / gamma)  # longer steps would oscillate
        u = u.clip(-12 * TEMPERATURE, 12 * TEMPERATURE)  # a saturated unit must be able to return
        v = 0.5 + 0.5 * np.tanh(u / (2 * TEMPERATURE))
    return v > 0.5


def _standardised(table: Array) -> Array:
    """Return distances that rank the matchings alike, but suit the net whatever their scale."""
    d = table / (abs(table).max() or 1)
    np.fill_diagonal(d, np.inf)
    # Every matching holds each point once, so a sum taken off all of a point's pairs is moot.
    nearest = d.min(axis=1)
    d -= (nearest[:, None] + nearest) / 2
    near = np.sort(d, axis=1)[:, : min(3, len(d) - 1)]
    scaled: Array = d / max(float(near.mean()), 1e-6)
    return scaled


def _checked(distances: ArrayLike) -> Array:
    table = np.asarray(distances)
    if table.ndim != 2 or len(table) != table.shape[1] or table.dtype.kind not in "biuf":
        raise NnrecallError(f"distances must be a square table of numbers, not {table.shape}")
    require_pairable(len(table))
    table = table.astype(np.float64)
    if not np.isfinite(table).all() or not np.allclose(table, table.T, atol=0):
        raise NnrecallError("distances must be finite, and the same in both directions")
    return table


def require_pairable(count: int) -> None:
    """Refuse a count of points that cannot be paired, before their distances are worked out."""
    if count % 2 or not count:
        raise NnrecallError(f"pairing needs an even count, 2 or more, not {count}")
    if count > MOST_POINTS:
        raise NnrecallError(f"the net pairs at most {MOST_POINTS}, not {count}")
