"""A photograph by its fine relief, which bears changes of light.

Light multiplies, so in logarithms it is added, and mostly smooth. What is left after a difference
of Gaussians is brought to one contrast everywhere (after Tan and Triggs, 2010).
"""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.descriptors import Kind, Shown
from nnrecall.image.framing import SIDE
from nnrecall.image.strokes import grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

CELLS = 14
FINE, COARSE, NEARBY = 0.6, 2.0, 5.0  # the widths of three blurs, in pixels
BLACK = 3  # levels that are added, lest the noise of deep shadows count

FLOOR = 0.2  # of the mean contrast, lest plain places be raised to noise
POOLING = 0.45  # cells


def prior(kind: Kind) -> float:
    return (10 * kind.shaded - 1) * kind.signed


def describe(shown: Shown) -> Array:
    logs = np.log(shown.greys + BLACK)
    detail = _blurred(logs, FINE) - _blurred(logs, COARSE)
    contrast = _blurred(abs(detail), NEARBY)
    relief = np.tanh(detail / (contrast + FLOOR * contrast.mean(axis=(1, 2), keepdims=True) + 1e-6))
    down, across = np.gradient(relief, axis=(1, 2))
    planes = np.stack(
        [relief / 2, down, across, (down + across) / 2**0.5, (down - across) / 2**0.5], 1
    )
    pool = grid_weights(SIDE, CELLS, POOLING)
    pooled = np.sqrt(pool @ np.concatenate([planes, -planes], axis=1).clip(0) @ pool.T)
    return np.asarray(pooled.reshape(len(logs), -1))


def _blurred(pictures: Array, width: float) -> Array:
    weights = grid_weights(SIDE, SIDE, width)
    return np.asarray(weights @ pictures @ weights.T)
