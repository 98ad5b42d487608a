"""Grey levels and their histograms. Pictures come in batches: (pictures, height, width)."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey

LEVELS = np.arange(256.0)
LARGE = 1 << 16  # pixels, from which Pillow counts faster than NumPy


class Split(NamedTuple):
    """Otsu's division of each picture's levels."""

    lightest_dark: Array
    dark_mean: Array
    light_mean: Array
    overlap: Array
    """The share of the variance that the division leaves unexplained: 0 for two levels."""


def as_levels(greys: Grey) -> Array:
    """Return 8-bit levels. Deeper pictures are stretched first, so faint contrast survives."""
    if greys.dtype == np.uint8:
        return greys
    low, high = greys.min(axis=(1, 2), keepdims=True), greys.max(axis=(1, 2), keepdims=True)
    low, high = np.where(low < high, low, 0), np.where(low < high, high, 255)
    stretched = greys - low
    stretched *= 255 / (high - low)
    levels: Array = np.rint(stretched, out=stretched).astype(np.uint8)
    return levels


def has_two_levels(grey: Grey) -> bool:
    return not ((grey != grey.min()) & (grey != grey.max())).any()


def histograms(levels: Array) -> Array:
    if levels[0].size > LARGE:
        return np.array([Image.fromarray(each).histogram() for each in levels])
    return np.array([np.bincount(each.ravel(), minlength=256) for each in levels])


def otsu(counts: Array) -> Split:
    """Divide each histogram where the variance between the two sides is greatest (Otsu, 1979)."""
    below, mass = counts.cumsum(axis=1, dtype=np.float64), (counts * LEVELS).cumsum(axis=1)
    total, mean = below[:, -1:], mass[:, -1:] / below[:, -1:]
    between = (mean * below - mass) ** 2 / np.maximum(below * (total - below), 1)
    rows, cut = np.arange(len(counts)), between.argmax(axis=1)
    variance = (counts * (LEVELS - mean) ** 2).sum(axis=1) / total[:, 0]
    blank = variance == 0
    dark, dark_mass = below[rows, cut], mass[rows, cut]
    return Split(
        np.where(blank, 127, cut),
        dark_mass / np.maximum(dark, 1),
        (mass[:, -1] - dark_mass) / np.maximum(total[:, 0] - dark, 1),
        np.where(blank, 0, 1 - between[rows, cut] / np.maximum(variance, 1e-12)),
    )


def standardised(rows: Array, known: Array | None = None) -> Array:
    """Give rows a mean of 0 and a spread of 1, so that none outshines the others. Unknown is 0."""
    counted = np.broadcast_to(True if known is None else known, rows.shape)
    mean, spread = (each(rows, axis=1, where=counted, keepdims=True) for each in (np.mean, np.std))
    return np.asarray(counted * (rows - mean) / np.maximum(spread, 1e-9))
