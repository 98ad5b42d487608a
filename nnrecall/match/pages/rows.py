"""Rows of glyphs: the sequence of stencils that saves the most bits along each baseline.

This is document image decoding, after Kopec and Chou (1994).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.compiled import Kernel
from nnrecall.match.pages.spots import GOOD_GAIN, Spots, Surface

STEEPEST = 0.04  # the slope of a row
LONGEST_GAP, OVERRUN = 6, 3  # windows: between the seeds of a row, and searched beyond its ends
PLACE_BITS = 3  # that say where in its row a glyph stands
OFF_LINE_BITS = 3  # and that it stands a pixel above or below the others
SHIFTS = np.array([0, -1, 1])
RIVALRY = 10  # bits; a worse account is no rival


class Baseline(NamedTuple):
    spots: Spots
    leads: Array
    """The bits by which each beats the best account with anything else in or beside its place."""
    rivals: Spots
    """Those of the accounts that are nearly as good."""
    rivalled: Array
    behind: Array
    """For each of them: the spot that is nearest to it, and by how many bits it lost."""

    @classmethod
    def join(cls, rows: Sequence[Baseline]) -> Baseline:
        firsts = np.cumsum([0, *(len(row.leads) for row in rows)])
        rivalled = (row.rivalled + first for row, first in zip(rows, firsts, strict=False))
        return cls(
            Spots.join(row.spots for row in rows),
            np.concatenate([[], *(row.leads for row in rows)]),
            Spots.join(row.rivals for row in rows),
            np.concatenate([firsts[:0], *rivalled]),
            np.concatenate([[], *(row.behind for row in rows)]),
        )

    def take(self, which: Array) -> Baseline:
        places = np.full(len(self.leads), -1)
        places[which] = np.arange(len(which))
        kept = np.flatnonzero(places[self.rivalled] >= 0)
        rivals = self.rivals.take(kept), places[self.rivalled[kept]], self.behind[kept]
        return Baseline(self.spots.take(which), self.leads[which], *rivals)


def chains(seeds: Spots, width: int) -> list[Spots]:
    """Join seeds that stand on one baseline, from left to right."""
    rows: list[list[int]] = []
    ending_at: dict[int, list[int]] = {}
    xs, ys = seeds.x.tolist(), seeds.y.tolist()
    for seed in np.argsort(seeds.x, kind="stable").tolist():
        x, y, near = xs[seed], ys[seed], []
        for other in range(y - 3, y + 4):
            if (row := ending_at.get(other, [])) and ys[row[-1]] == other:
                gap = x - xs[row[-1]]
                near += [row] * (
                    gap <= LONGEST_GAP * width and abs(y - other) <= 1 + STEEPEST * gap
                )
        if not (row := max(near, key=len, default=[])):
            rows.append(row)
        row.append(seed)
        ending_at[y] = row
    return [seeds.take(np.array(row)) for row in rows]


def decoded(surface: Surface, seeds: Spots, costs: Array) -> Baseline:
    """Read along a chain of seeds. `costs` holds the bits that name each stencil."""
    stencils = surface.stencils
    spots, bits = _candidates(surface, seeds, costs + PLACE_BITS)
    if not len(bits):
        return Baseline(spots, bits, spots, spots.x, bits)
    savings = SAVINGS.choose(len(bits) * 3e-5)
    before, after, previous = np.empty(len(bits)), np.empty(len(bits)), np.empty_like(spots.x)
    x, stencil, saved = (each[::-1].copy() for each in (-spots.x, spots.stencil, bits))
    savings(x, stencil, saved, stencils.advances.T.copy(), stencils.width, after, previous)
    savings(spots.x, spots.stencil, bits, stencils.advances, stencils.width, before, previous)
    path, last = [], int(before.argmax()) if before.max() > 0 else -1
    while last >= 0:
        path.append(last)
        last = previous[last]
    chosen = np.array(path[::-1], dtype=np.intp)
    behind = before.max() - (before + after[::-1] - bits)
    return _with_rivals(surface, spots, chosen, bits, behind)


def _candidates(surface: Surface, seeds: Spots, costs: Array) -> tuple[Spots, Array]:
    """Return each stencil's best places along the row, from the left, and the bits saved."""
    stencils, (height, width) = surface.stencils, surface.ink.shape
    overrun = OVERRUN * stencils.width if len(seeds.x) > 1 else stencils.width
    x = np.arange(max(seeds.x[0] - overrun, 0), min(seeds.x[-1] + overrun, width - stencils.width))
    near = np.lib.stride_tricks.sliding_window_view(np.pad(seeds.y, 2, "reflect"), 5)
    y = np.interp(x, seeds.x, np.sort(near)[:, 2]).round().astype(np.intp)
    y = y.clip(1, height - stencils.height - 2)
    gains = [surface.gains(x, y + shift) for shift in SHIFTS]
    best = np.maximum(np.maximum(*gains[1:]), gains[0])
    # What falls a standard deviation short of a seed's gain is no candidate.
    least = GOOD_GAIN * (1 - 2 * surface.rate) * stencils.sizes - np.sqrt(stencils.sizes)
    least = np.maximum((costs - RIVALRY) / surface.pixel_bits, least)
    hopeful = best > np.floor(least).astype(best.dtype)
    hopeful[1:] &= best[1:] >= best[:-1]
    hopeful[:-1] &= best[:-1] >= best[1:]
    place, stencil = np.divmod(flat := np.flatnonzero(hopeful), len(costs))
    bits = np.array([table.take(flat) for table in gains]) * surface.pixel_bits
    bits[1:] -= OFF_LINE_BITS
    spots = Spots(stencil, x[place], y[place] + SHIFTS[bits.argmax(axis=0)], best.take(flat))
    free = surface.stand_free(spots)
    return spots.take(free), (bits.max(axis=0) - costs[stencil])[free]


