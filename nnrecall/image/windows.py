"""How much of a picture's ink each of some stencils explains, at any place.

A stencil's gain is its pixels that fall on ink, less those that fall on paper. Whatever else the
window holds, that is its Hamming distance from blank paper less its distance from the stencil.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nnrecall.arrays import Array, Mask, Words, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import LANES, block_distances

TILE = 8  # the side of a square of pixels that fills a word
NEVER = 1 << 20


class Bank(NamedTuple):
    """Some stencils side by side, in the tiles where any of them has ink."""

    which: Array
    corners: Array
    """The (row, column) of each tile."""
    words: Words
    """Of shape (tiles, `LANES`). A blank comes first, and more fill up."""


class Windows:
    """Those of a two-level picture. One is named by the (x, y) of its corner."""

    def __init__(self, ink: Mask, hidden: Mask | None = None) -> None:
        self._hidden = None if hidden is None else Windows(hidden)
        self._tiles, self._width = _tiles(ink), ink.shape[1]

    def gains(self, banks: list[Bank], x: Array, y: Array) -> Array:
        """Return shape (windows, stencils)."""
        table = np.empty((len(x), sum(len(each.which) for each in banks)), np.int32)
        for bank in banks:
            self._run(bank, np.zeros(LANES, np.int64), x, y, table)
        if self._hidden:  # those pixels have counted as paper, and should not count
            sizes = np.empty(table.shape[1], np.int32)
            for which, _, words in banks:
                sizes[which] = np.bitwise_count(words).sum(axis=0)[1 : len(which) + 1]
            table += (self._hidden.gains(banks, x, y) + sizes) // 2
        return table

    def best_gains(self, banks: list[Bank], tolls: Array, x: Array, y: Array) -> Array:
        """Return each window's greatest gain less the stencil's toll, or 0."""
        best, no_table = np.zeros(len(x), np.int32), np.empty((0, 0), np.int32)
        for bank in banks:
            start = np.full(LANES, NEVER)
            start[0], start[1 : len(bank.which) + 1] = 0, tolls[bank.which]
            np.maximum(best, self._run(bank, start, x, y, no_table), out=best)
        return best

    def ink_under(self, stencils: Words, x: Array, y: Array) -> Array:
        """Count each window's ink under its own stencil, `in_tiles`. Hidden pixels count half."""
        shape, strides = stencils.shape[1:], (TILE * self._width, TILE)
        count = len(self._tiles) - np.dot(np.subtract(shape, 1), strides)
        under = as_strided(self._tiles, (count, *shape), (1, *strides))[y * self._width + x]
        counts: Array = np.bitwise_count(under & stencils).sum(axis=(1, 2), dtype=np.uint32)
        return counts + self._hidden.ink_under(stencils, x, y) / 2 if self._hidden else counts

    def _run(self, bank: Bank, start: Array, x: Array, y: Array, table: Array) -> Array:
        best, places = np.empty(len(x), np.int32), y * self._width + x
        gains = GAINS.choose(plain_seconds([bank], len(x)))
        offsets = bank.corners @ (self._width, 1)
        gains(self._tiles, places, offsets, bank.words, bank.which, start, best, table)
        return best


def plain_seconds(banks: list[Bank], windows: int) -> float:
    """Return about how long it takes to try so many windows without compiling."""
    return windows * sum(bank.words.size for bank in banks) * 1.5e-9


def in_tiles(stencils: Mask) -> Words:
    """Return shape (stencils, rows, columns), with a column of a tile in each byte of its word."""
    return np.packbits(stencils, axis=1, bitorder="little").view(np.uint64)


def packed(stencils: Mask) -> list[Bank]:
    """Put stencils of about one size together, so that few blank tiles are compared."""
    words, banks = in_tiles(stencils), []
    order = np.argsort(np.count_nonzero(words, axis=(1, 2)), kind="stable")[::-1]
    for which in (order[some].copy() for some in spans(len(words), 1, LANES - 1)):
        inked = words[which].any(axis=0)
        columns = np.pad(words[which][:, inked], ((1, LANES - 1 - len(which)), (0, 0)))
        banks.append(Bank(which, TILE * np.argwhere(inked), np.ascontiguousarray(columns.T)))
    return banks


def _tiles(ink: Mask) -> Words:
    """Return the tile at each pixel, row by row. They overlap in memory, as in the picture."""
    octets = np.pad(ink, ((0, TILE), (0, 0))).view(np.uint8)
    for step in 1, 2, 4:
        octets = octets[step:] * np.uint8(1 << step) | octets[:-step]
    return np.ndarray(octets.size - TILE + 1, np.uint64, octets, strides=(1,))


def _gains_loop(
    tiles: Words,
    places: Array,
    offsets: Array,
    stencils: Words,
    which: Array,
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
        for lane in range(len(which) if len(table) else 0):
            table[i, np.uint64(which[lane])] = distances[0] - distances[lane + 1]


def _gains_twin(
    tiles: Words,
    places: Array,
    offsets: Array,
    stencils: Words,
    which: Array,
    start: Array,
    best: Array,
    table: Array,
) -> None:
    for some in spans(len(places), stencils.size, 1 << 17):
        differing = tiles[places[some, None] + offsets][:, :, None] ^ stencils
        distances = start + np.bitwise_count(differing).sum(axis=1, dtype=np.int32)
        best[some] = distances[:, 0] - distances.min(axis=1)
        if len(table):
            table[some, which] = distances[:, :1] - distances[:, 1 : len(which) + 1]


GAINS = Kernel(_gains_loop, twin=_gains_twin, exact=True)
