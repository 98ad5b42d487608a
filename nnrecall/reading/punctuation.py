"""Lines of nothing but points and dashes, which show neither their size nor their baseline."""

from itertools import pairwise

import numpy as np

from nnrecall.reading.decode import Decoding, decode_as_set
from nnrecall.reading.font import MARK_HEIGHT, Settings
from nnrecall.reading.lines import Line
from nnrecall.reading.writing import SAME_LINE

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
        flat = font.height[line.forms] < MARK_HEIGHT
        flat &= ~np.isin(line.forms, font.tiles) | (not font.spacing.monospaced)
        touching = [one.right >= other.left for one, other in pairwise(glyphs)]
        if (flat[1:] & flat[:-1] & np.array(touching, bool) & (np.diff(line.forms) == 0)).any():
            return True
    return False
