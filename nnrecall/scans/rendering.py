"""The clean copies of a page: in black and white, or in its own tones on white paper."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask, spans
from nnrecall.image.filters import dilated, window_counts
from nnrecall.scans.net import CELL, cell_means
from nnrecall.scans.scan import CHANCES, Scan

# What is as likely ink as not is kept whole, and what is under a tenth is wiped.
OPACITIES = np.rint(255 * ((CHANCES - 0.1) / 0.4).clip(0, 1)).astype(np.uint8)
SAME_MARK, AROUND = 2, 12  # pixels: between two outlines of a mark, and around one that differs
TRACE = 0.01  # the weight of the paper further off, beside that of a bare cell


def black_and_white(scan: Scan) -> Mask:
    """Return True for light pixels. A picture is dithered, so that it stays a picture."""
    light: Mask = ~scan.ink
    for part in scan.picture_parts:
        levels = np.minimum(scan.levels[part] * (255 / max(scan.sheet.white, 1)), 255)
        light[part] = np.asarray(Image.fromarray(levels.astype(np.uint8)).convert("1"))
    return ~light if scan.negative else light


def with_own_outlines(scan: Scan, thresholded: Mask) -> Mask:
    """Return `black_and_white`, but as `thresholded` wherever both show the same marks.

    The net draws a stroke's outline anew, after which no glyph is an exact copy of its font's.
    """
    plain, light = thresholded == scan.negative, black_and_white(scan)
    solid = window_counts(plain[None], 3)[0] >= 6  # flips seldom are
    near_plain, near_ink = (dilated(each[None], SAME_MARK)[0] for each in (plain, scan.ink))
    others = (scan.ink & ~near_plain) | (solid & ~near_ink)
    marks = window_counts(others[None], 7) >= 7  # a stroke, not a stray pixel
    return np.where(dilated(marks, AROUND)[0], light, thresholded)


def in_tones(scan: Scan) -> Array:
    """Return bytes of grey or RGB: each stroke over the light of its paper, and pictures whole."""
    if scan.sheet.two_level:
        return black_and_white(scan) * np.uint8(255)
    pixels = scan.levels if scan.colours is None else scan.colours
    page, ink = Image.fromarray(pixels), dilated(scan.ink[None], 1)[0]  # with their soft rims
    opacity = np.where(ink, np.uint8(255), OPACITIES[scan.unpadded(scan.odds)])
    covered = cell_means(ink * np.uint8(255)) > 0
    bands = [_on_white(np.asarray(band), covered, opacity) for band in page.split()]
    copy = np.dstack(bands).reshape(pixels.shape)
    for part in scan.picture_parts:
        copy[part] = pixels[part]
    return ~copy if scan.negative else copy


def _on_white(levels: Array, covered: Mask, opacity: Array) -> Array:
    bare = _filled_in(cell_means(levels).astype(np.float32), (~covered).astype(np.float32))
    paper = Image.fromarray(bare.round().clip(1, 255).astype(np.uint8))
    whole = np.asarray(
        paper.resize((CELL * paper.width, CELL * paper.height), Image.Resampling.BILINEAR)
    )
    copy = np.empty_like(levels)
    for rows in spans(len(levels), levels.shape[1], 1 << 16):
        share = np.divide(levels[rows], whole[rows, : levels.shape[1]], dtype=np.float32)
        copy[rows] = 255.5 - opacity[rows] * np.maximum(1 - share, 0)
    return copy


def _filled_in(levels: Array, weights: Array) -> Array:
    """Return the levels, with those that have no weight taken from ever wider surroundings."""
    if levels.size == 1:
        return np.where(weights > 0, levels, np.float32(255))
    total, weight = (np.asarray(Image.fromarray(x).reduce(2)) for x in (levels * weights, weights))
    coarse = Image.fromarray(_filled_in(total / np.maximum(weight, 1e-20), weight))
    around = np.asarray(coarse.resize(levels.shape[::-1], Image.Resampling.BILINEAR))
    filled: Array = (levels * weights + TRACE * around) / (weights + TRACE)
    return filled
