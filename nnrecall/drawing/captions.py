"""Pictures for people to look at: captioned copies, and sheets of tiles."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nnrecall.arrays import Array, Grey
from nnrecall.vision.levels import as_levels

_LONGEST_CAPTION = 80
_GAP = 8


def labelled_copy(grey: Grey, labels: list[str], status: str) -> Image.Image:
    """Return the picture above its label, or its tied labels, and any doubt."""
    words = " | ".join(labels) or "unknown"
    doubt = f" ({status})" if status in ("unsure", "tie") else ""
    return captioned(Image.fromarray(as_levels(grey[None])[0]), words + doubt)


def captioned(picture: Image.Image, caption: str) -> Image.Image:
    font = _font(max(12, picture.width // 16))
    text = drawable(caption)
    width = max(picture.width, math.ceil(font.getlength(text)) + 4)
    page = Image.new(picture.mode, (width, picture.height + round(font.size * 1.5)), "white")
    page.paste(picture, ((width - picture.width) // 2, 0))
    middle = (width / 2, (picture.height + page.height) / 2)
    ImageDraw.Draw(page).text(middle, text, fill="black", font=font, anchor="mm")
    return page


def drawable(text: str) -> str:
    return "".join(map(_drawable, text[:_LONGEST_CAPTION]))


def tile(levels: Array, side: int = 96) -> Image.Image:
    """Return grey or colour levels at about this size, with sharp pixels and a thin frame."""
    picture = Image.fromarray(levels.astype(np.uint8)).convert("RGB")
    zoom = max(1, side // max(picture.size))
    picture = picture.resize([each * zoom for each in picture.size], Image.Resampling.NEAREST)
    picture.thumbnail((2 * side, 2 * side))
    framed = Image.new("RGB", (picture.width + 2, picture.height + 2), "silver")
    framed.paste(picture, (1, 1))
    return framed


def sheet(tiles: Sequence[Image.Image], columns: int = 10) -> Image.Image:
    columns = min(columns, len(tiles))
    width, height = (max(each.size[axis] for each in tiles) + _GAP for axis in (0, 1))
    page = Image.new(
        "RGB", (columns * width + _GAP, -(-len(tiles) // columns) * height + _GAP), "white"
    )
    for place, each in enumerate(tiles):
        row, column = divmod(place, columns)
        page.paste(each, (column * width + (_GAP + width - each.width) // 2, row * height + _GAP))
    return page


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


@cache
def _drawable(character: str) -> str:
    """Spell out a character that Pillow's font lacks, rather than draw an empty box."""
    font = _font(12)
    if character.isprintable() and bytes(font.getmask(character)) != bytes(font.getmask("\uffff")):
        return character
    return f"<U+{ord(character):04X}>"
