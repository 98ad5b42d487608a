"""How many random patterns each Hopfield rule can hold."""

from typing import Any

import numpy as np

from nnrecall.engines.hopfield import RULES, Hopfield

UNITS = 400
LOADS = (0.02, 0.06, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8)
CUES = 24
FLIPPED = 0.05
TOLERATED = 0.02  # Hebb's rule recalls with a few wrong units well before it collapses


def capacity(seed: int = 0, flipped: float = FLIPPED, units: int = UNITS) -> dict[str, Any]:
    """Return, for each rule and each load (patterns a unit), the share of cues recalled."""
    random = np.random.default_rng(seed)
    recalled: dict[str, list[float]] = {rule: [] for rule in RULES}
    for load in LOADS:
        patterns = random.choice([-1, 1], (max(round(load * units), 1), units))
        wanted = patterns[np.arange(CUES) % len(patterns)]
        flips = random.permuted(np.tile(np.arange(units) < flipped * units, (CUES, 1)), axis=1)
        for rule, shares in recalled.items():
            net = Hopfield(rule=rule, max_sweeps=20, seed=seed).fit(patterns)
            wrong = (net.restore(np.where(flips, -wanted, wanted)) != wanted).mean(axis=1)
            shares.append(round(float(np.mean(wrong <= TOLERATED)), 3))
    return {"units": units, "flip": flipped, "loads": list(LOADS), "recalled": recalled}
