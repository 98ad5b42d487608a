"""Where a font has many forms of each glyph, as from scans, a loose fit gets a second look."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.model.trained import TrainedModel
from nnrecall.text.decode import CLOSE, Decoding, Found
from nnrecall.text.font import Font
from nnrecall.text.weigh import KNOWN

LOST = 0.3  # what lost ink counts for beside added ink: worn print breaks up
CLEAR = 0.5  # the share by which a glyph must cost less than the next class, to outweigh other cuts
CLASSES = 3  # the nearest by their strokes, which are compared closely
WORN = 0.4  # the misfit up to which a glyph is still named
# What fits nothing is dirt if so light beside the lightest form, or so many capitals off the line.
CRUMB, OFF_LINE = 0.6, 0.3


def looked_at_again(model: TrainedModel, line: Decoding) -> Decoding:
    loose = [place for place, each in enumerate(line.glyphs) if each.misfit > CLOSE]
    if not loose or not line.font.has_many_forms:
        return line
    font, inks = line.font, [line.glyphs[place].ink() / np.float32(255) for place in loose]
    height, width = np.max([each.shape for each in inks], axis=0)
    padded = [np.pad(each, ((0, height - len(each)), (0, width - each.shape[1]))) for each in inks]
    found = model.shapes.shortlist(np.array(padded), CLASSES, np.full(len(loose), -1))
    by_strokes = np.full((len(loose), len(model.classes)), np.inf)
    places = np.arange(len(loose))[:, None], model.index.targets[found.examples]
    np.minimum.at(by_strokes, places, found.distances)
    targets = model.index.targets[[form.example for form in font.forms]]
    glyphs: list[Found | None] = list(line.glyphs)
    for place, ink, distances in zip(loose, inks, by_strokes, strict=True):
        glyph = line.glyphs[place]
        crumb = ink.sum() < CRUMB * font.mass.min() * line.unit**2
        rise = (
            line.baseline - np.average(np.arange(len(ink)), weights=ink.sum(axis=1))
        ) / line.unit
        stray = glyph.misfit > KNOWN and (crumb or abs(rise - font.rise).min() > OFF_LINE)
        glyphs[place] = None if stray else _renamed(font, glyph, distances[targets], rise)
    return line._replace(glyphs=[each for each in glyphs if each] or line.glyphs)


def _renamed(font: Font, glyph: Found, by_strokes: Array, rise: float) -> Found:
    costs = (font.worn_distances(glyph.code, LOST) + 1) * by_strokes
    best = int(costs.argmin())
    second = costs[font.classes != font.classes[best]].min(initial=np.inf)
    agreed = font.classes[best] == font.classes[glyph.forms[0]]
    in_line = abs(rise - font.rise[best]) < OFF_LINE
    return glyph._replace(
        forms=glyph.forms if agreed else [best, *glyph.forms[:-1]],
        distances=[glyph.distances[0] - 1, *glyph.distances[1:]],  # this look has broken any tie
        misfit=KNOWN if KNOWN < glyph.misfit < WORN else glyph.misfit,
        lead=float(1 - costs[best] / second) if agreed and in_line else 0,
        contested=glyph.contested and costs[best] > (1 - CLEAR) * second,
    )
