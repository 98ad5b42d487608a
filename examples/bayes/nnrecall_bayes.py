"""A Bernoulli Bayes classifier, as an nnrecall engine."""

from dataclasses import dataclass

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines import Engine, option
from nnrecall.engines.options import number


@dataclass(kw_only=True, eq=False)
class Bayes(Engine):
    """Take the units to be independent within a class. A unit is on when it is above 0."""

    smoothing: float = option(1.0, "Count added to both states of every unit.", number(above=0))

    def learn(self, samples: Array, targets: Array) -> None:
        smoothing = float(self.smoothing)
        sizes = np.bincount(targets)[:, None]
        on = np.array([(samples[targets == each] > 0).sum(axis=0) for each in range(len(sizes))])
        self.log_prior_ = _log(sizes[:, 0] / len(samples))
        self.log_on_ = _log((on + smoothing) / (sizes + 2 * smoothing))
        self.log_off_ = _log((sizes - on + smoothing) / (sizes + 2 * smoothing))

    def class_scores(self, samples: Array) -> Array:
        """Return log P(class) + Σ log P(unit | class)."""
        on = samples > 0
        scores: Array = self.log_prior_ + on @ self.log_on_.T + ~on @ self.log_off_.T
        return scores

    def input_weights(self) -> Array:
        return self.log_on_ - self.log_off_


def _log(chances: Array) -> Array:
    """Round to multiples of 2⁻²⁴, whose sums are exact in any order, so that ties stay ties."""
    logs: Array = np.round(np.log(chances) * 2**24) / 2**24
    return logs
