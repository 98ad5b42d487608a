"""Labelled boxes drawn over a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nnrecall.arrays import Array

READABLE = 40  # pixels; glyphs lower than this are enlarged, to leave room for their labels
LARGEST = 1 << 24  # pixels; no picture is enlarged beyond


class Tag(NamedTuple):
    text: str
    colour: str
    box: tuple[int, int, int, int]


def with_tags(grey: Array, tags: Sequence[Tag]) -> Array:
    """Return the picture in RGB, with each box outlined and its text on the top edge."""
    tallest = max((tag.box[3] for tag in tags), default=READABLE)
    zoom = max(min(-(-READABLE // max(tallest, 1)), int((LARGEST / grey.size) ** 0.5)), 1)
    size = max(tallest * zoom // 4, 12)
    headroom = max([0, *(size + 3 - zoom * tag.box[1] for tag in tags)])
    enlarged = np.pad(
        grey.repeat(zoom, axis=0).repeat(zoom, axis=1), ((headroom, 0), (0, 0)), "edge"
    )
    picture = Image.fromarray(enlarged).convert("RGB")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for text, colour, box in tags:
        left, top, width, height = (zoom * each for each in box)
        top += headroom
        outline = left - 1, top - 1, left + width, top + height
        pen.rectangle(outline, outline=colour, width=size // 12)
        corner = left, top - size - 3
        pen.rectangle(
            (left - 1, corner[1], left + font.getlength(text) + 1, corner[1] + size + 1), colour
        )
        pen.text(corner, text, fill="white", font=font)
    return np.asarray(picture)
