"""From grey levels to two levels. Pictures come in batches of shape (pictures, height, width)."""

import numpy as np

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.image.filters import box_means
from nnrecall.image.levels import LEVELS, as_levels, histograms, otsu
from nnrecall.image.paper import evenly_lit, may_be_unevenly_lit

RIPPLE = 12  # levels

MIDDLE_GREYS, DOMINANT = 0.08, 0.2  # shares of the pixels


def two_level(greys: Grey, threshold: int | None = None) -> Mask:
    """Return True for light pixels: those not darker than `threshold`, or than Otsu's.

    >>> two_level(np.array([[[200, 10, 190]]], dtype=np.uint8)).tolist()
    [[[True, False, True]]]
    """
    if threshold is not None:
        return greys >= threshold - 0.5
    return divided(greys)[1]


def divided(greys: Grey) -> tuple[Array, Mask]:
    """Return 8-bit levels under even light, and which of them Otsu's threshold calls light."""
    levels = as_levels(greys)
    split = otsu(histograms(levels))
    cuts = split.lightest_dark.astype(np.uint8)
    if len(uneven := np.flatnonzero(may_be_unevenly_lit(levels, split))):
        levels = levels.copy()
    for i in uneven:
        if (evened := evenly_lit(levels[i : i + 1], split.overlap[i])) is not None:
            levels[i], cuts[i] = evened[0], otsu(histograms(evened)).lightest_dark[0]
    return levels, levels > cuts[:, None, None]


def is_plain(greys: Grey) -> Mask:
    """Tell the pictures that show nothing but grain, or the ripples of compression."""
    smooth = box_means(as_levels(greys).astype(np.float32), 3)
    inner = smooth[:, 1:-1, 1:-1] if min(greys.shape[1:]) > 2 else smooth
    return np.ptp(inner, axis=(1, 2)) < RIPPLE


def is_photograph(greys: Grey) -> Mask:
    """Tell continuous tones from ink on paper: many middle greys, and no level that dominates."""
    counts = histograms(as_levels(greys))
    split = otsu(counts)
    quarter = (split.light_mean - split.dark_mean)[:, None] / 4
    middle = np.abs(LEVELS - (split.light_mean + split.dark_mean)[:, None] / 2) < quarter
    commonest = counts.reshape(-1, 64, 4).sum(axis=2).max(axis=1)
    total = counts.sum(axis=1)
    tonal: Mask = ((counts * middle).sum(axis=1) > MIDDLE_GREYS * total) & (
        commonest < DOMINANT * total
    )
    for i in np.flatnonzero(tonal):
        tonal[i] = evenly_lit(as_levels(greys[i : i + 1]), split.overlap[i]) is None
    return tonal
