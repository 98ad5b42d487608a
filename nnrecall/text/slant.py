"""Measuring and undoing the slant of glyphs and the tilt of a line."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array
from nnrecall.image.pose import Pose

STEEPEST = 0.22  # a little over 12 degrees
CLEARER = 1.15  # times as sharp as they are when taken for level, the edges of tilted lines are
LONG = 2  # times its height: a shorter line shows no tilt
POINTS = 1 << 14  # of ink, at about the most
SAMPLE = 1 << 19  # pixels

ITALIC = 0.4  # columns a row: the steepest slant of letters
EDGE = 0.15  # of the highest step
_BELL, _NARROW_BELL = np.hanning(17), np.hanning(13)


def slant_of(ink: Array, steepest: float = ITALIC) -> float:
    """Return how far upright strokes move right with each row down.

    It is the shear that piles their edges up most sharply.
    """
    steps = np.diff(ink.astype(np.float32), axis=1)
    rows, columns = np.nonzero(abs(steps) > EDGE * abs(steps).max(initial=0))
    if not len(rows):
        return 0.0
    steps = np.sign(steps[rows, columns]) * np.sqrt(abs(steps[rows, columns]))

    def sharpness(shear: float) -> float:
        # Fine bins, smoothed, so that a shear of 0 gains nothing from the pixel grid.
        bins = np.rint(4 * (columns - shear * rows + steepest * len(ink) * 2)).astype(np.intp)
        piles = np.convolve(np.bincount(bins, steps), _NARROW_BELL)
        return float(piles @ piles) * (1 - 0.15 * abs(shear) / steepest)  # if in doubt, upright

    rough = max(np.linspace(-steepest, steepest, 21), key=sharpness)
    return float(max(rough + np.linspace(-steepest, steepest, 9) / 10, key=sharpness))


def tilt_of(ink: Array) -> float:
    """Return how far lines of text sink with each column, or 0 if they are as good as level."""
    rows, columns = np.nonzero(ink[:, :: (step := 1 + ink.size // SAMPLE)] > 127)
    if len(rows) < 2 or (length := step * np.ptp(columns)) < LONG * min(int(np.ptp(rows)), 24):
        return 0.0
    some = slice(None, None, len(rows) // POINTS | 1)
    rows, x = rows[some], step * (columns[some] - columns.mean())

    def sharpness(tilt: float) -> float:
        places = np.rint(4 * (rows - tilt * x)).astype(np.intp)
        edges = np.diff(np.convolve(np.bincount(places - places.min()), _BELL))
        return float(edges @ edges)

    tilt, reach = 0.0, STEEPEST
    for steps in min(int(length) // 8, 120) | 1, 9, 9:
        tilt = max(tilt + np.linspace(-reach, reach, max(steps, 9)), key=sharpness)
        reach *= 2 / max(steps - 1, 8)
    clear = abs(tilt) * length > 2 and sharpness(tilt) > CLEARER * sharpness(0)
    return float(tilt) if clear else 0.0


def levelled(ink: Array, tilt: float) -> tuple[Array, Pose]:
    """Return the ink turned level, and its pose in the picture that it came from."""
    return _undone(ink, Pose.turned(-np.degrees(np.arctan(tilt))))


def straighten(ink: Array, slant: float) -> tuple[Array, Pose]:
    """Return the ink upright, and its pose in the picture that it came from."""
    return _undone(ink, Pose.sheared(slant))


def _undone(ink: Array, shear: Pose) -> tuple[Array, Pose]:
    height, width = ink.shape
    corners = shear.inverse.apply([[0, 0], [width, 0], [0, height], [width, height]])
    low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    pose, size = shear @ Pose.upright(low), (int(high[0] - low[0]), int(high[1] - low[1]))
    straight = Image.fromarray(ink).transform(
        size, Image.Transform.AFFINE, pose.matrix[:2].ravel().tolist(), Image.Resampling.BICUBIC
    )
    return np.asarray(straight), pose
