"""From a decoded line to its text, with a verdict on every glyph."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnrecall.reading.decode import Decoding, Found
from nnrecall.reading.forms import UNREAD
from nnrecall.reading.spacing import spaces_between
from nnrecall.recognition.verdict import STATUSES, Doubt, Evidence, Limits, Status, Verdict, verdict

SAME_ZOOM = 0.25
EXACT = 0.012  # the misfit of a glyph that is only enlarged
WITNESSES = 2  # other shapes that show a line to be text
LEAST_LEAD = 0.25  # of the distance from the winning form to the nearest one of another class


class Glyph(NamedTuple):
    """One glyph of a reading."""

    label: str | None
    """None if it is tied or unknown."""
    labels: list[str]
    """Every winner, sorted; for an unknown glyph, the classes that came nearest."""
    status: Status
    box: tuple[int, int, int, int]
    """Left, top, width and height, in the picture's pixels."""
    doubt: Doubt | None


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
    def verdict(self) -> Verdict:
        """That of the most doubtful glyph."""
        if not self.glyphs:
            return verdict(0, Evidence(), Limits())
        worst = max(self.glyphs, key=lambda glyph: STATUSES.index(glyph.status))
        return Verdict(worst.status, worst.doubt)

    @property
    def status(self) -> Status:
        return self.verdict.status


class Tolerance(NamedTuple):
    """How badly a glyph may fit."""

    alone: float
    """The misfit that is allowed where no other glyphs show that the line is text."""
    misfit: float
    blemish: float
    """These two are for a line of text, and grow with its usual misfit, which is damage."""
    never_sure: float
    known: float

    def limits(self, usual: float, support: float, slack: float) -> Limits:
        in_text = self.misfit + 2.5 * usual
        misfit = min(self.alone + support * (in_text - self.alone) + slack, self.never_sure)
        return Limits(LEAST_LEAD, misfit, self.blemish + 0.2 * support * usual + slack / 2)


def text_of(line: Decoding, tolerance: Tolerance, rivalled: bool = False) -> Text:
    """Name the glyphs of a line. It is `rivalled` if it can as well be read another way."""
    if not line.glyphs:
        return Text("", [])
    font = line.font
    usual = sorted(found.misfit for found in line.glyphs)[(len(line.glyphs) - 1) // 2]
    shapes = {font.labels[form] for form in line.forms if not font.is_blot[form]}
    support = min(max(len(shapes) - 1, 0) / WITNESSES, 1)
    # At some zoom, any speck is a point and any box a bar. Only the bar's proportions can tell.
    if not shapes and abs(line.unit / font.unit - 1) > SAME_ZOOM:
        rivalled |= line.mere_marks or usual > EXACT
    named = font.network_labels(np.array([found.code for found in line.glyphs]))
    glyphs = []
    for place, found in enumerate(line.glyphs):
        nearest = _nearest_labels(line, found)
        labels = named[place] if named else nearest
        winners = len(labels) if found.misfit <= tolerance.known and UNREAD not in labels else 0
        if not winners:
            labels = sorted({font.forms[each].label for each in found.forms[:3]} - {UNREAD})
        alone = labels == nearest and not found.contested and not rivalled
        evidence = Evidence(found.lead * alone, found.misfit, unexplained=found.blemish)
        status, doubt = verdict(
            winners, evidence, tolerance.limits(usual, support, font.slack[found.forms[0]])
        )
        left, top, width, height = found.box
        label = labels[0] if winners == 1 else None
        glyphs.append(Glyph(label, labels, status, (left, top, width, height), doubt))
    written = zip([0, *_spaces(line)], glyphs, strict=True)
    return Text("".join(" " * count + (glyph.label or UNREAD) for count, glyph in written), glyphs)


def _nearest_labels(line: Decoding, found: Found) -> list[str]:
    if found.distances.count(found.distances[0]) > 1:
        return line.font.tied_labels(found.code)
    return [line.font.forms[found.forms[0]].label]


def _spaces(line: Decoding) -> list[int]:
    placed = [(found, line.font.forms[found.forms[0]].metrics) for found in line.glyphs]
    gaps = [
        (after.left - before.right) / line.unit - room_after.left - room_before.right
        for (before, room_before), (after, room_after) in pairwise(placed)
    ]
    return spaces_between(gaps, line.font.spacing, line.unit)
