"""Choosing among the ways to cut a line into glyphs."""

import numpy as np

from nnrecall.arrays import Array, Mask


def linked(first: Array, stop: Array, uncut: Mask) -> Mask:
    """Drop runs that end at a cut where no other starts, or start at one where none ends."""
    kept = np.ones(len(first), dtype=bool)
    for _ in range(2):
        kept &= (uncut | (np.bincount(first, kept, len(uncut)) > 0))[stop]
        kept &= (uncut | (np.bincount(stop, kept, len(uncut)) > 0))[first]
    return kept


def cheapest_path(
    first: Array, stop: Array, x: Array, costs: Array, names: Array, rivalry: float
) -> tuple[Array, Mask]:
    """Return the runs that cover all pieces at the least cost, and which of them are contested.

    The runs come sorted by `first`. One is contested if a path that costs at most `rivalry`
    more has a run of another name nearest to it in `x`. A negative name is no glyph.
    """
    # Pieces that no run covers are passed over; any other stop must be the start of a run.
    places = np.flatnonzero(np.bincount(first, minlength=stop.max() + 1))
    start, finish = places.searchsorted(first), places.searchsorted(stop)
    covered = np.cumsum(np.bincount(first, minlength=stop.max() + 1) - np.bincount(stop)) > 0
    usable = ~covered[stop] | (np.append(places, -1)[finish] == stop)
    costs = np.where(usable, costs, np.inf)

    steps = list(zip(start.tolist(), finish.tolist(), costs.tolist(), strict=True))
    end = len(places)
    before, after, arrival = [0.0] + [np.inf] * end, [np.inf] * end + [0.0], [0] * (end + 1)
    for run, (here, there, cost) in enumerate(steps):
        if before[here] + cost < before[there]:
            before[there], arrival[there] = before[here] + cost, run
    for here, there, cost in reversed(steps):
        if cost + after[there] < after[here]:
            after[here] = cost + after[there]

    backwards = [arrival[end]]
    while here := steps[backwards[-1]][0]:
        backwards.append(arrival[here])
    path = np.array(backwards[::-1])

    through = np.array(before)[start] + costs + np.array(after)[finish]
    rivals = np.flatnonzero((through <= before[end] + rivalry) & (names >= 0))
    opposite = ((x[path[1:]] + x[path[:-1]]) / 2).searchsorted(x[rivals])
    contested = np.zeros(len(path), dtype=bool)
    contested[opposite[names[rivals] != names[path[opposite]]]] = True
    return path, contested
