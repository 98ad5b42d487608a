"""Finding the lines of text on a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.vision.components import Components, stretches
from nnrecall.vision.coverage import SOLID, shrink, stretch
from nnrecall.vision.filters import running

TALLEST = 64  # rows; a taller line is shrunk, since no glyph needs more
BATCH = 1 << 17  # pixels


class Line(NamedTuple):
    """The ink of one line, and where it came from."""

    ink: Array
    to_page: Array
    """The 3 x 3 matrix that takes a point (x, y, 1) of `ink` to the page."""


def placement(left: float = 0, top: float = 0, zoom: float = 1) -> Array:
    """Return the matrix that enlarges by `zoom`, then moves the origin to (left, top)."""
    return np.array([[zoom, 0, left], [0, zoom, top], [0, 0, 1]], dtype=float)


def split_lines(ink: Array) -> Iterator[Line]:
    """Yield the lines from top to bottom, without frames, rules and distant specks."""
    solid = ink >= SOLID
    counts = solid.sum(axis=1)
    rows = np.flatnonzero(counts).tolist()
    if not rows:
        return
    top, bottom = rows[0], rows[-1] + 1
    # Most pictures are one plain band of rows, too low for frames and with no long rule.
    if len(rows) == bottom - top <= TALLEST and counts.max() < 0.95 * solid.any(axis=0).sum():
        yield _line(ink, top, bottom)
        return
    parts = Components(solid)
    rules, letters = _sort_parts(parts)
    if rules.any():
        ink = ink * ~running(np.maximum, parts.paint(rules)[None], 3)[0]
    depth = np.bincount(parts.boxes.top[letters], minlength=len(ink) + 1)
    depth -= np.bincount(parts.boxes.bottom[letters], minlength=len(ink) + 1)
    for top, bottom in _with_margins(_join_bands(*stretches(depth.cumsum() > 0)), len(ink)):
        factor = -(-(bottom - top) // (3 * TALLEST))
        band = shrink(ink[top:bottom], factor)
        band = stretch(band, 0, band.max())
        if len(used := np.flatnonzero((band >= SOLID).any(axis=1))):
            line = _line(band, used[0], used[-1] + 1)
            yield Line(line.ink, placement(0, top, factor) @ line.to_page)


def similar_batches(lines: Sequence[Line]) -> Iterator[list[int]]:
    """Group the indices of lines that are about as high, in batches of bounded size."""
    batch: list[int] = []
    width = 0
    for index in sorted(range(len(lines)), key=lambda index: len(lines[index].ink)):
        rows, columns = lines[index].ink.shape
        if batch and (rows * (width + columns) > BATCH or rows > 2 * len(lines[batch[0]].ink)):
            yield batch
            batch, width = [], 0
        batch.append(index)
        width += columns
    if batch:
        yield batch


def _line(ink: Array, top: int, bottom: int) -> Line:
    """Cut out these rows, with those on either side that may hold soft edges."""
    top = max(top - 2, 0)
    return Line(ink[top : bottom + 2], placement(0, top))


def _sort_parts(parts: Components) -> tuple[Array, Array]:
    """Flag the parts that are far too long for glyphs, and those large enough to found a line."""
    width, height = parts.boxes.width, parts.boxes.height
    size = np.sqrt(parts.area)
    usual = weighted_median(np.maximum(height, np.minimum(width, 4 * height)), size - 0.9)
    rules = (height > 5 * usual) | ((width > 6 * usual) & (width > 12 * parts.area / width))
    rules &= (parts.area < 0.15 * width * height) | (np.minimum(width, height) < 0.4 * usual)
    return rules, ~rules & (size >= min(0.1 * usual + 0.6, size[~rules].max(initial=0)))


def _join_bands(tops: Array, bottoms: Array) -> list[tuple[int, int]]:
    """Join the bands of rows that make one line: the dots of i, accents, rows of segments."""
    bands = list(zip(tops.tolist(), bottoms.tolist(), strict=True))
    while len(bands) > 1:
        top, bottom = np.array(bands).T
        gap, height = top[1:] - bottom[:-1], bottom - top
        tall, short = np.maximum(height[1:], height[:-1]), np.minimum(height[1:], height[:-1])
        apartness = gap / tall / np.where(short < 0.4 * tall, 0.5, 0.13)
        closest = int(apartness.argmin())
        if apartness[closest] > 1:
            break
        bands[closest : closest + 2] = [(bands[closest][0], bands[closest + 1][1])]
    return bands


def _with_margins(bands: list[tuple[int, int]], rows: int) -> Iterator[tuple[int, int]]:
    """Widen each band for its dots and soft edges, at most halfway to its neighbours."""
    for index, (top, bottom) in enumerate(bands):
        above = (bands[index - 1][1] + top) // 2 if index else 0
        below = (bottom + bands[index + 1][0]) // 2 if index + 1 < len(bands) else rows
        yield max(above, 2 * top - bottom - 2), min(below, 2 * bottom - top + 2)


def weighted_median(values: Array, weights: Array) -> float:
    order = values.argsort()
    below = weights[order].cumsum()
    return float(values[order[below.searchsorted(below[-1] / 2)]])
