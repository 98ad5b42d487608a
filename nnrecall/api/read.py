"""Reading whole lines of glyphs as text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from PIL import Image

from nnrecall.arrays import Grey, bipolar
from nnrecall.engines.memory import Memory
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.reading.decode import GOOD, decode
from nnrecall.reading.font import Font
from nnrecall.reading.forms import taught_forms
from nnrecall.reading.glyphs import Glyph, Text, Tolerance, judge
from nnrecall.reading.lines import split_lines
from nnrecall.running.batches import Failure, Item, failure
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result
from nnrecall.settings import check_choice, parse_numbers, parse_threshold
from nnrecall.vision.coverage import grey_levels, ink_layers

if TYPE_CHECKING:
    from nnrecall.api.model import Model

COLOURS = {"match": "#1a7f37", "unsure": "#b36b00", "tie": "#8250df", "unknown": "#cf222e"}
FONTS = ("seven-segment",)
TOLERANCE = Tolerance(misfit=0.075, blemish=0.003, never_sure=0.17, known=0.25)


@dataclass(kw_only=True, eq=False)
class Reading(Result):
    """What a picture says. A glyph that is tied or unknown stands in `text` as U+FFFD."""

    COLUMNS = ("input", "status", "text")

    text: str = ""
    glyphs: list[Glyph] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        return super().record() | {"glyphs": [each._asdict() for each in self.glyphs]}


def read(
    images: Any, model: Model | None = None, *, jobs: int = 1, **options: Any
) -> list[Reading]:
    """Read each picture's lines of text, with a model or with `font="seven-segment"`.

    Further options: `crop`, `length`, `threshold`, `draw`; see `Reader`.
    """
    batches = Outputs(Inputs(images)).run(Reader(model, **options), Reading, jobs=jobs)
    return list(chain.from_iterable(batches))


class Reader:
    """Reads with the glyphs that a model was taught, or with a built-in `font`.

    `crop` is (left, top, width, height). A reading that has not exactly `length` glyphs is
    `unknown`; a point and a sign count, and spaces do not. With `draw`, each reading's `image`
    is the picture with labelled boxes.
    """

    any_size = True  # a batch may mix pictures of all sizes

    def __init__(
        self,
        model: Model | None,
        *,
        font: str | None = None,
        crop: Sequence[int] | str | None = None,
        length: int | None = None,
        threshold: int | str | None = None,
        draw: bool = False,
    ) -> None:
        self._crop = None if crop is None else parse_numbers("crop", "X,Y,W,H", crop, least=0)
        if self._crop and not all(self._crop[2:]):
            raise NnrecallError("the width and height of a crop must be 1 or more")
        self._length = None if length is None else parse_numbers("length", "N", str(length), 1)[0]
        self._draw = draw
        self._threshold = parse_threshold(threshold)
        self._font = self._engine = None
        if font is not None:
            check_choice("font", font, FONTS)
        elif model is None:
            raise NnrecallError("reading needs a model, or a built-in font such as seven-segment")
        else:
            self._threshold = model.settings.overridden(None, threshold).threshold
            self._font = Font(taught_forms(model.examples))
            if not isinstance(engine := model.classifier(), Memory):
                self._engine = replace(engine).fit(bipolar(self._font.codes), self._font.labels)

    def __call__(self, items: list[Item]) -> list[Reading | Failure]:
        pictures = [(item.picture.name, item.picture.grey) for item in items]
        faults = [self._fault(*picture) for picture in pictures]
        fit = [picture for picture, fault in zip(pictures, faults, strict=True) if not fault]
        readings = iter(self.read_all(fit))
        return [
            failure(name, fault) if fault else next(readings)
            for (name, _), fault in zip(pictures, faults, strict=True)
        ]

    def read_all(self, pictures: Sequence[tuple[str, Grey]]) -> list[Reading]:
        """Read named pictures together, which is several times faster for small ones."""
        regions = [self._region(name, grey) for name, grey in pictures]
        if self._font:
            texts = self._read_pages(self._font, regions)
        else:
            from nnrecall.reading.displays import read_display

            texts = [read_display(grey_levels(region, self._threshold)) for region in regions]
        return [self._reading(*each, text) for each, text in zip(pictures, texts, strict=True)]

    def _fault(self, name: str, grey: Grey) -> FileError | None:
        left, top, width, height = self._crop or (0, 0, 0, 0)
        if left + width > grey.shape[1] or top + height > len(grey):
            size = f"{grey.shape[1]}x{len(grey)}"
            return FileError(name, f"the crop reaches outside the picture, which is {size}")
        return None

    def _region(self, name: str, grey: Grey) -> Grey:
        if fault := self._fault(name, grey):
            raise fault
        left, top, width, height = self._crop or (0, 0, *grey.shape[::-1])
        return grey[top : top + height, left : left + width]

    def _read_pages(self, font: Font, greys: list[Grey]) -> list[Text]:
        """Read each page in its likelier polarity, and in the other if that fits badly."""
        layers = [ink_layers(grey, self._threshold) for grey in greys]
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
                    texts[index] = Text.join(judge(each, TOLERANCE, self._engine) for each in found)
        return texts

    def _reading(self, name: str, grey: Grey, found: Text) -> Reading:
        glyphs = found.glyphs
        if self._crop:
            left, top = self._crop[:2]
            glyphs = [
                each._replace(box=(left + each.box[0], top + each.box[1], *each.box[2:]))
                for each in glyphs
            ]
        status = found.status if self._length in (None, len(glyphs)) else "unknown"
        image = _with_boxes(grey, glyphs) if self._draw else None
        return Reading(input=name, status=status, text=found.text, glyphs=glyphs, image=image)


def _with_boxes(grey: Grey, glyphs: list[Glyph]) -> Image.Image:
    from nnrecall.drawing.boxes import Tag, with_tags

    tags = [
        Tag(
            "?" if each.status == "unknown" else "|".join(each.labels),
            COLOURS[each.status],
            each.box,
        )
        for each in glyphs
    ]
    return Image.fromarray(with_tags(grey_levels(grey, None), tags))
