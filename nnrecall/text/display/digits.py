"""Reading a seven-segment display: the net's glyphs, in rows, looked at again at the best size."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array
from nnrecall.match.verdict import Evidence, excess, verdict
from nnrecall.text.display.net import CELL, HIGH_POINT, LABELS, MARKS, OTHER, seen
from nnrecall.text.glyphs import Glyph, Text

ROWS = 40  # of the net's usual view
DIGIT, LEGIBLE = 29, 17  # rows at which it reads best, and from which it misses no row
BROADEST = 0.9  # of their height; wider digits are squeezed for the second look
WIDEST, MOST_PIXELS = 2048, 60_000  # of a view, and of one at a high zoom
ZOOMS = 1, 2, 4  # at which digits are looked for
FAINT = 0.03  # a chance from which a glyph is kept in mind
LARGE = 0.6  # of the tallest digits: a lower row is a legend
BLANK = 1.7  # steps from one digit to the next, from which a blank lies between them
DOUBTFUL = 0.09  # the chance that a glyph is another, or that one was left out
SPILL = 0.2  # of a cell, for which no further cell is added
SAME_PLACE = 1.3  # cells
IN_ROW = 0.7  # of a digit's height
NEAR_DOWN, NEAR_ACROSS = 0.3, 0.13  # of that height, between two looks at one glyph
NARROWEST = 0.45  # of its height: the cell of a 1 is as wide as this
TIGHTEST, LOOSEST = 1.1, 1.7  # times a digit's width, from one to the next


class Sighting(NamedTuple):
    """What the net sees at one place. Lengths are in the picture's pixels."""

    chances: Array
    left: float
    top: float
    right: float
    bottom: float

    @property
    def label(self) -> str:
        return LABELS[1 + int(self.chances[1:].argmax())]

    @property
    def presence(self) -> float:
        return float(1 - self.chances[0])

    @property
    def is_digit(self) -> bool:
        return self.presence > 0.5 and self.label not in MARKS

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


type Sightings = list[Sighting]


def read_display(pixels: Array) -> Text:
    """Take 8-bit RGB or grey."""
    picture = Image.fromarray(pixels).convert("RGB")
    rows, scale = _survey(picture)
    lines = [_text(_pooled(row, _closer(picture, row), scale)) for row in rows]
    return Text.join(lines) if lines else Text("", [])


def _survey(picture: Image.Image) -> tuple[list[Sightings], float]:
    """Zoom in until digits show large enough that no other row of them can have been missed."""
    found: tuple[list[Sightings], float] = [], 1
    for zoom in ZOOMS:
        scale = zoom * ROWS / picture.height
        if zoom > 2 and scale**2 * picture.width * picture.height > MOST_PIXELS:
            break
        if rows := _rows(_sightings(picture, 0, picture.height, scale)):
            found = rows, scale
            if max(each.height for row in rows for each in row) * scale >= LEGIBLE:
                break
    return found


def _sightings(
    picture: Image.Image, top: float, bottom: float, scale: float, squeeze: float = 1
) -> list[Sighting]:
    """Look at a band of the picture. Of the cells that see one glyph, the surest speaks."""
    band = np.array([picture.width, bottom - top])
    cells = np.ceil(
        band * (squeeze, 1) * min(scale, WIDEST / picture.width) / CELL[::-1] - SPILL
    ).clip(1)
    width, height = size = (cells * CELL[::-1]).astype(int)
    view = picture.resize(
        (width, height), Image.Resampling.BICUBIC, (0, top, picture.width, bottom), reducing_gap=2
    )
    chances, boxes = (each.reshape(-1, each.shape[2]) for each in seen(np.asarray(view)))
    likely = np.flatnonzero(chances[:, 0] < 1 - FAINT)
    likely = likely[chances[likely, 0].argsort()]
    boxes = boxes[likely] * np.tile(band / size, 2) + [0, top, 0, top]
    found: list[Sighting] = []
    for each in map(Sighting, chances[likely], *boxes.T.tolist()):
        if not any(_same(each, other, CELL * (band / size)[::-1]) for other in found):
            found.append(each)
    return sorted(found, key=lambda each: each.x)


def _same(one: Sighting, other: Sighting, cell: Array) -> bool:
    """A point may lie within the box of a slanted digit, so only glyphs of a kind can be one."""
    if (one.label in MARKS) != (other.label in MARKS):
        return False
    down, across = max(one.height, other.height) / 2, max(one.width, other.width) / 2
    return bool(
        abs(one.y - other.y) < max(down, cell[0])
        and abs(one.x - other.x) < max(across, SAME_PLACE * cell[1])
    )


