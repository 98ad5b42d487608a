"""How far a shape may be from a class and still fit: as far as its own examples are."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.model.index import Index
from nnrecall.model.shape_index import ShapeIndex
lazy from nnrecall.model.symmetry import alike_classes

# Chosen on the training splits of the public sets, on ORL, and on drawn glyphs.
USUAL = {"drawings": 2480.0, "photographs": 1080.0}  # the limit, where the examples tell nothing
CLOSEST = 0.25  # of the usual limit: a shape that is only drawn again lies this far from itself
KEPT = 0.91  # of the examples fit their class, each as judged by the others
STRANGERS = 0.05  # of the examples would fit another class, at the most
MOST_TRUST = 0.85  # examples share their writers or their light, so new pictures lie further off
MODEL_WEIGHT = 2  # examples for which the whole model counts, in the level of a class
UNSEEN = 0.45  # over their number: few examples do not show how far their class reaches
MOST_MEASURED = 1000
SIZE_POWER, STRICTEST = 3, 2  # a fifth too small or large, a shape must fit twice as closely


class Trial(NamedTuple):
    """How the examples fared, each as judged by the others."""

    right: float
    sure: float
    """The share with the lead of a sure answer. Its fit is tested apart."""
    confused: list[list[int]]
    """The pairs of classes that were often mistaken, worst first."""


class ShapeLimits(NamedTuple):
    distances: list[int]
    """For each class, the greatest elastic distance of a shape that fits."""
    sizes: tuple[int, int]
    """The longer sides of the smallest and the largest shape."""
    alike: list[list[int]]
    """The pairs of classes that a turn or a mirror makes hard to tell apart."""

    @classmethod
    def learned(cls, index: Index, shapes: ShapeIndex) -> ShapeLimits:
        usual, classes = USUAL[index.kind], len(index.examples.classes)
        targets, own, other = _left_out(index, shapes).T
        limits = np.full(classes, usual)
        if (right := own < other).any():
            prior = np.quantile(np.minimum(other, usual), STRANGERS).clip(CLOSEST * usual)
            reach = _reach(targets[right].astype(int), own[right], classes)
            trust = MOST_TRUST * index.trust
            limits = reach.clip(CLOSEST * usual, usual) ** trust * prior ** (1 - trust)
            unseen = UNSEEN * (trust > 0) / np.bincount(index.targets)
            limits = np.minimum(limits * (1 + unseen), usual)
        sizes = int(index.ink_sizes.min()), int(index.ink_sizes.max())
        return cls(limits.round().astype(int).tolist(), sizes, alike_classes(index, shapes))

    def strictness(self, index: Index, targets: Array, sizes: Array) -> Array:
        """Return how much more closely shapes of these sizes must fit these classes.

        Strokes are compared at one scale, which hides what best tells s from 5. Examples that show
        how their class varies make up for that.
        """
        beyond = np.maximum(self.sizes[0] / sizes, sizes / self.sizes[1])
        return np.asarray(np.clip(beyond**SIZE_POWER, 1, STRICTEST) ** (1 - index.trust[targets]))


def _reach(targets: Array, distances: Array, classes: int) -> Array:
    """Return the distances that keep most of each class. They differ in level, not in spread."""
    logs = np.log(np.maximum(distances, 1))
    sums, counts = np.bincount(targets, logs, classes), np.bincount(targets, None, classes)
    levels = (sums + MODEL_WEIGHT * logs.mean()) / (counts + MODEL_WEIGHT)
    return np.exp(levels + np.quantile(logs - levels[targets], KEPT))


def _left_out(index: Index, shapes: ShapeIndex) -> Array:
    """Judge examples by the others. Return rows of class, own distance and the next class's."""
    examples = index.examples
    accompanied = np.flatnonzero(np.bincount(index.targets)[index.targets] > 1)
    asked = accompanied[np.argsort(examples.ranks[accompanied], kind="stable")[:MOST_MEASURED]]
    rows = [np.zeros((0, 3))]
    for which, pictures in shapes.pictures(asked):
        found = shapes.looked_again(shapes.shortlist(pictures, 1, skip=which))
        own = index.targets[found.examples] == index.targets[which, None]
        misfits = shapes.by_strokes(found)
        distances = (np.where(part, misfits, np.inf).min(axis=1) for part in (own, ~own))
        rows.append(np.column_stack([index.targets[which], *distances]))
    return np.concatenate(rows)
