"""How much of a picture's ink each of some stencils explains, at any place.

A stencil's gain is its pixels that fall on ink, less those that fall on paper. Whatever else the
window holds, that is its Hamming distance from blank paper less its distance from the stencil.
"""

from typing import NamedTuple

import numpy as np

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
        gains = np.empty((sum(len(each.which) for each in banks), len(x)), np.int32)
        table = np.empty((len(x), LANES), np.int32)
        for bank in banks:
            self._run(bank, np.zeros(LANES, np.int64), x, y, table)
            if self._hidden:  # those pixels have counted as paper, and should not count
                self._hidden._run(
                    bank, np.zeros(LANES, np.int64), x, y, unseen := np.empty_like(table)
                )
                table += (unseen + np.bitwise_count(bank.words).sum(axis=0, dtype=np.int32)) // 2
            gains[bank.which] = table.T[1 : len(bank.which) + 1]
        return gains.T

    def best_gains(self, banks: list[Bank], tolls: Array, x: Array, y: Array) -> Array:
        """Return each window's greatest gain less the stencil's toll, or 0."""
        best, no_table = np.zeros(len(x), np.int32), np.empty((0, LANES), np.int32)
        for bank in banks:
            start = np.full(LANES, NEVER)
            start[0], start[1 : len(bank.which) + 1] = 0, tolls[bank.which]
            np.maximum(best, self._run(bank, start, x, y, no_table), out=best)
        return best

    def _run(self, bank: Bank, start: Array, x: Array, y: Array, table: Array) -> Array:
        best, places = np.empty(len(x), np.int32), y * self._width + x
        gains = GAINS.choose(plain_seconds([bank], len(x)))
        gains(self._tiles, places, bank.corners @ (self._width, 1), bank.words, start, best, table)
        return best


def plain_seconds(banks: list[Bank], windows: int) -> float:
    """Return about how long it takes to try so many windows without compiling."""
    return windows * sum(bank.words.size for bank in banks) * 1.5e-9


def packed(stencils: Mask) -> list[Bank]:
    """Put stencils of about one size together, so that few blank tiles are compared."""
    count, height, width = stencils.shape
    octets = np.packbits(stencils, axis=2).reshape(count, height // TILE, TILE, width // TILE)
    words = np.ascontiguousarray(octets.swapaxes(2, 3)).view(np.uint64)[..., 0]
    order = np.argsort(np.count_nonzero(words, axis=(1, 2)), kind="stable")[::-1]
    banks = []
    for which in (order[some] for some in spans(count, 1, LANES - 1)):
        inked = words[which].any(axis=0)
        columns = np.pad(words[which][:, inked], ((1, LANES - 1 - len(which)), (0, 0)))
        banks.append(Bank(which, TILE * np.argwhere(inked), np.ascontiguousarray(columns.T)))
    return banks


def _tiles(ink: Mask) -> Words:
    """Return the tile at each pixel, row by row."""
    octets = np.pad(ink, ((0, TILE - 1), (0, TILE))).view(np.uint8)
    for step in 1, 2, 4:
        octets = octets[:, :-step] * np.uint8(1 << step) | octets[:, step:]
    tiles: Array = octets[:, : ink.shape[1]]
    for step in 1, 2, 4:  # each joins two rows of words into one, of twice the width
        wide = tiles.astype(f"<u{2 * step}")
        tiles = wide[step:] << 8 * step
        tiles |= wide[:-step]
    return tiles.ravel()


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
