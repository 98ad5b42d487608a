"""What a reading leaves out. Only frames, rules and specks may be left out of a sure one."""

from itertools import pairwise

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.components import Components
from nnrecall.image.coverage import SOLID
from nnrecall.text.decode import Decoding
from nnrecall.text.font import MARK_HEIGHT, Font
from nnrecall.text.glyphs import Glyph
from nnrecall.text.layers import InkLayer
from nnrecall.text.lines import are_rules
from nnrecall.text.writing import SAME_LINE

PLAIN_TO_SEE, FAINT = 40, 10  # levels
RIPPLE = 9  # pixels from a glyph, within which compression leaves faint marks
CREST = 14  # times their mean, which none of those marks reaches
GRAINY = 0.7  # of a picture differs from its paper, so that faint marks mean nothing
RIM = 0.2  # of a capital: the reach of a shadow or an outline
SPECK = 0.4  # of a point


def left_over(layer: InkLayer, glyphs: list[Glyph], unit: float, font: Font) -> float:
    """Return the share of what is visible that lies outside all glyphs."""
    seen = layer.ink >= SOLID
    if layer.visible is not None:
        seen |= layer.visible >= PLAIN_TO_SEE
    beside = _outside(
        np.ones_like(seen), glyphs, 1 + round(unit * RIM / (1 if layer.rimmed else 4))
    )
    rest = seen & beside
    if layer.visible is not None and np.count_nonzero(layer.visible) < GRAINY * seen.size:
        rest |= _faint_marks(layer.visible, beside, _outside(beside, glyphs, RIPPLE))
    if not rest.any():
        return 0
    parts = Components(rest)
    marks = (parts.area > max(SPECK * font.dot * unit**2, 1)) & ~are_rules(parts, unit)
    return float(parts.area[marks].sum() / np.count_nonzero(seen | rest))


def _faint_marks(visible: Array, beside: Mask, far: Mask) -> Mask:
    """Near a glyph, a mark must stand out from the ripples of compression."""
    near = visible[beside & ~far]
    ripple = CREST * near.sum() / max(len(near), 1)
    return beside & (visible >= np.where(far, FAINT, FAINT + ripple))


def _outside(pixels: Mask, glyphs: list[Glyph], margin: int) -> Mask:
    pixels = pixels.copy()
    for x, y, width, height in (each.box for each in glyphs):
        left, top = max(x - margin, 0), max(y - margin, 0)
        pixels[top : y + height + margin, left : x + width + margin] = 0
    return pixels


def has_stray_marks(lines: list[Decoding]) -> bool:
    """Say whether an untaught mark was read as several taught ones.

    One part of it then makes a line within another's height, as of a colon that is read as two
    points. Or its parts touch, as do two hyphens that are cut from a minus.
    """
    feet = [each.baseline + each.origin[1] for each in lines]
    for line, foot in zip(lines, feet, strict=True):
        font, glyphs = line.font, line.glyphs
        apart = abs(np.subtract(feet, foot)) / line.unit
        if line.mere_marks and ((apart > SAME_LINE) & (apart < 1)).any():
            return True
        # Only its cells or its neighbours' baseline tell a row of _ from a row of hyphens.
        told = font.spacing.monospaced or not line.mere_marks
        flat = (font.height[line.forms] < MARK_HEIGHT) & ~(np.isin(line.forms, font.tiles) & told)
        touching = [one.right >= other.left for one, other in pairwise(glyphs)]
        if (flat[1:] & flat[:-1] & np.array(touching, bool) & (np.diff(line.forms) == 0)).any():
            return True
    return False
