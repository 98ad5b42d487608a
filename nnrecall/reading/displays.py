"""Reading a seven-segment display, with a font that is drawn to its measures."""

import math
from collections import Counter
from functools import cache

import numpy as np

from nnrecall.arrays import Array
from nnrecall.reading.decode import Decoding, decode_as_set
from nnrecall.reading.display_rows import Relief, digit_rows, reliefs
from nnrecall.reading.font import Font
from nnrecall.reading.forms import UNREAD, Form, Metrics
from nnrecall.reading.glyphs import Text, Tolerance, text_of
from nnrecall.reading.segments import HEIGHT, segment_glyphs
from nnrecall.reading.spacing import Spacing

LEVELS = 0.5, 0.41, 0.32, 0.6  # shares of a lit segment's strength at which to read
GHOST_CONTRAST = 48  # grey levels
STROKES = np.geomspace(0.05, 0.24, 9)
TOLERANCE = Tolerance(alone=0.1, misfit=0.08, blemish=1, never_sure=0.17, known=0.3)
TOLLS = {".": 0, "-": 10, ":": 18, UNREAD: 23}
DIGIT_TOLL = 20
SPACING = Spacing(gap=0.35, pitch=0.85, least_space=0.35)  # only a blank digit is a space


def read_display(grey: Array) -> Text:
    """Read at several levels, since ghost segments appear at a low one and faint ones vanish.

    A reading is sure only if another level gives the same text, and none is sure of another.
    """
    polarities = [(_decode(relief, LEVELS[0]), relief) for relief in reliefs(grey)]
    if not polarities:
        return Text("", [])
    rows, relief = max(polarities, key=lambda each: sum(map(_explained, each[0])))
    hopeless = rows and all(row.cost > TOLERANCE.known for row in rows)
    pages = [rows, *(_decode(relief, level) for level in LEVELS[1:] if not hopeless)]
    readings = [Text.join(text_of(row, TOLERANCE) for row in page) for page in pages]
    votes = Counter(each.text for each in readings)
    best = max(
        readings, key=lambda each: (each.status == "match", bool(each.text), votes[each.text])
    )
    rivals = [
        each
        for each in readings
        if each.text != best.text and (each.status == "match" or _has_more_marks(each, best))
    ]
    # Unlit segments show faintly too, and all of them together spell eights.
    unlit = set(best.text) <= set("8.:- ") and np.ptp(np.percentile(grey, [2, 98])) < GHOST_CONTRAST
    if best.status != "match" or (votes[best.text] > 1 and not rivals and not unlit):
        return best
    return Text.join(text_of(row, TOLERANCE, rivalled=True) for row in pages[readings.index(best)])


def _has_more_marks(other: Text, best: Text) -> bool:
    """Tell the same digits with a further point or sign, which is easier to lose than to invent."""
    digits, others = ([*filter(str.isdigit, each.text)] for each in (best, other))
    return digits == others and other.status == "unsure" and len(other.glyphs) > len(best.glyphs)


def _decode(relief: Relief, level: float) -> list[Decoding]:
    rows = []
    for row in digit_rows(relief, level):
        stroke = STROKES[abs(np.log(STROKES * row.height / row.stroke)).argmin()]
        rows.append(decode_as_set(_font(stroke), row.line, row.height, row.baseline))
    return rows


def _explained(row: Decoding) -> float:
    """Return the area that digits account for, less for those that fit loosely."""
    return sum(
        math.prod(found.box[2:]) * math.exp(-((found.misfit / 0.1) ** 2))
        for found in row.glyphs
        if row.font.forms[found.forms[0]].label != UNREAD
    )


@cache
def _font(stroke: float) -> Font:
    # A 1 stands at the right of its cell, and the marks are far narrower than their room.
    claims = {"1": (0.6 - stroke, 0), ".": (0.1, 0.1), ":": (0.2, 0.2), "-": (0.3, 0.3)}
    forms = [
        Form(
            label,
            ink,
            Metrics(HEIGHT, HEIGHT, *claims.get(label, (0, 0))),
            TOLLS.get(label, DIGIT_TOLL),
        )
        for label, ink in segment_glyphs(stroke, other=UNREAD)
    ]
    font = Font(forms)
    font.spacing = SPACING
    return font
