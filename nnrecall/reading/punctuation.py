"""Lines of nothing but points and dashes, which show neither their size nor their baseline."""

import numpy as np

from nnrecall.reading.decode import Decoding, decode_as_set
from nnrecall.reading.font import MARK_HEIGHT, Settings
from nnrecall.reading.lines import Line

RIVALRY = 0.05  # of misfit
IN_STEP = 0.15  # of a capital, from another baseline or from where the others put this one


def with_marks_settled(lines: list[Line], found: list[Decoding]) -> list[Decoding]:
    """Read such lines again at the size of the others, and at every height that a mark can have."""
    marks = [place for place, each in enumerate(found) if each.glyphs and each.mere_marks]
    texts = [place for place, each in enumerate(found) if each.glyphs and not each.mere_marks]
    found = list(found)
    for place in marks:
        font, line = found[place].font, lines[place]
        unit = found[max(texts, key=lambda i: len(found[i].glyphs))].unit if texts else font.unit
        middle = np.average(np.arange(len(line.ink)) + 0.5, weights=line.ink.sum(axis=1))
        rises = {round(each * 10): each for each in font.rise[font.height < MARK_HEIGHT].tolist()}
        baselines = middle + unit * np.array([*rises.values()])
        if len(texts) > 1:
            heights = [found[i].baseline + found[i].origin[1] for i in texts]
            expected = np.polyval(np.polyfit(texts, heights, 1), place)
            near = (
                abs(found[place].origin[1] + baselines[:, None] - [expected, *heights]).min(axis=1)
                < IN_STEP * unit
            )
            baselines = baselines[near] if near.any() else baselines
        settings = Settings(0 * baselines + unit, baselines, 0 * baselines + 1)
        best, *others = sorted(decode_as_set(font, line, settings), key=lambda each: each.cost)
        if best.glyphs and best.cost < found[place].cost + RIVALRY:
            rivalled = any(
                each.cost < best.cost + RIVALRY and each.text != best.text for each in others
            )
            glyphs = [each._replace(contested=each.contested or rivalled) for each in best.glyphs]
            found[place] = best._replace(glyphs=glyphs)
    return found
