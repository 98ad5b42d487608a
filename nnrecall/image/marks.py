"""Telling marks, such as a tick, a sign or a second shape, from damage."""

import math

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.components import Components, stretches
from nnrecall.image.filters import dilated, opened, window_counts

CHANCE_BITS = 10  # scattered flips reach this in under one picture of a thousand
WINDOW_SIDES = 1, 2, 4, 8, 16, 32
LEAST_MARK = 2  # pixels; fewer are a speck, however fine the pen
FEW_PIXELS = 20
LUCK = 3  # lone pixels may by chance be so many times fewer than their rate
FILLS = 0.4  # of the paper within a shape: so large a blot fills it in
SOLID = 0.7  # of its box, which a disc fills and a tick does not

POINT = 0.6  # square pens
LARGE_BLOT = 1.5  # strokes
FILLED = 0.95  # of its box
LEAST_LONE = 0.1  # pixels, so that no rate is 0


def stroke_widths(ink: Mask) -> Array:
    """Return twice each shape's area over its outline."""
    area = np.count_nonzero(ink, axis=(1, 2))
    pairs = ink[:, 1:] & ink[:, :-1], ink[:, :, 1:] & ink[:, :, :-1]
    joints = sum(np.count_nonzero(each, axis=(1, 2)) for each in pairs)
    outline = (4 * area - 2 * joints) * math.pi / 4  # a slope has more steps than length
    return np.asarray(2 * area / np.maximum(outline, 1))


def widest_pen(shape: tuple[int, ...]) -> float:
    """Return the width from which a stroke in a picture of this shape is a filled area."""
    return max(shape) / 12


def least_mark(pen: float) -> float:
    """Return the pixels of the least point made with a pen of this width."""
    return min(max(POINT * pen**2, LEAST_MARK), WINDOW_SIDES[-1] ** 2 / 4)


def mark_bits(stray: Mask, paper: Mask, pen: float) -> Array:
    """Return by how many bits the densest window of stray ink is too dense to be scattered flips.

    With k of its n pixels inked, at a rate p of flips on the `paper`, that is n KL(k/n ‖ p), less
    the bits that say where it is, and less `CHANCE_BITS`.
    """
    inked, area = (np.count_nonzero(each, axis=(1, 2)) for each in (stray, paper))
    bits = np.full(len(stray), -np.inf)
    if not len(rows := np.flatnonzero(inked >= least_mark(pen))):
        return bits
    p = _flip_rates(stray[rows], paper[rows])[:, None]
    k, n = _fullest_windows(stray[rows])
    q = np.clip(k / n, p, 1 - 1e-9)
    surprise = n * (q * np.log2(q / p) + (1 - q) * np.log2((1 - q) / (1 - p)))
    densest = np.where(k >= least_mark(pen), surprise, 0).max(axis=1)
    bits[rows] = densest - np.log2(area[rows] + 1) - CHANCE_BITS
    return bits


def blots(ink: Mask, shape: Mask) -> Mask:
    """Return the blots on one picture of a shape, with their rims.

    A blot is solid, and thicker than the shape's strokes. A small one must also be compact, unlike
    a stroke, and touch the shape, unlike a point. A large one may lie anywhere but loose within the
    shape, like the dot of a radio button. None may fill the shape in.
    """
    stroke, solid = stroke_widths(shape[None])[0], window_counts(ink[None], 3)[0] > 4
    outer, near = ink_boxes(shape[None]), dilated(shape[None], 1)[0]
    hollows = outer.size.prod() - np.count_nonzero(shape)
    small, large, rims = round(stroke) + 1, math.ceil(LARGE_BLOT * stroke) + 1, np.zeros_like(ink)
    for side in small, large:
        parts = Components(opened(solid, side, side) & ~shape)
        boxes, count = parts.boxes, len(parts.area)
        touching = np.bincount(parts.paint(np.arange(count) + 1)[near], minlength=count + 1)[1:] > 0
        within = ((boxes.corner > outer.corner) & (boxes.end < outer.end)).all(axis=1)
        compact = boxes.size.max(axis=1, initial=0) <= 2 * side
        placed = touching | ~within if side == large else touching & compact
        filled = np.array(
            [solid[y0:y1, x0:x1].mean() for x0, y0, x1, y1 in zip(*boxes, strict=True)]
        )
        placed &= ~within | (parts.area < FILLS * hollows)
        rims |= dilated(parts.paint(placed & (filled >= SOLID))[None], side // 2 + 1)[0]
    return rims


def is_blot(ink: Mask) -> Mask:
    """Say whether all the ink is one filled box, as any speck, strip or shadow might be."""
    filled: Mask = np.count_nonzero(ink, axis=(1, 2)) > FILLED * ink_boxes(ink).size.prod(axis=1)
    return filled


def piece_counts(ink: Mask) -> Array:
    """Count the pieces that blank rows, and those that blank columns, part: (pictures, 2)."""
    used = ink.max(axis=2), ink.max(axis=1)
    return np.stack([(each[:, 1:] > each[:, :-1]).sum(axis=1) + each[:, 0] for each in used], 1)


def surplus_pieces(ink: Mask, expected: Array) -> Mask:
    """Return of one picture's pieces the smallest, as many as it has beyond the `expected`."""
    surplus = np.zeros_like(ink)
    for lines, marked, count in (ink, surplus, expected[0]), (ink.T, surplus.T, expected[1]):
        starts, stops = stretches(lines.max(axis=1))
        areas = np.add.reduceat(np.count_nonzero(lines, axis=1), starts)
        for piece in np.argsort(-areas, kind="stable")[max(count, 1) :]:
            marked[starts[piece] : stops[piece]] |= lines[starts[piece] : stops[piece]]
    return surplus


def _flip_rates(stray: Mask, paper: Mask) -> Array:
    """Return the share of the paper that is inked, unless too few pixels stand alone for that.

    Then the ink is the mark itself, which must not pass for the noise that explains it.
    """
    around = window_counts(stray, 3)
    lone, inked = (np.count_nonzero(each, axis=(1, 2)) for each in (stray & (around == 1), stray))
    quiet = lone + np.count_nonzero(paper & (around == 0), axis=(1, 2))
    overall = (inked + 0.5) / (np.maximum(np.count_nonzero(paper, axis=(1, 2)), inked) + 1)
    at_most = np.where(quiet >= FEW_PIXELS, (LUCK * lone + LEAST_LONE) / np.maximum(quiet, 1), 1)
    return np.asarray(np.minimum(overall, at_most))


def _fullest_windows(stray: Mask) -> tuple[Array, Array]:
    """Return the most pixels in a window of each size, (pictures, sizes), and the sizes' areas."""
    fullest, areas, tall = [], [], stray.astype(np.uint16)
    for height in (side for side in WINDOW_SIDES if side <= stray.shape[1]):
        counts = tall = tall[:, height // 2 :] + tall[:, : -(height // 2)] if height > 1 else tall
        for width in (side for side in WINDOW_SIDES if side <= stray.shape[2]):
            if half := width // 2:
                counts = counts[:, :, half:] + counts[:, :, :-half]
            fullest.append(counts.max(axis=(1, 2)))
            areas.append(height * width)
    return np.stack(fullest, axis=1), np.array(areas)
