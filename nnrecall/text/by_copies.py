"""Reading a page as exact copies of the glyphs, with the search that restores pages."""

from itertools import groupby

import numpy as np

from nnrecall.match.pages.account import Copy, PageAccount
from nnrecall.match.verdict import LEFT_OVER
from nnrecall.model.trained import TrainedModel
from nnrecall.text.font import Font
from nnrecall.text.glyphs import Glyph, Text
from nnrecall.text.writing import GlyphRow, written


def text_of(model: TrainedModel, font: Font, page: PageAccount) -> Text | None:
    """Return None if the page's glyphs are no copies."""
    if not (page.is_exact and page.copies):
        return None
    form_of = {form.example: place for place, form in enumerate(font.forms)}
    rows = []
    for _, group in groupby(page.copies, key=lambda each: each.row):
        copies = list(group)
        forms = [form_of[each.examples[0]] for each in copies]
        middles = np.array([each.box[0] + each.box[2] for each in copies]) / (2 * font.unit)
        edges = middles[:, None] + font.width[forms, None] * [-0.5, 0.5]
        rows.append(
            GlyphRow([_glyph(model, each) for each in copies], forms, edges, baseline=copies[0].row)
        )
    text = written(font, rows)
    return text.doubted(LEFT_OVER) if len(page.leftovers.left) else text


def _glyph(model: TrainedModel, copy: Copy) -> Glyph:
    labels = [model.examples.classes[model.examples.targets[each]] for each in copy.examples]
    (status, doubt), (left, top, right, bottom) = copy.verdict, copy.box
    box = max(left, 0), max(top, 0), right - left, bottom - top
    return Glyph(labels[0] if len(labels) == 1 else None, labels, status, box, doubt)
