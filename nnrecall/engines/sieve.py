"""Patterns on their side, one plane of bits a unit, to rule out 256 of them at a time.

With q and p the units in which a query and a pattern differ from the usual pattern, their distance
is |q| + |p| - 2 |q ∧ p|. So only the planes of q need adding, and those are fewer than half.
"""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Words, pack, unpack
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import SIEVED

MOST_WORDS = 16  # of a pattern, so that a block's planes fit the processor's first cache
FEWEST_PATTERNS, FEWEST_QUERIES = 4096, 64  # for which a sieve repays its making
SAMPLE = 64  # patterns, whose majority is the usual one


class Sieve(NamedTuple):
    usual: Words
    planes: Words
    """Of shape (blocks, 64 + bits, words): the digits of (bits - |p|) / 2, and then the units."""

    @classmethod
    def none(cls) -> Sieve:
        return cls(np.zeros(0, np.uint64), np.zeros((0, 0, SIEVED // 64), np.uint64))

    @classmethod
    def of(cls, patterns: Words, blocks: Words) -> Sieve:
        """Take the patterns both in rows, and as (blocks, words, `SIEVED`)."""
        count, words = patterns.shape
        usual = pack(unpack(patterns[:: count // SAMPLE], 64 * words).mean(axis=0)[None] > 0.5)[0]
        planes = np.empty((len(blocks), 1 + words, SIEVED), np.uint64)
        np.bitwise_xor(blocks, usual[:, None], out=planes[:, 1:])
        planes[:, 0] = 32 * words - np.bitwise_count(planes[:, 1:]).sum(axis=1, dtype="u2") // 2
        TRANSPOSE.compiled(planes.reshape(-1, SIEVED))
        return cls(usual, planes.reshape(len(blocks), -1, SIEVED // 64))


def _transpose_loop(rows: Words) -> None:
    """Swap the words and the bits of the four squares of 64 x 64 that each row interleaves."""
    for row in rows:
        step, low = 32, np.uint64(0xFFFFFFFF)
        while step:
            shift = np.uint64(step)
            for first in range(0, SIEVED, 8 * step):
                for i in range(first, first + 4 * step):
                    swapped = (row[i] >> shift ^ row[i + 4 * step]) & low
                    row[i] ^= swapped << shift
                    row[i + 4 * step] ^= swapped
            step //= 2
            low ^= low << np.uint64(step)


TRANSPOSE = Kernel(_transpose_loop)
