"""A picture by its gradients without their sign, so that light on dark is as dark on light."""

from nnrecall.arrays import Array
from nnrecall.image.descriptors import gradients

OF_INK = ANY_POSE = MIXED_UNITS = False


def prior(solid: float, shaded: float) -> float:
    return 3.3 * shaded - 0.3


def describe(greys: Array) -> Array:
    planes = gradients.directions(greys)
    return gradients.pooled(planes[:, :4] + planes[:, 4:])
