"""The cells of a grid, fitted to the long straight edges and ruled lines that a picture shows."""

import numpy as np

from nnrecall.arrays import Array, Grey

REACH = 4  # pixels that a line may move: 3 by which the grid is off, and 1 of rounding
SLACK = 2  # pixels by which a line may miss even spacing, as a sudoku's thicker lines make it
BROKEN = 0.15  # the share of an edge or a rule that may be hidden
CONTRAST = 6  # grey levels; less is taken for noise
RULE_SHARE = 0.2  # of a cell; anything thicker is no ruled line
SAMPLES = 509  # places along a line at which it is looked at


def cell_spans(
    grey: Grey, box: tuple[int, int, int, int], columns: int, rows: int
) -> tuple[Array, Array]:
    """Return the (start, stop) of each column and of each row of a grid laid over `box`.

    They may reach a few pixels outside the box, and outside the picture.

    >>> [each.tolist() for each in cell_spans(np.zeros((4, 10)), (0, 0, 10, 4), 3, 1)]
    [[[0, 3], [3, 7], [7, 10]], [[0, 4]]]
    """
    left, top, width, height = box
    return (
        _spans(grey[_samples(top, height)], left, width, columns),
        _spans(grey[:, _samples(left, width)].T, top, height, rows),
    )


def _samples(start: int, length: int) -> Array:
    """Return places along the lines, short of their ends, where the box may overshoot."""
    margin = min(REACH, length // 16)
    inner = length - 2 * margin
    count = min(inner, SAMPLES)
    return start + margin + np.arange(count) * inner // count


def _spans(grey: Grey, start: int, length: int, count: int) -> Array:
    """Divide the columns. Each line is a (start, stop) too, and is empty unless it is ruled."""
    given = _rounded(np.linspace(start, start + length, count + 1))
    lines = np.column_stack([given, given])
    if reach := min(REACH, (length // count - 1) // 2):
        thickest = max(int(RULE_SHARE * length / count), 1)
        first = max(start - reach - 2 * thickest, 0)
        near = grey[:, first : start + length + reach + 2 * thickest].astype(np.float32)
        rules, edges = _rules(near, thickest), _edges(near)
        seen = np.array([_line_near(place - first, reach, rules, edges) for place in given])
        fitted = _fitted(given, seen + first, reach)
        if fitted is not None and (fitted[:-1, 1] < fitted[1:, 0]).all():
            lines = fitted
    return np.column_stack([lines[:-1, 1], lines[1:, 0]])


def _edges(grey: Array) -> Array:
    """Return the strength of the long edge before each column, or 0."""
    steps = np.quantile(np.abs(np.diff(grey, axis=1)), BROKEN, axis=0)
    texture = 2 * np.median(steps)
    return np.pad(np.where(steps > texture + CONTRAST, steps, 0), 1)


def _rules(grey: Array, thickest: int) -> Array:
    """Return the (start, stop) of each thin, unbroken line that stands out from both its sides."""
    paper = np.median(grey)
    padded = np.pad(grey, ((0, 0), (thickest, thickest)), constant_values=paper)
    before, after = padded[:, : -2 * thickest], padded[:, 2 * thickest :]
    ridge = np.maximum(np.minimum(before, after) - grey, grey - np.maximum(before, after))
    inked = np.quantile(np.abs(grey - paper), BROKEN, axis=0) > CONTRAST
    unevenness = np.quantile(np.abs(grey - np.median(grey, axis=0)), 1 - BROKEN, axis=0)
    # Ink and paper differ by far more than the ripple that JPEG leaves beside an edge.
    ruled = inked & (np.median(ridge, axis=0) > 3 * CONTRAST + unevenness)
    runs = np.flatnonzero(np.diff(np.pad(ruled, 1))).reshape(-1, 2)
    thin: Array = runs[runs[:, 1] - runs[:, 0] <= thickest]
    return thin


def _line_near(place: int, reach: int, rules: Array, edges: Array) -> tuple[float, float]:
    """Return the strongest edge within reach, or the rule that it bounds, or NaNs."""
    places = range(max(place - reach, 0), min(place + reach + 1, len(edges)))
    best = max(places, key=lambda each: (edges[each], -abs(each - place)))
    gaps = np.maximum(rules[:, 0] - best, best - rules[:, 1])
    # Crossings may break up a rule's edges, and blur may move them by a pixel.
    if len(gaps) and gaps.min() <= (1 if edges[best] else reach):
        start, stop = rules[gaps.argmin()]
        return (min(start, best), max(stop, best)) if edges[best] else (start, stop)
    return (best, best) if edges[best] else (np.nan, np.nan)


def _fitted(given: Array, seen: Array, reach: int) -> Array | None:
    """Return the lines seen and, evenly between them, the rest; or None if they make no grid."""
    steps, middles = np.arange(len(given)), seen.mean(axis=1)
    found = np.flatnonzero(np.isfinite(middles))
    inner = found[(found > 0) & (found < steps[-1])]
    if 2 * len(inner) < len(given) - 2 or (not len(inner) and len(found) < 2):
        return None
    # The outer lines are the less certain: a frame or a neighbour may lie beside the grid.
    trusted = inner if len(inner) > 1 else found
    shifts = (middles - given)[trusted]
    if len(trusted) > 1:
        even = np.polyval(np.polyfit(trusted, middles[trusted], 1), steps)
    else:
        even = given + shifts[0]
    agrees = np.maximum(seen[:, 0] - even, even - seen[:, 1]) <= SLACK
    if not agrees[trusted].all() or np.abs(even - given).max() > 2 * reach:
        return None
    return _rounded(np.where(agrees[:, None], seen, even[:, None]))


def _rounded(places: Array) -> Array:
    whole: Array = np.floor(places + 0.5).astype(np.int64)
    return whole
