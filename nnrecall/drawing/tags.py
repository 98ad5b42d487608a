"""Labelled boxes drawn over a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nnrecall.arrays import Array
from nnrecall.drawing.captions import drawable

COLOURS = {"match": "#1a7f37", "unsure": "#b36b00", "tie": "#8250df", "unknown": "#cf222e"}
READABLE = 40  # pixels; glyphs lower than this are enlarged, to leave room for their labels
LARGEST = 1 << 24  # pixels; no picture is enlarged beyond


class Tag(NamedTuple):
    text: str
    status: str
    box: tuple[int, int, int, int]


def with_tags(pixels: Array, tags: Sequence[Tag], enlarge: bool = True) -> Image.Image:
    """Return the picture in RGB, with each box outlined and its text on the top edge.

    With `enlarge`, small boxes are made large enough for their labels, and get room above.
    """
    tallest = max((tag.box[3] for tag in tags), default=READABLE)
    zoom = max(
        min(-(-READABLE // max(tallest, 1)), int((LARGEST * enlarge / pixels.size) ** 0.5)), 1
    )
    size = min(max(tallest * zoom // 4, 12), 48)
    headroom = max([0, *(size + 3 - zoom * tag.box[1] for tag in tags if enlarge)])
    enlarged = pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    enlarged = np.concatenate([enlarged[:1].repeat(headroom, axis=0), enlarged])
    picture = Image.fromarray(enlarged).convert("RGB")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for text, status, box in tags:
        text, colour = drawable(text), COLOURS[status]
        left, top, width, height = (zoom * each for each in box)
        top += headroom
        outline = left - 1, top - 1, left + width, top + height
        pen.rectangle(outline, outline=colour, width=size // 12)
        if not text:
            continue
        corner = left, max(top - size - 3, 0)
        pen.rectangle(
            (left - 1, corner[1], left + font.getlength(text) + 1, corner[1] + size + 1), colour
        )
        pen.text(corner, text, fill="white", font=font)
    return picture
