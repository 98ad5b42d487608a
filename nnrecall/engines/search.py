"""Nearest-pattern search on packed bits."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Words, spans
from nnrecall.compiled import Kernel, across_threads, popcount

BLOCK = 256  # patterns side by side, so that the inner loop vectorises
TILE = 128  # queries that share a block while it is in the cache
FAR = 1 << 30


class Nearest(NamedTuple):
    """Arrays of shape (queries, count), nearest first; equal distances in order of index."""

    distance: Array
    index: Array


def distances(queries: Words, patterns: Words) -> Array:
    """Return every Hamming distance, in shape (queries, patterns)."""
    table = np.empty((len(queries), len(patterns)), dtype=np.int64)
    for span in spans(len(queries), patterns.size, 1 << 18):
        table[span] = popcount(queries[span, None] ^ patterns).sum(axis=2, dtype=np.uint32)
    return table


class PatternIndex:
    """Packed patterns, each in a group (numbered from 0) that enters with its best member."""

    def __init__(self, patterns: Words, groups: Array | None = None) -> None:
        self.patterns = patterns
        self.groups = np.arange(len(patterns)) if groups is None else groups.astype(np.int64)
        self.group_count = int(np.count_nonzero(np.bincount(self.groups)))

    def nearest(self, queries: Words, count: int, bias: Array | None = None) -> Nearest:
        """Return the best pattern of each of the `count` best groups.

        `bias` holds a whole number for each pattern, which is added to its distance.
        """
        shape = len(queries), min(count, self.group_count)
        found = Nearest(np.full(shape, FAR, dtype=np.int64), np.full(shape, -1, dtype=np.int64))
        start = np.full(len(self._blocks) * BLOCK, FAR, dtype=np.int64)  # padding never wins
        start[: len(self.patterns)] = 0 if bias is None else bias
        queries = np.ascontiguousarray(queries)
        words = len(self.patterns) * (queries.shape[1] + 25)  # sorting costs as much as 25 words
        search = SEARCH.choose(len(queries) * words * 1.5e-9)

        def search_span(span: slice) -> None:
            search(queries[span], self._blocks, start, self.groups, *(each[span] for each in found))

        across_threads(search_span, len(queries), grain=20_000_000 // words)
        return found

    def leaders(self, queries: Words, count: int = 2) -> Nearest:
        """Like `nearest`, but wide enough to hold every tied leader and the group behind them.

        Rows that need less width than others are padded with distance `FAR`.
        """
        found = self.nearest(queries, count + 2)
        width = found.index.shape[1]
        crowded = np.flatnonzero(found.distance[:, -1] == found.distance[:, 0])
        if not len(crowded) or width == self.group_count:
            return found
        wide = self.leaders(queries[crowded], 4 * width)
        padding = (0, 0), (0, wide.index.shape[1] - width)
        found = Nearest(
            np.pad(found.distance, padding, constant_values=FAR), np.pad(found.index, padding)
        )
        found.distance[crowded], found.index[crowded] = wide
        return found

    @cached_property
    def _blocks(self) -> Array:
        """The patterns in shape (blocks, words, BLOCK); a lone block is only as wide as needed."""
        count, words = self.patterns.shape
        width = min(BLOCK, count)
        padded = np.zeros((-(-count // width) * width, words), dtype=np.uint64)
        padded[:count] = self.patterns
        return np.ascontiguousarray(padded.reshape(-1, width, words).transpose(0, 2, 1))


def _search_loop(
    queries: Words, blocks: Array, start: Array, groups: Array, distance: Array, index: Array
) -> None:
    words, width = blocks.shape[1:]
    last = distance.shape[1] - 1
    sums = np.empty(width, dtype=np.int64)
    for tile in range(0, len(queries), TILE):
        for b in range(len(blocks)):
            block, first = blocks[b], start[b * width : (b + 1) * width]
            for q in range(tile, min(tile + TILE, len(queries))):
                query = queries[q]
                for j in range(width):
                    sums[j] = first[j]
                for w in range(0, words - 3, 4):  # four words a pass spare loads and stores
                    q0, q1, q2, q3 = query[w], query[w + 1], query[w + 2], query[w + 3]
                    for j in range(width):
                        sums[j] += np.int64(
                            popcount(block[w, j] ^ q0)
                            + popcount(block[w + 1, j] ^ q1)
                            + popcount(block[w + 2, j] ^ q2)
                            + popcount(block[w + 3, j] ^ q3)
                        )
                for w in range(words - words % 4, words):
                    q0 = query[w]
                    for j in range(width):
                        sums[j] += np.int64(popcount(block[w, j] ^ q0))
                least = FAR
                for j in range(width):
                    least = min(least, sums[j])
                if least >= distance[q, last]:
                    continue
                for j in range(width):
                    if sums[j] >= distance[q, last]:
                        continue
                    # Insert in order, pushing out the group's own entry or else the last one.
                    pattern, slot = b * width + j, 0
                    while (
                        slot < last
                        and index[q, slot] >= 0
                        and groups[index[q, slot]] != groups[pattern]
                    ):
                        slot += 1
                    if sums[j] >= distance[q, slot]:
                        continue
                    while slot and distance[q, slot - 1] > sums[j]:
                        distance[q, slot], index[q, slot] = distance[q, slot - 1], index[q, slot - 1]
                        slot -= 1
                    distance[q, slot], index[q, slot] = sums[j], pattern


def _search_twin(
    queries: Words, blocks: Array, start: Array, groups: Array, distance: Array, index: Array
) -> None:
    count = len(groups)
    patterns = blocks.transpose(0, 2, 1).reshape(-1, blocks.shape[1])[:count]
    by_group = np.argsort(groups, kind="stable")
    firsts = np.flatnonzero(np.diff(groups[by_group], prepend=-1))
    keys = (distances(queries, patterns) + start[:count]) * count + np.arange(count)
    best = np.sort(np.minimum.reduceat(keys[:, by_group], firsts, axis=1))
    distance[:], index[:] = np.divmod(best[:, : distance.shape[1]], count)


SEARCH = Kernel(_search_loop, twin=_search_twin, exact=True)
