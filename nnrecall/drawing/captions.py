"""Pictures for people to look at: captioned copies, and sheets of tiles."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from nnrecall.arrays import Array
from nnrecall.image.colour import on_paper
from nnrecall.image.levels import as_levels
from nnrecall.io.pictures import encode

LEGIBLE, SHEET_WIDTH = 160, 1150  # pixels
_LONGEST_CAPTION = 80
_GAP = 8
DIFFERS = "#e5202e"


def labelled_copy(
    pixels: Array, labels: list[str], status: str, differences: Sequence[Sequence[int]] = ()
) -> Image.Image:
    """Return the picture with its differences boxed, above its labels and any doubt."""
    words = " | ".join(labels) or "unknown"
    doubt = f" ({status})" if status in ("unsure", "tie") else ""
    picture = enlarged(Image.fromarray(pixels))
    picture = picture.convert("RGB") if differences else picture
    pen, zoom = 1 + max(picture.size) // 300, picture.height // len(pixels)
    for x, y, width, height in np.multiply(differences, zoom).tolist():
        outline = x - pen, y - pen, x + width + pen - 1, y + height + pen - 1
        ImageDraw.Draw(picture).rectangle(outline, outline=DIFFERS, width=pen)
    return captioned(picture, words + doubt)


def enlarged(picture: Image.Image) -> Image.Image:
    """Make a small picture large enough to look at, with sharp pixels."""
    zoom = -(-LEGIBLE // max(picture.size))
    return picture.resize([side * zoom for side in picture.size], Image.Resampling.NEAREST)


def captioned(picture: Image.Image, caption: str) -> Image.Image:
    font = _font(max(20, picture.width // 16))
    text = drawable(caption)
    width = max(picture.width, math.ceil(font.getlength(text)) + 4)
    page = Image.new(picture.mode, (width, picture.height + round(font.size * 1.5)), "white")
    page.paste(picture, ((width - picture.width) // 2, 0))
    middle = (width / 2, (picture.height + page.height) / 2)
    ImageDraw.Draw(page).text(middle, text, fill="black", font=font, anchor="mm")
    return page


def drawable(text: str) -> str:
    return "".join(map(_drawable, text[:_LONGEST_CAPTION]))


def contact_sheet(results: Sequence[tuple[Array, Image.Image | None, str]], count: int) -> bytes:
    """Return a PNG of pictures above their captions, each beside what was made of it."""
    tiles = []
    for pixels, made, caption in results:
        seen = on_paper(pixels) if pixels.ndim == 3 else as_levels(pixels[None])[0]
        pair = [enlarged(Image.fromarray(seen))]
        pair += [enlarged(made.convert("RGB")).resize(pair[0].size)] if made else []
        tiles.append(captioned(sheet(pair, 2), caption.replace("\n", " / ")))
    page = sheet(tiles, max(1, SHEET_WIDTH // max(each.width for each in tiles)))
    more = count - len(tiles)
    return encode(captioned(page, f"and {more} more") if more else page, ".png")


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


def titled_sheet(pictures: dict[str, Image.Image], width: int) -> Image.Image:
    """Return pictures in two columns, each in a panel of this width under its title."""
    panels, font = [], _font(width // 18)
    for title, picture in pictures.items():
        panel = Image.new("RGB", (width, width * 2 // 3), "white")
        room = width, panel.height - width // 12
        fitted = ImageOps.pad(picture.convert("RGB"), room, color="white")
        panel.paste(fitted, (0, panel.height - fitted.height))
        ImageDraw.Draw(panel).text((width / 2, 0), title, fill="black", font=font, anchor="ma")
        panels.append(panel)
    return sheet(panels, columns=2)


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
