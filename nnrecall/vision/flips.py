"""Telling a picture with scattered flips."""

import numpy as np

from nnrecall.arrays import Grey, Mask
from nnrecall.vision.filters import window_counts
from nnrecall.vision.paper import is_mostly_light
from nnrecall.vision.threshold import two_level

NOISY = 0.002  # the least rate of flips that counts
FEWEST = 8  # lone pixels; fewer may be the dots of small text
STARK = 128  # levels by which a flip differs from all its neighbours


def flip_rate(ink: Mask) -> float:
    """Return the share of ink among the pixels that have only paper around them."""
    around = window_counts(ink[None], 3)[0]
    lone = np.count_nonzero(ink & (around == 1))
    return lone / (lone + np.count_nonzero(around == 0) + 1)


def speckled_ink(grey: Grey, threshold: int | None = None) -> Mask | None:
    """Return the ink of a page that has flips, and None for any other."""
    light = grey >= STARK
    odd = light[1:-1] != light[:-2]  # a quick look first, since most pictures have none
    odd = (odd & (light[1:-1] != light[2:]))[:, 1:-1]
    odd &= (light[1:-1, 1:-1] != light[1:-1, :-2]) & (light[1:-1, 1:-1] != light[1:-1, 2:])
    if np.count_nonzero(odd) < FEWEST:
        return None
    light = two_level(grey[None], threshold)[0]
    ink = light != is_mostly_light(light)
    stark = np.mean(np.abs(np.diff(grey.astype(np.float32))) > STARK / 2)
    rate = flip_rate(ink)
    return ink if rate >= NOISY and stark > rate else None
