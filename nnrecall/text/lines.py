"""Finding the lines of text on a page."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, median
from nnrecall.image.boxes import Boxes, enclose
from nnrecall.image.components import Components, stretches
from nnrecall.image.coverage import SOLID, shrink, stretch
from nnrecall.image.filters import dilated, running
from nnrecall.image.pose import Pose
from nnrecall.text.slant import slant_of, straighten

TALLEST = 64  # rows; a taller line is shrunk, since no glyph needs more
ABOVE, BELOW = 1.3, 0.5  # capitals from a baseline, within which lie the middles of its parts
LOOSEST = 2.6  # capitals from one baseline to the next
BATCH = 1 << 17  # pixels

UPRIGHT = 0.04  # a smaller slant is left alone
RULED = 0.95  # of the width: a fuller row may be a rule
LOWEST, HIGHEST = 0.6, 1.3  # times the usual height, for a part that defines a line
SMALL_LETTERS, CAPITALS = 0.65, 1.1  # heights, in units, at which text has the taught zoom
DESCENT = 0.3  # of the step between lines, at the most
FOOT = 0.65  # of a band's height, from the top: its baseline lies below
LOOSE_STEP = 0.25  # of a line's pitch
HOLLOW, THIN = 0.15, 0.4  # a rule fills so little of its box, or is so thin beside a glyph
LONE_PIXEL = 0.9  # is taken off each part's size, so that specks hardly count
FOUNDING, FOUNDING_PIXELS = 0.1, 0.6  # the least size of a part that founds a line
BAR, FILLED = 2.2, 0.75  # a plain part is so much longer than wide, or so full
MOSTLY = 0.7  # of a band's parts
ACCENT, BAR_REACH, OVERLAP = 0.4, 0.15, -0.25  # of the taller of two bands that join
STACK = 0.9  # units: bars within this height are one line


class Expected(NamedTuple):
    """What a font leads one to expect, in pixels."""

    unit: float = 0
    """The height of a capital: bars and dots within that, as of =, are one line."""
    bar: float = 0
    length: float = 0
    """The thickness and the width of a glyph, such as _, of which a row looks like a rule."""


UNTAUGHT = Expected()


class Line(NamedTuple):
    """The ink of one line, and where it came from."""

    ink: Array
    pose: Pose
    """Where `ink` lies on the page."""

    def upright(self) -> Line | None:
        """Return the line with its slant undone, if it has one."""
        if abs(slant := slant_of(self.ink)) < UPRIGHT:
            return None
        ink, back = straighten(self.ink, slant)
        return Line(ink, self.pose @ back) if ink.max() >= SOLID else None


def split_lines(ink: Array, habits: Expected = UNTAUGHT) -> Iterator[Line]:
    """Yield the lines from top to bottom, without frames, rules and distant specks."""
    solid = ink >= SOLID
    counts = solid.sum(axis=1)
    rows = np.flatnonzero(counts).tolist()
    if not rows:
        return
    top, bottom = rows[0], rows[-1] + 1
    # Most pictures are one plain band of rows, with no waist between two lines and no rule.
    middle = counts[top + len(rows) // 3 : bottom - len(rows) // 3]
    plain = 8 * middle.min() > counts.max() and counts.max() < RULED * solid.any(axis=0).sum()
    if plain and len(rows) == bottom - top <= TALLEST:
        yield _line(ink, top, bottom)
        return
    parts = Components(solid)
    rules, letters = _sort_parts(parts, habits, ink.shape[1])
    if not letters.any():
        return
    if rules.any():
        ink = ink * ~running(np.maximum, parts.paint(rules)[None], 3)[0]
    owners = _owners(parts, letters, habits.unit)
    numbered = parts.paint(np.where(rules, 0, owners + 1).astype(np.int16))
    boxes = enclose(owners[letters], parts.boxes.take(letters))
    for number, (top, bottom) in enumerate(
        zip(boxes.top.tolist(), boxes.bottom.tolist(), strict=True)
    ):
        margin = (bottom - top) // 2 + 2  # for dots and soft edges
        around, top = slice(max(top - margin, 0), bottom + margin), max(top - margin, 0)
        own = numbered[around] == number + 1
        near, others = dilated(np.stack([own, (numbered[around] > 0) & ~own]), 1)
        factor = -(-len(own) // (2 * TALLEST + TALLEST // 2))
        band = shrink(ink[around] * (own | (near & ~solid[around]) | ~others), factor)
        band = stretch(band, 0, band.max())
        if len(used := np.flatnonzero((band >= SOLID).any(axis=1))):
            line = _line(band, used[0], used[-1] + 1)
            yield Line(line.ink, Pose.upright((0, top), factor) @ line.pose)


def _owners(parts: Components, letters: Mask, unit: float) -> Array:
    """Return each part's line. Brackets, accents and underscores reach too far to define one."""
    boxes, middles = parts.boxes, parts.boxes.middle[:, 1]
    usual = weighted_median(boxes.height[letters], np.sqrt(parts.area[letters]))
    ordinary = letters & (boxes.height > LOWEST * usual) & (boxes.height < HIGHEST * usual)
    bands = _join_bands(_bands(boxes.take(ordinary), parts.area[ordinary]), unit)
    band = np.searchsorted([top for top, _ in bands], boxes.top[ordinary], "right") - 1
    feet = np.array(
        [_foot(boxes.bottom[ordinary][band == i], *each) for i, each in enumerate(bands)]
    )
    capital = (
        unit
        if SMALL_LETTERS * unit < usual < CAPITALS * unit
        else max(bottom - top for top, bottom in bands)
    )
    feet, pitch = _with_gaps_filled(feet, capital)
    below = min(BELOW * capital, DESCENT * pitch)
    line = (feet + below).searchsorted(middles).clip(max=len(feet) - 1)
    lost = (middles > feet[line] + below) | (middles < feet[line] - ABOVE * capital)
    if (lost & letters).any():
        more = _join_bands(_bands(boxes.take(lost & letters), parts.area[lost & letters]), unit)
        line[lost] = len(feet) + abs(middles[lost, None] - np.mean(more, axis=1)).argmin(axis=1)
        feet = np.append(feet, np.mean(more, axis=1))
    used = np.flatnonzero(np.bincount(line[letters]))
    numbers = np.full(len(feet), -1)
    numbers[used[feet[used].argsort()]] = np.arange(len(used))
    return np.asarray(numbers[line])


