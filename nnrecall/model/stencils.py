"""A model's examples as stencils: their ink alone, all in one window and on one baseline."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, grouped
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.windows import TILE
from nnrecall.model.index import Index

RIM = 1  # pixels of paper around the ink
FAINTEST, HALF = 40, 128  # coverage; no threshold makes ink of less than the first
MOST_PIXELS = 1 << 22  # of all stencils
AFFORDED, EACH_CLASS = 200, 5  # examples that are tried at every pixel: in all, and at least
TOUCH = 3  # rows in which neighbours may share a pixel
TUCK = 0.4  # of the window's height: kerning and italics reach no further over a neighbour

MOST_TUCKED = 0.8  # of the narrower glyph


class Stencils:
    """Each is set against the left side of the window. Examples that look alike share one."""

    def __init__(self, tones: Array, level: int, examples: list[list[int]], corners: Array) -> None:
        self.tones, self.level = tones, level
        """How much of each pixel is covered, and the coverage from which it is ink."""
        self.examples, self.corners = examples, corners
        """Those that each stands for, and where the model's frame lies in its window."""
        self.ink: Mask = tones >= np.minimum(level, tones.max(axis=(1, 2), keepdims=True))
        self.sizes = np.count_nonzero(self.ink, axis=(1, 2))
        self.boxes: Boxes = ink_boxes(self.ink)
        self.height, self.width = tones.shape[1:]

    @classmethod
    def of(cls, index: Index) -> Stencils | None:
        """Return None for photographs, and where there are too many to try at every pixel."""
        tried = _affordable(index)
        if index.of_photographs or len(tried) * index.units > MOST_PIXELS:
            return None
        cuts = [cut for example in tried if (cut := _cut(index, example))]
        if not cuts:
            return None
        top = min(cut.top for cut in cuts) - RIM
        height = max(cut.top + len(cut.tones) for cut in cuts) + RIM - top
        width = max(cut.tones.shape[1] for cut in cuts) + 2 * RIM
        tones = np.zeros((len(cuts), height + -height % TILE, width + -width % TILE), np.uint8)
        for window, cut in zip(tones, cuts, strict=True):
            window[cut.top - top :, RIM:][: len(cut.tones), : cut.tones.shape[1]] = cut.tones
        corners = np.array([(RIM, cut.top - top) - cut.corner for cut in cuts])
        return cls(tones, HALF, [[cut.example] for cut in cuts], corners)

    def redrawn(self, tones: Array, level: int) -> Stencils:
        return Stencils(tones, level, self.examples, self.corners)

    def distinct(self) -> tuple[Stencils, Array]:
        """Join those with the same ink. Also return the new number of each."""
        alike = grouped(each.tobytes() for each in self.ink)
        firsts = [places[0] for places in alike]
        examples = [[each for place in places for each in self.examples[place]] for places in alike]
        numbers = np.empty(len(self.ink), dtype=np.intp)
        for number, places in enumerate(alike):
            numbers[places] = number
        return Stencils(self.tones[firsts], self.level, examples, self.corners[firsts]), numbers

    @cached_property
    def extents(self) -> Mask:
        """The box around each one's ink, filled."""
        left, top, right, bottom = (side[:, None, None] for side in self.boxes)
        y, x = np.indices(self.ink.shape[1:])
        return (left <= x) & (x < right) & (top <= y) & (y < bottom)

    @cached_property
    def advances(self) -> Array:
        """How far the window of the second of each pair lies from the first's, at the least."""
        columns, boxes = np.arange(self.width, dtype=np.int16), self.boxes
        ends = np.where(self.ink, columns + 1, -self.width).max(axis=2)
        starts = np.where(self.ink, columns, 2 * self.width).min(axis=2)
        reaches = np.array([np.sort(each - starts)[:, [-1, -1 - TOUCH]] for each in ends])
        clear = np.maximum(reaches[..., 0] - 1, reaches[..., 1])
        narrower = np.minimum.outer(boxes.width, boxes.width)
        tuck = np.minimum(TUCK * boxes.height.max(), MOST_TUCKED * narrower).astype(int)
        return np.asarray(np.maximum(clear, boxes.right[:, None] - boxes.left - tuck).clip(1))


def _affordable(index: Index) -> list[int]:
    """Return all the forms of a font, or else the first examples of each class."""
    each = max(AFFORDED // len(index.examples.classes), EACH_CLASS)
    places = np.arange(len(index)) - index.targets.searchsorted(index.targets)
    return [*np.flatnonzero((places < each) | bool(index.examples.metrics)).tolist()]


class _Cut(NamedTuple):
    example: int
    tones: Array
    corner: Array
    """Where they lie in the model's frame."""
    top: int
    """Counted from the baseline; or, without one, from the top of the frame."""


def _cut(index: Index, example: int) -> _Cut | None:
    grey = index.examples.greys(np.array([example]))[0]
    metrics = index.examples.metrics.get(str(example))
    ink = (grey if index.dark_paper and not metrics else ~grey).astype(np.float32)
    if not (contrast := np.ptp(ink)):
        return None
    # A glyph's tones are already those of its strip, in which it may be the palest.
    tones = ink if metrics else (ink - ink.min()) * (255 / contrast)
    left, top, right, bottom = (int(side[0]) for side in ink_boxes(tones[None] >= FAINTEST))
    corner = index.corner_of(example) + np.array([left, top])
    above = top - round(metrics[1]) if metrics else int(corner[1])
    return _Cut(example, tones[top:bottom, left:right].round().astype(np.uint8), corner, above)
