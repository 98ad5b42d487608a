"""Finding all the rows of a page, and settling which of their glyphs stand."""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, grouped, median
from nnrecall.compiled import across_threads
from nnrecall.compiled.arithmetic import PROBES
from nnrecall.match.pages.rows import Baseline, chains, decoded
from nnrecall.match.pages.spots import SHARED, Spots, Surface
from nnrecall.model.stencils import FAINTEST, HALF

LARGE = 0.6  # of the usual ink of a stencil; a smaller one fits into too many strokes
FAINT_SEED = 0.65  # of its probes are inked, where a seed can just pay its toll
MEASURED = 2000  # seeds, on which the page's threshold is found
COUNTED = 10  # rows, which show how common each glyph is
SUPPORT = 3  # seeds that make a row more than chance
ONE_LINE = 2  # pixels between baselines
MOST_LOST = 0.25  # of a stencil's ink, beyond flips; with more it is no such glyph at all


class Layout(NamedTuple):
    glyphs: Baseline
    """Row by row from the top, and from left to right."""
    rows: Array
    """The number of each one's row."""


def first_seeds(surface: Surface) -> Spots:
    """Return the seeds of large stencils that lack no more than flips take. They find most rows."""
    stencils, rate = surface.stencils, surface.rate
    large = stencils.ink[stencils.sizes >= LARGE * median(stencils.sizes)]
    return surface.seeds(surface.ink, large, 1 - rate - math.sqrt(rate / PROBES))


def laid_out(surface: Surface, seeds: Spots) -> Layout:
    """Read the rows of these seeds, and then those in whatever they leave."""
    costs, taken = _costs(surface, seeds), np.zeros_like(surface.ink)
    found = _rows(surface, seeds, costs, taken)
    rest = surface.seeds(surface.ink & ~taken, surface.stencils.ink, FAINT_SEED - surface.rate / 4)
    found += _rows(surface, rest, costs, taken)
    every = Baseline.join([row for _, row in found])
    spots, rate = every.spots, surface.rate
    numbers = np.repeat(np.arange(len(found)), [len(row.leads) for _, row in found])
    supported = np.array([len(chain.x) >= SUPPORT for chain, _ in found], dtype=bool)[numbers]
    lost = (1 - spots.gain / surface.stencils.sizes[spots.stencil] / (1 - 2 * rate)) / 2
    order = np.lexsort([-spots.gain, ~supported])
    order = order[lost[order] < MOST_LOST + 2 * rate]
    kept = order[surface.apart(spots.take(order))]
    lines = _lines([chain for chain, _ in found])[numbers]
    kept = kept[np.lexsort([spots.x[kept], lines[kept]])]
    return Layout(every.take(kept), np.cumsum(np.diff(lines[kept], prepend=-1) != 0) - 1)


def _lines(found: list[Spots]) -> Array:
    """Number the chains from the top. Those on one baseline, as across a table, share a number."""
    longest = max(found, key=lambda chain: len(chain.x), default=Spots.join([]))
    slope = (
        np.polyfit(longest.x, longest.y, 1)[0] if len(set(longest.x.tolist())) > 2 * SUPPORT else 0
    )
    heights = np.array([median(chain.y - slope * chain.x) for chain in found])
    order = np.argsort(heights, kind="stable")
    return np.cumsum(np.diff(heights[order], prepend=-np.inf) > ONE_LINE)[order.argsort()]


def _rows(
    surface: Surface, seeds: Spots, costs: Array, taken: Mask
) -> list[tuple[Spots, Baseline]]:
    """Read the longest chains first. Most short ones are mere parts of the glyphs in those."""
    found: list[tuple[Spots, Baseline]] = []
    stencils = surface.stencils
    while True:
        shared = surface.under(seeds, taken) & stencils.ink[seeds.stencil]
        seeds = seeds.take(shared.sum(axis=(1, 2)) <= SHARED * stencils.sizes[seeds.stencil])
        if not (waiting := chains(seeds, stencils.width)):
            return found
        least = max(len(chain.x) for chain in waiting) / 3
        long = [chain for chain in waiting if len(chain.x) >= least]
        rows = _decoded_together(surface, long, costs)
        found += zip(long, rows, strict=True)
        taken |= surface.painted(Spots.join(row.spots for row in rows))
        seeds = Spots.join(chain for chain in waiting if len(chain.x) < least)


def _decoded_together(surface: Surface, seeds: list[Spots], costs: Array) -> list[Baseline]:
    rows: dict[int, Baseline] = {}

    def decode(some: slice) -> None:
        rows.update({i: decoded(surface, seeds[i], costs) for i in range(len(seeds))[some]})

    across_threads(decode, len(seeds), grain=4)
    return [rows[i] for i in range(len(seeds))]


def _costs(surface: Surface, seeds: Spots) -> Array:
    """Return the bits that name each stencil, by how common it is in the longest rows."""
    kinds = len(surface.kinds)
    longest = sorted(chains(seeds, surface.stencils.width), key=lambda x: -len(x.x))[:COUNTED]
    rows = _decoded_together(surface, longest, np.full(kinds, math.log2(kinds)))
    spots = Spots.join(row.spots for row in rows)
    counts = np.bincount(spots.stencil, spots.gain > surface.tolls[spots.stencil], kinds)
    counts = counts + max(counts.mean() / 4, 2)
    return np.asarray(np.log2(counts.sum() / counts))


def at_its_threshold(surface: Surface, seeds: Spots) -> Spots:
    """Cut the stencils' soft edges at the level at which the page's ink begins. Renumber seeds."""
    stencils, some = surface.stencils, seeds.take(np.arange(min(len(seeds.x), MEASURED)))
    under, gains = surface.under(some, surface.ink), np.zeros(256)
    for alike in grouped(some.stencil.tolist()):
        votes = 2 * under[alike].sum(axis=0, dtype=np.int16) - len(alike)
        gains += np.bincount(stencils.tones[some.stencil[alike[0]]].ravel(), votes.ravel(), 256)
    gains = gains[::-1].cumsum()[::-1]
    levels = FAINTEST + np.flatnonzero(gains[FAINTEST:] == gains[FAINTEST:].max())
    level = int(levels[abs(levels - HALF).argmin()])
    distinct, places = stencils.redrawn(stencils.tones, level).distinct()
    surface.use(distinct)
    return seeds._replace(stencil=places[seeds.stencil])
