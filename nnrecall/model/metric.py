"""A descriptor as a model uses it: how its classes spread, and what it counts for."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, grouped

SHRINKAGE = 0.3  # of the mean spread, which every direction is taken to have at the least
FINEST = 0.002  # smaller differences of a descriptor come from the grid of pixels
MOST_AXES = 96


class Spread(NamedTuple):
    """How the examples of a class differ among themselves. Such differences count for less."""

    scales: Array
    axes: Array
    """Each is as long as the share of its direction that is taken away."""

    @classmethod
    def of(cls, vectors: Array, targets: Array) -> Spread:
        classes = [vectors[places] for places in grouped(targets.tolist()) if len(places) > 1]
        overall = vectors.std(axis=0)
        scales = 1 / (overall + SHRINKAGE * overall.mean() + FINEST)
        if not classes:
            return cls(scales, np.zeros((0, len(scales)), np.float32))
        within = np.concatenate([each - each.mean(axis=0) for each in classes]) * scales
        small = len(within) < len(scales)
        variances, axes = np.linalg.eigh(within @ within.T if small else within.T @ within)
        variances, axes = variances[::-1][:MOST_AXES].clip(1e-9), axes.T[::-1][:MOST_AXES]
        axes = axes @ within / np.sqrt(variances)[:, None] if small else axes
        # The fewer the examples, the less their own axes are believed.
        least = SHRINKAGE * np.square(within).sum() / min(within.shape) + 1e-9
        taken = 1 - np.sqrt(least / (variances + least))
        return cls(scales, (axes * np.sqrt(taken)[:, None]).astype(np.float32))

    def whitened(self, vectors: Array) -> Array:
        scaled = (vectors * self.scales).astype(np.float32)
        return scaled - scaled @ self.axes.T @ self.axes


class Metric(NamedTuple):
    name: str
    weight: float
    """The power of its distances, in their product with those of the strokes."""
    unit: float
    """Brings them to the size of those."""
    spread: Spread
    stored: Array
    """The examples, whitened."""

    def distances(self, vectors: Array) -> Array:
        """Return shape (vectors, examples)."""
        return self.unit * squared_distances(self.spread.whitened(vectors), self.stored)


def squared_distances(asked: Array, stored: Array) -> Array:
    asked, stored = asked - stored[0], stored - stored[0]  # or rounding would swamp them
    squares = np.vecdot(asked, asked)[:, None] - 2 * asked @ stored.T + np.vecdot(stored, stored)
    return np.asarray(np.maximum(squares, 0))
