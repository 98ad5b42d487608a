"""Shape as local stroke directions, which survive another hand, font or size.

A drawing is brought to a standard pose by its moments; a photograph keeps its frame. The
gradient is split into eight directions and pooled on a grid: a coarse one, coded in bits, for
searching and for engines to learn from, and a fine one for the elastic comparison.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, Grey, Words, pack, spans

SIDE = 32
DIRECTIONS = 8
COARSE, FINE = 7, 16
THERMOMETER = (0.35, 0.75, 1.2, 1.7)
CODE_BITS = len(THERMOMETER) * DIRECTIONS * COARSE**2

SPAN = 4.4  # standard deviations of the ink that fill the square
_BLUR = 0.8
_DESLANT = 0.6  # the share of the slant taken out: the rest tells / from |
_MOUNT = 6  # the border around a photograph
_SHEAR_ROOM = 12
_BATCH = 1 << 16  # pixels at a time, so that the temporaries stay in the cache

_SHRINKING = 0.6  # the blur of a photograph, in samples
_LEAN = 0.2  # of the other poses
_PIXEL_BLUR = 0.35  # the least, in pixels
_COARSE_BLUR = 0.45  # in cells
_FINE_BLUR, _FINE_SCALE = 0.7, 40  # in cells; and bytes for a strength of 1
_POWER = 0.4  # evens out strong and weak edges


def standard_drawings(ink: Array) -> Array:
    """Centre, scale and straighten each drawing into a SIDE x SIDE square of ink density."""
    parts = spans(len(ink), max(ink[0].size, SIDE**2), 2 * _BATCH)
    return np.concatenate([_standard_drawings(ink[part]) for part in parts])


def standard_photographs(greys: Grey) -> Array:
    """Shrink each whole picture into the middle of a square.

    Nothing centres a photograph's subject; drawn small, it can move further in a comparison.
    """
    rows, columns = (grid_weights(side, SIDE - 2 * _MOUNT, _SHRINKING) for side in greys.shape[1:])
    small = rows @ greys.astype(np.float32) @ columns.T
    return np.pad(small, ((0, 0), (_MOUNT, _MOUNT), (_MOUNT, _MOUNT)), mode="edge")


def codes(squares: Array) -> Words:
    """Code each coarse direction strength as a thermometer, so bits differ as strengths do."""
    return np.concatenate([*map(_coded, _directions_in_parts(squares))])


def planes(squares: Array) -> Array:
    """Return the fine direction strengths, as bytes of shape (pictures, 8, FINE, FINE)."""
    return np.concatenate([*map(_fine, _directions_in_parts(squares))])


def codes_and_planes(squares: Array) -> tuple[Words, Array]:
    coarse, fine = zip(*((_coded(d), _fine(d)) for d in _directions_in_parts(squares)), strict=True)
    return np.concatenate(coarse), np.concatenate(fine)


def other_poses(squares: Array) -> Array:
    """Return each square leant and turned a little, in shape (poses, pictures, SIDE, SIDE)."""

    def lean(pictures: Array, slope: float) -> Array:
        wide = np.pad(pictures, ((0, 0), (0, 0), (_SHEAR_ROOM, _SHEAR_ROOM)), mode="edge")
        return _sheared(wide, np.full(len(pictures), slope))

    def tilt(pictures: Array, slope: float) -> Array:
        return lean(pictures.swapaxes(1, 2), slope).swapaxes(1, 2)

    poses = []
    for slope in (-_LEAN, _LEAN):
        leant = lean(squares, slope)
        poses += [leant, tilt(squares, slope), tilt(leant, -slope)]
    return np.stack(poses)


def sampled(density: Array, middle: Array, step: Array, side: int) -> Array:
    """Return a smooth square around each (x, y), with samples so many pixels apart."""
    down, across = (_sampling(middle[:, 1 - i], step, side, density.shape[1 + i]) for i in (0, 1))
    return np.asarray(down @ density @ across.swapaxes(1, 2))


def _standard_drawings(ink: Array) -> Array:
    density = ink.astype(np.float32)
    y, x = (np.arange(side, dtype=np.float64) for side in ink.shape[1:])
    rows, columns = density.sum(axis=2), density.sum(axis=1)
    mass = np.maximum(rows.sum(axis=1), 1)
    mean_y, mean_x = rows @ y / mass, columns @ x / mass
    pixel = 1 / 12  # the variance within one pixel
    var_y, var_x = rows @ y**2 / mass - mean_y**2 + pixel, columns @ x**2 / mass - mean_x**2 + pixel
    covariance = (density @ x) @ y / mass - mean_y * mean_x
    slant = _DESLANT * np.clip(covariance / var_y, -1, 1)
    deviations = np.sqrt([var_y, var_x - 2 * slant * covariance + slant**2 * var_y])
    # The aspect ratio is halved, in log: hands differ in it, yet it tells 0 from O.
    step_y, step_x = SPAN * np.sqrt(deviations * deviations.max(axis=0)) / SIDE
    down = _sampling(mean_y, step_y, SIDE, len(y))
    across = _sampling(mean_x, step_x, SIDE + 2 * _SHEAR_ROOM, len(x))
    return _sheared(down @ density @ across.swapaxes(1, 2), slant * step_y / step_x)


def _sheared(wide: Array, slopes: Array) -> Array:
    """Cut the middle square from each wide picture, sliding every row by its height times slope."""
    slide = slopes[:, None] * (np.arange(SIDE) - (SIDE - 1) / 2) + _SHEAR_ROOM
    slide = np.clip(slide, 0, 2 * _SHEAR_ROOM - 1e-3)
    windows = sliding_window_view(wide, SIDE + 1, axis=2)
    rows = windows[np.arange(len(wide))[:, None], np.arange(SIDE), slide.astype(np.intp)]
    fraction = (slide % 1).astype(np.float32)[:, :, None]
    square: Array = rows[:, :, :-1] + fraction * (rows[:, :, 1:] - rows[:, :, :-1])
    return square


def _sampling(middle: Array, step: Array, count: int, length: int) -> Array:
    centres = middle[:, None] + step[:, None] * (np.arange(count) - (count - 1) / 2)
    return _gaussians(centres, np.hypot(_BLUR * step, _PIXEL_BLUR)[:, None, None], length)


@cache
def grid_weights(length: int, cells: int, width: float) -> Array:
    step = length / cells
    weights = _gaussians((np.arange(cells) + 0.5) * step - 0.5, np.array(width * step), length)
    normalised: Array = weights / weights.sum(axis=1, keepdims=True)
    return normalised


def _gaussians(centres: Array, deviation: Array, length: int) -> Array:
    z = np.arange(length, dtype=np.float32) - centres[..., None].astype(np.float32)
    z *= z
    z *= (-0.5 / deviation**2).astype(np.float32)
    weights: Array = np.exp(np.maximum(z, -16, out=z), out=z)  # tinier numbers are slow
    return weights


def _directions_in_parts(squares: Array) -> Iterator[Array]:
    return (directions(squares[part]) for part in spans(len(squares), SIDE**2, _BATCH // 2))


def coarse(directions: Array) -> Array:
    return _pooled(directions, COARSE, _COARSE_BLUR)


def _coded(directions: Array) -> Words:
    marks = np.array(THERMOMETER, dtype=np.float32)[:, None, None, None]
    return pack(coarse(directions)[:, None] > marks)


def _fine(directions: Array) -> Array:
    return np.asarray(
        np.minimum(_pooled(directions, FINE, _FINE_BLUR) * _FINE_SCALE + 0.5, 255).astype(np.uint8)
    )


def _pooled(directions: Array, cells: int, width: float) -> Array:
    pool = grid_weights(SIDE, cells, width)
    # One product a picture, so that its rounding cannot depend on the rest of the batch.
    across = directions.reshape(len(directions), -1, SIDE) @ pool.T
    pooled = pool @ across.reshape(len(directions), DIRECTIONS, SIDE, cells)
    strength: Array = (pooled + np.float32(1e-12)) ** np.float32(_POWER)
    strength /= np.sqrt(np.square(strength).mean(axis=(1, 2, 3), keepdims=True))
    return strength


def directions(squares: Array) -> Array:
    """Split the gradient between the two nearest of eight directions, by the parallelogram rule."""
    gx, gy = np.zeros_like(squares, order="C"), np.zeros_like(squares, order="C")
    np.subtract(squares[:, :, 2:], squares[:, :, :-2], out=gx[:, :, 1:-1])
    np.subtract(squares[:, 2:], squares[:, :-2], out=gy[:, 1:-1])
    split = np.empty((len(squares), DIRECTIONS, SIDE, SIDE), dtype=np.float32)
    for quarter, (along, beside) in enumerate([(gx, gy), (gy, -gx), (-gx, -gy), (-gy, gx)]):
        np.subtract(along, np.abs(beside), out=split[:, 2 * quarter])
        np.multiply(np.minimum(along, beside), np.float32(2**0.5), out=split[:, 2 * quarter + 1])
    return np.maximum(split, 0, out=split)
