"""A shape by its outer contour: the radius, and the height and length of chords of many spans."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.compiled import Kernel
from nnrecall.image.components import Components
from nnrecall.image.descriptors import Kind, Shown

OF_INK, ANY_POSE, MIXED_UNITS = True, True, True

POINTS = 256
SPANS = 1, 2, 4, 8, 16, 32, 64  # points to either side
HARMONICS = 10
QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
BANDS = 10, 16, 24, 36, 54, 80, 129  # of the higher harmonics, which hold teeth and lobes

_AROUND = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


def prior(kind: Kind) -> float:
    return 5 * kind.solid


def describe(shown: Shown) -> Array:
    contours = np.array([_resampled(_contour(each > 0.5)) for each in shown.ink])
    contours -= contours.mean(axis=1, keepdims=True)
    contours /= np.sqrt(np.mean(abs(contours) ** 2, axis=1, keepdims=True)) + 1e-9
    signals, perimeter = [abs(contours)], abs(np.diff(contours)).sum(axis=1, keepdims=True)
    for span in SPANS:
        before, after = np.roll(contours, span, axis=1), np.roll(contours, -span, axis=1)
        chord, arc = after - before, perimeter * 2 * span / POINTS
        height = ((contours - before) * chord.conj()).imag / (abs(chord) + 1e-9)
        signals += [height / (arc + 1e-9), abs(chord) / (arc + 1e-9)]
    spectra = abs(np.fft.rfft(signals)) / POINTS
    bands = np.sqrt(np.add.reduceat(spectra**2, BANDS[:-1], axis=2))
    ranked = np.sort(signals)[..., (QUANTILES * POINTS).astype(int)]
    parts = np.sqrt(spectra[..., 1 : HARMONICS + 1]), np.sqrt(bands), ranked
    return np.hstack([*np.concatenate(parts, axis=2)])


def _contour(ink: Mask) -> Array:
    """Return the rim of the largest part, as complex numbers."""
    parts = Components(ink := np.pad(ink, 1))
    if not len(parts.area):
        return np.zeros(1, dtype=complex)
    ink = parts.paint(np.arange(len(parts.area)) == parts.area.argmax())
    points = np.empty((2 * parts.area.max() + 8, 2), dtype=np.int64)
    trace = TRACE.choose(sum(ink.shape) * 2e-5)
    top, left = divmod(int(ink.argmax()), ink.shape[1])
    count = trace(ink, top, left, _AROUND, points)
    return points[:count] @ [1j, 1]


def _trace_loop(ink: Mask, top: int, left: int, around: Array, points: Array) -> int:
    """Walk clockwise from the first pixel, until its first step comes round again (Moore)."""
    y, x, heading = top, left, 0
    for count in range(len(points)):
        points[count, 0], points[count, 1] = y, x
        for turn in range(8):
            step = (heading + 6 + turn) % 8
            if ink[y + around[step, 0], x + around[step, 1]]:
                break
        else:
            return 1
        heading, was_first = step, y == top and x == left
        y, x = y + around[step, 0], x + around[step, 1]
        if count and was_first and y == points[1, 0] and x == points[1, 1]:
            return count
    return len(points)


TRACE = Kernel(_trace_loop, exact=True)


def _resampled(contour: Array) -> Array:
    """Smooth the pixels' steps away, and space the points evenly."""
    contour = (np.roll(contour, 1) + 2 * contour + np.roll(contour, -1)) / 4
    closed = np.append(contour, contour[0])
    along = np.append(0, abs(np.diff(closed)).cumsum())
    return np.asarray(np.interp(np.arange(POINTS) * along[-1] / POINTS, along, closed))
