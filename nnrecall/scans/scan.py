"""What the net makes of a whole page: its ink, its pictures, and the places in doubt."""

import math
from functools import cached_property, reduce
from itertools import pairwise, product

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask, Shape, median
from nnrecall.compiled import across_threads
from nnrecall.engines.training import repeatable_arithmetic
from nnrecall.image.boxes import Boxes
from nnrecall.image.components import Components
from nnrecall.image.filters import box_means, closed, dilated, opened
from nnrecall.image.levels import histograms
from nnrecall.scans.net import (
    BLOCK,
    CELL,
    FLARE,
    NET,
    PIXELS,
    WIDEST_STROKE,
    Sheet,
    cell_means,
    in_cells,
)

STEPS = 8  # to a nat, in which log odds fit a byte
CHANCES = np.roll(1 / (1 + np.exp(-np.arange(-128, 128, dtype=float) / STEPS)), 128)
"""Of ink, by log odds in steps."""
TILE = 600  # cells a side at most, which bounds the memory
MARGIN = 24  # cells, by which a tile sees into its neighbours
LEAST_SKEW = 0.5  # of light marks on a dark page; grain has none
USUAL_DAMAGE = 2e-3  # the share of wrong pixels from which the net is trusted as it is
OUTLINE = 2  # pixels to each side
ROUNDS = 30
THINNEST = 2  # pixels; a stroke counts as at least so wide
BEST_STROKE = 5.5  # pixels: the middle of the widths that the net has learned
LEAST_ZOOM, MOST_ZOOM = 0.25, 2
MOST_ENLARGED = 4e6  # pixels, which bounds the time
VIVID_STROKE, VIVID_FIGURE = 0.17, 0.5  # shares of the paper's light, between two channels
NIB, FIGURE = 7, 25  # cells: the widest stroke, and the narrowest figure
SMALLEST_PICTURE = 600  # cells: about 75 pixels a side
SHADED, RUGGED = 0.85, 0.03  # shares of the light: of the paper around, and of that close by
PICTURED = 0.15  # of a shaded area: photographs have 0.2 to 1, stains and whole sheets up to 0.12


class Scan:
    """A page of grey levels, and of RGB if it has colour. Boxes and masks are in its pixels."""

    def __init__(self, grey: Grey, colours: Array | None = None) -> None:
        levels = _as_bytes(grey)
        self.shape = levels.shape
        self.negative = _has_light_ink(levels)
        if self.negative:
            levels, colours = ~levels, None if colours is None else ~colours
        self.sheet, self.colours = Sheet.of(levels, colours), colours
        self.odds, pictured = _seen(self.sheet)
        """That each pixel is ink, in `STEPS`, padded as the sheet is."""
        self.highest = self.odds
        """The odds of whichever look saw more ink."""
        if self.sheet.two_level:
            self._spare_what_is_sound()
        else:
            self._look_again()
        if colours is not None:
            pictured |= self._keep_what_is_vivid(colours)
        self.pictures = self.boxes(_pictures(self.sheet, pictured))

    @property
    def levels(self) -> Array:
        """With dark ink."""
        return self.unpadded(self.sheet.levels)

    @cached_property
    def ink(self) -> Mask:
        return self.unpadded(self.odds) > 0

    @property
    def picture_parts(self) -> list[tuple[slice, slice]]:
        return [
            np.s_[top:bottom, left:right]
            for left, top, right, bottom in zip(*self.pictures, strict=True)
        ]

    @staticmethod
    def counts(odds: Array) -> Array:
        """Return how many pixels have each of the odds, in the order of `CHANCES`."""
        counts: Array = histograms(odds.view(np.uint8).reshape(1, 1, -1))[0]
        return counts

    def unpadded(self, pixels: Array) -> Array:
        return pixels[: self.shape[0], : self.shape[1]]

    def boxes(self, cells: Boxes) -> Boxes:
        """Turn boxes of cells into boxes of pixels, and drop those that lie in the padding."""
        sides = self.shape[::-1] * 2
        boxes = Boxes(
            *(np.minimum(CELL * each, most) for each, most in zip(cells, sides, strict=True))
        )
        return boxes.take(boxes.size.min(axis=1) > 0)

    def _look_again(self) -> None:
        """Where strokes are very thin or thick, average the odds with those at a better size."""
        most = min(MOST_ZOOM, max(math.sqrt(MOST_ENLARGED / self.odds.size), 1))
        zoom = min(max(BEST_STROKE / stroke_width(self.odds > 0), LEAST_ZOOM), most)
        if round(math.log2(zoom)):
            shape = round(zoom * self.shape[0]), round(zoom * self.shape[1])
            colours = None if self.colours is None else _resized(self.colours, shape)
            odds = _seen(Sheet.of(_resized(self.levels, shape), colours))[0][: shape[0], : shape[1]]
            unsigned = _resized(odds.view(np.uint8) ^ 128, self.shape)  # as Pillow takes bytes
            own, self.highest = self.unpadded(self.odds), self.odds.copy()
            np.maximum(own, (unsigned ^ 128).view(np.int8), out=self.unpadded(self.highest))
            own[:] = (own.astype(np.int16) + unsigned - 127) >> 1

    def _keep_what_is_vivid(self, colours: Array) -> Mask:
        """Look at strokes of a pure colour in their darkest channel. Return the cells of figures.

        The net knows yellow and orange as stains, but no stain is so pure, and a highlighter's
        band is wider than a stroke and narrower than a figure.
        """
        cells = np.moveaxis(np.asarray(self.sheet.colours), 2, 0)
        least, most = (reduce(extreme, cells) for extreme in (np.minimum, np.maximum))
        lost = [
            (closed(each[None], NIB)[0] - each) / (self.sheet.white + 1) for each in (least, most)
        ]
        inked = dilated((cell_means((self.odds > 0) * np.uint8(255)) > 0)[None], 1)[0]
        if (strokes := (lost[0] - lost[1] > VIVID_STROKE) & ~inked).sum() > NIB:
            darkest = _seen(Sheet.of(reduce(np.minimum, np.moveaxis(colours, 2, 0))))[0]
            own, near = in_cells(self.odds), dilated(strokes[None], NIB // 2)[0]
            own[near] = np.maximum(own[near], in_cells(darkest)[near])
        return opened(most - least > VIVID_FIGURE * self.sheet.white, FIGURE, FIGURE)

    def _spare_what_is_sound(self) -> None:
        """Lower the odds of each change, by as much as the page has less damage than is usual.

        Its share of damage and the odds are estimated from each other in turn, away from the
        outlines, which any font may draw oddly. On a clean page both fall until nothing changes.
        """
        towards_change = np.where(self.sheet.levels > 0, np.int8(1), np.int8(-1))
        change = self.odds * towards_change
        ink = self.odds[None] > 0
        plain = change[~(dilated(ink, OUTLINE) & dilated(~ink, OUTLINE))[0]]
        counts, ratio = self.counts(plain), 1.0
        for _ in range(ROUNDS):
            chances = ratio * CHANCES / (ratio * CHANCES + 1 - CHANCES)
            ratio = min(max(counts @ chances / (plain.size + 1) / USUAL_DAMAGE, 1e-9), 1)
        lowered = (np.arange(256).astype(np.int8) + np.rint(STEPS * math.log(ratio))).clip(
            -127, 127
        )
        self.odds = self.highest = lowered.astype(np.int8)[change] * towards_change


def stroke_width(ink: Mask) -> float:
    """A stroke's area is its width times half its outline, which is π/4 of the pixels' sides."""
    sides = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return max(float(2 * np.count_nonzero(ink) / (np.pi / 4 * sides + 1)), THINNEST)


def _resized(pixels: Array, shape: Shape) -> Array:
    return np.asarray(Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BICUBIC))


