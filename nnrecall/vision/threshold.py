"""From grey levels to two levels. Pictures come in batches of shape (pictures, height, width)."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, spans
from nnrecall.vision.filters import border, closed

_LEVELS = np.arange(256.0)
_CLEAR = 0.12  # with less overlap than this, levels are those of ink and paper
_SAMPLE_SIDE = 512  # lighting is judged on a sample of at most this size


class Split(NamedTuple):
    """Otsu's division of each picture's levels."""

    lightest_dark: Array
    dark_mean: Array
    light_mean: Array
    overlap: Array
    """The share of the variance that the division leaves unexplained: 0 for two levels."""


def two_level(greys: Grey, threshold: int | None = None) -> Mask:
    """Return True for light pixels: those not darker than `threshold`, or than Otsu's.

    >>> two_level(np.array([[[200, 10, 190]]], dtype=np.uint8)).tolist()
    [[[True, False, True]]]
    """
    if threshold is not None:
        return greys >= threshold - 0.5
    levels = as_levels(greys)
    split = otsu(histograms(levels))
    light: Mask = levels > split.lightest_dark.astype(np.uint8)[:, None, None]
    for i in np.flatnonzero(_may_be_unevenly_lit(levels, split)):
        if (evened := _evenly_lit(levels[i : i + 1], split.overlap[i])) is not None:
            light[i] = evened[0] > otsu(histograms(evened)).lightest_dark[0]
    return light


def is_photograph(greys: Grey) -> Mask:
    """Tell continuous tones from ink on paper: many middle greys, and no level that dominates."""
    counts = histograms(as_levels(greys))
    split = otsu(counts)
    quarter = (split.light_mean - split.dark_mean)[:, None] / 4
    middle = np.abs(_LEVELS - (split.light_mean + split.dark_mean)[:, None] / 2) < quarter
    commonest = counts.reshape(-1, 64, 4).sum(axis=2).max(axis=1)
    total = counts.sum(axis=1)
    tonal: Mask = ((counts * middle).sum(axis=1) > 0.08 * total) & (commonest < 0.2 * total)
    for i in np.flatnonzero(tonal):
        tonal[i] = _evenly_lit(as_levels(greys[i : i + 1]), split.overlap[i]) is None
    return tonal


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


def histograms(levels: Array) -> Array:
    flat = levels.reshape(len(levels), -1)
    counts = np.zeros((len(flat), 256), dtype=np.int64)
    for part in spans(flat.shape[1], 1):  # bincount widens every level to eight bytes
        counts += [np.bincount(row, minlength=256) for row in flat[:, part]]
    return counts


def otsu(counts: Array) -> Split:
    """Divide each histogram where the variance between the two sides is greatest (Otsu, 1979)."""
    below, mass = counts.cumsum(axis=1, dtype=np.float64), (counts * _LEVELS).cumsum(axis=1)
    total, mean = below[:, -1:], mass[:, -1:] / below[:, -1:]
    between = (mean * below - mass) ** 2 / np.maximum(below * (total - below), 1)
    rows, cut = np.arange(len(counts)), between.argmax(axis=1)
    variance = (counts * (_LEVELS - mean) ** 2).sum(axis=1) / total[:, 0]
    blank = variance == 0
    dark, dark_mass = below[rows, cut], mass[rows, cut]
    return Split(
        np.where(blank, 127, cut),
        dark_mass / np.maximum(dark, 1),
        (mass[:, -1] - dark_mass) / np.maximum(total[:, 0] - dark, 1),
        np.where(blank, 0, 1 - between[rows, cut] / np.maximum(variance, 1e-12)),
    )


def _may_be_unevenly_lit(levels: Array, split: Split) -> Mask:
    """Uneven light shows as a border that is neither all of one level nor of just two."""
    edge = np.sort(border(levels), axis=1)
    tenth = edge.shape[1] // 10
    varied = edge[:, -1 - tenth] - edge[:, tenth] > (split.light_mean - split.dark_mean) / 10
    uneven: Mask = varied & (split.overlap > 1e-6) & (min(levels.shape[1:]) >= 16)
    return uneven


def _evenly_lit(picture: Array, overlap: float) -> Array | None:
    """Return the picture divided by its paper, unless that looks like hollowing a wide shape."""
    stride = -(-max(picture.shape) // _SAMPLE_SIDE)
    sample = picture[:, ::stride, ::stride]
    papers = {dark_ink: _paper(sample, dark_ink) for dark_ink in (True, False)}
    dark_ink = _roughness(papers[True]) <= _roughness(papers[False])  # light varies smoothly
    evened = _divide(sample, papers[dark_ink], dark_ink)
    split = otsu(histograms(evened))
    if split.light_mean[0] - split.dark_mean[0] < 24:
        return None
    ink = (evened <= split.lightest_dark[0]) == dark_ink
    shaded = split.overlap[0] < _CLEAR and _ink_outdoes_shade(sample, papers[dark_ink], ink)
    if not shaded and split.overlap[0] > overlap / 2:
        return None
    return evened if stride == 1 else _divide(picture, _paper(picture, dark_ink), dark_ink)


def _ink_outdoes_shade(picture: Array, paper: Array, ink: Mask) -> bool:
    """Does the paper itself vary, and the ink stand out from all of its levels?

    The corners that are left of a wide shape have the very level of what was taken for shade.
    """
    darkest, lightest = np.percentile(paper, [2, 98])
    ink_level = np.median(picture[ink])
    apart = np.abs(np.percentile(paper, [2, 25, 50, 75, 98]) - ink_level).min()
    return bool(lightest - darkest > 24 and apart > (lightest - darkest) / 8)


def _paper(picture: Array, dark_ink: bool) -> Array:
    """Wipe out all strokes narrower than a third of the picture."""
    size = min(picture.shape[1:]) // 3
    return closed(picture, size) if dark_ink else ~closed(~picture, size)


def _roughness(paper: Array) -> int:
    signed = paper.astype(np.int16)
    return sum(int(np.abs(np.diff(signed, axis=axis)).sum()) for axis in (1, 2))


def _divide(picture: Array, paper: Array, dark_ink: bool) -> Array:
    if not dark_ink:
        return 255 - _divide(255 - picture, 255 - paper, dark_ink=True)
    evened: Array = (picture + np.uint16(1)) * np.uint16(255) // (paper + np.uint16(1))
    return evened.astype(np.uint8)
