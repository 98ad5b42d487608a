"""How far a shape may be from a class and still fit: as far as its own examples are."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.model.index import Index
from nnrecall.model.shape_index import ShapeIndex

UNRELATED = 4000.0  # the elastic distance between drawings that have little in common
# These were chosen on training splits and on drawn glyphs.
USUAL = {"drawings": 0.62 * UNRELATED, "photographs": 1200.0}  # where the examples tell nothing
CLOSEST = 0.25  # of the usual limit: a shape that is only drawn again lies this far from itself
KEPT = 0.91  # of the examples fit their class, each as judged by the others
USUAL_WEIGHT = 3  # examples for which the usual limit counts
MODEL_WEIGHT = 10  # and for which the whole model counts, in the limit of one class
MOST_TRUST = 0.85  # examples share their writers or their light, so new pictures lie further off
MOST_MEASURED = 1000
SIZE_POWER, STRICTEST = 3, 2  # a fifth too small or large, a shape must fit twice as closely


class ShapeLimits(NamedTuple):
    distances: list[int]
    """For each class, the greatest elastic distance of a shape that fits."""
    measured: int
    """The examples that those were learned from."""
    sizes: tuple[int, int]
    """The longer sides of the smallest and the largest shape."""

    @classmethod
    def learned(cls, index: Index, shapes: ShapeIndex) -> "ShapeLimits":
        usual = USUAL[index.kind]
        targets, distances = _left_out(index, shapes)
        logs, classes = np.log(np.maximum(distances, 1)), len(index.examples.classes)
        limits = np.full(classes, usual)
        if len(logs):
            # Classes differ in their level, and share the spread around it.
            sums, counts = np.bincount(targets, logs, classes), np.bincount(targets, None, classes)
            levels = (sums + MODEL_WEIGHT * logs.mean()) / (counts + MODEL_WEIGHT)
            own = np.exp(levels + np.quantile(logs - levels[targets], KEPT))
            limits *= np.clip(own / usual, CLOSEST, 1) ** (MOST_TRUST * _trust(len(logs)))
        sizes = int(index.ink_sizes.min()), int(index.ink_sizes.max())
        return cls(limits.round().astype(int).tolist(), len(logs), sizes)

    @property
    def trust(self) -> float:
        """How far the limits are the examples' own, from 0 to 1."""
        return _trust(self.measured)

    def strictness(self, sizes: Array) -> Array:
        """Return how much more closely shapes of these sizes must fit.

        Strokes are compared at one scale, which hides what best tells s from 5. Examples that show
        how their classes vary make up for that.
        """
        beyond = np.maximum(self.sizes[0] / sizes, sizes / self.sizes[1])
        return np.asarray(np.clip(beyond**SIZE_POWER, 1, STRICTEST) ** (1 - self.trust))


def _trust(measured: int) -> float:
    return measured / (measured + USUAL_WEIGHT)


def _left_out(index: Index, shapes: ShapeIndex) -> tuple[Array, Array]:
    """Return the class and distance of examples that the others name rightly."""
    examples = index.examples
    accompanied = np.flatnonzero(np.bincount(index.targets)[index.targets] > 1)
    asked = accompanied[np.argsort(examples.ranks[accompanied], kind="stable")[:MOST_MEASURED]]
    targets, distances = [np.zeros(0, dtype=int)], [np.zeros(0)]
    for which in (asked[places] for places in examples.by_shape(asked)):
        found = shapes.looked_again(shapes.shortlist(shapes.stored_squares(which), 1, skip=which))
        right = index.targets[found.best] == index.targets[which]
        targets.append(index.targets[which][right])
        distances.append(found.distances.min(axis=1)[right])
    return np.concatenate(targets), np.concatenate(distances)
