"""Telling spaces from the ordinary gaps between glyphs. Lengths are in heights of a capital."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, median

USUAL_GAP = 0.26  # between the apparent edges of two letters, in most fonts
DEEPEST = 0.12  # how far into a glyph the eye counts paper as part of the gap
DOUBTFUL = 0.04  # beyond the least space; and half as much short of it
UNSPACED = -1.0  # stands for the gap, where transcripts leave out even the widest spaces
BODY, HOOK = 0.72, 0.1  # the height of small letters, and how far an overhang counts
SPACE = 0.37  # of a proportional font
SPREAD_OUT = 0.48  # gaps as wide as this may be spaces, whatever the text of the strip says

CELL_RANK = 0.6  # the share of the glyphs that are narrower than the usual cell
SAME_STEP, MOST_STEPS = 0.13, 0.75  # a strip is monospaced if so many steps are so alike
LEAST_LACK = 0.01  # so that two full glyphs share a gap evenly
SAME_ADVANCE = 0.16  # and a font, if MOST_ADVANCES are so alike
MOST_ADVANCES = 0.8
PRIOR_CELLS = 0.3  # for which the expected pitch counts
TIGHTER = 0.08  # a line may be set so much tighter than its strip
LOOSER = 0.1  # or looser
# By which a space exceeds the usual gap, with a pixel's rounding.
MONOSPACED_EXCESS, EXCESS, ROUNDING, MOST_ROUNDING = 0.22, 0.14, 0.8, 0.1
NARROW = 0.61  # a gap with a space in it, in all but a few fonts
TIGHTEST, LEAST_EXCESS = 0.1, 0.12
BELOW_USUAL, ABOVE_USUAL = 0.02, 0.08  # within which fonts' gaps lie


def apparent_edges(ink: Mask, unit: float, baseline: float, slant: float) -> list[float]:
    """Return a glyph's left and right when set upright, and where it seems to start and end.

    The eye puts those further in, which is why A and T are kerned. What hangs below the line, as
    the tail of a j, or rises above the small letters, does not keep a neighbour away.
    """
    rows = np.flatnonzero(ink.any(axis=1))
    lean = slant * (rows + 0.5 - baseline + unit / 3)
    starts = ink[rows].argmax(axis=1) - lean
    stops = ink.shape[1] - ink[rows, ::-1].argmax(axis=1) - lean
    if (body := (rows < baseline) & (rows >= baseline - BODY * unit)).sum() > unit / 2:
        hook = HOOK * unit
        starts = starts.clip(starts[body].min() - hook)
        stops = stops.clip(max=stops[body].max() + hook)
    left, right = starts.min(), stops.max()
    span = rows[-1] + 1 - rows[0]
    beside = max(unit - span, 0)  # rows of the line that a small glyph leaves empty
    depths = np.minimum([starts - left, right - stops], DEEPEST * unit).sum(axis=1)
    inside = (depths + (span - len(rows) + beside / 2) * DEEPEST * unit) / (span + beside)
    return [left, right, left + inside[0], right - inside[1]]


def bearings(edges: Array, joined: Array, neighbours: Array, digits: Mask) -> tuple[Array, float]:
    """From the `apparent_edges` in a strip, return the room claimed beyond them, and the usual gap.

    A narrow 1 or point in a wide cell claims the paper around it, so that makes no space.
    For each glyph but the last, `neighbours` tells whether the next is in the same line, and
    `joined` whether the text has no space before it.
    """
    left, right, start, end = edges.T
    claims, width, gaps = np.zeros((len(edges), 2)), right - left, start[1:] - end[:-1]
    if neighbours.sum() < 3:
        return claims, USUAL_GAP
    spaced = joined[neighbours].mean() < 0.5
    joined = neighbours & (joined != spaced)
    usual = float(np.median(gaps[joined]))
    gap = _without_space(usual) if spaced else usual
    cell = np.quantile(width, CELL_RANK)
    steps = np.diff(left + right)[joined] / 2
    telling = ~(digits[1:] & digits[:-1])[joined]
    if (
        spaced
        and telling.any()
        and np.mean(abs(steps[telling] / median(steps) - 1) < SAME_STEP) >= MOST_STEPS
    ):
        gap = usual - float(steps.mean()) / 2  # the font is monospaced, so a space is half a step
    lack = np.maximum(cell - width, 0) + LEAST_LACK
    excess = np.where(joined, np.minimum(gaps - usual, lack[:-1] + lack[1:]).clip(0), np.nan)
    room = np.full((len(width), 2), np.nan)
    room[1:, 0] = excess * lack[1:] / (lack[:-1] + lack[1:])
    room[:-1, 1] = excess * lack[:-1] / (lack[:-1] + lack[1:])
    room = np.where(np.isnan(room), room[:, ::-1], room)
    return np.where(np.isnan(room), lack[:, None] / 2, room), gap


class Spacing(NamedTuple):
    """How a font sets its glyphs."""

    gap: float
    pitch: float
    monospaced: bool
    unspaced: bool


def spacing_of(widths: Array, gaps: Array, digits: Mask) -> Spacing:
    """Sum up the widths that a font's glyphs claim, and the gaps of their strips."""
    gap = median(gaps)
    advances = widths + (gap if gap < SPREAD_OUT else _without_space(gap))
    pitch = median(advances)
    even = abs(advances / pitch - 1) < SAME_ADVANCE
    # Digits are of one width in most fonts, so only other glyphs can show that all are.
    shown = not digits.all() and bool(even[~digits].mean() >= MOST_ADVANCES)
    return Spacing(gap, pitch, shown and bool(even.mean() >= MOST_ADVANCES), gap == UNSPACED)


