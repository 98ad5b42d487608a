"""A drawing by the directions of its edges, once it is centred, scaled and straightened."""

from nnrecall.arrays import Array
from nnrecall.image import strokes

OF_INK, ANY_POSE, MIXED_UNITS = True, False, False


def prior(solid: float, shaded: float) -> float:
    return 0  # until it has learned how a class varies, the elastic comparison does better


def describe(ink: Array) -> Array:
    return strokes.coarse(strokes.directions(strokes.standard_drawings(ink))).reshape(len(ink), -1)
