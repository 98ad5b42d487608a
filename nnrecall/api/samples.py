"""The sample pictures: a 5 x 7 font of our own, noisy copies of it, and pictures that tie."""

import numpy as np

from nnrecall.api.distort import Distorter
from nnrecall.arrays import Mask

ZOOM, SIDE = 4, 36
NOISE = 0.2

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


def sample_pictures() -> dict[str, Mask]:
    """Return each sample by its path: digits as BMP, letters as PNG, then noisy and tied ones."""
    glyphs = _glyphs()
    noise = Distorter(flip=NOISE)
    pictures = {}
    for character, glyph in glyphs.items():
        folder, extension = ("digits", "bmp") if character.isdigit() else ("letters", "png")
        pictures[f"{folder}/{character}.{extension}"] = glyph
        pictures[f"noisy/{folder}/{character}.{extension}"] = noise.damage(glyph)
    for tied in ("38", "689"):
        pictures[f"ties/{'-'.join(tied)}.png"] = _between([glyphs[each] for each in tied])
    return pictures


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
