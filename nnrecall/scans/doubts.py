"""Where the net may have lost ink, and how good a page it expects to have made."""

from typing import NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import Boxes
from nnrecall.image.components import Components
from nnrecall.image.filters import dilated
from nnrecall.scans.net import CELL
from nnrecall.scans.scan import CHANCES, STEPS, Scan, stroke_width

FAINT = -1.75 * STEPS  # a dropped pixel with a chance above 15% is worth a look
RIM = 2  # pixels around the kept ink, where doubt is only about a stroke's width
GAP = 1  # cells on each side, across which faint pixels make one mark
LETTER = 7  # squares of a stroke's width, which is the ink of a letter's stem
SPECK = 200  # pixels; so little doubt says nothing of a page that is all but blank


class Doubts(NamedTuple):
    faint: Boxes
    """Marks that were dropped, and may hold as much ink as a letter's stem."""
    error: float
    """One less the F-measure that the net's own chances foretell."""

    @classmethod
    def of(cls, scan: Scan) -> Self:
        kept = scan.odds > 0
        counts = scan.counts(scan.odds)
        is_kept = CHANCES > 0.5
        false, missed = counts @ (is_kept * (1 - CHANCES)), counts @ (~is_kept * CHANCES)
        found = counts @ (is_kept * CHANCES)
        error = (false + missed) / (2 * found + false + missed + SPECK)
        return cls(scan.boxes(_faint_marks(scan.highest, kept)), float(error))


def _faint_marks(odds: Array, kept: Mask) -> Boxes:
    """Return boxes of cells."""
    rows, columns = np.nonzero((odds > FAINT) & ~dilated(kept[None], RIM)[0])
    cells = np.zeros((len(odds) // CELL, odds.shape[1] // CELL), bool)
    cells[places := (rows // CELL, columns // CELL)] = True
    marks = Components(dilated(cells[None], GAP)[0])
    owners = marks.paint(np.arange(len(marks.area), dtype=np.int32))[places]
    losses = np.bincount(owners, CHANCES[odds[rows, columns]], len(marks.area))
    return marks.boxes.take(np.flatnonzero(losses > LETTER * stroke_width(kept) ** 2))
