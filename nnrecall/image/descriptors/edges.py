"""A picture by its gradients without their sign, so that light on dark is as dark on light."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.descriptors import Kind, Shown, gradients

OF_INK = ANY_POSE = MIXED_UNITS = False
MIDDLE = 0.3  # of the picture: further out, an edge is more likely a frame's or a neighbour's


def prior(kind: Kind) -> float:
    return 3.3 * kind.shaded - 0.3 + 12 * (1 - kind.signed)


def describe(shown: Shown) -> Array:
    cells = gradients.pooled(shown.gradients[:, :4] + shown.gradients[:, 4:])
    heed = np.exp(-0.5 * np.square(np.linspace(-0.5, 0.5, gradients.CELLS) / MIDDLE))
    vectors: Array = (cells * heed[:, None] * heed).reshape(len(cells), -1)
    return vectors.astype(np.float32)
