"""The base of engines whose whole learned state is the patterns themselves."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nnrecall.arrays import Array, ArrayLike, Mask, Words, bipolar, pack, unpack
from nnrecall.engines.base import Engine
from nnrecall.engines.nearest import PatternIndex
from nnrecall.errors import NnrecallError


@dataclass(kw_only=True, eq=False, repr=False)
class Memory(Engine):
    """Keeps two-level patterns packed, one bit a unit."""

    stores_patterns: ClassVar[bool] = True

    def learn(self, samples: Array, targets: Array) -> None:
        if known_units(samples) is not None:
            raise NnrecallError("a 0 beside -1 means unknown, which only a cue can be")
        self.adopt(PatternIndex(pack_rows(samples), targets), self.classes_, samples.shape[1])

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        self.index_, self.classes_, self.n_features_in_ = index, classes, units
        return self

    @property
    def patterns_(self) -> Array:
        """The stored patterns, in the order in which they were given."""
        return bipolar(unpack(self.index_.patterns, self.n_features_in_))

    def overlaps(self, X: ArrayLike) -> Array:
        """Return x·s / N in shape (rows, patterns): 1 for a copy, and -1 for a negative."""
        return np.asarray(as_states(self._queries(X)) @ self.patterns_.T / self.n_features_in_)

    def similarities(self, X: ArrayLike) -> Array:
        """Return the units on which each row agrees with each class's best example.

        An unknown unit counts for a half.
        """
        samples, units = self._queries(X), self.n_features_in_
        cues = pack_rows(samples)
        if known_units(samples) is None:
            return units - self.index_.group_distances(cues)
        agreements = self._best_of_each_class(as_states(samples) @ self.patterns_.T)
        return np.asarray((units + agreements) / 2)

    def _best_of_each_class(self, scores: Array) -> Array:
        best = np.full((len(self.classes_), len(scores)), -np.inf)
        np.maximum.at(best, self.index_.groups, scores.T)
        return best.T

    def _nearest_classes(self, samples: Array) -> list[Array]:
        """Return, for each row, the indices of all classes at the least distance, sorted."""
        known = known_units(samples)
        window = None if known is None else pack(known)
        found = self.index_.leaders(pack_rows(samples), within=0, known=window)
        leading = found.distance == found.distance[:, :1]
        classes = np.sort(np.where(leading, self.index_.groups[found.index], len(self.classes_)))
        return [row[:count] for row, count in zip(classes, leading.sum(axis=1), strict=True)]


def pack_rows(samples: Array) -> Words:
    """Pack rows of -1 and +1. Rows of 0 and 1, or of booleans, mean the same."""
    if not are_two_level(samples):
        raise NnrecallError(
            "units must be -1 or +1 (or 0 and 1): threshold the samples first, or give a "
            "Hopfield net a beta"
        )
    return pack(samples > 0)


def are_two_level(samples: Array) -> bool:
    whole = samples.dtype.kind != "f" or np.array_equal(samples, np.trunc(samples))
    return not samples.size or bool(whole and samples.min() >= -1 and samples.max() <= 1)


def known_units(samples: Array) -> Mask | None:
    """In a row that holds -1, a 0 is unknown. Return None if there are no such units."""
    if samples.dtype.kind in "bu" or samples.all():
        return None
    signed = samples.min(axis=1, keepdims=True) < 0
    return None if (known := (samples != 0) | ~signed).all() else known


def as_states(samples: Array) -> Array:
    """Return floats, with the rows of 0 and 1 turned into -1 and +1."""
    of_bits = ((samples == 0) | (samples == 1)).all(axis=1, keepdims=True)
    return np.where(of_bits, 2.0 * samples - 1, samples.astype(np.float64))
