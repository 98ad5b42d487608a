"""A picture by the directions in which its greys rise, place by place (after Dalal and Triggs)."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image import strokes
from nnrecall.image.strokes import grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

CELLS = 7
FLOOR = 0.3  # of the mean contrast, lest plain places be raised to noise


def prior(solid: float, shaded: float) -> float:
    return solid + 3 * shaded


def describe(greys: Array) -> Array:
    return pooled(directions(greys))


def directions(greys: Array) -> Array:
    halving = grid_weights(greys.shape[1], strokes.SIDE, 0.5)
    return strokes.directions(halving @ greys @ halving.T)


def pooled(planes: Array) -> Array:
    """Sum the planes over cells, each in units of the contrast around it."""
    pool, around = grid_weights(strokes.SIDE, CELLS, 0.5), grid_weights(CELLS, CELLS, 1)
    cells = pool @ planes @ pool.T
    contrast = around @ cells.sum(axis=1, keepdims=True) @ around.T
    cells /= contrast + FLOOR * contrast.mean(axis=(2, 3), keepdims=True) + 1e-3
    vectors: Array = np.sqrt(cells).reshape(len(planes), -1)
    return vectors
