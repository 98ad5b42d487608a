"""Cutting a sheet of paper into the shapes that stand apart on it."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Shape
from nnrecall.image.boxes import Boxes, enclose
from nnrecall.image.components import Components, ranges
from nnrecall.image.filters import dilated, window_counts
from nnrecall.image.flips import NOISY
from nnrecall.image.levels import histograms, otsu
from nnrecall.image.observation import Observation
from nnrecall.image.threshold import divided

PAPER = 0.6  # of a sheet, at the least
TWO_LEVELS = 0.25  # the overlap of ink and paper up to which a picture may be a sheet
WINDOW = 9
EDGE, PEAK = 2.5, 4.5  # standard deviations above the noise: a part's outline, and its heart
ROOM = 1.15  # times the largest example: parts are joined up to this size
SAME_ZOOM = 1.4
LEAST_SHARE = 0.5  # of the smallest example

WIDER_GAP = 1.5  # times the examples' widest, or their pen
USUAL_PARTS = 0.25  # of the large parts, if the sheet has the examples' scale
SIZE_RANK = 0.6  # by weight, of the part that gives the sheet's scale


class Habits(NamedTuple):
    """How the examples' shapes are made, in pixels."""

    least: int
    most: int
    """The longer sides of the smallest and the largest."""
    part: float
    """The usual longer side of a shape's largest part."""
    gap: float
    """How far apart the parts of one shape may lie."""

    @classmethod
    def of(cls, shapes: Mask, pen: float) -> Habits:
        parts = [boxes for each in shapes if len((boxes := Components(each).boxes).left)]
        sizes = [int(enclose(0 * each.left, each).size.max()) for each in parts] or [1]
        gaps = [_widest_gap(each) for each in parts] or [0]
        largest = np.median([each.size.max() for each in parts] or [1])
        return cls(
            min(sizes), max(sizes), float(largest), max(WIDER_GAP * max(gaps), WIDER_GAP * pen)
        )


class Segmentation(NamedTuple):
    shapes: Array
    """For each pixel the number of its shape, from 1, or 0."""
    boxes: Boxes
    zoom: float
    """Of its shapes, beside the examples."""
    noisy: bool

    @classmethod
    def of(cls, seen: Observation, habits: Habits) -> Segmentation:
        noisy = (rate := seen.flip_rate.overall) >= NOISY
        parts = Components(_dense(seen.ink, rate) if noisy else seen.ink)
        sizes = parts.boxes.size.max(axis=1, initial=0)
        zoom = 1.0 if noisy else _zoom(sizes, parts.area, habits)
        owners = _joined(parts.boxes, habits.gap * zoom, ROOM * habits.most * zoom + WINDOW * noisy)
        boxes = enclose(owners, parts.boxes)
        sides = boxes.size.max(axis=1, initial=0) / zoom
        kept = (sides >= LEAST_SHARE * habits.least) & (
            sides <= SAME_ZOOM * habits.most + WINDOW * noisy
        )
        numbers = np.where(kept, kept.cumsum(), -1 * (sides > habits.most))[owners].astype(np.int32)
        return cls(parts.paint(numbers), boxes.take(kept), zoom, noisy)

    def cut(self, pixels: Array, which: Array, frame: Shape) -> tuple[Array, Array]:
        """Return some shapes alone on paper, all in one size, and the corner of each."""
        boxes = self.boxes.take(which)
        size = np.maximum(np.ceil(np.multiply(frame[::-1], self.zoom)), boxes.size.max(axis=0) + 4)
        width, height = size = size.astype(int)
        corners = np.floor(boxes.middle - size / 2).astype(int)
        rows = (corners[:, 1, None] + np.arange(height)).clip(0, len(pixels) - 1)[:, :, None]
        columns = (corners[:, 0, None] + np.arange(width)).clip(0, pixels.shape[1] - 1)[:, None]
        crops, owners = pixels[rows, columns], self.shapes[rows, columns]
        own = owners == which[:, None, None] + 1
        others = dilated((owners != 0) & ~own, 1 + round(self.zoom)) & ~own
        for crop, foreign, owner in zip(crops, others, owners, strict=True):
            if foreign.any() and (paper := owner == 0).any():
                crop[foreign] = np.median(crop[paper], axis=0)
        return crops, corners


