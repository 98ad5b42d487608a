"""The grid of a Kohonen map: how strongly a winner drags the units around it."""

from collections.abc import Callable

import numpy as np

from nnrecall.arrays import Array

BRIM = 0.1  # at full depth the hat sums to 0, and drives most units out of the data
NEGLIGIBLE = 1e-3  # a unit with a weaker pull than this stays where it is


def rectangular(down: Array, across: Array, radius: Array) -> Array:
    """Return 1 within the square of this radius, and 0 outside it."""
    inside: Array = np.maximum(down, across) <= radius
    return inside


def gaussian(down: Array, across: Array, radius: Array) -> Array:
    """Return exp(-q), where q = d² / 2 radius²."""
    bell: Array = np.exp(-(down**2 + across**2) / (2 * radius**2))
    return bell


def mexican_hat(down: Array, across: Array, radius: Array) -> Array:
    """Return (1 - q) exp(-q), with its negative ring scaled by `BRIM`."""
    q = (down**2 + across**2) / (2 * radius**2)
    hat: Array = (1 - q) * np.exp(-q)
    return np.maximum(hat, BRIM * hat)


NEIGHBOURHOODS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "gaussian": gaussian,
    "rectangular": rectangular,
    "mexican-hat": mexican_hat,
}


def neighbourhood(name: str, shape: tuple[int, ...], radii: Array) -> Array:
    """Return h in shape (radii, rows, columns), by a unit's rows and columns from the winner."""
    down, across = np.indices(shape)
    h = NEIGHBOURHOODS[name](down, across, np.maximum(radii, 1e-6)[:, None, None])
    return np.where(abs(h) < NEGLIGIBLE, 0.0, h)


def steps_apart(first: Array, second: Array, columns: int) -> Array:
    """Return how many king's moves lie between units, given by their flat indices."""
    moves: Array = np.maximum(
        abs(first // columns - second // columns), abs(first % columns - second % columns)
    )
    return moves
