"""The ink on a page that is no copy: telling it from flips, and cleaning it."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from nnrecall.arrays import Mask, bipolar, median
from nnrecall.engines.patch_recall import HEIGHT
from nnrecall.engines.patches import Patches
from nnrecall.image.components import Components
from nnrecall.image.filters import dilated
from nnrecall.match.pages.spots import LEAST_RATE, Spots, Surface
from nnrecall.model.stencils import Stencils

SHAPE_BITS, PIECE_BITS = 1.0, 7.0  # that describe each pixel of an unknown shape, and each gap
BRIDGE = 2  # pixels on each side of a gap that flips have made in a line
FALSE_POINTS = 0.02  # that flips may make on a page
PENS = 1, 2, 3, 5, 9
MEMORY, GLYPH_PIXELS = 24_000, 200_000  # the patches kept, and the pixels they are taken from


type Despeckler = Callable[[Mask, Mask], Mask]


def despeckled(
    rate: float, patches: Patches | None, ink: Mask, expected: Mask, sparse: bool
) -> Mask:
    """Return the ink cleaned. If it is `sparse`, keep only the `expected` and the unlikely."""
    if patches is None or not ink.any():  # a page without flips needs none
        return ink
    clean, rows = expected & ink, dilated(ink.any(axis=1)[None, None], HEIGHT).ravel()
    clean[rows] |= patches.cleaned(ink[rows], rate)
    if not sparse:
        return np.asarray(clean)
    parts = Components(dilated(clean[None], BRIDGE)[0])
    owners = parts.paint(np.arange(len(parts.area), dtype=np.int32))[clean]
    bits = np.bincount(owners, bipolar(ink[clean]) * math.log2(1 / rate - 1) - SHAPE_BITS)
    pieces = Components(clean)
    bits = bits - PIECE_BITS * (
        np.bincount(owners, pieces.paint(1 / pieces.area.astype(np.float32))[clean]) - 1
    )
    kept = (bits > math.log2(ink.size)) | (np.bincount(owners, expected[clean]) > 0)
    return clean & parts.paint(kept)


def points(surface: Surface, glyphs: Spots, ink: Mask) -> Mask:
    """Return the solid squares of `ink` that stand on the glyphs' baseline and are no flips.

    A point is too small to stand out anywhere on a page, but it has few places to be.
    """
    found, (height, width) = np.zeros_like(ink), ink.shape
    if not len(glyphs.x):
        return found
    stencils, line = surface.stencils, np.zeros_like(ink)
    y = glyphs.y[:, None] + int(median(stencils.boxes.bottom)) - 1
    x = glyphs.x[:, None] + np.arange(-stencils.width, 2 * stencils.width)
    line[y, x.clip(0, width - 1)] = True
    y, x = np.divmod(np.flatnonzero(line), width)
    pixels = math.log(FALSE_POINTS / len(x), max(surface.rate, LEAST_RATE))
    up, across = np.indices([math.ceil(math.sqrt(pixels))] * 2).reshape(2, -1, 1)
    y, x = (each[ink[y, x]] for each in (y, x))
    y, x = (y - up).clip(0, height - 1), (x + across).clip(0, width - 1)
    solid = ink[y, x].all(axis=0)
    found[y[:, solid], x[:, solid]] = True
    return found


@lru_cache(1)
def patches_of(stencils: Stencils) -> Patches:
    """Patches of the glyphs, and of the lines and curves that rules and figures are made of."""
    strokes = Image.new("1", (100 * len(PENS), 150))
    for place, pen in enumerate(PENS):
        draw, x = ImageDraw.Draw(strokes), 100 * place
        draw.ellipse((x + 2, 2, x + 92, 92), outline=1, width=pen)
        draw.ellipse((x + 34, 34, x + 60, 60), outline=1, width=pen)
        draw.rectangle((x + 2, 104, x + 90, 146), outline=1, width=pen, fill=pen == PENS[-1])
    glyphs = np.hstack([*stencils.ink[:: 1 + stencils.ink.size // GLYPH_PIXELS]])
    return Patches(capacity=MEMORY).fit([np.asarray(strokes), np.pad(glyphs, stencils.height)])
