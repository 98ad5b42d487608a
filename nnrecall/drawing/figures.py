"""What all figures share: a style that is legible on a slide, safe text, tiles and files."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from nnrecall.arrays import Array
from nnrecall.io.pictures import check_extension, encode

LONGEST_LABEL = 16
SIGNED = "RdBu_r"  # red is positive
MARKERS = "osD^vPX"
TILE_INCHES = 1.15
# Labels stay text, not formulas. A figure gives the same bytes, whatever a matplotlibrc says.
_STYLE: Any = ["default", {"text.parse_math": False, "svg.hashsalt": "nnrecall", "font.size": 12}]
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def new_figure(width: float, height: float, title: str = "") -> Iterator[Figure]:
    with style.context(_STYLE):
        figure = Figure((width, height), dpi=110, layout="constrained")
        FigureCanvasAgg(figure)
        if title:
            figure.suptitle(title, weight="bold")
        yield figure


def check_figure_name(path: str) -> str:
    extension = os.path.splitext(path)[1].lower()
    return extension if extension in _UNDATED else check_extension(path)


def figure_bytes(figure: Figure, path: str) -> bytes:
    """Return the figure in the format that the name's ending asks for."""
    with style.context(_STYLE):
        if (extension := check_figure_name(path)) not in _UNDATED:
            figure.canvas.draw()
            return encode(as_drawn(figure), extension)
        figure.savefig(buffer := BytesIO(), format=extension[1:], metadata=_UNDATED[extension])
    return buffer.getvalue()


def as_drawn(figure: Any) -> Image.Image:
    return Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")


def legible(label: str, longest: int = LONGEST_LABEL) -> str:
    """Spell out what the font lacks, and keep both ends of what would crowd out the figure."""
    shown = (c if c.isprintable() and ord(c) in _font_codes() else ascii(c)[1:-1] for c in label)
    text, half = "".join(shown), longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}\u2026{text[-half:]}"


def tile_columns(count: int) -> int:
    """Return the columns that fill a slide best, in rows of about one length."""
    return math.ceil(count / max(1, round(math.sqrt(count / 2.5))))


def tiled_size(count: int, columns: int) -> tuple[float, float]:
    """Return the inches that a figure of so many tiles needs, with its title and its legend."""
    side = max(TILE_INCHES, min(2.2, 8 / columns))
    return max(side * columns + 1.5, 7.5), 1.25 * side * math.ceil(count / columns) + 1


def tiles(
    axes: Any, pictures: Sequence[Array], captions: Sequence[str], columns: int, **shading: Any
) -> Any:
    """Draw pictures in rows, each above its caption, and return the last for a colour bar."""
    size = 12 if max(map(len, captions)) <= 10 else 8
    for place, (picture, caption) in enumerate(zip(pictures, captions, strict=True)):
        row, column = divmod(place, columns)
        high, wide = 0.45 * np.divide(picture.shape[:2], max(picture.shape[:2]))
        left, right, low, top = column - wide, column + wide, 1.25 * row + high, 1.25 * row - high
        step = math.ceil(max(picture.shape[:2]) / 256)
        drawn = axes.imshow(picture[::step, ::step], extent=(left, right, low, top), **shading)
        axes.fill([left, right, right, left], [top, top, low, low], fill=False, color="silver")
        axes.text(column, low + 0.04, caption, ha="center", va="top", size=size)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(1.25 * row + 0.75, -0.5))
    axes.set_axis_off()
    return drawn


@cache
def _font_codes() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())