def _pictures(sheet: Sheet, pictured: Mask) -> Boxes:
    """Return boxes of cells. The net knows a large picture only in places, so judge it whole."""
    paper = sheet.paper
    areas = (paper < SHADED * sheet.enclosure) | pictured
    if np.count_nonzero(pictured) < SMALLEST_PICTURE / 4:
        return Boxes.join([])
    inner = ~dilated(~areas[None], WIDEST_STROKE // 2)[0]  # any area is rugged along its edge
    rugged = np.abs(paper - box_means(paper, WIDEST_STROKE)) > RUGGED * (paper + FLARE)
    parts = Components(areas)
    shares = parts.means(pictured | (rugged & inner))
    return parts.boxes.take(np.flatnonzero((parts.area >= SMALLEST_PICTURE) & (shares > PICTURED)))


def _as_bytes(grey: Grey) -> Array:
    """A deep picture may use few of its levels. Black stays black, or grain would become ink."""
    if grey.dtype == np.uint8:
        return grey
    return np.rint(grey * (255 / max(float(grey.max()), 1e-6))).astype(np.uint8)


def _has_light_ink(levels: Array) -> bool:
    """On a negative the paper is dark, and what differs from its surroundings is lighter."""
    if median(levels[::7, ::7]) >= 128:
        return False
    cells = cell_means(levels).astype(np.float32)
    detail = cells - box_means(cells, WIDEST_STROKE)
    squares = np.square(detail)
    return bool((squares * detail).mean() > LEAST_SKEW * squares.mean() ** 1.5)


def _seen(sheet: Sheet) -> tuple[Array, Mask]:
    """Run the net tile by tile. Return the pixels' odds of ink, and the cells in pictures."""
    odds, pictured = np.empty(sheet.levels.shape, np.int8), np.empty(sheet.paper.shape, bool)
    tiles = list(product(*map(_tiles, pictured.shape)))

    def look(some: slice) -> None:
        for tile in tiles[some]:
            around = [slice(max(each.start - MARGIN, 0), each.stop + MARGIN) for each in tile]
            own = (
                slice(a.start - b.start, a.stop - b.start)
                for a, b in zip(tile, around, strict=True)
            )
            output = NET(sheet.planes(*around))[*own]
            steps = np.ceil(STEPS * output[..., :PIXELS]).clip(-127, 127).astype(np.int8)
            in_cells(odds)[tile] = steps.reshape(*output.shape[:2], CELL, CELL)
            pictured[tile] = output[..., PIXELS] > 0

    with repeatable_arithmetic():
        across_threads(look, len(tiles), grain=1)
    return odds, pictured


def _tiles(cells: int) -> list[slice]:
    """Cut a side into equal runs of whole blocks."""
    count, step = math.ceil(cells / TILE), BLOCK // CELL
    edges = (cells // step * tile // count * step for tile in range(count + 1))
    return [slice(start, stop) for start, stop in pairwise(edges)]
