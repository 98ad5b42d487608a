"""From rows of glyphs to text: the spaces between them, and before them."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.match.verdict import RIVAL
from nnrecall.text.font import Font
from nnrecall.text.glyphs import Glyph, Text
from nnrecall.text.spacing import cell_pitch, spaces_between

SAME_LINE = 0.25
FEW_TILES = 3  # more of a glyph that makes a bar can be counted only by their cells
OFF_CELL = 0.33  # of a cell, by which a glyph may miss its middle


class GlyphRow(NamedTuple):
    """Lengths are in heights of a capital."""

    glyphs: list[Glyph]
    forms: list[int]
    edges: Array
    """The left and right of each glyph's ink, along the lines of its page."""
    baseline: float
    """Down the page."""

    def joined(self, other: GlyphRow) -> GlyphRow:
        glyphs, forms = self.glyphs + other.glyphs, self.forms + other.forms
        order = np.argsort((edges := np.vstack([self.edges, other.edges])).sum(axis=1)).tolist()
        return GlyphRow(
            [glyphs[i] for i in order], [forms[i] for i in order], edges[order], self.baseline
        )


def written(font: Font, rows: list[GlyphRow]) -> Text:
    """In a monospaced font, count cells. In any other, judge each gap."""
    rows = _one_a_baseline(rows)
    if font.spacing.unspaced:
        return Text.join(Text.of(row.glyphs, [0] * len(row.glyphs)) for row in rows)
    claimed = [row.edges + font.claims[row.forms] for row in rows]
    if font.spacing.monospaced and (counts := _by_cells(font, claimed)):
        return Text.join(map(Text.of, (row.glyphs for row in rows), counts))
    gaps = [each[1:, 0] - each[:-1, 1] for each in claimed]
    lines = []
    for row, own in zip(rows, gaps, strict=True):
        spaces, doubtful = spaces_between(own.tolist(), font.spacing, font.unit)
        doubtful |= sum(form in font.tiles for form in row.forms) > FEW_TILES
        line = Text.of(row.glyphs, [0, *spaces])
        lines.append(line.doubted(RIVAL) if doubtful else line)
    return Text.join(lines)


def _one_a_baseline(rows: list[GlyphRow]) -> list[GlyphRow]:
    """Join rows that share a baseline, as a ^ and a _ turn out to do once they are read."""
    lines: list[GlyphRow] = []
    for row in rows:
        if lines and abs(row.baseline - lines[-1].baseline) < SAME_LINE:
            row = lines.pop().joined(row)
        lines.append(row)
    return lines


def _by_cells(font: Font, claimed: list[Array]) -> list[list[int]] | None:
    """Return None unless all glyphs stand in cells."""
    middles = [each.sum(axis=1) / 2 for each in claimed]
    steps = [each[1:] - each[:-1] for each in middles]
    pitch = cell_pitch(every := np.concatenate(steps), font.spacing.pitch)
    if not _whole(every / pitch):
        return None
    firsts = np.array([each[0] for each in middles])
    indents = (firsts - firsts.min()) / pitch
    indents = indents.round() * _whole(indents)
    return [
        [int(indent), *((own / pitch).round() - 1).clip(0).astype(int).tolist()]
        for indent, own in zip(indents, steps, strict=True)
    ]


def _whole(cells: Array) -> bool:
    return bool((abs(cells - cells.round()) < OFF_CELL).all())
