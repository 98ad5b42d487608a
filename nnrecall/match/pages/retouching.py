"""Painting a page: stencils where they are beyond doubt, and all else as it is, less the specks."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Mask, median
from nnrecall.image.components import Components
from nnrecall.image.filters import dilated, window_counts
from nnrecall.match.pages.fit import Fit
from nnrecall.match.pages.foreign_ink import Despeckler, points
from nnrecall.match.pages.layout import Layout
from nnrecall.match.pages.rows import RIVALRY, Baseline
from nnrecall.match.pages.spots import SHARED, Surface

DISPUTE, DOUBTFUL_MARK = 7, 2  # bits within which another glyph, or one more, stops the painting
PLAIN = 0.75  # of the usual ink of a stencil
CONTEXT = 12  # pixels around foreign ink, in which it is looked at again


class Retouched(NamedTuple):
    ink: Mask
    foreign: Mask
    """The ink that no glyph accounts for."""
    attached: Mask
    """For each glyph, whether it is joined to that, and so may be a mere part of it."""
    listed: Mask
    """And whether it is worth naming."""

    @classmethod
    def of(cls, surface: Surface, layout: Layout, fit: Fit, despeckled: Despeckler) -> Retouched:
        glyphs, spots, attached = layout.glyphs, layout.glyphs.spots, np.zeros_like(fit.alike)
        sizes = surface.stencils.sizes
        shapely = fit.good & (sizes[spots.stencil] >= PLAIN * median(sizes))
        # A row of nothing but bars and dots may as well be a part of some line or figure.
        trusted = fit.good & (np.bincount(layout.rows, shapely)[layout.rows] > 0)
        painted, tentative, misfitting = (
            surface.painted(spots.take(each))
            for each in (trusted, fit.good & ~trusted, fit.alike & ~fit.good)
        )
        unpainted = surface.ink & ~painted
        stray = fit.stray | points(surface, spots.take(trusted), unpainted)
        rest = despeckled(unpainted, misfitting | stray)
        foreign, painted = rest & ~dilated(tentative[None], 1)[0], painted | tentative
        foreign &= ~dilated(misfitting[None], 2)[0]
        if foreign.any():  # where two soft edges meet, they can add up to a pixel or two
            foreign &= (window_counts(foreign[None], 3)[0] > 2) | ~dilated(painted[None], 1)[0]
        if foreign.any():
            parts = Components(painted | rest | misfitting)
            owners = parts.paint(np.arange(len(parts.area), dtype=np.int32))[foreign]
            joined = parts.paint(np.bincount(owners, minlength=len(parts.area)) > 0)
            attached = surface.touches(spots, joined, surface.stencils.ink)
            if attached.any():
                painted, near = painted & ~joined, dilated(joined[None], CONTEXT)[0]
                again = despeckled(
                    surface.ink & ~painted & dilated(near[None], CONTEXT)[0],
                    (misfitting & ~joined) | stray,
                )
                rest = np.where(near, again, rest)
        rest &= ~dilated((tentative & painted)[None], 1)[0]
        ink = painted | rest
        disputed = _disputed(surface, glyphs.take(np.flatnonzero(fit.good & ~attached)))
        if disputed.any():
            ink = (ink & ~disputed) | (surface.ink & disputed)
            ink &= ~disputed | (window_counts(ink[None], 3)[0] > 2)
        return cls(ink, foreign & ~disputed, attached, trusted | (fit.alike & ~attached))


def _disputed(surface: Surface, glyphs: Baseline) -> Mask:
    """Return the pixels on which a glyph differs from a close rival, or from having no glyph."""
    (spots, leads, rivals, owners, behind), stencils = glyphs, surface.stencils
    faint = (spots.gain * surface.pixel_bits < 2 * RIVALRY) & (leads < DISPUTE)
    pixels, (height, width) = surface.painted(spots.take(faint)), stencils.ink.shape[1:]
    pairs = np.transpose([*rivals[:3], *spots.take(owners)[:3], behind < DOUBTFUL_MARK])
    for rival, x, y, own, own_x, own_y, close in pairs[behind < DISPUTE].tolist():
        left, top = min(x, own_x), min(y, own_y)
        theirs, ours = np.zeros((2, height + abs(y - own_y), width + abs(x - own_x)), dtype=bool)
        theirs[y - top :, x - left :][:height, :width] = stencils.ink[rival]
        ours[own_y - top :, own_x - left :][:height, :width] = stencils.ink[own]
        place = pixels[top : top + len(ours), left : left + ours.shape[1]]
        if np.count_nonzero(ours & theirs) > SHARED * stencils.sizes[rival]:
            place |= ours ^ theirs
        elif close:
            place |= theirs
    return pixels
