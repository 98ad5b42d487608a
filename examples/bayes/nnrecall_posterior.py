"""A restorer that gives each unit its likelier state, as an nnrecall engine."""

from dataclasses import dataclass

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines import Engine, option
from nnrecall.engines.options import number


@dataclass(kw_only=True, eq=False)
class Posterior(Engine):
    """Take a cue to be a stored pattern with some of its units flipped."""

    flips: float = option(0.2, "Share of the units taken to be flipped.", number(0, below=0.5))

    def learn(self, samples: Array, targets: Array) -> None:
        self.patterns_ = samples

    def restore(self, samples: Array, known: Array | None = None) -> Array:
        """Return the sign of Σ P(x | cue) x, where P(x | cue) ∝ (p / (1 - p))^distance."""
        p, cues = float(self.flips), samples if known is None else samples * known
        log_chances = cues.astype(float) @ self.patterns_.T * np.log((1 - p) / p) / 2
        chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
        return np.where(chances @ self.patterns_ > 0, 1, -1)
