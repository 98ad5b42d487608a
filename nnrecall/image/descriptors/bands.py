"""A thing by its gradients at each height, which change little as it turns on its foot."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.descriptors import Kind, Shown
from nnrecall.image.strokes import SIDE, grid_weights
from nnrecall.image.turns import reordered

OF_INK = ANY_POSE = MIXED_UNITS = False

BANDS = 8


def prior(kind: Kind) -> float:
    return (3.3 * kind.shaded - 0.3) * kind.signed


def describe(shown: Shown) -> Array:
    both_ways = shown.gradients + reordered(shown.gradients, mirrored=True, quarters=0)
    bands = grid_weights(SIDE, BANDS, 0.5) @ both_ways.mean(axis=3)[..., None]
    vectors: Array = np.sqrt(bands).reshape(len(bands), -1)
    return vectors
