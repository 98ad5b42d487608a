"""A picture by how much it has of each shade of grey, in a few broad places."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.descriptors import Kind, Shown
from nnrecall.image.framing import SIDE
from nnrecall.image.strokes import grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

SHADES, ROWS, COLUMNS = 8, 5, 3


def prior(kind: Kind) -> float:
    return min(kind.shaded - 0.1, 0)  # only fellows can show that the light stays the same


def describe(shown: Shown) -> Array:
    shades = np.linspace(0, 255, SHADES, dtype=np.float32)[:, None, None]
    shares = (1 - np.abs(shown.greys[:, None] - shades) / shades[1]).clip(0)
    places = grid_weights(SIDE, ROWS, 0.5) @ shares @ grid_weights(SIDE, COLUMNS, 0.5).T
    vectors: Array = np.sqrt(places).reshape(len(places), -1)
    return vectors
