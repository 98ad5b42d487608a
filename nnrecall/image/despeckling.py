"""Which of the ink belongs to the shape."""

import numpy as np

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.image.components import Components
from nnrecall.image.filters import window_counts

_SCAN_SIDE = 64  # a smaller picture has no room for more than its shape
_FEW_SPECKS = 3  # fewer lone pixels may be the dots of an i or a colon

DENSE = 3.5  # standard deviations above the noise, in a window of 5 x 5
STRIP = 0.8  # of a side of the picture


def despeckle(ink: Mask) -> tuple[Mask, Mask]:
    """Return the ink without specks and far strays, and which pictures were speckled."""
    clean, speckled = without_specks(ink)
    if min(ink.shape[1:]) >= _SCAN_SIDE:
        clean = np.array([_without_dirt(each) for each in clean])
    return _without_strays(_without_strays(clean)), speckled


def without_specks(ink: Mask) -> tuple[Mask, Mask]:
    """Return the ink without scattered flips, and which pictures had any."""
    around = window_counts(ink, 3)
    lone = np.count_nonzero(ink & (around == 1), axis=(1, 2))
    speckled = lone >= _FEW_SPECKS
    clean = ink.copy()
    if speckled.any():
        noisy, near = ink[speckled], around[speckled]
        # Among pixels with only paper around them, the share of ink is the rate of the noise.
        rate = lone[speckled] / (lone[speckled] + np.count_nonzero(near == 0, axis=(1, 2)))
        chance = 25 * rate + DENSE * np.sqrt(25 * rate * (1 - rate)) + 2
        dense = window_counts(noisy, 5) > chance[:, None, None]
        clean[speckled] = dense & ((noisy & (near >= 2)) | (near >= 6))
    return clean, speckled


def lone_pixels(ink: Mask) -> Array:
    counts: Array = np.count_nonzero(ink & (window_counts(ink, 3) == 1), axis=(1, 2))
    return counts


def shaded(clean: Mask, ink: Mask, greys: Grey) -> Array:
    """Return how much of each pixel is ink, reading the grey of the shape's smoothed edges."""
    levels = greys.astype(np.float32)
    count = np.count_nonzero(ink, axis=(1, 2), keepdims=True)
    total = levels.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
    ink_total = (levels * ink).sum(axis=(1, 2), keepdims=True, dtype=np.float64)
    paper = (total - ink_total) / np.maximum(ink[0].size - count, 1)
    contrast = ink_total / np.maximum(count, 1) - paper
    levels -= paper.astype(np.float32)
    levels /= np.where(contrast == 0, 1, contrast).astype(np.float32)
    around = window_counts(clean, 3)
    on_edge = (around > 0) & (around < 9) & (clean == ink)
    return np.where(on_edge, np.clip(levels, 0, 1), clean)


def _without_dirt(ink: Mask) -> Mask:
    """Clear what a scan adds: thin strips along its edges, and specks wider than a pixel."""
    rim = min(ink.shape) // 16
    parts = Components(ink)
    if len(parts.area) < 2:
        return ink
    left, top, right, bottom = boxes = parts.boxes
    inside = np.zeros(len(parts.area), dtype=bool)
    numbered, core = parts.paint(np.arange(len(inside), dtype=np.int32)), np.s_[rim:-rim, rim:-rim]
    inside[numbered[core][ink[core]]] = True
    long = (boxes.width > STRIP * ink.shape[1]) | (boxes.height > STRIP * len(ink))
    area = parts.area * (inside | ~long | ~inside.any())
    main = boxes.take(area >= area.max() / 8)
    if len(main.left) > _FEW_SPECKS and area.max() < ink.size / 1000:
        return np.zeros_like(ink)  # there is nothing but specks
    reach = max(main.right.max() - main.left.min(), main.bottom.max() - main.top.min()) / 2
    far = (right < main.left.min() - reach) | (left > main.right.max() + reach)
    far |= (bottom < main.top.min() - reach) | (top > main.bottom.max() + reach)
    # Small parts near the shape may be its dots, unless others like them lie all over the page.
    speck = 2 * np.median(area[far]) if np.count_nonzero(far) >= _FEW_SPECKS else 0
    return parts.paint(~far & (area > min(speck, area.max() / 8)))


def _without_strays(ink: Mask) -> Mask:
    """Clear, in place, what lies over four standard deviations from the middle of the ink."""
    offsets, spread = [], np.ones(len(ink))
    profiles = np.count_nonzero(ink, axis=2), np.count_nonzero(ink, axis=1)
    for profile in profiles:
        places, mass = np.arange(profile.shape[1]), np.maximum(profile.sum(axis=1), 1)
        offsets.append((places - (profile @ places / mass)[:, None]) ** 2)
        spread = np.maximum(spread, (profile * offsets[-1]).sum(axis=1) / mass)
    near_rows, near_columns = (offset <= 16 * spread[:, None] for offset in offsets)
    stray = ((profiles[0] > 0) & ~near_rows).any(axis=1)
    stray |= ((profiles[1] > 0) & ~near_columns).any(axis=1)
    ink[stray] &= near_rows[stray, :, None] & near_columns[stray, None, :]
    return ink
