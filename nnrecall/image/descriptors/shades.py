"""A picture by how much it has of each shade of grey, in a few broad places."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.framing import SIDE
from nnrecall.image.strokes import grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

SHADES, ROWS, COLUMNS = 8, 5, 3


def prior(solid: float, shaded: float) -> float:
    return min(shaded - 0.1, 0)  # only fellows can show that the light stays the same


def describe(greys: Array) -> Array:
    shades = np.linspace(0, 255, SHADES, dtype=np.float32)[:, None, None]
    shares = (1 - np.abs(greys[:, None] - shades) / shades[1]).clip(0)
    places = grid_weights(SIDE, ROWS, 0.5) @ shares @ grid_weights(SIDE, COLUMNS, 0.5).T
    vectors: Array = np.sqrt(places).reshape(len(greys), -1)
    return vectors
