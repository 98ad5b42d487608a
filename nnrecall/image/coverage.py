"""How much ink covers each pixel, from 0 to 255, whatever the colours of ink and paper."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey
from nnrecall.image.levels import as_levels
from nnrecall.image.paper import evened, has_dark_paper, paper_levels, surrounds
from nnrecall.image.threshold import two_level

SOLID = 96  # coverage from which a pixel holds a glyph together; less is only its soft edge
SMALL = 1 << 15  # pixels; only in so small a picture can one glyph hold the whole border
FULLEST = 0.9  # of its box: no glyph has more ink, but for a mere blot
BOLDEST = 15  # pixels in a stroke, however closely a line is cropped
LEAST_CONTRAST = 12  # grey levels; anything fainter is the grain of the paper

TAIL = 0.1  # the share of the paper, or of the ink, that counts as its extreme
FLAT = 0.4  # of the paper, at one level


def ink_layers(grey: Grey, threshold: int | None = None) -> Iterator[Array]:
    """Yield the coverage under the likelier polarity, then under the other if it is possible.

    A tight crop can be mostly ink, border included: only reading it tells which is which.
    """
    levels = grey_levels(grey, threshold)
    darkest, lightest = int(levels.min()), int(levels.max())
    if lightest - darkest < LEAST_CONTRAST:
        return
    light = levels[None] > (darkest + lightest) // 2
    likelier, paper = (~levels, ~light) if has_dark_paper(light)[0] else (levels, light)
    yield _coverage(likelier)
    if paper.mean() < FULLEST and (grey.size <= SMALL or not surrounds(paper)[0]):
        yield _coverage(~likelier)


def grey_levels(grey: Grey, threshold: int | None) -> Array:
    """Return 8-bit levels: only black and white, if there is a threshold."""
    if threshold is None:
        return np.asarray(as_levels(grey[None])[0])
    return np.asarray(np.uint8(255) * two_level(grey[None], threshold)[0])


def shrink(picture: Array, factor: int) -> Array:
    """Average the bytes in blocks of `factor` by `factor`."""
    return np.asarray(Image.fromarray(picture).reduce(factor)) if factor > 1 else picture


def stretch(ink: Array, paper: float, full: float) -> Array:
    """Map the level `paper` to 0 and `full` to 255."""
    levels = (np.arange(256) - paper) * (255 / max(full - paper, 1))
    return levels.clip(0, 255).round().astype(np.uint8)[ink]


def _coverage(grey: Array) -> Array:
    """Return the coverage of dark ink on light paper."""
    ink = ~grey
    paper, grain, full = _levels(ink)
    if grain > 0.04 * (full - paper):  # the light is uneven
        ink = ~evened(grey, paper_levels(grey[None], widest=BOLDEST)[0])
        paper, grain, full = _levels(ink)
    return ink if (paper, full) == (0, 255) else stretch(ink, paper + grain, full - grain)


def _levels(ink: Array) -> tuple[int, int, int]:
    """Return the level of the paper, how far that varies, and the level of full ink."""
    counts = np.array(Image.fromarray(ink).histogram())
    used = np.flatnonzero(counts)
    below = counts.cumsum()
    paper_pixels = below[(used[0] + used[-1]) // 2]
    low, paper = below.searchsorted([TAIL * paper_pixels, 0.5 * paper_pixels])
    if counts[paper] > FLAT * paper_pixels:  # flat, as on a screen
        low = paper
    inked = below[(3 * paper + used[-1]) // 4]
    # Thin strokes seldom fill a pixel.
    full = below.searchsorted(TAIL * inked + (1 - TAIL) * below[-1])
    return int(paper), int(paper - low), int(full)
