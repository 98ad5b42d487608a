"""What two levels lose: faint marks on the paper, and shading within the ink."""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.filters import box_means, dilated, window_counts
from nnrecall.image.marks import stroke_widths
from nnrecall.image.paper import has_dark_paper

FAINTEST = 0.12  # of the contrast between ink and paper, over a few pixels
FAINTEST_LINE = 0.25  # the same, for single pixels on the paper
FAINTEST_LEVELS = 8
ABOVE_GRAIN = 9  # times the lower third of the steps between pixels: five standard deviations
SPECK = 4  # pixels


class Shading(NamedTuple):
    """Of one picture."""

    levels: Array
    """How much lighter each pixel is than plain ink or paper, in multiples of what is visible."""
    clear: Mask
    """The pixels far enough from any edge for that to mean something."""

    @classmethod
    def of(cls, levels: Array, light: Mask, *, fine: bool) -> Shading:
        """With `fine`, hairlines and specks with their soft edges count too."""
        plain = _without_specks(light[None])[0]
        if plain.all() or not plain.any():
            return cls(np.zeros(light.shape), np.zeros_like(light))
        dark, bright = np.median(levels[~plain]), np.median(levels[plain])
        sides, off = np.stack([plain, ~plain]), levels - np.where(plain, bright, dark)
        stroke = stroke_widths(sides).min()
        clear: Mask = ~dilated(sides, math.ceil(stroke) + 1).min(axis=0)
        # Grain and the ringing of JPEG cancel out in a mean. A flip must not be smeared by it.
        smooth = box_means((off * (plain == light)).astype(np.float32), 3)
        steps = np.abs(np.diff(off))[clear[:, 1:] & clear[:, :-1]]
        grain = ABOVE_GRAIN * np.quantile(steps, 1 / 3) if len(steps) else 0
        shading = smooth * clear / max(FAINTEST * (bright - dark), FAINTEST_LEVELS, grain / 3)
        if fine:
            visible = max(FAINTEST_LINE * (bright - dark), FAINTEST_LEVELS, grain)
            ink = plain == has_dark_paper(plain[None])[0]
            paper = ~_with_soft_edge(ink, np.abs(off) > visible / 2, math.ceil(stroke))
            lines = off * paper / visible
            shading, clear = np.where((np.abs(lines) > 1) | ~clear, lines, shading), clear | paper
        return cls(shading, np.asarray(clear))

    @property
    def marks(self) -> Mask:
        return np.abs(self.levels) > 1


def may_be_shaded(levels: Array, light: Mask, *, fine: bool = True) -> Mask:
    """Tell quickly the pictures whose ink or paper varies at all, away from its edges."""
    darkest, lightest = (f(levels, axis=(1, 2), keepdims=True) for f in (np.min, np.max))
    shaded: Mask = ((levels > darkest) & (levels < lightest)).any(axis=(1, 2))
    if not shaded.any():
        return shaded
    side = 3 if fine else 5
    levels, contrast = levels[shaded], (lightest - darkest)[shaded].ravel()
    around, spread = window_counts(_without_specks(light[shaded]), side), np.zeros(len(levels))
    for inner in around == 0, around == window_counts(np.ones_like(light[:1]), side):
        mask = inner * np.uint8(255)
        low, high = (levels | ~mask).min(axis=(1, 2)), (levels & mask).max(axis=(1, 2))
        spread = np.maximum(spread, high.astype(np.int16) - low)
    shaded[shaded] = spread > np.maximum(FAINTEST * contrast, FAINTEST_LEVELS)
    return shaded


def _with_soft_edge(ink: Mask, soft: Mask, most: int) -> Mask:
    """Widen the ink by a pixel, and then for as long as most of the next ring is soft."""
    near: Mask = dilated(ink[None], 1)[0]
    for _ in range(most - 1):
        ring = dilated(near[None], 1)[0] & ~near
        if 2 * np.count_nonzero(soft & ring) <= np.count_nonzero(ring):
            break
        near = near | ring
    return near


def _without_specks(light: Mask) -> Mask:
    around, room = window_counts(light, 5), window_counts(np.ones_like(light[:1]), 5)
    return light ^ (np.where(light, around, room - around) < SPECK)
