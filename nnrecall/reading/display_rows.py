"""Finding the rows of digits in a photo of a segment display."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from nnrecall.arrays import Array, Mask
from nnrecall.reading.lines import Line, weighted_median
from nnrecall.vision.components import Components, run_lengths
from nnrecall.vision.coverage import LEAST_CONTRAST, SOLID
from nnrecall.vision.filters import opened, running
from nnrecall.vision.paper import paper_levels
from nnrecall.vision.pose import Pose
from nnrecall.vision.slant import slant_of, straighten

ROWS = 144  # every photo is brought to this height


class Relief(NamedTuple):
    """Marks on a display, level: about 1 where a segment is lit, and 0 on glass."""

    strength: Array
    pose: Pose


class Row(NamedTuple):
    """A row of digits, and its measures in pixels."""

    line: Line
    height: float
    baseline: float
    stroke: float


def reliefs(grey: Array) -> Iterator[Relief]:
    """Yield the dark marks, as of an LCD, and the light ones, as of an LED."""
    zoom = max(len(grey) / ROWS, grey.shape[1] / (16 * ROWS))
    size = max(round(grey.shape[1] / zoom), 1), max(round(len(grey) / zoom), 1)
    photo = Image.fromarray(grey).resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    smooth, unlevel = _levelled(np.asarray(photo.filter(ImageFilter.GaussianBlur(0.6))))
    for dark in True, False:
        picture = smooth if dark else ~smooth
        unglinting = opened(picture, 5, 5)
        paper = paper_levels(unglinting[None], widest=int(0.4 * ROWS))[0]
        marks = paper - np.minimum(picture, paper)
        marks -= opened(marks, 1, int(1.1 * ROWS))  # the bezel above and below
        if marks.max() < LEAST_CONTRAST:
            continue
        if dark:  # an LCD takes a share of the light that falls on it
            marks = (marks * (255 / (paper + 20.0))).astype(np.uint8)
        yield Relief(_evened(marks), Pose.upright(scale=zoom) @ unlevel)


def _levelled(photo: Array) -> tuple[Array, Pose]:
    """Turn the photo level, continuing its edges into the corners that open."""
    tilt = slant_of(photo.T, steepest=0.2)
    margin = int(abs(tilt) * max(photo.shape)) + 3
    turned, back = straighten(np.pad(photo, margin, mode="edge"), -tilt, tilt)
    height, width = photo.shape
    top = (len(turned) - height - int(abs(tilt) * width / 2)) // 2
    left = (turned.shape[1] - width) // 2
    view = turned[top : len(turned) - top, left : turned.shape[1] - left]
    return view, Pose.upright((-margin, -margin)) @ back @ Pose.upright((left, top))


def _evened(marks: Array) -> Array:
    """Divide the marks by the strength of the lit segments near them."""
    broad = opened(marks, 3, 3).astype(np.float32)
    strong = broad[broad >= 0.25 * broad.max()]
    for _ in range(3):
        full = float(np.quantile(strong, 0.7))
        strong = broad[broad >= 0.55 * full]
    glass = float(np.median(marks[(marks < 0.5 * full) & (marks > 0)].tolist() or [0]))
    near = running(np.maximum, broad[None], ROWS // 3 | 1)[0].clip(0.55 * full, 1.15 * full)
    return np.asarray((marks - glass) / (near - glass + 1))


def digit_rows(relief: Relief, level: float) -> list[Row]:
    """Return the rows of large digits, from the top. Marks weaker than `level` count as glass."""
    lit = relief.strength > level
    if not lit.any():
        return []
    if (stroke := _stroke(lit)) < 2.2:  # mere grain
        return []
    thinnest = max(round(0.35 * stroke), 1)
    lit = opened(lit, thinnest, thinnest)
    ink = ((relief.strength - level) * (255 / 0.3) + SOLID).clip(0, 255).astype(np.uint8)
    rows: list[Row] = []
    while (band := _band(lit, stroke)) and (not rows or band[1] - band[0] > 0.6 * rows[0].height):
        top, bottom = band
        banded = _only(ink, _within_band(lit, top, bottom, stroke))
        upright, unslant = straighten(banded, slant_of(banded))
        digits = _digits_among(upright >= SOLID, top, bottom, stroke)
        if _could_be_digits(digits, bottom - top):
            line = Line(_only(upright, digits), relief.pose @ unslant)
            weight = line.ink.sum() / 255 / digits.sum()
            rows.append(Row(line, bottom - top, bottom, _stroke(digits) * weight))
        lit[max(top - round(stroke), 0) : bottom + round(stroke)] = False
    return sorted(rows, key=lambda row: row.baseline)


def _could_be_digits(lit: Mask, height: int) -> bool:
    """Rule out noise, which is in too many parts, and the glass between digits, which is solid."""
    width = np.count_nonzero(lit.any(axis=0))
    solid = (
        width > 0.5 * height and lit.sum() > 0.62 * width * height and _stroke(lit) > 0.19 * height
    )
    return not solid and 0 < len(Components(lit).area) < 20 * lit.shape[1] / height


def _stroke(lit: Mask) -> float:
    """Return the thickness of a segment, away from its tips."""
    across = np.sort(np.minimum(run_lengths(lit), run_lengths(lit.T).T)[lit])
    return float(across[len(across) * 4 // 10 : len(across) * 8 // 10 + 1].mean())


def _only(ink: Array, kept: Mask) -> Array:
    """Return the ink of the marks that are kept, with their soft edges."""
    near = running(np.maximum, kept[None], 3)[0]
    return np.where(kept, ink, np.minimum(ink, SOLID - 1) * near)


def _columns_of_segments(lit: Mask, stroke: float) -> Components:
    """Join the segments that stand end to end."""
    margin = round(1.2 * stroke) + 2
    unlit = np.pad(~lit, ((margin, margin), (0, 0)), constant_values=True)
    return Components(~opened(unlit, margin, 1)[margin:-margin])


def _band(lit: Mask, stroke: float) -> tuple[int, int] | None:
    """Return the top and bottom on which most of the tall shapes agree."""
    shapes = _columns_of_segments(lit, stroke)
    tall = shapes.boxes.height > max(3.5 * stroke, ROWS / 8)
    if not tall.any():
        return None
    boxes = shapes.boxes.take(tall)
    wide = (boxes.width > 2.2 * stroke) & (boxes.width > 0.25 * boxes.height)
    weight = np.minimum(shapes.area[tall], 3 * stroke * boxes.height) * np.where(wide, 1, 0.3)
    apart = abs(boxes.top - boxes.top[:, None]) + abs(boxes.bottom - boxes.bottom[:, None])
    agree = apart < 0.25 * boxes.height[:, None]
    weight = weight * agree[(agree @ weight).argmax()]
    top, bottom = (weighted_median(side, weight) for side in (boxes.top, boxes.bottom))
    # A 1, 4 or 7 stops short of the bars of the other digits.
    bars = Components(lit).boxes
    reach = max(1.3 * stroke, 0.13 * (bottom - top))
    bars = bars.take((bars.top > top - reach) & (bars.bottom < bottom + reach))
    bars = bars.take(bars.width > max(1.8 * stroke, 0.25 * (bottom - top)))
    above, below = bars.top[bars.top < top + stroke], bars.bottom[bars.bottom > bottom - stroke]
    return round(np.median(above.tolist() or top)), round(np.median(below.tolist() or bottom))


def _within_band(lit: Mask, top: int, bottom: int, stroke: float) -> Mask:
    """Drop what lies above or below the digits, and upright bezel edges, which run past them."""
    height = bottom - top
    lit = lit & (run_lengths(lit) < 1.3 * height + 2 * stroke)
    edges = 1.13 * height + 2 < run_lengths(lit.T).T
    lit &= ~running(np.maximum, edges[None], 5)[0]
    parts = Components(lit)
    boxes = parts.boxes
    middle = (boxes.top + boxes.bottom) / 2
    overhang = np.maximum(top - boxes.top, 0) + np.maximum(boxes.bottom - bottom, 0)
    framing = (boxes.left == 0) | (boxes.right == lit.shape[1])
    bezel = overhang > np.where(framing, 0.04, 0.15) * height
    bezel &= (framing | (boxes.height > 0.3 * height)) & (boxes.width < 0.3 * height)
    inside = (middle > top) & (middle < bottom + 0.11 * height)
    lit = parts.paint(inside & ~bezel & (parts.area > 0.25 * stroke**2))
    lit[: max(top - round(0.06 * height), 0)] = False
    lit[bottom + round(0.2 * height) :] = False
    return lit


def _digits_among(lit: Mask, top: int, bottom: int, stroke: float) -> Mask:
    """Keep the digits and what belongs to them; drop the small legends on either side."""
    height = bottom - top
    shapes = _columns_of_segments(lit, stroke).boxes
    upright = shapes.height > np.maximum(0.27 * height, 1.6 * shapes.width)
    upright &= abs(shapes.width - stroke) < 0.5 * stroke
    digits = shapes.take(upright | (shapes.height > 0.45 * height))
    if not len(digits.left):
        return np.zeros_like(lit)
    parts = Components(lit)
    boxes = parts.boxes
    level = ((boxes.top + boxes.bottom) / 2 - top) / height
    before, after = digits.left.min() - boxes.right, boxes.left - digits.right.max()
    outside = np.maximum(before, after)
    flat = (boxes.width > 0.8 * boxes.height) & (boxes.height < 2 * stroke)
    sign = flat & (abs(level - 0.5) < 0.2) & (before >= 0)
    bar = flat & (boxes.width > max(0.2 * height, 1.6 * stroke)) & (outside < stroke)
    size = np.maximum(boxes.width, boxes.height)
    point = (size < 2 * stroke) & (parts.area > 0.55 * size**2) & (level > 0.85)
    # A number has one point, so beside the digits a second one is the remnant of something else.
    point &= (outside < 0.25 * height) & (size > 0.6 * stroke) & ~(point & (outside < 0)).any()
    return parts.paint((outside < 0) | sign | bar | point)
