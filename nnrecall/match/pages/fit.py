"""How well the glyphs of a page fit: whether flips alone explain where they differ from it."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, grouped, median
from nnrecall.compiled import side_by_side
from nnrecall.image.filters import dilated, window_counts
from nnrecall.match.pages.spots import LEAST_RATE, Spots, Surface

EXACT = 0.04  # of a glyph's pixels differ from its stencil, flips apart, on a page of copies
ALIKE = 0.45  # and in a scan, at the most
MARK = 0.35  # of the usual ink of a stencil
CORNER = 2  # pixels in which a mark may meet its neighbour
CHANCE_BITS = 4  # flips alone fail each of these tests on one page in sixteen
SLACK_BITS = 2  # by which the bound in `_surprise` overstates a chance, at the least
WINDOWS = (2, 2), (4, 4), (8, 2), (2, 8)  # the shapes of a point, a blot and two strokes


class Fit(NamedTuple):
    exact: bool
    """Whether most of the glyphs are copies of their stencils, and not only like them."""
    alike: Mask
    """For each, whether it is such a glyph at all, and not some part of a rule or a figure."""
    misfits: Array
    """The bits by which it has too many wrong pixels."""
    marked: Mask
    """Whether its wrong pixels lie together, as a stroke too many or too few would."""
    stray: Mask
    """Ink anywhere on the page that lies so together, such as a point that was not taught."""

    @classmethod
    def of(cls, surface: Surface, spots: Spots) -> Fit:
        """Compare each glyph's ink and rim with the page, its neighbours painted in."""
        stencils, count = surface.stencils, len(spots.x)
        painted, halos = surface.painted(spots), dilated(stencils.ink, 1)
        wrong, sizes = surface.ink ^ painted, stencils.sizes[spots.stencil]
        wrong = wrong if surface.hidden is None else wrong & ~surface.hidden
        areas = np.count_nonzero(halos, axis=(1, 2))[spots.stencil]
        wrongs = surface.under(spots, wrong)
        errors = np.count_nonzero(wrongs & halos[spots.stencil], axis=(1, 2))
        beyond = (errors - surface.rate * areas) / (1 - 2 * surface.rate) / sizes
        alike = beyond < ALIKE + 3 * np.sqrt(surface.rate * areas) / sizes
        # A dot or a dash fits into any stroke, so it counts only if it stands free.
        marks = np.flatnonzero(sizes < MARK * median(stencils.sizes))
        joints = (
            surface.under(spots.take(marks), painted)
            & (halos & ~stencils.ink)[spots.stencil[marks]]
        )
        alike[marks] &= joints.sum(axis=(1, 2)) <= CORNER
        typical = _typical(beyond[beyond < ALIKE], spots.stencil[beyond < ALIKE])
        if count and typical > EXACT + _chance(surface.rate, areas, sizes):
            return cls(
                False, alike, np.full(count, np.inf), np.zeros(count, dtype=bool), painted & False
            )
        rate = max(surface.rate, LEAST_RATE)
        lost = np.count_nonzero(wrongs & stencils.ink[spots.stencil], axis=(1, 2))
        surprise = np.maximum(_surprise(errors, areas, rate), _surprise(lost, sizes, rate))
        searched = stencils.boxes.size.prod(axis=1)[spots.stencil].sum()
        dense, stray = side_by_side(
            partial(_dense, wrong, rate, searched), partial(_stray, wrong, surface.ink, rate)
        )
        marked = surface.touches(spots, dense, stencils.extents)
        misfits = surprise - math.log2(count + 1) - CHANCE_BITS + SLACK_BITS
        return cls(True, alike, misfits, marked, stray)

    @property
    def good(self) -> Mask:
        return self.alike & (self.misfits <= 0) & ~self.marked


def _typical(values: Array, stencils: Array) -> float:
    """Return the usual value. Each stencil counts once, as a rule may pass for many dashes."""
    medians = [median(values[places]) for places in grouped(stencils.tolist())]
    return sorted(medians or [np.inf])[len(medians) * 2 // 5]


def _chance(rate: float, areas: Array, sizes: Array) -> float:
    """Return three standard errors of that measure, which matter where glyphs are few."""
    return 3 * math.sqrt(rate * areas.sum()) / float(sizes.sum())


def _surprise(count: Array, total: Array, rate: float) -> Array:
    """Return by how many bits so many of the total are too many for this rate: n KL(k/n ‖ p)."""
    share = (count / total).clip(rate, 1 - 1e-9)
    bits = share * np.log2(share / rate) + (1 - share) * np.log2((1 - share) / (1 - rate))
    return np.asarray(total * bits)


def _dense(wrong: Mask, rate: float, searched: int) -> Mask:
    """Mark the middles of windows with more wrong pixels than flips give, in so many pixels."""
    dense, chance = np.zeros_like(wrong), 2.0**-CHANCE_BITS / (len(WINDOWS) * searched + 1)
    for height, width in WINDOWS:
        counts = wrong.view(np.uint8)
        for step in (1, 2, 4)[: height.bit_length() - 1]:
            counts = counts[step:] + counts[:-step]
        for step in (1, 2, 4)[: width.bit_length() - 1]:
            counts = counts[:, step:] + counts[:, :-step]
        middles = dense[height // 2 :, width // 2 :][: len(counts), : counts.shape[1]]
        middles |= counts > _most_flips(height * width, rate, chance)
    return dense


def _stray(wrong: Mask, ink: Mask, rate: float) -> Mask:
    """Return the added ink that lies closer together than flips do, anywhere on a page."""
    most = _most_flips(9, rate, 2.0**-CHANCE_BITS / wrong.size)
    middles: Mask = window_counts(wrong[None], 3)[0] > most
    return dilated(middles[None], 1)[0] & wrong & ink if middles.any() else middles


def _most_flips(pixels: int, rate: float, chance: float) -> int:
    """Return the count that flips exceed with no more than this chance."""
    tail = 0.0
    for count in range(pixels, 0, -1):
        tail += math.comb(pixels, count) * rate**count * (1 - rate) ** (pixels - count)
        if tail > chance:
            return count
    return 0
