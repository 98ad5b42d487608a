"""Pictures for benchmarks and tests: public data sets, glyphs of system fonts, and damage."""

import os
import string
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CHARACTERS = string.digits + string.ascii_uppercase + string.ascii_lowercase
UNIFONT = Path("/usr/share/unifont/unifont.hex")


class MissingInputError(Exception):
    """A data set, a font or a peer program is not on this machine."""


def outside(path):
    """Return a path below the folder that NNRECALL_DATA names."""
    if not os.environ.get("NNRECALL_DATA"):
        raise MissingInputError("NNRECALL_DATA is not set")
    return Path(os.environ["NNRECALL_DATA"], path)


@cache
def data_set(path):
    with np.load(outside(f"data/{path}.npz")) as arrays:
        return dict(arrays)


@cache
def font(name, size):
    """Return a system font by its file name, or for None the one that comes with Pillow."""
    try:
        return ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:
        raise MissingInputError(f"the font {name} is not installed") from None


def glyph(character, name=None, zoom=1, margins=(0, 0, 0, 0)):
    """Draw a 24 px character in the middle of 32 x 32, zoomed, with more paper on each side."""
    left, top, right, bottom = margins
    side = round(32 * zoom)
    page = Image.new("L", (side + left + right, side + top + bottom), 255)
    middle = side / 2 + left, side / 2 + top
    ImageDraw.Draw(page).text(middle, character, 0, font(name, round(24 * zoom)), "mm")
    return np.asarray(page)


def glyphs(name=None):
    """Return the 62 digits and letters as two-level patterns (True is light)."""
    return np.array([glyph(character, name) for character in CHARACTERS]) >= 128


def chinese_characters(count=2000):
    if not UNIFONT.exists():
        raise MissingInputError("Debian's unifont is not installed")
    bitmaps = dict(line.split(":") for line in UNIFONT.read_text().splitlines())
    data = b"".join(bytes.fromhex(bitmaps[f"{0x4E00 + i:04X}"]) for i in range(count))
    return np.unpackbits(np.frombuffer(data, np.uint8)).reshape(count, 16, 16) == 0


def flipped(patterns, share, random):
    """Flip exactly this share of each pattern's pixels."""
    size = patterns[0].size
    flips = np.tile(np.arange(size) < round(share * size), (len(patterns), 1))
    return patterns ^ random.permuted(flips, axis=1).reshape(patterns.shape)


def nearest_bound(patterns, cues, truths):
    """Return the share of cues whose one nearest pattern is the true one."""
    stored, asked = (np.where(x, 1.0, -1.0).reshape(len(x), -1) for x in (patterns, cues))
    overlaps = asked @ stored.T
    alone = (overlaps == overlaps.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return float(np.mean(alone & (overlaps.argmax(axis=1) == truths)))
