"""The convolutional net that sees the glyphs of a display.

For each cell of a picture it gives the chance that each glyph has its middle there, and its box.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.nets.convolution import Layer, Net

OTHER = "?"  # segments that spell no digit, or a digit that is cut or upside down
HIGH_POINT = "'"  # shows that a display is upside down
MARKS = "-", ".", ":", HIGH_POINT
LABELS = ("", *"0123456789", OTHER, *MARKS)
CELL = 8, 4  # pixels down and across
REACH = 8  # pixels in one unit of a box's sides
GRAIN = 3  # grey levels; less contrast than this is not enlarged
PATCH = 8  # pixels, over which light is taken to be even

LAYERS = (
    Layer(24, size=4, stride=(2, 2)),
    Layer(24),
    Layer(48, stride=(2, 2)),
    Layer(48),
    Layer(80, stride=(2, 1)),
    Layer(80, dilation=2),
    Layer(80, dilation=4, looks_around=True),  # which tells lit segments from unlit ones
    Layer(80),
)
NET = Net("display", 4, LAYERS, len(LABELS) + 4)


class Cells(NamedTuple):
    chances: Array
    """Of each label: (rows, columns, labels)."""
    boxes: Array
    """Left, top, right and bottom, in pixels: (rows, columns, 4)."""


def seen(rgb: Array) -> Cells:
    """Run the net on 8-bit RGB."""
    scores, sides = np.split(NET(contrasts(rgb)), [len(LABELS)], axis=2)
    odds = np.exp(scores - scores.max(axis=2, keepdims=True))
    middles = np.tile(cell_middles(*scores.shape[:2]), 2)
    return Cells(odds / odds.sum(axis=2, keepdims=True), middles + REACH * sides)


def contrasts(rgb: Array) -> Array:
    """Return each colour less its surroundings, over their spread; and grey over its local one."""
    colours = np.moveaxis(rgb, 2, 0).astype(np.float32, order="C")
    detail = colours - _surroundings(colours)
    grey = detail.mean(axis=0, keepdims=True)
    overall, local = np.sqrt(np.square(detail).mean()), np.sqrt(_surroundings(np.square(grey)))
    return np.moveaxis(np.concatenate([detail / (overall + GRAIN), grey / (local + GRAIN)]), 0, 2)


def cell_middles(rows: int, columns: int) -> Array:
    """Return the (x, y) on which each cell is centred. Padding puts that near its corner."""
    return np.moveaxis(np.indices((rows, columns), np.float32)[::-1], 0, 2) * CELL[::-1] + 1


def _surroundings(planes: Array) -> Array:
    (down, undown), (across, unacross) = map(_pooling, planes.shape[1:])
    return np.asarray(undown @ (down @ planes @ across.T) @ unacross.T)


@lru_cache(64)
def _pooling(length: int) -> tuple[Array, Array]:
    """Return the matrices that gather pixels into patches, and spread those out again."""
    places = np.arange(length, dtype=np.float32)
    near = np.maximum(1 - np.abs(places - places[::PATCH, None]) / (2 * PATCH), 0)
    return near / near.sum(axis=1, keepdims=True), (near / near.sum(axis=0)).T
