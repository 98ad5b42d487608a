"""A picture by the directions in which its greys rise, place by place (after Dalal and Triggs)."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image import strokes
from nnrecall.image.descriptors import Kind, Shown
from nnrecall.image.strokes import grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

CELLS = 7
FLOOR = 0.3  # of the mean contrast, lest plain places be raised to noise


def prior(kind: Kind) -> float:
    return kind.solid + 3 * kind.shaded * kind.signed


def describe(shown: Shown) -> Array:
    return pooled(shown.gradients).reshape(len(shown.gradients), -1)


def pooled(planes: Array) -> Array:
    """Sum the planes over cells, each in units of the contrast around it."""
    pool, around = grid_weights(strokes.SIDE, CELLS, 0.5), grid_weights(CELLS, CELLS, 1)
    cells = pool @ planes @ pool.T
    contrast = around @ cells.sum(axis=1, keepdims=True) @ around.T
    cells /= contrast + FLOOR * contrast.mean(axis=(2, 3), keepdims=True) + 1e-3
    strengths: Array = np.sqrt(cells)
    return strengths