def is_sheet(grey: Grey) -> bool:
    """Tell ink on paper from a screen or a photograph, by a sample of the pixels."""
    levels, light = divided(grey[None])
    share = np.count_nonzero(light) / light.size
    return bool(max(share, 1 - share) >= PAPER and otsu(histograms(levels)).overlap[0] < TWO_LEVELS)


def _dense(ink: Mask, rate: float) -> Mask:
    """Return the places where ink is too dense for flips at this rate."""
    counts, pixels = window_counts(ink[None], WINDOW)[0], WINDOW**2
    usual, spread = pixels * rate + 1, np.sqrt(pixels * rate * (1 - rate))
    parts = Components(counts > usual + EDGE * spread)
    numbered, hearts = parts.paint(np.arange(len(parts.area))), counts > usual + PEAK * spread
    return parts.paint(np.bincount(numbered[hearts], minlength=len(parts.area)) > 0)


def _zoom(sizes: Array, areas: Array, habits: Habits) -> float:
    """Take the examples' own scale, unless hardly a part on the sheet has their size."""
    usual = (sizes > habits.part / SAME_ZOOM) & (sizes < habits.most * ROOM)
    if not len(sizes) or usual.sum() >= USUAL_PARTS * np.count_nonzero(areas > np.mean(areas) / 4):
        return 1.0
    order = np.argsort(sizes)
    weight = np.sqrt(areas[order]).cumsum()
    return float(sizes[order[np.searchsorted(weight, weight[-1] * SIZE_RANK)]] / habits.part)


def _gaps(boxes: Boxes, first: Array, second: Array) -> Array:
    corner, end = boxes.corner, boxes.end
    return np.asarray(
        np.maximum(corner[first] - end[second], corner[second] - end[first]).max(axis=-1)
    )


def _widest_gap(boxes: Boxes) -> float:
    """Return the widest gap that must be bridged to join all the boxes, by Prim's algorithm."""
    places = np.arange(min(len(boxes.left), 30))
    gaps, joined, widest = _gaps(boxes, places[:, None], places), places == 0, 0
    while not joined.all():
        nearest = np.where(joined, np.inf, gaps[joined].min(axis=0))
        joined[nearest.argmin()], widest = True, max(widest, nearest.min())
    return float(widest)


def _joined(boxes: Boxes, gap: float, longest: float) -> Array:
    """Number the parts by shape, joining the nearest first while the shape stays short enough."""
    order = np.argsort(boxes.left, kind="stable")
    reach = np.searchsorted(
        boxes.left[order], np.minimum(boxes.right + gap, boxes.left + longest)[order], "right"
    )
    first, second = (order[each] for each in ranges(np.arange(len(order)) + 1, reach))
    gaps = _gaps(boxes, first, second)
    near = np.flatnonzero(gaps <= gap)
    near = near[np.argsort(gaps[near], kind="stable")]
    owner, sides = list(range(len(order))), np.transpose(boxes).tolist()

    def root(part: int) -> int:
        while owner[part] != part:
            owner[part] = part = owner[owner[part]]
        return part

    for one, other in zip(
        map(root, first[near].tolist()), map(root, second[near].tolist()), strict=True
    ):
        both = [
            *map(min, sides[one][:2], sides[other][:2]),
            *map(max, sides[one][2:], sides[other][2:]),
        ]
        if max(both[2] - both[0], both[3] - both[1]) <= longest:
            owner[other], sides[one] = one, both
    return np.asarray(
        np.unique([*map(root, range(len(order)))], return_inverse=True)[1], dtype=np.intp
    )
