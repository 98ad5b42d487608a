"""A thing by its gradients at each height, which change little as it turns on its foot."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.descriptors import gradients
from nnrecall.image.strokes import SIDE, grid_weights

OF_INK = ANY_POSE = MIXED_UNITS = False

BANDS = 8


def prior(solid: float, shaded: float) -> float:
    return 3.3 * shaded - 0.3


def describe(greys: Array) -> Array:
    both_ways = gradients.directions(greys) + gradients.directions(greys[:, :, ::-1])
    bands = grid_weights(SIDE, BANDS, 0.5) @ both_ways.mean(axis=3)[..., None]
    vectors: Array = np.sqrt(bands).reshape(len(greys), -1)
    return vectors
