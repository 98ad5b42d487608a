"""Stencils laid on a page, and the search for those that stand out anywhere on it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, Mask, grouped, repeats, spans
from nnrecall.compiled import across_threads, progress
from nnrecall.image.filters import dilated
from nnrecall.image.voting import mostly_inked
from nnrecall.image.windows import GAINS, TILE, Windows, in_tiles, packed, plain_seconds
from nnrecall.model.stencils import Stencils

LEAST_RATE = 0.002  # of flips: even on a clean page, one pixel proves little
GOOD_GAIN = 0.45  # of what a copy would gain
INKED_RIM = 0.45  # the share of ink around a stencil, beyond flips, from which it lies in a blot
SHARED = 0.2  # of a stencil's ink: two that share more are accounts of one thing
SOLID = 0.85  # of a window: with so much ink, it holds no glyph
BAND_PIXELS = 1 << 19


class Spots(NamedTuple):
    """One entry for each stencil, with the corner of its window."""

    stencil: Array
    x: Array
    y: Array
    gain: Array
    """In pixels."""

    @classmethod
    def join(cls, parts: Iterable[Spots]) -> Spots:
        none = cls(*np.zeros((4, 0), np.intp))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, which: Array) -> Spots:
        return Spots(*(each[which] for each in self))


class Surface:
    """A page's ink, with a margin of paper, and the stencils that are tried on it."""

    def __init__(
        self, ink: Mask, rate: float, stencils: Stencils, targets: Array, hidden: Mask | None = None
    ) -> None:
        self.ink, self.hidden, self.rate, self._targets = ink, hidden, rate, targets
        self.pixel_bits = math.log2(1 / max(rate, LEAST_RATE) - 1)
        """The evidence in one pixel of gain."""
        self._windows = Windows(ink, hidden)
        self._solid = mostly_inked(ink, np.ones_like(stencils.ink[:1]), SOLID - rate / 2)
        self.use(stencils)

    def use(self, stencils: Stencils) -> None:
        self.stencils, rate = stencils, self.rate
        self.kinds = self._targets[[each[0] for each in stencils.examples]]
        """The class of each stencil."""
        chance = math.log2(self.ink.size * len(stencils.sizes)) / self.pixel_bits
        self.tolls = np.maximum(GOOD_GAIN * (1 - 2 * rate) * stencils.sizes, chance).astype(int)
        """The gain from which each fits too well for chance."""
        self._offsets = [np.argwhere(each) @ (self.ink.shape[1], 1) for each in stencils.ink]
        """Of each stencil's ink from its corner, in the flattened page."""
        rims = dilated(stencils.ink, 1) & ~stencils.ink
        self._rims, self._banks = in_tiles(rims), packed(stencils.ink)
        self._most_in_rim = (INKED_RIM * (1 - 2 * rate) + rate) * rims.sum(axis=(1, 2))

    def gains(self, x: Array, y: Array) -> Array:
        """Return shape (windows, stencils)."""
        return self._windows.gains(self._banks, x, y)

    def stand_free(self, spots: Spots) -> Mask:
        """Tell the spots that lie in no blot."""
        inked = self._windows.ink_under(self._rims[spots.stencil], spots.x, spots.y)
        return inked <= self._most_in_rim[spots.stencil]

    def seeds(self, ink: Mask, sought: Mask, share: float) -> Spots:
        """Return stencils that fit too well for chance, of which no two explain the same ink.

        Only those windows are tried in which this `ink` covers a `share` of some shape `sought`.
        """
        stencils, width = self.stencils, self.ink.shape[1]
        windows = mostly_inked(ink, sought, share) > self._solid
        windows = windows[: len(ink) - stencils.height, : width - stencils.width]
        bands, found = spans(len(windows), width, BAND_PIXELS), {}

        def search(some: slice) -> None:
            for band in bands[some]:
                y, x = np.divmod(np.flatnonzero(windows[band]), windows.shape[1])
                found[band.start] = self._best_in_tiles(x, y + band.start)
                progress.report(len(found), len(bands))

        # Whether compiling pays depends on the whole page, and not on its first band.
        GAINS.choose(plain_seconds(self._banks, int(np.count_nonzero(windows))))
        across_threads(search, len(bands), grain=2)
        spots = Spots.join(found[band.start] for band in bands)
        order = np.argsort(self.tolls[spots.stencil] - spots.gain, kind="stable")
        return spots.take(order[self.apart(spots.take(order))])

    def apart(self, spots: Spots) -> Mask:
        """Tell the spots whose ink no earlier one has taken."""
        taken, free = np.zeros(self.ink.size, bool), np.zeros(len(spots.x), bool)
        corners, most = self._corners(spots).tolist(), (SHARED * self.stencils.sizes).tolist()
        for i, stencil in enumerate(spots.stencil.tolist()):
            window, own = taken[corners[i] :], self._offsets[stencil]
            if np.count_nonzero(window.take(own)) <= most[stencil]:
                window[own] = free[i] = True
        return free

    def painted(self, spots: Spots) -> Mask:
        ink, corners = np.zeros_like(self.ink), self._corners(spots)
        for alike in grouped(spots.stencil.tolist()):
            ink.put(corners[alike, None] + self._offsets[spots.stencil[alike[0]]], True)
        return ink

    def under(self, spots: Spots, picture: Array) -> Array:
        """Return what the window of each spot holds of a picture like the page."""
        shape = self.stencils.height, self.stencils.width
        return sliding_window_view(picture, shape)[spots.y, spots.x]

    def touches(self, spots: Spots, pixels: Mask, shapes: Mask) -> Mask:
        """Tell the spots whose shape, of which each stencil has one, covers any of these pixels."""
        if not pixels.any():
            return np.zeros(len(spots.x), bool)
        return (self.under(spots, pixels) & shapes[spots.stencil]).any(axis=(1, 2))

    def _corners(self, spots: Spots) -> Array:
        return np.ravel_multi_index((spots.y, spots.x), self.ink.shape)

    def _best_in_tiles(self, x: Array, y: Array) -> Spots:
        """Return the best spot among the windows in each tile, if it pays its toll."""
        tolls = self.tolls
        best = self._windows.best_gains(self._banks, tolls, x, y)
        order = (paying := np.flatnonzero(best))[np.argsort(-best[paying], kind="stable")]
        tiles = y[order] // TILE * self.ink.shape[1] + x[order] // TILE
        x, y = (each[order[repeats(tiles) == 0]] for each in (x, y))
        place, stencil = np.nonzero((gains := self.gains(x, y)) > tolls)
        spots = Spots(stencil, x[place], y[place], gains[place, stencil])
        order = np.argsort(tolls[stencil] - spots.gain, kind="stable")
        order = order[self.stand_free(spots)[order]]
        return spots.take(order[repeats(place[order]) == 0])