def _foot(bottoms: Array, top: int, bottom: int) -> float:
    """Return where most parts of a band stand; or its bottom, if they lie above one another."""
    foot = median(bottoms) if len(bottoms) else bottom
    return foot if foot > top + FOOT * (bottom - top) else bottom


def _with_gaps_filled(feet: Array, capital: float) -> tuple[Array, float]:
    """Add the baselines that evenly spaced lines leave out, on which a ^ and a _ may stand."""
    if len(feet) < 2:
        return feet, np.inf
    if (pitch := float(np.diff(feet).min())) > LOOSEST * capital or pitch < capital:
        return feet, max(pitch, capital)
    ends = np.r_[feet[0] - 2 * pitch, feet, feet[-1] + 2 * pitch]
    steps = np.maximum((np.diff(ends) / pitch + LOOSE_STEP).astype(int), 1)
    filled = [
        np.linspace(*pair, count, endpoint=False)
        for pair, count in zip(pairwise(ends), steps, strict=True)
    ]
    return np.concatenate(filled)[1:], pitch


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


def are_rules(parts: Components, usual: float) -> Mask:
    """Tell the thin parts that are far too long for glyphs of this height."""
    width, height = parts.boxes.width, parts.boxes.height
    rules = (height > 5 * usual) | ((width > 6 * usual) & (width > 12 * parts.area / width))
    thin = (parts.area < HOLLOW * width * height) | (np.minimum(width, height) < THIN * usual)
    return rules & thin


def _sort_parts(parts: Components, habits: Expected, columns: int) -> tuple[Array, Array]:
    """Flag the rules, and the parts that are large enough to found a line."""
    width, height = parts.boxes.width, parts.boxes.height
    size = np.sqrt(parts.area)
    usual = weighted_median(np.maximum(height, np.minimum(width, 4 * height)), size - LONE_PIXEL)
    written = (abs(height - habits.bar) <= 1) & (width < columns) & bool(habits.bar)
    rules = are_rules(parts, usual) & ~written
    return rules, ~rules & (
        size >= min(FOUNDING * usual + FOUNDING_PIXELS, size[~rules].max(initial=0))
    )


def _bands(boxes: Boxes, area: Array) -> list[tuple[int, int, bool]]:
    """Return the top and bottom of each row of parts, and whether most are plain bars or dots.

    Only the middle rows of a part count, since descenders may reach into the next line.
    """
    inset = boxes.height // 6
    depth = np.bincount(boxes.top + inset, minlength=boxes.bottom.max() + 1)
    depth -= np.bincount(boxes.bottom - inset, minlength=len(depth))
    band = stretches(depth.cumsum() > 0)[0].searchsorted(boxes.top + inset, side="right") - 1
    sides = np.sort([boxes.width, boxes.height], axis=0)
    plain = (sides[1] > BAR * sides[0]) | (area > FILLED * sides.prod(axis=0))
    mostly_plain = np.bincount(band, plain) > MOSTLY * np.bincount(band)
    _, tops, _, bottoms = enclose(band, boxes)
    return list(zip(tops.tolist(), bottoms.tolist(), mostly_plain.tolist(), strict=True))


def _join_bands(bands: list[tuple[int, int, bool]], unit: float) -> list[tuple[int, int]]:
    """Join the bands that make one line: the dots of i, accents, rows of segments."""
    while len(bands) > 1:
        top, bottom, plain = np.array(bands).T
        gap, height = top[1:] - bottom[:-1], bottom - top
        tall, short = np.maximum(height[1:], height[:-1]), np.minimum(height[1:], height[:-1])
        reach = tall * np.select(
            [short < ACCENT * tall, (plain[1:] | plain[:-1]) > 0], [0.5, BAR_REACH], OVERLAP
        )
        stacked = (plain[1:] & plain[:-1] > 0) & (bottom[1:] - top[:-1] <= STACK * unit)
        reach = np.where(stacked, gap, reach)
        pair = int(np.where(gap <= reach, gap, np.inf).argmin())
        if gap[pair] > reach[pair]:
            break
        (upper, middle, first), (inner, lower, second) = bands[pair : pair + 2]
        bands[pair : pair + 2] = [(min(upper, inner), max(middle, lower), first and second)]
    return [(top, bottom) for top, bottom, _ in bands]


def weighted_median(values: Array, weights: Array) -> float:
    order = values.argsort()
    below = weights[order].cumsum()
    return float(values[order[below.searchsorted(below[-1] / 2)]])
