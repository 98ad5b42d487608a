"""The ink in a cut that may belong to the place it was cut from, and not to the thing itself."""

import numpy as np

from nnrecall.arrays import Mask
from nnrecall.image.components import Components
from nnrecall.image.filters import dilated, opened

THIN = 6  # a line is thinner than this part of the cut's shorter side
DEEP = 3  # and a neighbour reaches in by no more than this part of it
LEFT = 0.25  # of the ink must be left, or the thing itself was cut right along its edge


def surroundings(ink: Mask) -> Mask:
    """Return, with their rims, the staves and wires that run in, and the slivers of neighbours.

    >>> ink = np.zeros((12, 24), bool)
    >>> ink[2:10, 8:16] = ink[6] = True
    >>> surroundings(ink)[6, ::4].tolist()
    [True, True, False, False, True, True]
    """
    if ink.any(axis=1).all():  # in so snug a cut, what touches the sides may be its own letters
        return np.zeros_like(ink)
    whole, depth = Components(ink), min(ink.shape) / DEEP
    width, height = whole.boxes.size.T
    # The bars of a word's first letter run in from the side too.
    letters = whole.paint((width > depth) & (width < ink.shape[1] / DEEP) & (height < len(ink)))
    lines = wires(ink) & ~letters
    pieces = Components(ink & ~lines)
    corner, end, size = pieces.boxes.corner, pieces.boxes.end, np.array(ink.shape[::-1])
    shallow = (corner == 0) & (end <= depth) | (end == size) & (size - corner <= depth)
    aside = lines | pieces.paint(shallow.any(axis=1))
    own = ink & ~aside
    if np.count_nonzero(own) < LEFT * np.count_nonzero(ink):
        return np.zeros_like(ink)
    rims: Mask = dilated(aside[None], 1)[0] & ~own
    return rims


def wires(ink: Mask) -> Mask:
    """Return the thin lines that run into a picture from any of its sides."""
    return _lines(ink) | _lines(ink.T).T


def _lines(ink: Mask) -> Mask:
    """Return the thin ink in the rows that run in from the left or the right, nearly level."""
    level, thick = ink | np.roll(ink, 1, axis=0), max(min(ink.shape) // THIN, 2) + 1
    ends = (np.logical_and.accumulate(level[:, ::way], axis=1)[:, ::way] for way in (1, -1))
    runs = opened(next(ends) | next(ends), 1, thick)
    thin: Mask = ink & ~opened(ink, thick, 1) & (runs | np.roll(runs, -1, axis=0))
    return thin
