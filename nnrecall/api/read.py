"""Reading whole lines of glyphs as text."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from PIL import Image

from nnrecall.arrays import Grey
from nnrecall.errors import NnrecallError
from nnrecall.image.colour import on_paper
from nnrecall.image.coverage import grey_levels
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import Picture
from nnrecall.model.trained import TrainedModel
from nnrecall.running.batches import Item
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result, Results
from nnrecall.running.regions import Regions
from nnrecall.settings import check_choice, parse_numbers, parse_threshold
from nnrecall.text.glyphs import Glyph, Text
lazy from nnrecall.drawing.tags import Tag, with_tags
lazy from nnrecall.text.display.digits import read_display
lazy from nnrecall.text.reader import PageReader

FONTS = ("seven-segment",)


@dataclass(kw_only=True, eq=False, repr=False)
class Reading(Result):
    """What a picture says. A glyph that is tied or unknown stands in `text` as U+FFFD."""

    COLUMNS = ("input", "status", "text")
    ALSO_IN_JSON = ("doubt",)

    text: str = ""
    glyphs: list[Glyph] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        return super().record() | {"glyphs": [each._asdict() for each in self.glyphs]}


def read(
    images: Any,
    model: TrainedModel | None = None,
    *,
    crop: Any = None,
    jobs: int = 1,
    **options: Any,
) -> list[Reading]:
    """Read each picture's lines of text, with a model or with `font="seven-segment"`.

    For `crop` see `Regions`. Further options: `length`, `threshold`, `draw`; see `Reader`.
    """
    outputs = Outputs(Inputs(images), regions=Regions(crop), previews=True)
    batches = outputs.run(Reader(model, **options), Reading, jobs=jobs)
    return Results(chain.from_iterable(batches))


class Reader:
    """Reads with the glyphs that a model was taught, or with a built-in `font`.

    A reading that has not exactly `length` glyphs is `unknown`; a point and a sign count, and
    spaces do not. With `draw`, each reading's `image` is the picture with labelled boxes.
    """

    any_size = in_colour = True

    def __init__(
        self,
        model: TrainedModel | None,
        *,
        font: str | None = None,
        length: int | None = None,
        threshold: int | str | None = None,
        draw: bool = False,
    ) -> None:
        self._length = None if length is None else parse_numbers("length", "N", str(length), 1)[0]
        self._draw = draw
        self._threshold = parse_threshold(threshold)
        self._pages = None
        if font is not None:
            check_choice("font", font, FONTS)
        elif model is None:
            raise NnrecallError("reading needs a model, or a built-in font such as seven-segment")
        else:
            self._pages = PageReader(model, model.settings.overridden(None, threshold).threshold)

    def __call__(self, items: list[Item]) -> list[Reading]:
        pictures = [item.picture for item in items]
        pixels = [each.pixels for each in pictures]
        texts = self._pages(pixels) if self._pages else map(self._on_display, pictures)
        return list(map(self._reading, pictures, texts))

    def _on_display(self, picture: Picture) -> Text:
        if picture.colours is None or self._threshold is not None:
            return read_display(grey_levels(picture.grey, self._threshold))
        return read_display(on_paper(picture.colours))

    def _reading(self, picture: Picture, found: Text) -> Reading:
        glyphs = found.glyphs
        if picture.whole:
            left, top = picture.corner
            glyphs = [
                each._replace(box=(left + each.box[0], top + each.box[1], *each.box[2:]))
                for each in glyphs
            ]
        status, doubt = (found if self._length in (None, len(glyphs)) else Text("", [])).verdict
        reading = Reading(
            input=picture.name, status=status, doubt=doubt, text=found.text, glyphs=glyphs
        )
        if self._draw and picture.whole and not picture.region:
            reading.image = _with_boxes(picture.whole.grey, glyphs)
        elif self._draw:
            reading.image = _with_boxes(picture.grey, found.glyphs)
        return reading


def _with_boxes(grey: Grey, glyphs: list[Glyph]) -> Image.Image:
    tags = [
        Tag("?" if each.status == "unknown" else "|".join(each.labels), each.status, each.box)
        for each in glyphs
    ]
    return with_tags(grey_levels(grey, None), tags)
