"""The sample pictures: a 5 x 7 font and four icons of our own, and what can be made of them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from nnrecall.api.distort import Distorter
from nnrecall.arrays import Array, Mask

ZOOM, SIDE = 4, 36
NOISE = 0.2
ICON = 32
READING, LIT, UNLIT = "2045.7", (28, 34, 30), (163, 179, 152)
_SEGMENTS = (0, -44), (22, -22), (22, 22), (0, 44), (-22, 22), (-22, -22), (0, 0)
_LIT_SEGMENTS = {"0": "abcdef", "2": "abdeg", "4": "bcfg", "5": "acdfg", "7": "abc"}

PAGE = "SHOW IT A FEW BITMAPS", "AND IT MENDS WHOLE PAGES", "EVEN ORDER 4096 OF 1875"
LETTER = (
    "Dear Ada, the ferry leaves at 8.15 on",
    "Monday. Bring the maps and 2.5 kg of",
    "tea, since ours has gone over this letter.",
)
OTHER_PAGE = "PACK MY BOX WITH FIVE", "DOZEN LIQUOR JUGS", "FOR 1234567890 GUESTS"

_FONT = {
    "0123456789": """
        .###. ..#.. .###. ####. ...#. ##### ..##. ##### .###. .###.
        #...# .##.. #...# ....# ..##. #.... .#... ....# #...# #...#
        #..## ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...#
        #.#.# ..#.. ..##. .###. #..#. ....# ####. ..#.. .###. .####
        ##..# ..#.. .#... ....# ##### ....# #...# .#... #...# ....#
        #...# ..#.. #.... ....# ...#. #...# #...# .#... #...# ...#.
        .###. .###. ##### ####. ...#. .###. .###. .#... .###. .##..
    """,
    "ABCDEFGHIJKLM": """
        ..#.. ####. .###. ###.. ##### ##### .###. #...# ##### ..### #...# #.... #...#
        .#.#. #...# #...# #..#. #.... #.... #...# #...# ..#.. ...#. #..#. #.... ##.##
        #...# #...# #.... #...# #.... #.... #.... #...# ..#.. ...#. #.#.. #.... #.#.#
        #...# ####. #.... #...# ####. ####. #.### ##### ..#.. ...#. ##... #.... #.#.#
        ##### #...# #.... #...# #.... #.... #...# #...# ..#.. ...#. #.#.. #.... #...#
        #...# #...# #...# #..#. #.... #.... #...# #...# ..#.. #..#. #..#. #.... #...#
        #...# ####. .###. ###.. ##### #.... .#### #...# ##### .##.. #...# ##### #...#
    """,
    "NOPQRSTUVWXYZ": """
        #...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# #####
        ##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....#
        ##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#.
        #.#.# #...# ####. #...# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#..
        #..## #...# #.... #.#.# #.#.. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#...
        #..## #...# #.... #..#. #..#. ....# ..#.. #...# .#.#. ##.## #...# ..#.. #....
        #...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. #####
    """,
}


def sample_pictures() -> dict[str, Array]:
    """Return each sample by its path: two-level patterns, and RGB or RGBA."""
    glyphs = _glyphs()
    noise = Distorter(flip=NOISE)
    pictures = {}
    for character, glyph in glyphs.items():
        folder, extension = ("digits", "bmp") if character.isdigit() else ("letters", "png")
        pictures[f"{folder}/{character}.{extension}"] = glyph
        pictures[f"noisy/{folder}/{character}.{extension}"] = noise.damage(glyph)
    for tied in ("38", "689"):
        pictures[f"ties/{'-'.join(tied)}.png"] = _between([glyphs[each] for each in tied])
    page = _page(PAGE, glyphs)
    pictures |= {"pages/clean.png": page, "pages/noisy.png": noise.damage(page)}
    pictures["pages/other.png"] = _page(OTHER_PAGE, glyphs)
    pictures["pages/stained.png"] = _stained()
    icons = _icons()
    for place, (name, icon) in enumerate(icons.items()):
        torn = np.rot90(np.indices((ICON, ICON)).max(axis=0) < ICON // 2, place)
        pictures[f"icons/{name}.png"], pictures[f"torn/{name}.png"] = icon, icon * ~torn[..., None]
    return pictures | {"screen.png": _screen(icons, glyphs), "meter.png": _meter(READING)}


def sample_tables() -> dict[str, str]:
    points = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    return {
        "tables/xor.csv": "x1,x2,label\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n",
        "tables/square.csv": "x,y\n" + "".join(f"{x:.3f},{y:.3f}\n" for x, y in points),
    }


def _page(lines: tuple[str, ...], glyphs: dict[str, Mask]) -> Mask:
    pitch, leading = 6 * ZOOM, 10 * ZOOM
    page = np.ones((leading * len(lines) + SIDE // 2, pitch * max(map(len, lines)) + SIDE), bool)
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            place = page[SIDE // 4 + row * leading :, SIDE // 3 + column * pitch :]
            place[:SIDE, :SIDE] &= glyphs.get(character, True)
    return page


def _stained() -> Array:
    """Return a letter in RGB, with a tea stain, a shadow, and its back showing through."""
    width, height = 640, 210
    random, (y, x) = np.random.default_rng(0), np.indices((height, width))

    def written(lines: tuple[str, ...], top: int, blur: float) -> Array:
        ink = Image.new("L", (width, height))
        ImageDraw.Draw(ink).text((24, top), "\n".join(lines), 255, font_size=31, spacing=22)
        return np.asarray(
            ink.filter(ImageFilter.GaussianBlur(blur)).convert("F").point(lambda x: x / 255)
        )

    def clouds(rows: int) -> Array:
        coarse = Image.fromarray(random.normal(size=(rows, 3 * rows)).astype(np.float32))
        return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))

    depth = 95 + 12 * clouds(6) + 3 * clouds(20) - np.hypot(0.8 * (x - 420), y - 95)
    tea = (depth / 3).clip(0, 1) * (0.55 + 0.35 * np.exp(-abs(depth) / 6))
    age = tea + 0.06 * clouds(12) + 0.3 * written(LETTER[::-1], 44, 1.6)[:, ::-1]
    ink = written(LETTER, 26, 0.7) * (0.7 + 0.1 * clouds(3)).clip(0.4, 0.85)
    light = (1 - ink) * (1 - 0.4 * np.exp(-x / 70)) + random.normal(0, 0.012, x.shape)
    rgb = light[..., None] * np.exp(-age[..., None] * (0.7, 1, 1.6)) * (232, 218, 188)
    return np.asarray(rgb.clip(0, 255), np.uint8)


def _screen(icons: dict[str, Array], glyphs: dict[str, Mask]) -> Array:
    """Return panels with words, the icons, and one of them in another colour."""
    screen = Image.new("RGB", (480, 270), "#35628f")
    panels = {"PICTURES": (14, 14, 300, 170, "#f4f1ea"), "GAMES": (200, 120, 466, 256, "#2b2f36")}
    for title, (left, top, right, bottom, colour) in panels.items():
        screen.paste(colour, (left, top, right, bottom))
        screen.paste("#c9d3df", (left, top, right, top + 26))
        screen.paste("black", (left, top - 2), Image.fromarray(~_page((title,), glyphs)[::2, ::2]))
    shown = [*icons.values(), icons["sun"], icons["gem"][..., [2, 1, 0, 3]], icons["leaf"]]
    places = (40, 76), (370, 50), (130, 110), (250, 196), (400, 190), (220, 66), (70, 214)
    for icon, place in zip(map(Image.fromarray, shown), places, strict=True):
        screen.paste(icon, place, icon)
    return np.asarray(screen)


def _meter(reading: str) -> Array:
    """Return a slanted seven-segment display, whose unlit segments show faintly."""
    y, x = np.indices((150, 480))
    panel = np.full((*y.shape, 3), (172, 188, 160), dtype=np.uint8)
    panel[(abs(x - 240) > 226) | (abs(y - 75) > 62)] = 58, 62, 70
    x, y = x + (y - 75) // 9 - 60, y - 75
    for character in reading:
        if character == ".":
            panel[(abs(x + 45) < 6) & (abs(y - 42) < 6)] = LIT
            continue
        for name, (right, down) in zip("abcdefg", _SEGMENTS, strict=True):
            across, along = (
                (abs(y - down), abs(x - right)) if right == 0 else (abs(x - right), abs(y - down))
            )
            bar = (across < 6) & (along + across < 21)
            panel[bar] = LIT if name in _LIT_SEGMENTS[character] else UNLIT
        x = x - 88
    return panel


def _icons() -> dict[str, Array]:
    """Each is a depth, in whole numbers so that every machine draws it alike, and two colours."""
    y, x = 2 * np.indices((ICON, ICON)) - (ICON - 1)
    disc = 28**2 - x**2 - y**2
    shapes = {
        "sun": (disc, (255, 225, 60), (240, 110, 0)),
        "moon": (
            np.minimum(disc, (x - 16) ** 2 + (y + 6) ** 2 - 22**2),
            (190, 170, 255),
            (70, 40, 170),
        ),
        "leaf": (
            1500 - (abs(x + y) // 2 + 16) ** 2 * 2 - (x - y) ** 2 // 2,
            (150, 225, 70),
            (10, 110, 50),
        ),
        "gem": (40 * (30 - abs(x) - abs(y)), (110, 220, 255), (0, 80, 200)),
    }
    down = (y + ICON)[..., None]
    return {
        name: np.dstack(
            [top + np.subtract(bottom, top) * down // (2 * ICON), (3 * depth).clip(0, 255)]
        ).astype(np.uint8)
        * (depth > 0)[..., None]
        for name, (depth, top, bottom) in shapes.items()
    }


def _glyphs() -> dict[str, Mask]:
    glyphs = {}
    for characters, drawing in _FONT.items():
        rows = [line.split() for line in drawing.strip().splitlines()]
        for place, character in enumerate(characters):
            ink = np.array([list(row[place]) for row in rows]) == "#"
            ink = ink.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)
            glyphs[character] = ~np.pad(ink, [((SIDE - side) // 2,) * 2 for side in ink.shape])
    return glyphs


def _between(glyphs: list[Mask]) -> Mask:
    """Return a picture equally far from all: step from their majority towards the farthest."""
    stack = np.array(glyphs).reshape(len(glyphs), -1)
    picture = stack.mean(axis=0) > 0.5
    while np.ptp(apart := (stack != picture).sum(axis=1)):
        differs = stack != picture
        picture[np.argmax(differs[apart.argmax()] & (differs.sum(axis=0) == 1))] ^= True
    between: Mask = picture.reshape(glyphs[0].shape)
    return between
