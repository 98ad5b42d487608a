"""Holding glyphs against their usual shapes, to notice a wrong order or polarity."""

import numpy as np

from nnrecall.arrays import Array, Words
from nnrecall.engines.nearest import distances
from nnrecall.image import strokes
from nnrecall.image.coverage import SOLID
from nnrecall.text.forms import Metrics
from nnrecall.text.guide import guide
from nnrecall.text.specimens import Sample

# Shares of a stroke code's bits, chosen on two hundred fonts.
USUAL = 0.125  # in which most glyphs of an ordinary font differ from the nearest guide, at the most
CLEARER = 0.045  # by which another guide must be nearer than a glyph's own
TALL = 0.5  # of a capital; the shapes of marks tell nothing, but their places do
NEARER = 0.18  # of a capital, by which a mark must stand nearer to another's place than to its own


def misplaced(samples: list[Sample], measures: list[Metrics]) -> list[tuple[str, str]]:
    """Return the labels of glyphs that are plainly each other's, with what each looks like."""
    return _by_shape(samples) or _by_place(samples, measures)


def most_familiar(sheets: list[Array], labels: list[str]) -> Array:
    """Take the first guess at a sheet's cells, unless another is plainly more like its labels."""
    known = [place for place, label in enumerate(labels) if guide(label).known]
    if len(sheets) < 2 or not known:
        return sheets[0]
    usual = _codes([guide(labels[place]).ink for place in known])
    apart = [np.bitwise_count(_codes([*each[known]]) ^ usual).sum(axis=1).mean() for each in sheets]
    return sheets[int(apart[1] < apart[0] - CLEARER * strokes.CODE_BITS)]


def _by_place(samples: list[Sample], measures: list[Metrics]) -> list[tuple[str, str]]:
    known = {each.label for each in samples if guide(each.label).known}
    marks = sorted(label for label in known if guide(label).height <= TALL)
    if not 2 <= len(marks) < len(known):
        return []
    usual = np.array([guide(label).bottom + guide(label).height / 2 for label in marks])
    looks = {}
    for each, metrics in zip(samples, measures, strict=True):
        if each.label in marks and len(rows := np.flatnonzero((each.ink >= SOLID).any(axis=1))):
            apart = abs(usual - (metrics.baseline - (rows[0] + rows[-1] + 1) / 2) / metrics.unit)
            if apart.min() < apart[marks.index(each.label)] - NEARER:
                looks[each.label] = marks[apart.argmin()]
    return [(label, best) for label, best in looks.items() if _leads_back(looks, label)]


def _by_shape(samples: list[Sample]) -> list[tuple[str, str]]:
    tall = [each for each in samples if guide(each.label).known and guide(each.label).height > TALL]
    if len(labels := sorted({each.label for each in tall})) < 2:
        return []
    seen, usual = _codes([each.ink for each in tall]), _codes([guide(each).ink for each in labels])
    apart = distances(seen, usual) / strokes.CODE_BITS
    if apart.min(axis=1).mean() > USUAL:
        return []
    looks = {
        each.label: labels[row.argmin()]
        for each, row in zip(tall, apart, strict=True)
        if row.min() < row[labels.index(each.label)] - CLEARER
    }
    # One odd glyph is the font's own design. In a wrong order, the one it looks like is odd too.
    swapped = [(label, best) for label, best in looks.items() if _leads_back(looks, label)]
    return swapped or [*looks.items()] * (len(looks) > max(len(labels) / 2, 2))


def _leads_back(looks: dict[str, str], label: str) -> bool:
    seen = looks[label]
    for _ in looks:
        if seen == label:
            return True
        seen = looks.get(seen, "")
    return False


def _codes(inks: list[Array]) -> Words:
    return strokes.codes(
        np.concatenate([strokes.standard_drawings(ink[None] / 255) for ink in inks])
    )
