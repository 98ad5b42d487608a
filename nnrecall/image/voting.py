"""Counting, at every place of a picture at once, how many of some probes are met there.

A probe asks for a bit of one plane at one offset, so its votes are that plane, shifted. Carry-save
adders sum them. Bit k of a plane's byte i stands for pixel k · band + i, so a shift is an address.
"""

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.compiled import Kernel, across_threads
from nnrecall.compiled.arithmetic import PROBES, as_tuple, outvoted

BANDS = 8  # of a picture, one to each bit of a byte
BLOCK = 8192  # bytes of each plane, which stay in the processor's cache while all rows vote
THREAD_BYTES = 1 << 22  # of votes, which repay a thread
PLAIN_SECONDS = 1e-8  # a byte and row, uncompiled

type Digits = tuple[np.uint8, ...]


def elected(planes: Array, band: int, starts: Array, votes: int) -> tuple[Array, Array]:
    """Return the row of `starts` and the flat place, wherever that row has enough votes.

    Each row holds `PROBES` offsets into the flattened `planes`.
    """
    numbers, words = _election(planes, band, starts, votes)
    order = np.argsort(numbers)
    bits = np.flatnonzero(np.unpackbits(words[order].view("u1"), bitorder="little").view(bool))
    row, byte = np.divmod(numbers[order][bits >> 6] * 8 + (bits >> 3 & 7), band + -band % 8)
    return row[byte < band], (byte + (bits & 7) * band)[byte < band]


def mostly_inked(ink: Mask, stencils: Mask, share: float) -> Mask:
    """Tell the windows, by their corners, in which about this share of some stencil is inked."""
    (height, width), flat = ink.shape, ink.ravel()
    band = -(-height // BANDS) * width
    plane = np.zeros(band + (stencils.shape[1] + 1) * width, np.uint8)
    for bit in range(BANDS):
        part = flat[bit * band :][: len(plane)]
        plane[: len(part)] += part.view(np.uint8) * np.uint8(1 << bit)
    ELECT.choose(len(stencils) * band * PLAIN_SECONDS)  # whether compiling pays depends on all
    unions = []

    def vote(some: slice) -> None:
        unions.append(union := np.zeros(-(-band // 8), np.uint64))
        for stencil in stencils[some]:
            own = np.argwhere(stencil) @ (width, 1)
            probes = own[None, np.arange(PROBES) * len(own) // PROBES]
            numbers, words = _election(plane, band, probes, int(share * PROBES))
            union[numbers] |= words

    across_threads(vote, len(stencils), grain=1 + THREAD_BYTES // band)
    union = np.bitwise_or.reduce(unions)
    windows = np.concatenate([union.view(np.uint8)[:band] & 1 << bit > 0 for bit in range(BANDS)])
    return windows[: flat.size].reshape(height, width)


def _election(planes: Array, band: int, starts: Array, votes: int) -> tuple[Array, Array]:
    spare = tuple(np.uint8(255 * (PROBES - votes >> digit & 1)) for digit in range(5))
    size = band + -band % 8
    elect = ELECT.choose(len(starts) * size * PLAIN_SECONDS)
    return elect(planes.ravel(), starts.astype(np.uint64), spare, size)


def _elect_loop(planes: Array, starts: Array, spare: Digits, size: int) -> tuple[Array, Array]:
    """Count the votes in `size` bytes for each pose. Return the words that have an elected bit,
    and their numbers among all."""
    numbers, count = np.empty(len(starts) * size // 8, np.intp), 0
    words, elected = np.empty(len(numbers), np.uint64), np.empty(BLOCK, np.uint8)
    in_words = elected.view(np.uint64)
    for at in range(0, size, BLOCK):
        length = min(BLOCK, size - at)
        for pose in range(len(starts)):
            own = as_tuple(starts[pose])
            for i in range(length):
                elected[i] = outvoted(planes, own, np.uint64(at + i), spare)
            for i in range(length // 8):
                if in_words[i]:
                    numbers[count], words[count] = (pose * size + at) // 8 + i, in_words[i]
                    count += 1
    return numbers[:count], words[:count]


def _elect_arrays(planes: Array, starts: Array, spare: Digits, size: int) -> tuple[Array, Array]:
    shifted = np.lib.stride_tricks.sliding_window_view(planes, size)
    elected = np.empty((len(starts), size), np.uint8)
    for rows in spans(len(starts), size, 8 * BLOCK):
        elected[rows] = outvoted(shifted, starts[rows].T, 0, spare)
    words = elected.view(np.uint64).ravel()
    return (numbers := np.flatnonzero(words != 0)), words[numbers]


ELECT = Kernel(_elect_loop, twin=_elect_arrays, exact=True)
