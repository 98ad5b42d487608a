"""Reading pages in a taught font."""

import math
from collections.abc import Sequence
from itertools import islice

from nnrecall.arrays import Grey
from nnrecall.reading.decode import GOOD, decode
from nnrecall.reading.font import Font
from nnrecall.reading.glyphs import Text, Tolerance, text_of
from nnrecall.reading.lines import split_lines
from nnrecall.vision.coverage import ink_layers

TOLERANCE = Tolerance(alone=0.05, misfit=0.075, blemish=0.003, never_sure=0.17, known=0.25)


def read_pages(font: Font, greys: Sequence[Grey], threshold: int | None) -> list[Text]:
    """Read each page in its likelier polarity, and in the other if that fits badly."""
    layers = [ink_layers(grey, threshold) for grey in greys]
    texts, costs = [Text("", [])] * len(greys), [math.inf] * len(greys)
    while pages := {
        index: list(split_lines(ink, font.unit))
        for index, each in enumerate(layers)
        if costs[index] > GOOD and (ink := next(each, None)) is not None
    }:
        decoded = iter(decode(font, [line for lines in pages.values() for line in lines]))
        for index, lines in pages.items():
            found = [each for each in islice(decoded, len(lines)) if each.glyphs]
            fits = [each.cost + 2 * GOOD * each.mere_marks for each in found]
            if found and (cost := sum(fits) / len(fits)) < costs[index]:
                costs[index] = cost
                texts[index] = Text.join(text_of(each, TOLERANCE) for each in found)
    return texts
