"""A dense Hopfield memory of small patches, which restores pictures that it never stored.

Each window of a picture recalls the mean of the stored patches, weighted by

    count · (p / (1 - p)) ^ distance

That is one step of a dense net whose β comes from the rate p of flips. The windows vote on each
pixel, leaving its own value out, so the picture itself shows how far their votes can be trusted.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnrecall.arrays import Array, ArrayLike, Mask, Words, bipolar, spans
from nnrecall.compiled import across_threads, progress
from nnrecall.engines.base import Engine, Mended
from nnrecall.engines.options import option, whole_number
from nnrecall.engines.patch_recall import BLOCK, HEIGHT, RECALL, UNITS, WIDTH
from nnrecall.errors import NnrecallError
from nnrecall.image.flips import MOST_FLIPS, FlipRate

LARGE = 1 << 21  # pixels, from which windows lie four apart and not three, for speed

# Chosen on drawn pages and on other alphabets than the reported ones.
VARIANT_WEIGHT = 0.3  # of a patch from a mirrored or bolder copy of a picture
VARIATION = 0.03  # the share of pixels in which a clean patch differs from the nearest stored one
NEGLIGIBLE = 6  # nats below the heaviest patch
LEVELS = 32  # of a vote
MOST_ODDS = 7  # nats, for which a vote counts until the picture shows better
CAUTION = 10  # pixels of evidence against each change to the trust in a vote or a neighbourhood
SAMPLE = 1 << 18  # pixels on which that trust is learned
MISSED = 0.2  # of the flips count as misfit, since they lead the search astray
ROUNDS = 5
FILLS = 4  # sweeps that fill in missing pixels

CONTEXT = 3  # pixels, within which all neighbourhoods lie
RING = (-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)
COLUMN = (-3, 0), (-2, 0), (-1, 0), (1, 0), (2, 0), (3, 0), (0, -1), (0, 1)
NEIGHBOURHOODS = RING, COLUMN, tuple((x, y) for y, x in COLUMN)


@dataclass(kw_only=True, eq=False, repr=False)
class Patches(Engine):
    """Learns from clean pictures of a kind, of any sizes, and restores others of that kind.

    >>> stripes = np.where(np.indices((60, 60))[1] % 10 < 3, -1, 1)
    >>> noisy = np.where(np.random.default_rng(0).random((60, 60)) < 0.05, -stripes, stripes)
    >>> bool((Patches().fit([stripes]).restore([noisy])[0] == stripes).mean() > 0.99)
    True
    """

    needs_labels: ClassVar[bool] = False
    any_size: ClassVar[bool] = True

    capacity: int = option(100_000, "Most patches kept: the commonest.", whole_number(BLOCK))

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Store the distinct patches of two-level pictures, with their counts."""
        patches, counts, most = np.zeros((1, 2), np.uint64), np.ones(1), self.settings()["capacity"]
        for light in _pictures(X):
            for ink, weight in _variants(light != _paper(light)):
                inked, blanks = _inked_windows(ink)
                counts[patches.any(axis=1).argmin()] += weight * blanks
                weights = np.append(counts, np.full(len(inked), weight))
                patches, counts = _commonest(np.concatenate([patches, inked]), weights, most)
        order = _similar_together(patches)
        self.patches_, self.counts_ = patches[order], counts[order].astype(np.float32)
        return self

    def restore(self, X: Any, known: ArrayLike | None = None) -> list[Array]:
        """Return each picture without its flips, as -1 and +1. `known` is one mask for all."""
        window = None if known is None else np.asarray(known, dtype=bool)
        return [bipolar(self.mend(light, window).light) for light in _pictures(X)]

    def mend(self, light: Mask, known: Mask | None = None) -> Mended:
        if not hasattr(self, "patches_"):
            raise NnrecallError("this Patches is not fitted: call fit first")
        if known is not None and known.shape != light.shape:
            raise NnrecallError(f"known must have the shape {light.shape}, not {known.shape}")
        paper = _paper(light if known is None else light[known])
        ink = light != paper if known is None else (light != paper) & known
        rate = FlipRate.of(ink, known).local
        if rate > MOST_FLIPS:
            return Mended(light, math.inf)
        memory = _Blocks(self.patches_, self.counts_, rate)
        if known is not None:
            for _ in range(FILLS):
                ink = np.where(known, ink, memory.votes(ink)[0] >= LEVELS // 2)
        votes, misfit = memory.votes(ink)
        clean = _decided(ink, votes, rate, known) if rate else ink
        if not _are_scattered(clean != ink, rate):
            return Mended(light, math.inf)
        too_wide = known is not None and (_contexts(np.pad(~known, CONTEXT), RING) == 255).any()
        return Mended(clean != paper, math.inf if too_wide else misfit)

    def cleaned(self, ink: Mask, rate: float) -> Mask:
        """Return ink without its flips, where their rate is known."""
        votes = _Blocks(self.patches_, self.counts_, rate).votes(ink)[0]
        return _decided(ink, votes, rate, None)

    def report(self) -> dict[str, Any]:
        return {"patches": len(self.patches_)}


def _are_scattered(flips: Mask, rate: float) -> bool:
    """Flips often fall side by side. The dots of dithering avoid that."""
    expected = rate * np.count_nonzero(flips)
    return bool(np.count_nonzero(flips[:, 1:] & flips[:, :-1]) >= expected / 2 - 20)


class _Blocks:
    """The patches in blocks, weighted for one rate of flips."""

    def __init__(self, patches: Words, counts: Array, rate: float) -> None:
        self._rate, unlike = rate, rate + VARIATION
        self._beta = math.log((1 - unlike) / unlike)
        spare = -len(patches) % BLOCK
        patches = np.pad(patches, ((0, spare), (0, 0)), "edge").reshape(-1, BLOCK, 2)
        counts = np.pad(counts, (0, spare), constant_values=1e-9).reshape(-1, BLOCK)
        self._bits = _unpacked(patches)
        majorities = _packed(self._bits.sum(axis=1, dtype=np.uint8) > BLOCK // 2)
        # A count enters the search as so many bits less of distance, and its weight as the rest.
        self._bias, totals = (self._as_bits(each) for each in (counts, counts.sum(axis=1)))
        self._weights = (counts * np.exp(self._beta * self._bias)).astype(np.float32)
        self._blocks = np.ascontiguousarray(patches.swapaxes(1, 2))
        spare = -len(majorities) % BLOCK
        self._heads = np.ascontiguousarray(np.pad(majorities, ((0, spare), (0, 0))).T)
        self._head_bias = np.pad(totals, (0, spare), constant_values=10 * UNITS)

    def _as_bits(self, counts: Array) -> Array:
        return np.rint(-np.log(counts) / self._beta).astype(np.int64)

    def votes(self, ink: Mask) -> tuple[Array, float]:
        """Return each pixel's vote for ink, in `LEVELS`; and how far inked windows lie from all."""
        padded, votes = np.pad(ink, HEIGHT), np.empty(ink.shape, np.uint8)
        stride, excesses = 4 if ink.size > LARGE else 3, []
        bands = spans(-(-len(ink) // stride), stride * ink.shape[1], 1 << 19)

        def vote_on(some: slice) -> None:
            for band in bands[some]:
                rows = slice(stride * band.start, stride * band.stop)
                chances, excess = self._recalled(
                    padded[rows.start : rows.stop + 2 * HEIGHT], stride
                )
                votes[rows] = _in_levels(chances[HEIGHT:-HEIGHT, HEIGHT:-HEIGHT])
                excesses.append(excess)
                progress.report(len(excesses), len(bands))

        self._recall = RECALL.choose(ink.size * 1.5e-6)
        across_threads(vote_on, len(bands), grain=2)
        excess = np.sort(np.concatenate(excesses))
        return votes, float(excess.mean()) if len(excess) else 0.0

    def _recalled(self, ink: Mask, stride: int) -> tuple[Array, Array]:
        windows, flips = _windows(ink, stride), self._rate * UNITS
        inked = np.bitwise_count(windows[..., 0]) + np.bitwise_count(windows[..., 1])
        wanted = inked > flips + math.sqrt(flips)  # the others would recall blank paper
        cues, corners = windows[wanted], stride * np.argwhere(wanted)
        chances, distances = np.zeros(ink.shape, np.float32), np.empty(len(cues), np.int64)
        decay = np.exp(-self._beta * np.arange(1 + NEGLIGIBLE // self._beta + 1), dtype=np.float32)
        search = self._heads, self._head_bias, self._blocks, self._bias
        store = self._bits, self._weights, decay, _say(stride)
        self._recall(cues, _unpacked(cues), corners, *search, *store, chances, distances)
        telling = inked[wanted] > flips + 4 * math.sqrt(flips) + WIDTH
        return chances, (distances[telling] - flips) / (UNITS - 2 * flips) - MISSED * self._rate


def _decided(ink: Mask, votes: Array, rate: float, known: Mask | None) -> Mask:
    """Weigh each pixel against its vote and its neighbours, by what those foretell in this picture.

    Their odds are a sum of tables, fitted so that flips at this rate would give the pixels seen.
    """
    padded = np.pad(ink, CONTEXT)

    def contexts(rows: slice) -> list[Array]:
        around = [_contexts(padded, each, rows) for each in NEIGHBOURHOODS]
        return [votes[rows], reduce(np.add, map(np.bitwise_count, around)), *around]

    tables = np.zeros((2 + len(NEIGHBOURHOODS), 256), np.float32)
    tables[0, :LEVELS] = np.linspace(-MOST_ODDS, MOST_ODDS, LEVELS)
    prior, sampled = tables.copy(), np.s_[:: 1 + ink.size // (4 * SAMPLE)]
    telling = (votes[sampled] > 0) & (known is None or known[sampled])
    seen = ink[sampled][telling]
    keys = [each[telling].astype(np.intp) for each in contexts(sampled)]
    odds = tables[0][keys[0]]
    for _ in range(ROUNDS):
        for table, usual, key in zip(tables, prior, keys, strict=True):
            clean = 1 / (1 + np.exp(-odds))
            noisy, slope = rate + (1 - 2 * rate) * clean, (1 - 2 * rate) * clean * (1 - clean)
            gain = slope / (noisy * (1 - noisy))
            pull = np.bincount(key, gain * (seen - noisy), 256) - CAUTION * (table - usual)
            change = (pull / (np.bincount(key, gain * slope, 256) + CAUTION)).clip(-1, 1)
            table += change
            odds += change.astype(np.float32)[key]
    own, decided = math.log((1 - rate) / rate), np.zeros(ink.shape, bool)
    bands = spans(len(ink), ink.shape[1], 1 << 18)

    def decide(some: slice) -> None:
        for band in bands[some]:
            open_ = np.flatnonzero(ink[band] | (votes[band] > 0))  # the rest is plain paper
            odds = sum(map(np.take, tables, (each.take(open_) for each in contexts(band))))
            np.put(decided[band], open_, np.where(ink[band].take(open_), odds > -own, odds > own))

    across_threads(decide, len(bands), grain=4)
    return decided if known is None else np.where(known, decided, ink)


def _in_levels(chances: Array) -> Array:
    """Round to `LEVELS` that are evenly spaced in their odds."""
    levels, likely = np.zeros(chances.shape, np.uint8), chances > math.exp(-MOST_ODDS)
    some = chances[likely]
    odds = np.log((some + 1e-6) / (1 + 1e-5 - some))
    levels[likely] = ((odds / MOST_ODDS + 1) * (LEVELS / 2)).clip(0, LEVELS - 1)
    return levels


def _contexts(
    padded: Mask, neighbours: tuple[tuple[int, int], ...], rows: slice = slice(None)
) -> Array:
    """Return eight neighbours of each pixel in some rows as a byte. The padding is `CONTEXT`."""
    height, width = np.subtract(padded.shape, 2 * CONTEXT)
    shifted = sliding_window_view(padded.view(np.uint8), (height, width))[:, :, rows]
    codes = np.zeros(shifted.shape[2:], np.uint8)
    for y, x in neighbours:
        codes += codes
        codes |= shifted[CONTEXT + y, CONTEXT + x]
    return codes


def _windows(ink: Mask, stride: int) -> Words:
    """Return the windows of a picture as (rows, columns, 2) words."""
    rows, columns = (len(ink) - HEIGHT) // stride + 1, (ink.shape[1] - WIDTH) // stride + 1
    lines, words = np.zeros((len(ink), columns), np.uint16), np.zeros((2, rows, columns), np.uint64)
    for x in reversed(range(WIDTH)):
        lines += lines
        lines |= ink[:, x::stride][:, :columns]
    for y in reversed(range(HEIGHT)):
        words[y // 6] <<= np.uint64(WIDTH)
        words[y // 6] |= lines[y::stride][:rows]
    return np.stack(tuple(words), axis=-1)


def _inked_windows(ink: Mask) -> tuple[Words, int]:
    """Return every window with any ink, as the picture passes through, and how many have none."""
    padded = np.pad(ink, HEIGHT)
    rows = np.convolve(padded.any(axis=1), np.ones(2 * HEIGHT + 1), "same") > 0
    rows[:HEIGHT] = True
    windows = _windows(padded[rows], stride=1).reshape(-1, 2)
    inked = windows.compress((windows[:, 0] | windows[:, 1]) > 0, axis=0)
    return inked, (len(padded) - HEIGHT + 1) * (padded.shape[1] - WIDTH + 1) - len(inked)


def _unpacked(words: Words) -> Array:
    return np.unpackbits(words.astype("<u8", copy=False).view(np.uint8), axis=-1, bitorder="little")


def _packed(bits: Mask) -> Words:
    return np.packbits(bits, axis=-1, bitorder="little").view("<u8")


def _say(stride: int) -> Array:
    """A window has most say in its middle. Over each pixel, the says add up to 1."""
    say = np.outer(np.hanning(HEIGHT + 2)[1:-1], np.hanning(WIDTH + 2)[1:-1])
    for y, x in np.ndindex(stride, stride):
        say[y::stride, x::stride] /= say[y::stride, x::stride].sum()
    return np.pad(say.reshape(2, -1), ((0, 0), (0, 64 - UNITS // 2))).ravel().astype(np.float32)


def _variants(ink: Mask) -> Iterator[tuple[Mask, float]]:
    """Yield the ink, and parts of it as another font or pen might have made them."""
    yield ink, 1.0
    rows = np.flatnonzero(ink.any(axis=1))
    if len(rows):
        part = ink[rows[0] :][: 1 + SAMPLE // ink.shape[1]]
        bolder = part | np.roll(part, 1, axis=0)
        for each in part[::-1, ::-1], part[:, ::-1], bolder, bolder | np.roll(bolder, 1, axis=1):
            yield each, VARIANT_WEIGHT


def _commonest(patches: Words, weights: Array, most: int) -> tuple[Words, Array]:
    """Add up equal patches. A hash stands for each: 64 bits make a clash unlikely and harmless."""
    hashes = patches[:, 0] * np.uint64(0x9E3779B97F4A7C15) ^ patches[:, 1]
    order = np.argsort(hashes)
    firsts = np.flatnonzero(np.diff(hashes[order], prepend=~hashes[order[:1]]))
    counts = np.add.reduceat(weights[order], firsts).round(3)
    kept = np.argsort(-counts, kind="stable")[:most]
    return patches[order[firsts[kept]]], counts[kept]


def _similar_together(patches: Words) -> Array:
    """Return an order in which blocks are alike: halve along the widest spread, over and over."""
    bits, order, waiting = _unpacked(patches), [], [np.arange(len(patches))]
    while waiting:
        if len(some := waiting.pop()) <= BLOCK:
            order.append(some)
            continue
        sample = bits[some[:: 1 + len(some) // 256]].astype(np.float32)
        sample -= sample.mean(axis=0)
        axis = sample[np.square(sample).sum(axis=1).argmax()]
        for _ in range(3):  # power iteration
            axis = sample @ axis @ sample
            axis /= np.abs(axis).max() + 1e-9
        some = some[np.argsort(bits[some].astype(np.float32) @ np.rint(64 * axis), kind="stable")]
        half = BLOCK * -(-len(some) // (2 * BLOCK))
        waiting += [some[half:], some[:half]]
    return np.concatenate(order)


def _paper(light: Mask) -> bool:
    return bool(2 * np.count_nonzero(light) >= light.size)


def _pictures(X: Any) -> list[Mask]:
    pictures = [np.asarray(each) for each in X]
    if not pictures or any(
        e.ndim != 2 or not e.size or e.dtype.kind not in "biuf" for e in pictures
    ):
        raise NnrecallError("expected one or more pictures, each of shape (height, width)")
    if not all(each.dtype == bool or np.isin(each, (-1, 0, 1)).all() for each in pictures):
        raise NnrecallError("pixels must be -1 or +1 (or 0 and 1): threshold the pictures first")
    return [each > 0 for each in pictures]
