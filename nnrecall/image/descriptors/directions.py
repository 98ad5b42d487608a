"""A drawing by the directions of its edges, once it is centred, scaled and straightened."""

from nnrecall.arrays import Array
from nnrecall.image import strokes
from nnrecall.image.descriptors import Kind, Shown

OF_INK, ANY_POSE, MIXED_UNITS = True, False, False


def prior(kind: Kind) -> float:
    return 0  # until it has learned how a class varies, the elastic comparison does better


def describe(shown: Shown) -> Array:
    squares = strokes.standard_drawings(shown.ink)
    return strokes.coarse(strokes.directions(squares)).reshape(len(squares), -1)
