"""What characters roughly look like, from the font that comes with Pillow.

Teaching needs this to part glyphs that touch, and to place a glyph that has no neighbours.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nnrecall.arrays import Array
from nnrecall.image.coverage import SOLID

SIZE = 40
COMPARED = 6, 9  # columns and rows
TELLING = 0.7  # of the tallest glyph; the heights of lower ones vary too much between fonts
STROKE_LENGTH = 2.6  # of all the strokes of a typical glyph, in heights of a capital


class Guide(NamedTuple):
    """A character's usual form. Measures are in heights of a capital, up from the baseline."""

    ink: Array
    top: float
    bottom: float
    width: float
    known: bool

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def in_one(self) -> bool:
        """Whether it is known to have no blank column, as a quotation mark has."""
        return self.known and bool((self.ink[:, 1:-1] >= SOLID).any(axis=0).all())


@cache
def guide(label: str) -> Guide:
    """Return the guide for a label. One that the font lacks is taken to be like a capital."""
    known = len(label) == 1 and "!" <= label <= "~"
    ink, (left, top, right, bottom) = _draw(label if known else "H")
    _, (_, cap_top, _, baseline) = _draw("H")
    unit = baseline - cap_top
    return Guide(
        ink[top - 1 : bottom + 1, left - 1 : right + 1],
        (baseline - top) / unit,
        (baseline - bottom) / unit,
        (right - left) / unit,
        known,
    )


@cache
def _draw(character: str) -> tuple[Array, tuple[int, int, int, int]]:
    picture = Image.new("L", (2 * SIZE, 2 * SIZE))
    font = ImageFont.load_default(SIZE)
    ImageDraw.Draw(picture).text((SIZE // 2, SIZE // 2), character, fill=255, font=font)
    ink = np.asarray(picture)
    rows, columns = np.nonzero(ink >= 128)
    return ink, (int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)


def unlike_guide(label: str, ink: Array) -> float:
    """Compare ink with a character's usual form, both stretched over one box: 0 to 2."""
    if not guide(label).known:
        return 1.0
    return 1 - float(_boxed(ink) @ _boxed_guide(label))


@cache
def _boxed_guide(label: str) -> Array:
    return _boxed(guide(label).ink)


def _boxed(ink: Array) -> Array:
    box = Image.fromarray(ink >= min(SOLID, ink.max())).getbbox()
    cells = np.asarray(
        Image.fromarray(ink).resize(COMPARED, Image.Resampling.BILINEAR, box), float
    ).ravel()
    cells -= cells.mean()
    return np.asarray(cells / (np.linalg.norm(cells) + 1e-9))


def capital_height(labels: Sequence[str], heights: Array) -> float:
    """Return the height of a capital in a font whose glyphs have these heights."""
    usual = np.array([guide(label).height for label in labels])
    return float(np.median((heights / usual)[usual >= TELLING * usual.max()]))
