"""The U-Net that compares an aligned pair, and the planes in which it is shown one."""

from typing import NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array
from nnrecall.nets.convolution import Layer, Net

BLOCK = 4  # pixels; the net halves a pair twice
FLAT = 12  # grey levels, which are added to an example's range so that grain is not enlarged
OUTLIER = 0.15  # of that range: a pixel that is off by so much has half a say in the light
_HALVED = 2, 2
LAYERS = (
    Layer(16),
    Layer(32, stride=_HALVED),
    Layer(32),
    Layer(48, stride=_HALVED),
    Layer(48),
    Layer(48),
    Layer(32, rises=True),
    Layer(16, rises=True),
)
NET = Net("judge", 3, LAYERS, 1)
"""For each pixel it gives the log odds of a difference that matters."""


class Pair(NamedTuple):
    """An example and the part of a picture under it, in one light and in units of its range.

    All are (height, width). `weights` are 1 where both are known, and 0 where either may be
    anything: outside, under a mask, or where the example is transparent.
    """

    expected: Array
    seen: Array
    weights: Array
    gain: float
    """The picture's contrast over the example's. It is negative for a negative."""

    @classmethod
    def of(cls, expected: Array, seen: Array, weights: Array) -> Self:
        """Take grey levels. Match mean and spread, heeding less and less what does not fit."""
        if not weights.any():
            return cls(weights, weights, weights, 1)
        unit = float(np.ptp(expected[weights > weights.max() / 2])) + FLAT
        trust = weights
        for _ in range(3):
            x, y = (each - np.average(each, weights=trust) for each in (expected, seen))
            spreads = (np.vdot(trust, each * each) + trust.sum() for each in (y, x))
            gain = float(np.copysign(np.sqrt(next(spreads) / next(spreads)), np.vdot(trust, x * y)))
            trust = (pair := cls(x / unit, y / (gain * unit), weights, gain)).trust
        return pair

    @property
    def trust(self) -> Array:
        """The weights, lowered where the two do not fit."""
        trust: Array = self.weights / (1 + np.square((self.seen - self.expected) / OUTLIER))
        return trust

    def planes(self) -> Array:
        """Return the net's input, padded to whole blocks."""
        both, apart = self.expected + self.seen, 3 * (self.seen - self.expected)
        planes = np.dstack([both.clip(-4, 4), apart.clip(-4, 4), np.ones_like(both)])
        planes *= self.weights[..., None]
        extra = [(0, -side % BLOCK) for side in both.shape]
        return np.pad(planes, [*extra, (0, 0)]).astype(np.float32)
