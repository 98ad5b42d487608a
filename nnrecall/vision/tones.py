"""What two levels lose: faint marks on the paper, and shading within the ink."""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.vision.filters import dilated, window_counts
from nnrecall.vision.marks import stroke_widths

FAINTEST = 0.08  # of the contrast between ink and paper
FAINTEST_LEVELS = 8
ABOVE_GRAIN = 7  # median deviations, which is nearly five standard ones


class Shading(NamedTuple):
    """Of one picture."""

    levels: Array
    """How much lighter each pixel is than plain ink or paper, in multiples of what is visible."""
    clear: Mask
    """The pixels far enough from any edge for that to mean something."""

    @classmethod
    def of(cls, levels: Array, light: Mask) -> "Shading":
        if light.all() or not light.any():
            return cls(np.zeros(light.shape), np.zeros_like(light))
        ink, paper = np.median(levels[~light]), np.median(levels[light])
        # Grain and the ringing of JPEG cancel out in a mean.
        padded = np.pad(levels - np.where(light, paper, ink).astype(np.float32), 1, "edge")
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        off = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
        sides = np.stack([light, ~light])
        clear = ~dilated(sides, math.ceil(stroke_widths(sides).min()) + 1).all(axis=0)
        grain = np.median(np.abs(off[clear])) if clear.any() else 0
        visible = max(FAINTEST * (paper - ink), FAINTEST_LEVELS, ABOVE_GRAIN * grain)
        return cls(off / visible, np.asarray(clear))

    @property
    def marks(self) -> Mask:
        return np.asarray(self.clear & (np.abs(self.levels) > 1))


def may_be_shaded(levels: Array, light: Mask) -> Mask:
    """Tell quickly the pictures whose ink or paper varies at all, away from its edges."""
    around, spread = window_counts(light, 5), np.zeros(len(levels), dtype=np.int16)
    for inner in around == 0, around == window_counts(np.ones_like(light[:1]), 5):
        mask = inner * np.uint8(255)
        low, high = (levels | ~mask).min(axis=(1, 2)), (levels & mask).max(axis=(1, 2))
        spread = np.maximum(spread, high.astype(np.int16) - low)
    return np.asarray(spread > np.maximum(FAINTEST * np.ptp(levels, axis=(1, 2)), FAINTEST_LEVELS))
