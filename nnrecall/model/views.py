"""A descriptor as a model uses it: kernel ridge regression from its vectors to the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.descriptors import descriptor

RIDGE = 0.015
MEAN_APART = 0.5  # the mean squared distance between rows


class Basis(NamedTuple):
    """The examples that views learn from. Each gives so many rows: itself, then its variants."""

    examples: Array
    rows: int


@dataclass
class View:
    name: str
    stored: Array
    """The basis's vectors, in their `scales`: (rows, length), in half precision."""
    scales: Array
    """They bring the vectors to the size that the kernel wants."""
    duals: Array
    """Of shape (rows, classes)."""
    weight: float = 1
    """The log odds that a score of 1 is worth."""
    share: float = 0
    """Of the say that all views and the strokes have."""
    reach: float = 1
    """The squared distance within which most examples have a fellow of their class."""

    @classmethod
    def fitted(cls, name: str, vectors: Array, targets: Array, classes: int) -> View:
        """Solve (K + λI) α = Y for the kernel K = exp(-‖x - x'‖²) and the classes' indicators Y."""
        spread = vectors.std(axis=0)
        scales = 1 / (spread + spread.mean() + 1e-3) ** descriptor(name).MIXED_UNITS
        scales /= np.sqrt(2 / MEAN_APART * np.square(spread * scales).sum() + 1e-3)
        view = cls(name, (vectors * scales).astype(np.float16), scales, np.zeros(0))
        view.duals = view._inverse @ (np.eye(classes, dtype=np.float32)[targets] - 1 / classes)
        return view

    def distances(self, vectors: Array) -> Array:
        """Return the squared distances to all rows."""
        return self._apart((vectors * self.scales).astype(np.float32))

    def bits(self, vectors: Array, count: int) -> Mask:
        """Code vectors as thermometers, whose marks are quantiles of the stored ones."""
        places, length = np.arange(count), len(self.scales)
        levels = -(-count // length)
        entries = places * length // count
        ranks = (2 * (places % levels) + 1) * len(self.stored) // (2 * levels)
        return np.asarray((vectors * self.scales)[:, entries] > self._ranked[ranks, entries])

    def scores(self, distances: Array, left_out: Array) -> Array:
        """Return about 1 for a picture's class and 0 for others: (pictures, classes).

        Each is scored as if its rows in `left_out` had never been learned, unless those are -1.
        """
        kernel = np.exp(-distances)
        scores: Array = kernel @ self.duals
        if len(some := np.flatnonzero(left_out[:, 0] >= 0)):
            own = left_out[some]
            leverage = np.vecdot(self._inverse[own], kernel[some, None])
            errors = np.linalg.solve(self._inverse[own[:, :, None], own[:, None]], self.duals[own])
            scores[some] -= np.vecmat(leverage, errors)
        return scores

    def _apart(self, scaled: Array) -> Array:
        middle, centred, squares = self._centred
        scaled = scaled - middle  # or rounding would swamp the distances
        apart: Array = np.vecdot(scaled, scaled)[:, None] - 2 * scaled @ centred.T + squares
        return apart.clip(0)

    @cached_property
    def _centred(self) -> tuple[Array, Array, Array]:
        centred = self.stored.astype(np.float32)
        centred -= (middle := centred.mean(axis=0))
        return middle, centred, np.vecdot(centred, centred)

    @cached_property
    def _ranked(self) -> Array:
        return np.sort(self.stored.astype(np.float32), axis=0)

    @cached_property
    def _inverse(self) -> Array:
        kernel = np.exp(-self._apart(self.stored.astype(np.float32)))
        return np.linalg.inv(kernel + RIDGE * np.eye(len(kernel), dtype=np.float32))


class Opinions(NamedTuple):
    """What each view makes of some pictures."""

    scores: Array
    """Of shape (pictures, classes, views)."""
    nearest: Array
    """The same for the squared distance to each class's nearest row."""
    examples: Array
    """For each picture and class, the example that is nearest in all views together, or -1."""

    @classmethod
    def of(
        cls,
        views: Sequence[View],
        vectors: Sequence[Array],
        basis: Basis,
        targets: Array,
        skip: Array,
    ) -> Opinions:
        """Take each view's vectors of the pictures, and for each picture an example to ignore."""
        skipped = skip[:, None] == basis.examples
        own = basis.rows * skipped.argmax(axis=1)[:, None] + np.arange(basis.rows)
        own[~skipped.any(axis=1)] = -1
        apart = [view.distances(each) for view, each in zip(views, vectors, strict=True)]
        scores = np.dstack(
            [view.scores(each, own) for view, each in zip(views, apart, strict=True)]
        )
        by_example = np.array([x.reshape(len(skip), -1, basis.rows).min(axis=2) for x in apart])
        by_example[:, skipped] = np.inf
        starts = np.searchsorted(classes := targets[basis.examples], np.arange(scores.shape[1]))
        together = np.average(by_example, axis=0, weights=[view.weight + 1e-3 for view in views])
        ranked = basis.examples[np.lexsort([together, np.broadcast_to(classes, together.shape)])]
        examples = np.where(ranked[:, starts] == skip[:, None], -1, ranked[:, starts])
        nearest = np.minimum.reduceat(by_example, starts, axis=2)
        return cls(scores, np.moveaxis(nearest, 0, 2), examples)
