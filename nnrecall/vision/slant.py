"""Measuring and undoing the slant of glyphs and the tilt of a line."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array
from nnrecall.vision.pose import Pose


def slant_of(ink: Array, steepest: float = 0.4) -> float:
    """Return how far upright strokes move right with each row down.

    It is the shear that piles their edges up most sharply. Pass `ink.T` for the tilt.
    """
    steps = np.diff(ink.astype(np.float32), axis=1)
    rows, columns = np.nonzero(abs(steps) > 0.15 * abs(steps).max(initial=0))
    if not len(rows):
        return 0.0
    steps = np.sign(steps[rows, columns]) * np.sqrt(abs(steps[rows, columns]))

    def sharpness(shear: float) -> float:
        # Fine bins, smoothed, so that a shear of 0 gains nothing from the pixel grid.
        bins = np.rint(4 * (columns - shear * rows + steepest * len(ink) * 2)).astype(np.intp)
        piles = np.convolve(np.bincount(bins, steps), np.hanning(13))
        return float(piles @ piles) * (1 - 0.15 * abs(shear) / steepest)  # if in doubt, upright

    rough = max(np.linspace(-steepest, steepest, 21), key=sharpness)
    return float(max(rough + np.linspace(-steepest, steepest, 9) / 10, key=sharpness))


def straighten(ink: Array, slant: float, tilt: float = 0.0) -> tuple[Array, Pose]:
    """Return the ink upright and level, and its pose in the picture that it came from."""
    height, width = ink.shape
    shear = Pose.sheared(slant, tilt)
    corners = shear.inverse.apply([[0, 0], [width, 0], [0, height], [width, height]])
    low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    pose, size = shear @ Pose.upright(low), (int(high[0] - low[0]), int(high[1] - low[1]))
    straight = Image.fromarray(ink).transform(
        size, Image.Transform.AFFINE, pose.matrix[:2].ravel().tolist(), Image.Resampling.BICUBIC
    )
    return np.asarray(straight), pose
