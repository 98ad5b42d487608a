"""Reading whole lines of glyphs as text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from nnrecall.api.decode import GOOD, decode
from nnrecall.api.font import Font
from nnrecall.api.forms import taught_forms
from nnrecall.api.verdicts import Glyph, Text, Tolerance, judge
from nnrecall.arrays import Grey, bipolar
from nnrecall.engines.hamming import Hamming
from nnrecall.errors import FileError, NnrecallError
from nnrecall.vision.coverage import grey_levels, ink_layers
from nnrecall.vision.lines import split_lines

if TYPE_CHECKING:
    from nnrecall.api.model import Model

FONTS = ("seven-segment",)
TOLERANCE = Tolerance(always_sure=0.06, never_sure=0.17, known=0.25)


@dataclass(frozen=True)
class Reading:
    """What a picture says. A glyph that is tied or unknown stands in `text` as U+FFFD."""

    input: str
    status: str
    text: str
    glyphs: list[Glyph]


class Reader:
    """Reads with the glyphs that a model was taught, or with a built-in `font`.

    `crop` is (left, top, width, height). A reading that has not exactly `length` glyphs is
    `unknown`; a point and a sign count, and spaces do not.
    """

    def __init__(
        self,
        model: Model | None,
        *,
        font: str | None = None,
        crop: tuple[int, int, int, int] | None = None,
        length: int | None = None,
        threshold: int | None = None,
    ) -> None:
        if font is not None and font not in FONTS:
            raise NnrecallError(f"there is no font {font!r}; choose from {', '.join(FONTS)}")
        if crop is not None and (len(crop) != 4 or min(crop[:2]) < 0 or min(crop[2:]) < 1):
            raise NnrecallError("a crop is X,Y,W,H: a corner from 0,0 on, and a size above 0")
        if length is not None and length < 1:
            raise NnrecallError("the length must be at least 1")
        self._crop, self._length, self._threshold = crop, length, threshold
        self._font = self._engine = None
        if font is not None:
            return
        if model is None:
            raise NnrecallError("reading needs a model or a built-in font")
        self._font = Font(taught_forms(model.examples))
        if not isinstance(engine := model.classifier(), Hamming):
            self._engine = replace(engine).fit(bipolar(self._font.codes), self._font.labels)

    def read(self, name: str, grey: Grey) -> Reading:
        """Read every line of one picture."""
        return self.read_all([(name, grey)])[0]

    def read_all(self, pictures: Sequence[tuple[str, Grey]]) -> list[Reading]:
        """Read named pictures together, which is several times faster for small ones."""
        regions = [self.region(name, grey) for name, grey in pictures]
        if self._font:
            texts = self._read_pages(self._font, regions)
        else:
            from nnrecall.api.displays import read_display

            texts = [read_display(grey_levels(region, self._threshold)) for region in regions]
        return [self._reading(name, text) for (name, _), text in zip(pictures, texts, strict=True)]

    def region(self, name: str, grey: Grey) -> Grey:
        """Return the part of a picture that is read."""
        left, top, width, height = self._crop or (0, 0, *grey.shape[::-1])
        if left + width > grey.shape[1] or top + height > len(grey):
            size = f"{grey.shape[1]}x{len(grey)}"
            raise FileError(name, f"the crop reaches outside the picture, which is {size}")
        return grey[top : top + height, left : left + width]

    def _read_pages(self, font: Font, greys: list[Grey]) -> list[Text]:
        """Read each page in its likelier polarity, and in the other if that fits badly."""
        layers = [ink_layers(grey, self._threshold) for grey in greys]
        texts, costs = [Text("", [])] * len(greys), [math.inf] * len(greys)
        while pages := {
            index: list(split_lines(ink))
            for index, each in enumerate(layers)
            if costs[index] > GOOD and (ink := next(each, None)) is not None
        }:
            decoded = iter(decode(font, [line for lines in pages.values() for line in lines]))
            for index, lines in pages.items():
                found = [each for each in islice(decoded, len(lines)) if each.glyphs]
                if found and (cost := sum(each.cost for each in found) / len(found)) < costs[index]:
                    costs[index] = cost
                    texts[index] = Text.join(judge(each, TOLERANCE, self._engine) for each in found)
        return texts

    def _reading(self, name: str, found: Text) -> Reading:
        glyphs = found.glyphs
        if self._crop:
            left, top = self._crop[:2]
            glyphs = [
                replace(each, box=(left + each.box[0], top + each.box[1], *each.box[2:]))
                for each in glyphs
            ]
        status = found.status if self._length in (None, len(glyphs)) else "unknown"
        return Reading(name, status, found.text, glyphs)
