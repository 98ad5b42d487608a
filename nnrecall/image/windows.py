"""How much of a picture's ink each of some stencils explains, at any place.

A stencil's gain is its pixels that fall on ink, less those that fall on paper. Whatever else the
window holds, that is its Hamming distance from blank paper less its distance from the stencil.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, Mask, Shape, Words, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import LANES, block_distances

TILE = 8  # the side of a square of pixels that fills a word
NEVER = 1 << 20


class Windows:
    """Those of a two-level picture. One is named by the (x, y) of its corner."""

    def __init__(self, ink: Mask, shape: Shape, hidden: Mask | None = None) -> None:
        self._hidden = None if hidden is None else Windows(hidden, shape)
        self._tiles, self._width = _tiles(ink), ink.shape[1]
        rows, columns = np.mgrid[: shape[0] : TILE, : shape[1] : TILE].reshape(2, -1)
        self._offsets = rows * self._width + columns

    def gains(self, stencils: Array, x: Array, y: Array) -> Array:
        """Return shape (windows, stencils), for stencils that are `packed`."""
        table = np.empty((len(x), stencils.shape[1]), np.int32)
        self._run(stencils, np.zeros(stencils.shape[1], np.int64), x, y, table)
        if self._hidden:  # those pixels have counted as paper, and should not count
            sizes = np.bitwise_count(stencils[:, 1:]).sum(axis=0, dtype=np.int32)
            table[:, 1:] += (self._hidden.gains(stencils, x, y) + sizes) // 2
        return table[:, 1:]

    def best_gains(self, stencils: Array, tolls: Array, x: Array, y: Array) -> Array:
        """Return each window's greatest gain less the stencil's toll, or 0."""
        start = np.full(stencils.shape[1], NEVER)
        start[0], start[1 : len(tolls) + 1] = 0, tolls
        return self._run(stencils, start, x, y, np.empty((0, len(start)), np.int32))

    def _run(self, stencils: Array, start: Array, x: Array, y: Array, table: Array) -> Array:
        best, places = np.empty(len(x), np.int32), y * self._width + x
        gains = GAINS.choose(len(x) * stencils.size * 1.5e-9)
        gains(self._tiles, places, self._offsets, stencils, start, best, table)
        return best


def packed(stencils: Mask) -> Words:
    """Return stencils side by side, as (words, columns). A blank comes first; more fill up."""
    count, height, width = stencils.shape
    octets = np.packbits(stencils, axis=2).reshape(count, height // TILE, TILE, width // TILE)
    words = np.ascontiguousarray(octets.swapaxes(2, 3)).view(np.uint64).reshape(count, -1)
    return np.ascontiguousarray(np.pad(words, ((1, -(count + 1) % LANES), (0, 0))).T)


def _tiles(ink: Mask) -> Words:
    """Return the tile at each pixel, row by row."""
    octets = np.pad(ink, ((0, TILE - 1), (0, TILE))).view(np.uint8)
    for step in 1, 2, 4:
        octets = octets[:, :-step] * np.uint8(1 << step) | octets[:, step:]
    rows = sliding_window_view(octets[:, : ink.shape[1]], TILE, axis=0)
    return np.stack([rows[..., row] for row in range(TILE)], axis=-1).view(np.uint64).ravel()


def _gains_loop(
    tiles: Words,
    places: Array,
    offsets: Array,
    stencils: Words,
    start: Array,
    best: Array,
    table: Array,
) -> None:
    window, distances = np.empty(len(offsets), np.uint64), np.empty_like(start)
    for i in range(len(places)):
        for word in range(len(offsets)):
            window[word] = tiles[np.uint64(places[i] + offsets[word])]
        least = block_distances(window, stencils, start, distances)
        best[i] = distances[0] - least
        for column in range(len(distances) if len(table) else 0):
            table[i, column] = distances[0] - distances[column]


def _gains_twin(
    tiles: Words,
    places: Array,
    offsets: Array,
    stencils: Words,
    start: Array,
    best: Array,
    table: Array,
) -> None:
    for some in spans(len(places), stencils.size, 1 << 17):
        differing = tiles[places[some, None] + offsets][:, :, None] ^ stencils
        distances = start + np.bitwise_count(differing).sum(axis=1, dtype=np.int32)
        best[some] = distances[:, 0] - distances.min(axis=1)
        if len(table):
            table[some] = distances[:, :1] - distances


GAINS = Kernel(_gains_loop, twin=_gains_twin, exact=True)
