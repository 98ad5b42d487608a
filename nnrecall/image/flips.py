"""Measuring scattered flips."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.filters import window_counts

NOISY = 0.002  # the least rate that counts
MOST_FLIPS = 0.35  # with more, a picture is noise or dithered
EVEN_NOISE = 0.01  # flips that any square counts for, which matters where they are few


class FlipRate(NamedTuple):
    """The share of ink among the pixels that have only paper around them."""

    overall: float
    local: float
    """Where there are flips: a square of 8 x 8 counts by those in the one below it."""

    @classmethod
    def of(cls, ink: Mask, known: Mask | None = None) -> FlipRate:
        alone = window_counts(ink[None], 3)[0] == ink
        alone = alone if known is None else alone & known
        if not alone.any():
            return cls(0, 0.5)
        lone, quiet = (_square_sums(each) for each in (ink & alone, alone))
        weights = np.roll(lone, -1, axis=0) + EVEN_NOISE
        return cls(
            float(lone.sum() / quiet.sum()), float(np.vdot(weights, lone) / np.vdot(weights, quiet))
        )


def _square_sums(pixels: Mask) -> Array:
    octets = np.bitwise_count(np.packbits(pixels, axis=1))
    return np.add.reduceat(octets, np.arange(0, len(octets), 8), dtype=np.int32)
