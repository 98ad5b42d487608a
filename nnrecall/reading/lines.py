"""Finding the lines of text on a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.vision.boxes import Boxes, enclose
from nnrecall.vision.components import Components, stretches
from nnrecall.vision.coverage import SOLID, shrink, stretch
from nnrecall.vision.filters import running
from nnrecall.vision.pose import Pose
from nnrecall.vision.slant import slant_of, straighten

TALLEST = 64  # rows; a taller line is shrunk, since no glyph needs more
BATCH = 1 << 17  # pixels


class Line(NamedTuple):
    """The ink of one line, and where it came from."""

    ink: Array
    pose: Pose
    """Where `ink` lies on the page."""

    def upright(self) -> "Line | None":
        """Return the line with its slant undone, if it has one."""
        if abs(slant := slant_of(self.ink)) < 0.04:
            return None
        ink, back = straighten(self.ink, slant)
        return Line(ink, self.pose @ back) if ink.max() >= SOLID else None


def split_lines(ink: Array, unit: float = 0) -> Iterator[Line]:
    """Yield the lines from top to bottom, without frames, rules and distant specks.

    `unit` is the expected height of a capital: bars and dots within that, as of =, are one line.
    """
    solid = ink >= SOLID
    counts = solid.sum(axis=1)
    rows = np.flatnonzero(counts).tolist()
    if not rows:
        return
    top, bottom = rows[0], rows[-1] + 1
    # Most pictures are one plain band of rows, with no waist between two lines and no rule.
    middle = counts[top + len(rows) // 3 : bottom - len(rows) // 3]
    plain = 8 * middle.min() > counts.max() and counts.max() < 0.95 * solid.any(axis=0).sum()
    if plain and len(rows) == bottom - top <= TALLEST:
        yield _line(ink, top, bottom)
        return
    parts = Components(solid)
    rules, letters = _sort_parts(parts)
    if not letters.any():
        return
    if rules.any():
        ink = ink * ~running(np.maximum, parts.paint(rules)[None], 3)[0]
    bands = _join_bands(_bands(parts.boxes.take(letters), parts.area[letters]), unit)
    for top, bottom in _with_margins(bands, len(ink)):
        factor = -(-(bottom - top) // (3 * TALLEST))
        band = shrink(ink[top:bottom], factor)
        band = stretch(band, 0, band.max())
        if len(used := np.flatnonzero((band >= SOLID).any(axis=1))):
            line = _line(band, used[0], used[-1] + 1)
            yield Line(line.ink, Pose.upright((0, top), factor) @ line.pose)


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
    return Line(ink[top : bottom + 2], Pose.upright((0, top)))


def _sort_parts(parts: Components) -> tuple[Array, Array]:
    """Flag the parts that are far too long for glyphs, and those large enough to found a line."""
    width, height = parts.boxes.width, parts.boxes.height
    size = np.sqrt(parts.area)
    usual = weighted_median(np.maximum(height, np.minimum(width, 4 * height)), size - 0.9)
    rules = (height > 5 * usual) | ((width > 6 * usual) & (width > 12 * parts.area / width))
    rules &= (parts.area < 0.15 * width * height) | (np.minimum(width, height) < 0.4 * usual)
    return rules, ~rules & (size >= min(0.1 * usual + 0.6, size[~rules].max(initial=0)))


def _bands(boxes: Boxes, area: Array) -> list[tuple[int, int, bool]]:
    """Return the top and bottom of each row of parts, and whether most are plain bars or dots.

    Only the middle rows of a part count, since descenders may reach into the next line.
    """
    inset = boxes.height // 6
    depth = np.bincount(boxes.top + inset, minlength=boxes.bottom.max() + 1)
    depth -= np.bincount(boxes.bottom - inset, minlength=len(depth))
    band = stretches(depth.cumsum() > 0)[0].searchsorted(boxes.top + inset, side="right") - 1
    sides = np.sort([boxes.width, boxes.height], axis=0)
    plain = (sides[1] > 2.2 * sides[0]) | (area > 0.75 * sides.prod(axis=0))
    mostly_plain = np.bincount(band, plain) > 0.7 * np.bincount(band)
    _, tops, _, bottoms = enclose(band, boxes)
    return list(zip(tops.tolist(), bottoms.tolist(), mostly_plain.tolist(), strict=True))


def _join_bands(bands: list[tuple[int, int, bool]], unit: float) -> list[tuple[int, int]]:
    """Join the bands that make one line: the dots of i, accents, rows of segments."""
    while len(bands) > 1:
        top, bottom, plain = np.array(bands).T
        gap, height = top[1:] - bottom[:-1], bottom - top
        tall, short = np.maximum(height[1:], height[:-1]), np.minimum(height[1:], height[:-1])
        reach = tall * np.select(
            [short < 0.4 * tall, (plain[1:] | plain[:-1]) > 0], [0.5, 0.15], -0.25
        )
        stacked = (plain[1:] & plain[:-1] > 0) & (bottom[1:] - top[:-1] <= 0.9 * unit)
        reach = np.where(stacked, gap, reach)
        pair = int(np.where(gap <= reach, gap, np.inf).argmin())
        if gap[pair] > reach[pair]:
            break
        (upper, middle, first), (inner, lower, second) = bands[pair : pair + 2]
        bands[pair : pair + 2] = [(min(upper, inner), max(middle, lower), first and second)]
    return [(top, bottom) for top, bottom, _ in bands]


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
