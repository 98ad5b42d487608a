"""Telling spaces from the ordinary gaps between glyphs. Lengths are in heights of a capital."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array

USUAL_GAP = 0.26  # between the apparent edges of two letters, in most fonts
DEEPEST = 0.12  # how far into a glyph the eye counts paper as part of the gap
SPACE = 0.37  # of a proportional font
SPREAD_OUT = 0.48  # gaps as wide as this may be spaces, whatever the text of the strip says


def apparent_margins(ink: Array, unit: float) -> tuple[float, float]:
    """Return how far inside its box a glyph seems to start and end: A and T are kerned by it.

    `ink` holds the glyph's solid pixels, cut to its box.
    """
    depths = np.where(ink.any(axis=1), [ink.argmax(axis=1), ink[:, ::-1].argmax(axis=1)], unit)
    beside = max(unit - len(ink), 0)  # rows of the line that a small glyph leaves empty
    inside = np.minimum(depths / unit, DEEPEST).sum(axis=1) + beside * DEEPEST / 2
    left, right = inside / (len(ink) + beside)
    return float(left), float(right)


def bearings(
    left: Array, right: Array, margins: Array, joined: Array, neighbours: Array
) -> tuple[Array, float]:
    """Return the room that each glyph of a strip claims on its two sides, and the usual gap.

    A narrow 1 or point in a wide cell claims the paper around it, so that makes no space.
    For each glyph but the last, `neighbours` tells whether the next is in the same line, and
    `joined` whether the text has no space before it.
    """
    claims, width = -margins, right - left
    gaps = left[1:] + margins[1:, 0] - right[:-1] + margins[:-1, 1]
    if neighbours.sum() < 3:
        return claims, USUAL_GAP
    spaced = joined[neighbours].mean() < 0.5
    joined = neighbours & (joined != spaced)
    usual = float(np.median(gaps[joined]))
    gap = _without_space(usual) if spaced else usual
    cell = np.quantile(width, 0.6)
    steps = np.diff(left + right)[joined] / 2
    if width.max() > 1.45 * cell and np.ptp(steps) < 0.5 * cell and usual > SPREAD_OUT:
        return claims, gap  # a proportional font on a grid: the gaps say nothing about it
    lack = np.maximum(cell - width, 0) + 0.01
    excess = np.where(joined, np.minimum(gaps - usual, lack[:-1] + lack[1:]).clip(0), np.nan)
    room = np.full((len(width), 2), np.nan)
    room[1:, 0] = excess * lack[1:] / (lack[:-1] + lack[1:])
    room[:-1, 1] = excess * lack[:-1] / (lack[:-1] + lack[1:])
    room = np.where(np.isnan(room), room[:, ::-1], room)
    return claims + np.where(np.isnan(room), lack[:, None] / 2, room), gap


class Spacing(NamedTuple):
    """How a font sets its glyphs."""

    gap: float
    pitch: float
    least_space: float


def spacing_of(widths: Array, gaps: Array) -> Spacing:
    """Sum up the widths that a font's glyphs claim, and the gaps of their strips."""
    gap = float(np.median(gaps))
    advances = widths + (gap if gap < SPREAD_OUT else _without_space(gap))
    pitch = float(np.median(advances))
    monospaced = np.quantile(abs(advances / pitch - 1), 0.9) < 0.16
    return Spacing(gap, pitch, 0.22 if monospaced else 0.14)


def spaces_between(gaps: list[float], spacing: Spacing, unit: float) -> list[int]:
    """Count the spaces in each gap of a line whose capitals are `unit` pixels high."""
    usual = spacing.gap if spacing.gap < SPREAD_OUT else _without_space(spacing.gap)
    if gaps:  # the line may be set looser than that
        usual = min(max(sorted(gaps)[len(gaps) // 3], usual), max(usual + 0.1, spacing.gap))
    least = usual + spacing.least_space + min(0.8 / unit, 0.1)  # glyphs snap to whole pixels
    return [max(round((gap - usual) / spacing.pitch), 1) if gap > least else 0 for gap in gaps]


def _without_space(gap: float) -> float:
    return min(max(gap - SPACE, USUAL_GAP - 0.02), USUAL_GAP + 0.08)
