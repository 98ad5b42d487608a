"""The base of engines whose whole learned state is the patterns themselves."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nnrecall.arrays import Array, Words, pack
from nnrecall.engines.base import Engine
from nnrecall.engines.search import PatternIndex
from nnrecall.errors import NnrecallError


@dataclass(kw_only=True, eq=False)
class Memory(Engine):
    """Keeps two-level patterns packed, one bit a unit."""

    stores_patterns: ClassVar[bool] = True

    def learn(self, samples: Array, targets: Array) -> None:
        self.adopt(PatternIndex(pack_rows(samples), targets), self.classes_, samples.shape[1])

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        self.index_, self.classes_, self.n_features_in_ = index, classes, units
        return self

    def similarities(self, queries: Words) -> Array:
        """Return the units on which each query agrees with each class's best example."""
        return self.n_features_in_ - self.index_.group_distances(queries)

    def nearest_classes(self, queries: Words) -> list[Array]:
        """Return, for each query, the indices of all classes at the least distance, sorted."""
        found = self.index_.leaders(queries, within=0)
        leading = found.distance == found.distance[:, :1]
        classes = np.sort(np.where(leading, self.index_.groups[found.index], len(self.classes_)))
        return [row[:count] for row, count in zip(classes, leading.sum(axis=1), strict=True)]


def pack_rows(samples: Array) -> Words:
    """Pack rows of -1 and +1. Rows of 0 and 1, or of booleans, mean the same."""
    whole = samples.dtype.kind != "f" or np.array_equal(samples, np.trunc(samples))
    if samples.size and not (whole and samples.min() >= -1 and samples.max() <= 1):
        raise NnrecallError("units must be -1 or +1 (or 0 and 1): threshold the samples first")
    return pack(samples > 0)
