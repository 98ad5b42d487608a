"""Seven-segment glyphs, drawn to measure. Lengths are in heights of a digit.

 aaa
f   b
 ggg
e   c
 ddd
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from nnrecall.arrays import Array

DIGITS = {
    "0": ["abcdef"],
    "1": ["bc"],
    "2": ["abdeg"],
    "3": ["abcdg"],
    "4": ["bcfg"],
    "5": ["acdfg"],
    "6": ["acdefg", "cdefg"],
    "7": ["abc", "abcf"],
    "8": ["abcdefg"],
    "9": ["abcdfg", "abcfg"],
}
HEIGHT = 40  # pixels
WIDTHS = 0.31, 0.36, 0.41, 0.46, 0.52, 0.58, 0.65, 0.73, 0.82
GAPS = -0.03, 0.015  # between the tips of segments: run together by blur, or apart


def segment_glyphs(stroke: float, other: str) -> Iterator[tuple[str, Array]]:
    """Yield labels and ink, `HEIGHT` rows above the baseline.

    Letters and digits with one wrong segment are drawn too, under the label `other`, so that
    an E is not taken for the nearest digit.
    """
    lit = {frozenset(form): label for label, forms in DIGITS.items() for form in forms}
    near = {form ^ {segment} for form in lit for segment in "abcdefg"} | {*map(frozenset, _LETTERS)}
    others = sorted("".join(sorted(form)) for form in near - lit.keys() if len(form) > 3)
    for width, gap in product(WIDTHS, GAPS):
        if width < 2 * stroke + 0.1:
            continue
        bars = _segments(width, stroke, gap)
        for label, forms in [*DIGITS.items(), (other, others), ("-", ["g"])]:
            for form in forms:
                yield label, np.max([bars[segment] for segment in form], axis=0)
    for weight in 0.8, 1.0, 1.25:
        side = weight * stroke
        for length in 1.8 * side, 2.4 * side:
            yield "-", _bar(0.5, 0.5, length, side, tip=0)
        for top, bottom in (0, 1), (0.04, 0.96):
            yield "1", _bar(0.5, 0.5, side, bottom - top, tip=side / 2)
    for side in 0.7 * stroke, stroke, 1.3 * stroke, 1.7 * stroke, max(stroke, 0.13):
        for drop in -side / 2, 0.02:
            yield ".", _bar(0.5, 1 + drop, side, side, tip=side / 4)
        for apart in 0.15, 0.21, 0.27:
            dots = [_bar(0.5, 0.5 + y, side, side, tip=side / 4) for y in (-apart, apart)]
            yield ":", np.max(dots, axis=0)


_LETTERS = "adef", "aefg", "abefg", "bcefg", "bcdeg", "cdeg", "defg", "abfg"  # C F P H d o t °


def _segments(width: float, stroke: float, gap: float) -> dict[str, Array]:
    half = stroke / 2
    left, centre, right = 0.1 + half, 0.1 + width / 2, 0.1 + width - half
    upper, lower = 0.25 + half / 2, 0.75 - half / 2
    across, down = (width - stroke - 2 * gap, stroke), (stroke, 0.5 - half - 2 * gap)
    places = {
        "a": (centre, half, *across),
        "b": (right, upper, *down),
        "c": (right, lower, *down),
        "d": (centre, 1 - half, *across),
        "e": (left, lower, *down),
        "f": (left, upper, *down),
        "g": (centre, 0.5, *across),
    }
    return {name: _bar(*place, tip=min(half, half + gap)) for name, place in places.items()}


def _bar(x: float, y: float, width: float, height: float, tip: float) -> Array:
    """Draw a box around (x, y), with `tip` cut off each corner."""
    centres = (np.arange(round(1.2 * HEIGHT)) + 0.5) / HEIGHT
    inside_x, inside_y = (
        width / 2 - abs(centres[:HEIGHT] - x),
        height / 2 - abs(centres[:, None] - y),
    )
    depth = np.minimum(np.minimum(inside_x, inside_y), (inside_x + inside_y - tip) / np.sqrt(2))
    return np.asarray(np.rint(255 * (depth * HEIGHT + 0.5).clip(0, 1)).astype(np.uint8))
