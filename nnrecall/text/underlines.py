"""Taking underlines and a table's rules out of text that they touch."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.components import Components, stretches
from nnrecall.image.coverage import SOLID
from nnrecall.image.filters import opened

LONG, THICK = 1.5, 0.2  # of the text's height: a rule is longer than any glyph, and thinner
SHORTEST, COVER = 0.4, 0.65  # of that height, for a piece of one; and of the inked columns
TALLEST = 40  # pixels; taller ink is of several lines


class Rule(NamedTuple):
    """Where a line lies, in rows."""

    drop: int
    """From the baseline of the text above it."""
    thickness: int


def without_rules(ink: Array) -> tuple[Array, Rule] | None:
    """Return coverage without long level lines, and where the first lay; or None if it has none."""
    height = min(int((ink >= SOLID).any(axis=1).sum()), TALLEST)
    if not height:
        return None
    # A browser leaves gaps in an underline, so one that is long as a whole counts, in all its row.
    lines = opened(ink, 1, max(round(SHORTEST * height), 4))
    lines *= ~opened(lines >= SOLID, max(round(THICK * height), 3) + 1, 1)
    length = np.count_nonzero(lines >= SOLID, axis=1)
    cover = length / np.count_nonzero((ink >= SOLID).any(axis=0))
    rows = opened(lines >= SOLID, 1, round(LONG * height)).any(axis=1)
    rows |= (cover > COVER) & (length > LONG * height)
    if not rows.any():
        return None
    soft = np.count_nonzero(lines >= SOLID / 4, axis=1) > length.max() / 2
    ruled = (rows | soft & (np.roll(rows, 1) | np.roll(rows, -1)))[:, None]
    unruled, (top, *_), (foot, *_) = bridged(ink, ruled), *stretches(ruled.any(axis=1))
    _, tops, _, feet = Components(unruled >= SOLID).boxes
    crossed = (tops < top - THICK * height) & (feet > foot + THICK * height)
    if 2 * np.count_nonzero(crossed) > len(feet):
        return None  # the text is struck out
    feet = feet[(feet <= foot) & (feet > top - height)]
    return unruled, Rule(int(top - np.bincount(feet, minlength=1).argmax()), int(foot - top))


def bridged(ink: Array, hidden: Mask) -> Array:
    """Fill in what is hidden: a stroke goes on there if it shows both above and below."""
    rows, padded = np.arange(len(ink))[:, None], np.pad(ink, ((0, 1), (0, 0)))
    above = np.maximum.accumulate(np.where(hidden, -1, rows), axis=0)
    below = np.minimum.accumulate(np.where(hidden, len(ink), rows)[::-1], axis=0)[::-1]
    bridge: Array = np.minimum(*(np.take_along_axis(padded, x, axis=0) for x in (above, below)))
    return bridge