def cell_pitch(steps: Array, pitch: float) -> float:
    """Fit the width of a cell to the steps between glyphs, from the short ones up."""
    for longest in 1, 3, np.inf:
        cells = (steps / pitch).round()
        if (short := (cells >= 1) & (cells <= longest)).any():
            pitch = float(
                (steps[short].sum() + PRIOR_CELLS * pitch) / (cells[short].sum() + PRIOR_CELLS)
            )
    return pitch


def spaces_between(gaps: list[float], spacing: Spacing, unit: float) -> tuple[list[int], bool]:
    """Count the spaces in each gap of a line, and say whether one is in doubt."""
    usual = spacing.gap if spacing.gap < SPREAD_OUT else _without_space(spacing.gap)
    spaced, usual = usual + SPACE, max(usual, USUAL_GAP - BELOW_USUAL)
    if ranked := sorted(gaps):  # the line may be set looser, or show by its length to be tighter
        tightest = (
            max(min(usual, ranked[len(gaps) // 2]), usual - TIGHTER) if len(gaps) > 11 else usual
        )
        usual = min(max(ranked[len(gaps) // 3], tightest), max(usual + LOOSER, spacing.gap))
    least = (
        usual
        + (MONOSPACED_EXCESS if spacing.monospaced else EXCESS)
        + min(ROUNDING / unit, MOST_ROUNDING)
    )
    below = DOUBTFUL / 2
    if not spacing.monospaced and spaced < NARROW:  # then a pixel's rounding can hide a space
        least = min(least, max((usual + spaced) / 2 + below, usual + LEAST_EXCESS))
        below = max(below, min(NARROW - spaced, 1 / unit))
    counts = [max(round((gap - usual) / spacing.pitch), 1) if gap > least else 0 for gap in gaps]
    return counts, any(-below < gap - least < DOUBTFUL for gap in gaps)


def _without_space(gap: float) -> float:
    """Return a strip's gap less a space, within the gaps that fonts have."""
    return min(max(gap - SPACE, TIGHTEST), USUAL_GAP + ABOVE_USUAL)
