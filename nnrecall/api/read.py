"""Reading whole lines of glyphs as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from PIL import Image

from nnrecall.arrays import Grey
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.model.trained import TrainedModel
from nnrecall.reading.font import font_of
from nnrecall.reading.glyphs import Glyph, Text
from nnrecall.reading.pages import read_pages
from nnrecall.running.batches import Failure, Item, failure
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result
from nnrecall.settings import check_choice, parse_numbers, parse_threshold
from nnrecall.vision.coverage import grey_levels

COLOURS = {"match": "#1a7f37", "unsure": "#b36b00", "tie": "#8250df", "unknown": "#cf222e"}
FONTS = ("seven-segment",)


@dataclass(kw_only=True, eq=False)
class Reading(Result):
    """What a picture says. A glyph that is tied or unknown stands in `text` as U+FFFD."""

    COLUMNS = ("input", "status", "text")
    ALSO_IN_JSON = ("doubt",)

    text: str = ""
    glyphs: list[Glyph] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        return super().record() | {"glyphs": [each._asdict() for each in self.glyphs]}


def read(
    images: Any, model: TrainedModel | None = None, *, jobs: int = 1, **options: Any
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
        model: TrainedModel | None,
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
        self._font = None
        if font is not None:
            check_choice("font", font, FONTS)
        elif model is None:
            raise NnrecallError("reading needs a model, or a built-in font such as seven-segment")
        else:
            self._threshold = model.settings.overridden(None, threshold).threshold
            self._font = font_of(model)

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
            texts = read_pages(self._font, regions, self._threshold)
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

    def _reading(self, name: str, grey: Grey, found: Text) -> Reading:
        glyphs = found.glyphs
        if self._crop:
            left, top = self._crop[:2]
            glyphs = [
                each._replace(box=(left + each.box[0], top + each.box[1], *each.box[2:]))
                for each in glyphs
            ]
        status, doubt = (found if self._length in (None, len(glyphs)) else Text("", [])).verdict
        image = _with_boxes(grey, glyphs) if self._draw else None
        return Reading(
            input=name, status=status, doubt=doubt, text=found.text, glyphs=glyphs, image=image
        )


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
