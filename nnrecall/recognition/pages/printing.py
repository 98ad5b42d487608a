"""Fitting the stencils to the way in which a page was printed."""

import numpy as np

from nnrecall.arrays import spans
from nnrecall.model.stencils import FAINTEST, HALF
from nnrecall.recognition.pages.spots import Spots, Surface
from nnrecall.vision.filters import dilated

SAMPLE = 2000  # seeds

PRIOR = 1.5  # copies for which the stencil itself counts


def at_its_threshold(surface: Surface, seeds: Spots) -> tuple[Surface, Spots]:
    """Cut the stencils' soft edges at the level at which the page's ink begins."""
    stencils, some = surface.stencils, seeds.take(np.arange(min(len(seeds.x), SAMPLE)))
    votes = 2.0 * surface.under(some, surface.ink).ravel() - 1
    gains = np.bincount(stencils.tones[some.stencil].ravel(), votes, 256)[::-1].cumsum()[::-1]
    levels = FAINTEST + np.flatnonzero(gains[FAINTEST:] == gains[FAINTEST:].max())
    level = int(levels[abs(levels - HALF).argmin()])
    distinct, places = stencils.redrawn(stencils.tones, level).distinct()
    return surface.using(distinct), seeds._replace(stencil=places[seeds.stencil])


def with_its_hinting(surface: Surface, spots: Spots) -> Surface:
    """Move each stencil's edges, by a pixel at most, to where most of its copies have them."""
    stencils = surface.stencils
    votes = PRIOR * (2.0 * stencils.ink - 1)
    for some in spans(len(spots.x), stencils.ink[0].size):
        part = spots.take(np.arange(len(spots.x))[some])
        np.add.at(votes, part.stencil, 2.0 * surface.under(part, surface.ink) - 1)
    ink = ~dilated(~stencils.ink, 1) | (dilated(stencils.ink, 1) & (votes > 0))
    ink = np.where(ink.any(axis=(1, 2), keepdims=True), ink, stencils.ink)
    return surface.using(stencils.redrawn(ink * np.uint8(255), HALF))
