"""The paper: which of a picture's two colours it is, and how the light falls on it."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.filters import border, closed
from nnrecall.image.levels import Split, histograms, otsu
lazy from nnrecall.image.components import Components

_CLEAR = 0.12  # with less overlap than this, levels are those of ink and paper
_VISIBLE = 24  # grey levels; a smaller difference is grain
_LEAST_SILHOUETTE = 24  # pixels; a smaller picture may be a tight crop of a square 0
_THICKEST_FRAME = 0.36  # of a picture
_FRAMED = 0.75  # of a side
_SAMPLE_SIDE = 512  # lighting is judged on a sample of at most this size


def has_dark_paper(patterns: Mask, *, border_share: float = 0.5) -> Mask:
    """Tell light ink on dark paper: dark holds the border, and the widest area too.

    A tight crop of a bold 8 is mostly ink with a border of ink, so those alone would mislead.
    """
    dark: Mask = 1 - border(patterns).mean(axis=1) >= border_share
    dark[dark] = _widest_square(~patterns[dark]) > _widest_square(patterns[dark])
    return dark


def in_the_dark(patterns: Mask) -> Mask:
    """Tell a light silhouette that is wider than its margin: no frame is so thick, all round."""
    all_round = ~border(patterns).any(axis=1) & (min(patterns.shape[1:]) >= _LEAST_SILHOUETTE)
    return np.asarray(all_round & (patterns.mean(axis=(1, 2)) < 1 - _THICKEST_FRAME))


def is_mostly_light(pattern: Mask) -> bool:
    """Say whether half the pixels are light. On a page that tells the paper, through any flips."""
    return bool(2 * np.count_nonzero(pattern) >= pattern.size)


def unframed(light: Mask) -> Mask:
    """Return the page without a scanner's frame: the ink that holds most of one of its sides.

    If it has none, that is the very array given.
    """
    ink = light != is_mostly_light(light)
    sides = np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]
    if not (dark := [side for side in sides if ink[side].mean() > _FRAMED]):
        return light
    parts = Components(ink)
    numbers = parts.paint(np.arange(1, len(parts.area) + 1, dtype=np.int32))
    frame: Mask = ink & np.isin(numbers, np.concatenate([numbers[side] for side in dark]))
    return light ^ frame


def surrounds(paper: Mask) -> Mask:
    """Say whether this colour holds most of each picture and most of its border.

    If the paper does not, the picture may as well be a negative, and is tried as both.
    """
    both: Mask = (border(paper).mean(axis=1) > 0.5) & (paper.mean(axis=(1, 2)) > 0.5)
    return both


def paper_levels(pictures: Array, dark_ink: bool = True, widest: int = 0) -> Array:
    """Wipe out all strokes up to a third of the picture wide, or up to `widest` if that is more."""
    size = max(widest, min(pictures.shape[1:]) // 3)
    return closed(pictures, size) if dark_ink else ~closed(~pictures, size)


def evened(pictures: Array, paper: Array, dark_ink: bool = True) -> Array:
    """Divide pictures by their paper, since ink takes a share of whatever light falls on it."""
    if not dark_ink:
        return ~evened(~pictures, ~paper)
    shares: Array = (pictures + np.uint16(1)) * np.uint16(255) // (paper + np.uint16(1))
    return shares.astype(np.uint8)


def may_be_unevenly_lit(levels: Array, split: Split) -> Mask:
    """Tell the pictures whose border is neither all of one level nor of just two."""
    edge = np.sort(border(levels), axis=1)
    tenth = edge.shape[1] // 10
    varied = edge[:, -1 - tenth] - edge[:, tenth] > (split.light_mean - split.dark_mean) / 10
    uneven: Mask = varied & (split.overlap > 1e-6) & (min(levels.shape[1:]) >= 16)
    return uneven


def evenly_lit(picture: Array, overlap: float) -> Array | None:
    """Return one picture `evened`, unless that looks like hollowing a wide shape."""
    stride = -(-max(picture.shape) // _SAMPLE_SIDE)
    sample = picture[:, ::stride, ::stride]
    papers = {dark_ink: paper_levels(sample, dark_ink) for dark_ink in (True, False)}
    dark_ink = _roughness(papers[True]) <= _roughness(papers[False])  # light varies smoothly
    even = evened(sample, papers[dark_ink], dark_ink)
    split = otsu(histograms(even))
    if split.light_mean[0] - split.dark_mean[0] < _VISIBLE:
        return None
    ink = (even <= split.lightest_dark[0]) == dark_ink
    shaded = split.overlap[0] < _CLEAR and _ink_outdoes_shade(sample, papers[dark_ink], ink)
    if not shaded and split.overlap[0] > overlap / 2:
        return None
    return even if stride == 1 else evened(picture, paper_levels(picture, dark_ink), dark_ink)


def _ink_outdoes_shade(picture: Array, paper: Array, ink: Mask) -> bool:
    """Does the paper itself vary, and the ink stand out from all of its levels?

    The corners that are left of a wide shape have the very level of what was taken for shade.
    """
    if not ink.any():
        return False
    darkest, lightest = np.percentile(paper, [2, 98])
    ink_level = np.median(picture[ink])
    apart = np.abs(np.percentile(paper, [2, 25, 50, 75, 98]) - ink_level).min()
    return bool(lightest - darkest > _VISIBLE and apart > (lightest - darkest) / 8)


def _roughness(paper: Array) -> int:
    signed = paper.astype(np.int16)
    return sum(int(np.abs(np.diff(signed, axis=axis)).sum()) for axis in (1, 2))


def _widest_square(bits: Mask) -> Array:
    stride = -(-max(bits.shape[1:]) // 128)
    bits, side = bits[:, ::stride, ::stride], np.zeros(len(bits), dtype=np.int64)
    while (alive := bits.any(axis=(1, 2))).any():
        side += alive
        bits = bits[:, 1:] & bits[:, :-1]
        bits = bits[:, :, 1:] & bits[:, :, :-1]
    return side
