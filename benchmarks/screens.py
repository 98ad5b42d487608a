"""Made-up screens, trays and sheets, each with the truth of what lies where."""

from functools import cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from benchmarks import data
from benchmarks.data import MissingInputError

ICONS = Path("/usr/share/icons")
WORDS = "File Edit View Help Open Save as Settings Search 10:42 Inbox (3) Cancel Apply 128 kB"


class Thing(NamedTuple):
    label: str | None
    """None if it was not taught."""
    x: float
    y: float
    size: float
    angle: float = 0


@cache
def icons(folder):
    """Return the distinct icons of a theme, in the size that the folder's name gives."""
    distinct = {}
    for path in sorted((ICONS / folder).rglob("*.png")):
        icon = Image.open(path).convert("RGBA")
        if max(icon.size) <= int(folder.split("x")[-1]) and icon.getbbox():
            on_grey = Image.alpha_composite(Image.new("RGBA", icon.size, "grey"), icon)
            distinct.setdefault(on_grey.tobytes(), icon)
    if not distinct:
        raise MissingInputError(f"there are no icons in {ICONS / folder}")
    return list(distinct.values())


def desktop(random, size=(1920, 1080)):
    """Return panels of many colours, with lines of text."""
    page = Image.new("RGB", size, tuple(random.integers(0, 256, 3)))
    pen, count = ImageDraw.Draw(page), size[0] * size[1] // 35_000
    for _ in range(count):
        corner, light = random.integers(0, size) - 100, random.random() < 0.4
        colour = random.integers(200 * light, 256, 3)
        pen.rectangle([*corner, *corner + random.integers(80, 600, 2)], tuple(colour), "grey")
    for _ in range(4 * count):
        x, y = random.integers(0, size)
        ink = "black" if sum(page.getpixel((x, y))) > 380 else "white"
        font = data.font("DejaVuSans.ttf", int(random.integers(11, 19)))
        pen.text((x, y), " ".join(random.choice(WORDS.split(), 4)), ink, font)
    return page


def places(random, size, cell, count):
    """Yield the corners of so many different cells."""
    columns, rows = size[0] // cell, size[1] // cell
    for place in random.permutation(columns * rows)[:count]:
        yield np.array(divmod(place, columns)[::-1]) * cell


def screen(random, taught, untaught, count=200, scale=1, quality=None, size=(1920, 1080)):
    """Return a desktop with icons strewn over it, text and all, and where they lie."""
    size = round(size[0] / scale), round(size[1] / scale)
    page, things = desktop(random, size), []
    pools = [pool for pool in ([*enumerate(taught)], [(None, each) for each in untaught]) if pool]
    side = max(max(icon.size) for pool in pools for _, icon in pool)
    for turn, corner in enumerate(places(random, size, side + 16, count)):
        pool = pools[turn % len(pools)]
        label, icon = pool[random.integers(len(pool))]
        corner = corner + random.integers(2, 15, 2)
        page.paste(icon, tuple(corner), icon)
        middle = (corner + np.divide(icon.size, 2)) * scale
        things.append(Thing(None if label is None else str(label), *middle, side * scale))
    if scale != 1:
        whole = round(size[0] * scale), round(size[1] * scale)
        page = page.resize(whole, Image.Resampling.BICUBIC)
    if quality:
        page.save(stream := BytesIO(), "JPEG", quality=quality)
        page = Image.open(stream)
    return np.asarray(page), things


def tray(random, taught, untaught, count=40, size=(1600, 1200)):
    """Return dark parts at any angle on a grainy tray. The shapes are light on black."""
    page, things, side = Image.new("L", size, 205), [], round(1.45 * len(taught[0]))
    for turn, corner in enumerate(places(random, size, side, count)):
        pool = untaught if turn % 2 else taught
        label, angle = random.integers(len(pool)), random.uniform(-180, 180)
        part = Image.fromarray(pool[label]).rotate(angle, Image.Resampling.BICUBIC, expand=True)
        corner = corner + (side - np.array(part.size)) // 2
        page.paste(50, tuple(corner), part)
        middle = corner + np.divide(part.size, 2)
        things.append(Thing(None if turn % 2 else str(label), *middle, side / 2, angle))
    grainy = np.asarray(page) + random.normal(0, 4, size[::-1])
    return grainy.clip(0, 255).astype(np.uint8), things


def sheet(random, pictures, labels, paper, gap=0.3, columns=10):
    """Return the pictures in rows, each moved a little."""
    side = len(pictures[0])
    cell, things = side + round(gap * side), []
    page = np.full((-(-len(pictures) // columns) * cell, columns * cell), paper, dtype=np.uint8)
    for place, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        top, left = np.multiply(divmod(place, columns), cell) + random.integers(
            0, (cell - side) // 2, 2
        )
        page[top : top + side, left : left + side] = picture
        things.append(Thing(str(label), left + side / 2, top + side / 2, side))
    return page, things
