"""Nearest-pattern search on packed bits."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Words, grouped, spans
from nnrecall.compiled import Kernel, across_threads
from nnrecall.compiled.arithmetic import (
    ADDENDS,
    LANES,
    SIEVED,
    block_distances,
    least_of,
    marked_distances,
    reaching,
)
from nnrecall.engines.sieve import FEWEST_PATTERNS, FEWEST_QUERIES, MOST_WORDS, Sieve

BLOCK_WORDS = 3072  # patterns lie side by side, so that loops vectorise, in blocks of 24 KB
TILE = 128  # queries that share a block while it is in the cache
FEW = 24  # patterns of a block that pass the sieve, which are then compared one by one
FAR = 1 << 30


class Nearest(NamedTuple):
    """Arrays of shape (queries, count), nearest first; equal distances in order of index."""

    distance: Array
    index: Array  # type: ignore[assignment]  # it hides tuple.index, which is of no use here

    @classmethod
    def empty(cls, queries: int, count: int) -> Nearest:
        return cls(*(np.full((queries, count), fill, dtype=np.int64) for fill in (FAR, -1)))

    def updated(self, rows: Array, new: Nearest) -> Nearest:
        """Return a copy with these rows replaced, and widened if they need it."""
        merged = self.empty(len(self.index), max(self.index.shape[1], new.index.shape[1]))
        for whole, old, part in zip(merged, self, new, strict=True):
            whole[:, : old.shape[1]] = old
            whole[rows, : part.shape[1]] = part
        return merged


def distances(queries: Words, patterns: Words) -> Array:
    """Return every Hamming distance, in shape (queries, patterns)."""
    table = np.empty((len(queries), len(patterns)), dtype=np.int64)
    for span in spans(len(queries), patterns.size, 1 << 18):
        table[span] = np.bitwise_count(queries[span, None] ^ patterns).sum(axis=2, dtype=np.uint32)
    return table


class PatternIndex:
    """Packed patterns, each in a group (numbered from 0) that enters with its best member."""

    def __init__(self, patterns: Words, groups: Array | None = None) -> None:
        self.patterns = patterns
        self.groups = np.arange(len(patterns)) if groups is None else groups.astype(np.int64)
        self.group_count = int(np.count_nonzero(np.bincount(self.groups)))

    def nearest(
        self,
        queries: Words,
        count: int,
        bias: Array | None = None,
        skip: Array | None = None,
        within: int = FAR,
    ) -> Nearest:
        """Return the best pattern of each of the `count` best groups.

        `bias` holds a whole number for each pattern, which is added to its distance. `skip`
        holds for each query one pattern to leave out, or -1. Groups more than `within` behind
        the best are not wanted. Places that stay empty have distance `FAR` and index -1.
        """
        found = Nearest.empty(len(queries), min(count, self.group_count))
        start = self._padding
        if bias is not None:
            start = start + np.pad(bias.astype(np.int64), (0, len(start) - len(bias)))
        skipped = np.full(len(queries), -1) if skip is None else skip.astype(np.int64)
        queries = np.ascontiguousarray(queries)
        words = len(self.patterns) * (queries.shape[1] + 25)  # sorting costs as much as 25 words
        search = SEARCH.choose(len(queries) * words * 1.5e-9)

        sifts = search is not SEARCH.plain and bias is None and len(queries) >= FEWEST_QUERIES
        usual, planes = self._sieve if sifts and self._is_large else Sieve.none()

        def search_span(span: slice) -> None:
            blocks, (distance, index) = self._blocks, (each[span] for each in found)
            sums, groups = np.empty(blocks.shape[2], dtype=np.int64), self.groups
            units = np.empty((TILE, 64 * len(usual) + ADDENDS + 1), np.uint16)
            asked = (queries[span], skipped[span], within)
            sieve = (usual, planes, units, np.empty(SIEVED // 64, np.uint64))
            search(*asked, blocks, start, groups, sieve, distance, index, sums)

        across_threads(search_span, len(queries), grain=20_000_000 // words)
        empty = (found.distance >= FAR // 2) | (found.distance > found.distance[:, :1] + within)
        found.distance[empty], found.index[empty] = FAR, -1
        return found

    def group_distances(self, queries: Words) -> Array:
        """Return each query's distance from the best member of each group."""
        nearest = np.full((self.group_count, len(queries)), FAR)
        np.minimum.at(nearest, self.groups, distances(queries, self.patterns).T)
        return nearest.T

    def leaders(
        self,
        queries: Words,
        count: int = 2,
        skip: Array | None = None,
        within: int = FAR,
        known: Words | None = None,
    ) -> Nearest:
        """Like `nearest`, but wide enough to hold every tied leader and the group behind them.

        `known` holds for each query the bits that count.
        """
        if known is not None:
            return self._masked_leaders(queries, count, skip, within, known)
        found = self.nearest(queries, count + (2 if within else 6), skip=skip, within=within)
        width = found.index.shape[1]
        crowded = np.flatnonzero(found.distance[:, -1] == found.distance[:, 0])
        if not len(crowded) or width == self.group_count:
            return found
        skip = None if skip is None else skip[crowded]
        wide = self.leaders(queries[crowded], 4 * width, skip, within)
        return found.updated(crowded, wide)

    def _masked_leaders(
        self, queries: Words, count: int, skip: Array | None, within: int, known: Words
    ) -> Nearest:
        found = Nearest.empty(len(queries), 1)
        for rows in map(np.array, grouped(map(bytes, known))):
            window, skipped = known[rows[0]], None if skip is None else skip[rows]
            index = PatternIndex(self.patterns & window, self.groups)
            found = found.updated(
                rows, index.leaders(queries[rows] & window, count, skipped, within)
            )
        return found

    @property
    def _is_large(self) -> bool:
        return len(self.patterns) >= FEWEST_PATTERNS and self.patterns.shape[1] <= MOST_WORDS

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve.of(self.patterns, self._blocks)

    @cached_property
    def _blocks(self) -> Array:
        """The patterns in shape (blocks, words, width), starting on a cache line."""
        count, words = self.patterns.shape
        width = LANES * min(-(-count // LANES), max(1, BLOCK_WORDS // words // LANES), 8)
        width = SIEVED if self._is_large else width
        whole, rest = divmod(count, width)
        size = (whole + bool(rest)) * width * words
        memory = np.zeros(size + 8, dtype=np.uint64)
        blocks = memory[-memory.ctypes.data // 8 % 8 :][:size].reshape(-1, words, width)
        blocks[:whole] = self.patterns[: count - rest].reshape(whole, width, words).swapaxes(1, 2)
        blocks[-1, :, :rest] = self.patterns[count - rest :].T
        return blocks

    @cached_property
    def _padding(self) -> Array:
        """Starting distances that keep the last block's empty places from winning."""
        places = np.arange(len(self._blocks) * self._blocks.shape[2])
        return np.where(places < len(self.patterns), 0, FAR)


def _search_loop(
    queries: Words,
    skip: Array,
    within: int,
    blocks: Array,
    start: Array,
    groups: Array,
    sieve: tuple[Words, Words, Array, Words],
    distance: Array,
    index: Array,
    sums: Array,
) -> None:
    """`units`, `marks` and `sums` are room to work in. A loop that makes no array starts sooner."""
    usual, planes, units, marks = sieve
    width, last = blocks.shape[2], distance.shape[1] - 1
    for tile in range(0, len(queries), TILE):
        for q in range(tile, min(tile + TILE, len(queries))):
            own, count = units[q - tile], 0  # the planes to add, then blank ones; last, their count
            for unit in range(64 * len(usual)):
                own[count] = 64 + unit
                count += (queries[q, unit >> 6] ^ usual[unit >> 6]) >> np.uint64(unit & 63) & 1 > 0
            own[count : count + ADDENDS], own[-1] = 63, count
        for b in range(len(blocks)):
            block, first = blocks[b], start[b * width : (b + 1) * width]
            one_group = True
            for group in groups[b * width : (b + 1) * width]:
                one_group &= group == groups[b * width]
            for q in range(tile, min(tile + TILE, len(queries))):
                bound = min(distance[q, last], distance[q, 0] + within + 1)
                for slot in range(last if one_group else 0):  # it must beat its group's best
                    if index[q, slot] >= 0 and groups[index[q, slot]] == groups[b * width]:
                        bound = min(bound, distance[q, slot])
                passed = SIEVED
                if len(usual):
                    count = int(units[q - tile, -1])
                    rows = units[q - tile, : count + -count % ADDENDS]
                    needed = (64 * len(usual) + count - bound) // 2 + 1
                    passed = reaching(planes[b], rows, needed, marks)
                if not passed:
                    continue
                if passed <= FEW and b < len(blocks) - 1:  # the last has empty places
                    sums[:] = FAR
                    least = marked_distances(queries[q], block, marks, sums)
                else:
                    least = block_distances(queries[q], block, first, sums)
                if 0 <= skip[q] - b * width < width:
                    sums[skip[q] - b * width] = FAR
                    least = least_of(sums)
                if least >= bound:
                    continue
                bound = min(bound, least + 1 + (0 if one_group else within))
                for j in range(width):
                    if sums[j] >= bound:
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
                        distance[q, slot] = distance[q, slot - 1]
                        index[q, slot] = index[q, slot - 1]
                        slot -= 1
                    distance[q, slot], index[q, slot] = sums[j], pattern
                    bound = min(bound, distance[q, last])


def _search_twin(
    queries: Words,
    skip: Array,
    within: int,
    blocks: Array,
    start: Array,
    groups: Array,
    sieve: tuple[Words, Words, Array, Words],
    distance: Array,
    index: Array,
    sums: Array,
) -> None:
    count = len(groups)
    patterns, every = blocks.swapaxes(1, 2).reshape(-1, blocks.shape[1])[:count], np.arange(count)
    by_group = np.argsort(groups, kind="stable")
    firsts = np.flatnonzero(np.diff(groups[by_group], prepend=-1))
    table = np.where(every == skip[:, None], FAR, distances(queries, patterns) + start[:count])
    best = np.sort(np.minimum.reduceat((table * count + every)[:, by_group], firsts, axis=1))
    distance[:], index[:] = np.divmod(best[:, : distance.shape[1]], count)


SEARCH = Kernel(_search_loop, twin=_search_twin, exact=True)
