"""From a decoded line to its text, with a verdict on every glyph."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nnrecall.arrays import bipolar
from nnrecall.reading.forms import UNREAD
from nnrecall.reading.spacing import spaces_between

if TYPE_CHECKING:
    from nnrecall.engines.base import Engine
    from nnrecall.reading.decode import Decoding, Found

STATUSES = "match", "unsure", "tie", "unknown"
LEAST_LEAD = 0.25  # of the distance from the winning form to the nearest one of another class


class Glyph(NamedTuple):
    """One glyph of a reading."""

    label: str | None
    """None if it is tied or unknown."""
    labels: list[str]
    """Every winner, sorted; for an unknown glyph, the classes that came nearest."""
    status: str
    box: tuple[int, int, int, int]
    """Left, top, width and height, in the picture's pixels."""


class Text(NamedTuple):
    """What one or more lines say."""

    text: str
    glyphs: list[Glyph]

    @classmethod
    def join(cls, lines: Iterable[Text]) -> Text:
        written = [line for line in lines if line.glyphs]
        glyphs = [glyph for line in written for glyph in line.glyphs]
        return cls("\n".join(line.text for line in written), glyphs)

    @property
    def status(self) -> str:
        """That of the most doubtful glyph."""
        return max((each.status for each in self.glyphs), key=STATUSES.index, default="unknown")


class Tolerance(NamedTuple):
    """How badly a glyph may fit. The first two grow with the usual misfit of its line."""

    misfit: float
    blemish: float
    never_sure: float
    known: float

    def allows(self, found: Found, usual: float, slack: float) -> bool:
        return (
            found.misfit <= min(self.misfit + 2.5 * usual + slack, self.never_sure)
            and found.blemish <= self.blemish + 0.2 * usual + slack / 2
            and found.lead >= LEAST_LEAD
            and not found.contested
        )


def judge(line: Decoding, tolerance: Tolerance, engine: Engine | None = None) -> Text:
    """Name the glyphs: by `engine` if there is one, and else by the Hamming net that cut them."""
    if not line.glyphs:
        return Text("", [])
    usual = sorted(found.misfit for found in line.glyphs)[(len(line.glyphs) - 1) // 2]
    blots = line.mere_marks and abs(line.unit / line.font.unit - 1) > 0.25
    named = engine and engine.winners(bipolar(np.array([found.code for found in line.glyphs])))
    glyphs = []
    for index, found in enumerate(line.glyphs):
        forms = [line.font.forms[each] for each in found.forms]
        tied = found.distances.count(found.distances[0])
        nearest = [forms[0].label] if tied == 1 else line.font.tied_labels(found.code)
        labels = named[index] if named else nearest
        left, top, width, height = found.box
        box = left, top, width, height
        if found.misfit > tolerance.known or UNREAD in labels:
            candidates = sorted({form.label for form in forms[:3]} - {UNREAD})
            glyphs.append(Glyph(None, candidates, "unknown", box))
        elif len(labels) > 1:
            glyphs.append(Glyph(None, labels, "tie", box))
        else:
            sure = tolerance.allows(found, usual, line.font.slack[found.forms[0]])
            status = "match" if sure and labels == nearest and not blots else "unsure"
            glyphs.append(Glyph(labels[0], labels, status, box))
    written = zip([0, *_spaces(line)], glyphs, strict=True)
    return Text("".join(" " * count + (glyph.label or UNREAD) for count, glyph in written), glyphs)


def _spaces(line: Decoding) -> list[int]:
    placed = [(found, line.font.forms[found.forms[0]].metrics) for found in line.glyphs]
    gaps = [
        (after.left - before.right) / line.unit - room_after.left - room_before.right
        for (before, room_before), (after, room_after) in pairwise(placed)
    ]
    return spaces_between(gaps, line.font.spacing, line.unit)
