"""From a decoded line to its glyphs, each with its verdict."""

import numpy as np

from nnrecall.match.verdict import Evidence, excess, verdict
from nnrecall.text.decode import Decoding, Found
from nnrecall.text.glyphs import Glyph
from nnrecall.text.writing import GlyphRow
lazy from nnrecall.text.judging import differences

SAME_ZOOM = 0.25
WITNESSES = 2  # other shapes that show a line to be text
LEAST_LEAD = 0.25  # of the distance from the winning form to the nearest one of another class

# Misfits.
EXACT = 0.012  # of a glyph that is only enlarged
ALONE, IN_TEXT = 0.05, 0.075  # allowed without other glyphs that show the line to be text, and with
NEVER_SURE, KNOWN = 0.17, 0.25
BLEMISH = 0.003

ODD, LEAST_ODD = 2.2, 0.05  # times its line's usual misfit, and at least: the judge is then asked
UNSEEN = 2  # times the wear of the taught lines
DAMAGE = 2.5  # times the line's usual misfit
DAMAGE_BLEMISH = 0.2  # the same, for a blemish


def named(line: Decoding) -> GlyphRow:
    font = line.font
    usual = sorted(found.misfit for found in line.glyphs)[(len(line.glyphs) - 1) // 2]
    shapes = {font.labels[form] for form in line.forms if not font.is_blot[form]}
    support = min(max(len(shapes) - 1, 0) / WITNESSES, 1)
    # At some zoom, any speck is a point and any box a bar. Only the bar's proportions can tell.
    zoomed = not shapes and abs(line.unit / font.unit - 1) > SAME_ZOOM
    rivalled = zoomed and (line.mere_marks or usual > EXACT)
    by_network = font.network_labels(np.array([found.code for found in line.glyphs]))
    glyphs = []
    for place, found in enumerate(line.glyphs):
        nearest = _nearest_labels(line, found)
        labels = by_network[place] if by_network else nearest
        if not (winners := len(labels) if found.misfit <= KNOWN else 0):
            labels = sorted({font.forms[each].label for each in found.forms[:3]})
        alone = labels == nearest and not found.contested and not rivalled
        misfit, blemish = _limits(usual, support, font.slack[found.forms[0]], font.wear)
        evidence = Evidence(
            excess(found.blemish, blemish),
            misfit=excess(found.misfit, misfit),
            rival=excess(LEAST_LEAD, found.lead * alone),
        )
        form = found.forms[0]
        odd = found.misfit > max(ODD * usual, LEAST_ODD, UNSEEN * font.wear[0]) + font.slack[form]
        if odd and not verdict(winners, evidence).doubt:
            evidence |= differences(font.forms[form], found.ink(), line.unit)
        (status, doubt), (left, top, width, height) = verdict(winners, evidence), found.box
        label = labels[0] if winners == 1 else None
        glyphs.append(Glyph(label, labels, status, (left, top, width, height), doubt))
    edges = np.array([(found.left, found.right) for found in line.glyphs])
    return GlyphRow(
        glyphs,
        line.forms,
        (edges + line.origin[0]) / line.unit,
        (line.baseline + line.origin[1]) / line.unit,
    )


def _limits(
    usual: float, support: float, slack: float, wear: tuple[float, float]
) -> tuple[float, float]:
    """Return the most misfit and blemish of a sure glyph.

    In a line of text they grow with its usual misfit, which is damage, and with the font's wear.
    """
    misfit = min(ALONE + support * (IN_TEXT + DAMAGE * usual - ALONE) + slack, NEVER_SURE)
    blemish = BLEMISH + DAMAGE_BLEMISH * support * usual + slack / 2
    worn_misfit, worn_blemish = (UNSEEN * support * each for each in wear)
    return max(misfit, min(worn_misfit, KNOWN)), max(blemish, worn_blemish)


def _nearest_labels(line: Decoding, found: Found) -> list[str]:
    if found.distances.count(found.distances[0]) > 1:
        return line.font.tied_labels(found.code)
    return [line.font.forms[found.forms[0]].label]
