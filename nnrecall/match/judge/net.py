"""The U-Net that compares an aligned pair, and the planes in which it is shown one."""

from typing import Any, NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.components import Components
from nnrecall.nets.convolution import Layer, Net

BLOCK = 4  # pixels; the net halves a pair twice
MARGIN = 4  # pixels of the picture that it sees around an example, which show a wire to go on
AROUND = -1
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
    """Examples and the parts of a picture under them, in one light and in units of their ranges.

    Arrays are (..., height, width). `weights` are 1 where both are known, 0 where either may be
    anything, and `AROUND` where the picture goes on beyond the example.
    """

    expected: Array
    seen: Array
    weights: Array
    gain: Array
    """The picture's contrast over the example's, of shape (..., 1, 1). A negative's is negative."""

    @classmethod
    def of(cls, expected: Array, seen: Array, weights: Array) -> Self:
        """Take grey levels. Match mean and spread, heeding less and less what does not fit."""
        trust = own = np.maximum(weights, 0)
        x = expected - mean(expected, own)
        unit = np.ptp(x * own, axis=(-2, -1), keepdims=True) + FLAT
        for first in True, False, False:
            x, y = (each - mean(each, trust) for each in (expected, seen))
            gain = np.sqrt((mean(y * y, trust) + 1) / (mean(x * x, trust) + 1))
            slope = mean(x * y, trust) / (mean(x * x, trust) + 1)
            # What covers the example adds to the spread, but not to the slope.
            gain = np.copysign(np.maximum(np.abs(slope), gain / 4) if first else gain, slope)
            trust = (pair := cls(x / unit, y / (gain * unit), weights, gain)).trust
        return pair

    @property
    def own(self) -> Array:
        return np.maximum(self.weights, 0)

    @property
    def trust(self) -> Array:
        """The example's own weights, lowered where the two do not fit."""
        trust: Array = self.own / (1 + np.square((self.seen - self.expected) / OUTLIER))
        return trust

    @property
    def apart(self) -> Array:
        """How far each pixel is off in that light, as if the example spanned all 255 levels."""
        levels: Array = 255 * (self.seen - self.expected)
        return levels

    def take(self, rows: Any) -> Pair:
        return Pair(*(each[rows] for each in self))

    def lacking(self, parts: Components) -> Mask:
        """Tell the parts of one pair in which the example shows more than the picture does."""
        paper = np.median(self.expected[self.weights > 0])
        marks = (parts.means(np.abs(each - paper)) for each in (self.expected, self.seen))
        return next(marks) > next(marks)

    def planes(self) -> Array:
        """Return the net's input for one pair, padded to whole blocks."""
        (height, width), own = self.seen.shape, self.own
        planes = np.zeros((height + -height % BLOCK, width + -width % BLOCK, 3), np.float32)
        both, apart, weights = planes[:height, :width].transpose(2, 0, 1)
        apart[:] = (self.seen - self.expected) * own
        both[:] = 2 * self.seen * (self.weights != 0) - apart
        apart *= 3
        weights[:] = self.weights
        return planes.clip(-4, 4)


def mean(values: Array, weights: Array) -> Array:
    """Return each picture's weighted mean, of shape (..., 1, 1)."""
    values, weights = (each.reshape(*each.shape[:-2], 1, 1, -1) for each in (values, weights))
    means: Array = np.vecdot(values, weights) / (weights.sum(axis=-1) + 1e-6)
    return means