def _with_rivals(
    surface: Surface, spots: Spots, chosen: Array, bits: Array, behind: Array
) -> Baseline:
    """Return the chosen spots, each with the nearest of those passed over as its rivals."""
    leads, others, nearest = bits[chosen].clip(max=RIVALRY), chosen, chosen
    if len(chosen):
        middles = spots.x + surface.stencils.boxes.middle[spots.stencil, 0]
        nearest = ((middles[chosen[1:]] + middles[chosen[:-1]]) / 2).searchsorted(middles)
        own, kinds = chosen[nearest], surface.kinds[spots.stencil]
        same = (kinds == kinds[own]) & (abs(middles - middles[own]) <= 2)
        # One more glyph, which displaces none, needs room of its own and stands beside the others.
        widths = surface.stencils.boxes.width[spots.stencil]
        gaps = abs(middles - middles[own]) - (widths + widths[own]) / 2
        added = np.isclose(behind, -bits) & (bits < 0)
        unlikely = added & ((gaps < 1) | (gaps > surface.stencils.height / 2))
        others = np.flatnonzero(~same & ~unlikely & (behind < RIVALRY))
        np.minimum.at(leads, nearest[others], behind[others])
    return Baseline(spots.take(chosen), leads, spots.take(others), nearest[others], behind[others])


def _savings_loop(
    x: Array,
    stencil: Array,
    bits: Array,
    advances: Array,
    width: int,
    total: Array,
    previous: Array,
) -> None:
    """Find the most that a row can save up to each candidate, and the one before it in that row."""
    clear, best_clear, last_clear = 0, 0.0, -1
    for i in range(len(x)):
        while x[i] - x[clear] >= width:
            if total[clear] > best_clear:
                best_clear, last_clear = total[clear], clear
            clear += 1
        best, last = best_clear, last_clear
        for j in range(clear, i):
            if total[j] > best and x[i] - x[j] >= advances[stencil[j], stencil[i]]:
                best, last = total[j], j
        total[i], previous[i] = best + bits[i], last


SAVINGS = Kernel(_savings_loop, exact=True)
