"""Stencils laid on a page, and the search for those that stand out anywhere on it."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, Mask, spans
from nnrecall.compiled import across_threads, progress
from nnrecall.image.filters import dilated
from nnrecall.image.windows import GAINS, TILE, Windows, packed, plain_seconds
from nnrecall.model.stencils import Stencils

LEAST_RATE = 0.002  # of flips: even on a clean page, one pixel proves little
GOOD_GAIN = 0.45  # of what a copy would gain
INKED_RIM = 0.45  # the share of ink around a stencil, beyond flips, from which it lies in a blot
SHARED = 0.2  # of a stencil's ink: two that share more are accounts of one thing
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
        self.hidden = hidden
        self.ink, self.rate, self.stencils, self._targets = ink, rate, stencils, targets
        self.kinds = targets[[each[0] for each in stencils.examples]]
        """The class of each stencil."""
        self.pixel_bits = math.log2(1 / max(rate, LEAST_RATE) - 1)
        """The evidence in one pixel of gain."""
        halos = dilated(stencils.ink, 1)
        self._rims = np.count_nonzero(halos, axis=(1, 2)) - stencils.sizes
        self._inks, self._both = packed(stencils.ink), packed(np.concatenate([stencils.ink, halos]))

    def using(self, stencils: Stencils) -> Surface:
        return Surface(self.ink, self.rate, stencils, self._targets, self.hidden)

    def band(self, top: int, bottom: int, left: int, right: int) -> Windows:
        """Return the windows whose corners lie in this box. They count from its corner."""
        shape = self.stencils.height, self.stencils.width
        box = np.s_[top : bottom + shape[0], left : right + shape[1]]
        return Windows(self.ink[box], None if self.hidden is None else self.hidden[box])

    def gains(self, windows: Windows, x: Array, y: Array) -> Array:
        """Return each stencil's gain in each window. One that lies in a blot gains nothing."""
        count, table = len(self._rims), windows.gains(self._both, x, y)
        gains, with_rims = table[:, :count], table[:, count : 2 * count]
        most = ((2 * INKED_RIM - 1) * (1 - 2 * self.rate) * self._rims).astype(np.int32)
        return np.where(with_rims - gains > most, -self.stencils.sizes.astype(np.int32), gains)

    def seeds(self, wanted: Mask) -> Spots:
        """Return stencils that fit too well for chance, of which no two explain the same ink.

        Only windows whose corners lie in the `wanted` tiles are tried.
        """
        stencils, width = self.stencils, self.ink.shape[1]
        chance = math.log2(self.ink.size * len(stencils.sizes)) / self.pixel_bits
        tolls = np.maximum(GOOD_GAIN * (1 - 2 * self.rate) * stencils.sizes, chance).astype(int)
        bands, found = spans(len(wanted), TILE * width, BAND_PIXELS), {}

        def search(some: slice) -> None:
            for band in bands[some]:
                found[band.start] = self._best_in_tiles(wanted[band], TILE * band.start, tolls)
                progress.report(len(found), len(bands))

        # Whether compiling pays depends on the whole page, and not on its first band.
        GAINS.choose(plain_seconds(self._inks, int(wanted.sum()) * TILE**2))
        across_threads(search, len(bands), grain=2)
        spots = Spots.join(found[band.start] for band in bands)
        order = np.argsort(tolls[spots.stencil] - spots.gain, kind="stable")
        return spots.take(order[self.apart(spots.take(order))])

    def near_ink(self, ink: Mask) -> Mask:
        """Tell the tiles from which a window reaches one with more of this ink than flips give."""
        octets = np.bitwise_count(np.packbits(ink, axis=1))
        counts, flips = octets.reshape(-1, TILE, octets.shape[1]).sum(axis=1), self.rate * TILE**2
        inked = counts > flips + 3 * math.sqrt(flips * (1 - self.rate))
        for side in self.stencils.height, self.stencils.width:
            inked = reduce(
                np.logical_or, np.moveaxis(sliding_window_view(inked, side // TILE + 1, 0), 2, 0)
            ).T
        return np.asarray(inked)

    def apart(self, spots: Spots) -> Mask:
        """Tell the spots whose ink no earlier one has taken."""
        stencils, taken = self.stencils, np.zeros_like(self.ink)
        free, most = np.zeros(len(spots.x), dtype=bool), (SHARED * stencils.sizes).tolist()
        for i, (stencil, x, y) in enumerate(np.transpose(spots[:3]).tolist()):
            window, ink = (
                taken[y : y + stencils.height, x : x + stencils.width],
                stencils.ink[stencil],
            )
            if np.count_nonzero(window & ink) <= most[stencil]:
                window |= ink
                free[i] = True
        return free

    def painted(self, spots: Spots) -> Mask:
        stencils, ink = self.stencils, np.zeros_like(self.ink)
        for stencil, x, y in np.transpose(spots[:3]).tolist():
            ink[y : y + stencils.height, x : x + stencils.width] |= stencils.ink[stencil]
        return ink

    def under(self, spots: Spots, picture: Array) -> Array:
        """Return what the window of each spot holds of a picture like the page."""
        shape = self.stencils.height, self.stencils.width
        return sliding_window_view(picture, shape)[spots.y, spots.x]

    def touches(self, spots: Spots, pixels: Mask, shapes: Mask) -> Mask:
        """Tell the spots whose shape, of which each stencil has one, covers any of these pixels."""
        return (self.under(spots, pixels) & shapes[spots.stencil]).any(axis=(1, 2))

    def _best_in_tiles(self, wanted: Mask, top: int, tolls: Array) -> Spots:
        """Return the best spot in each tile of a band, if it pays its toll."""
        rows, columns = np.nonzero(wanted)
        if not len(rows):
            return Spots.join([])
        down, across = np.divmod(np.arange(TILE**2), TILE)
        y, x = TILE * rows[:, None] + down, TILE * columns[:, None] + across
        windows = self.band(top, top + TILE * len(wanted), 0, self.ink.shape[1])
        best = windows.best_gains(self._inks, tolls, x.ravel(), y.ravel()).reshape(x.shape)
        paying = np.flatnonzero(best.any(axis=1))
        x, y = (each[paying, best[paying].argmax(axis=1)] for each in (x, y))
        gains = self.gains(windows, x, y)
        stencil = (gains - tolls).argmax(axis=1)
        spots = Spots(stencil, x, y + top, gains[np.arange(len(x)), stencil])
        return spots.take(spots.gain > tolls[stencil])