def _rows(found: list[Sighting]) -> list[Sightings]:
    """Return the rows of large digits, from the top, each with all that may belong to it."""
    chains: list[Sightings] = []
    for each in filter(lambda each: each.is_digit, found):
        beside = (row for row in chains if _level(each, row[-1]))
        if (row := next(beside, None)) is None:
            chains.append([each])
        else:
            row.append(each)
    sizes = [max(each.height for each in row) for row in chains]
    large = [row for row, size in zip(chains, sizes, strict=True) if size > LARGE * max(sizes)]
    return [_members(found, row) for row in sorted(large, key=lambda row: row[0].y)]


def _level(one: Sighting, other: Sighting) -> bool:
    return abs(one.y - other.y) < 0.5 * max(one.height, other.height)


def _members(found: list[Sighting], digits: Sightings) -> Sightings:
    """Small digits after the large ones are decimals; before them, they are a legend."""
    height = max(each.height for each in digits)
    large = [each for each in digits if each.height > LARGE * height]

    def belongs(each: Sighting) -> bool:
        nearest = min(large, key=lambda digit: abs(digit.x - each.x))
        legend = each.x < large[0].left and each.label not in MARKS and each.height < height / 2
        return abs(each.y - nearest.y) < IN_ROW * nearest.height and not legend

    return [*filter(belongs, found)]


def _closer(picture: Image.Image, row: Sightings) -> Sightings:
    digits = [each for each in row if each.is_digit]
    height = max(each.height for each in digits)
    margin = height * (ROWS / DIGIT - 1) / 2
    top = max(min(each.top for each in digits) - margin, 0)
    bottom = min(max(each.bottom for each in digits) + margin, picture.height)
    rows = _rows(_sightings(picture, top, bottom, DIGIT / max(height, 1), _squeeze(row)))
    return min(rows, key=lambda each: abs(_middle(each) - _middle(row)), default=[])


def _squeeze(row: Sightings) -> float:
    width, height = np.max([(each.width, each.height) for each in row if each.is_digit], axis=0)
    return float(min(BROADEST * height / max(width, 1), 1))


def _middle(row: Sightings) -> float:
    return float(np.mean([each.y for each in row if each.is_digit]))


def _pooled(first: Sightings, second: Sightings, scale: float) -> Sightings:
    """Average two looks at a row. A look at small or wide digits counts for less."""
    heights = [each.height for each in first if each.is_digit]
    near, nothing = np.array([NEAR_DOWN, NEAR_ACROSS]) * max(heights), np.eye(len(LABELS))[0]
    share = 0.5 * min(max(heights) * scale / DIGIT, _squeeze(first)) ** 2
    pooled, waiting = [], list(first)
    for each in second:
        twins = (i for i, other in enumerate(waiting) if _same(each, other, near))
        twin = min(twins, key=lambda i: abs(waiting[i].x - each.x), default=None)
        before = nothing if twin is None else waiting.pop(twin).chances
        pooled.append(each._replace(chances=share * before + (1 - share) * each.chances))
    pooled += [
        each._replace(chances=share * each.chances + (1 - share) * nothing) for each in waiting
    ]
    return sorted(pooled, key=lambda each: each.x)


def _text(row: Sightings) -> Text:
    shown = [each for each in row if each.presence > 0.5]
    missed = max((each.presence for each in row if each.presence <= 0.5), default=0)
    evidence = [
        Evidence(excess(missed, DOUBTFUL), rival=excess(1 - each.chances.max(), DOUBTFUL))
        for each in shown
    ]
    return Text.of(list(map(_glyph, shown, evidence)), _blanks(shown))


def _glyph(found: Sighting, evidence: Evidence) -> Glyph:
    left, top, right, bottom = (max(round(side), 0) for side in found[1:])
    box = left, top, right - left, bottom - top
    if found.label in (OTHER, HIGH_POINT):
        nearest = sorted(LABELS[1 + i] for i in np.argsort(-found.chances[1:11])[:3])
        return Glyph(None, nearest, "unknown", box, verdict(0).doubt)
    status, doubt = verdict(1, evidence)
    return Glyph(found.label, [found.label], status, box, doubt)


def _blanks(row: Sightings) -> list[int]:
    """Count the blank digits before each glyph. A 1 stands at the right, so measure from there."""
    places = [place for place, each in enumerate(row) if each.is_digit]
    steps = np.diff([row[place].right for place in places])
    widest = max((max(each.width, NARROWEST * each.height) for each in row), default=1)
    pitch = np.clip(steps.min(initial=math.inf), TIGHTEST * widest, LOOSEST * widest)
    counts = [0] * len(row)
    for place, step in zip(places[1:], steps / pitch, strict=True):
        if step > BLANK and row[place - 1].label not in ("-", ":"):
            counts[place] = max(round(step) - 1, 1)
    return counts
