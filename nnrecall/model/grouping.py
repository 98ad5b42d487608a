"""Merging the units of a map into the groups that its samples form."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array

ALONE = 0.3  # the silhouette of a unit that is a group by itself
FEW = 16  # samples, which may each be of another kind


def unit_groups(network: Any) -> dict[tuple[int, ...], tuple[int, ...]]:
    """Map each unit's row and column to those of the leader of its group."""
    places = list(np.ndindex(network.weights_.shape[:2]))
    named = leaders(network.input_weights(), network.hits_)
    return {place: places[i] for place, i in zip(places, named, strict=True)}


def leaders(weights: Array, hits: Array) -> Array:
    """Return for each unit the busiest one of its group.

    Units are merged by Ward's rule, and the stage with the best silhouette is kept.
    """
    centred = weights - np.average(weights, axis=0, weights=hits)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    apart = (2 - 2 * centred @ centred.T).clip(0).astype(np.float64)
    used = np.flatnonzero(hits)
    among, sizes = apart[np.ix_(used, used)], hits[used].astype(np.float64)
    stages = _merged(among, sizes)
    best = max(stages[:-1] or stages, key=lambda each: _silhouette(among, sizes, each))
    busiest = np.where(best[:, None] == best, sizes, 0).argmax(axis=1)
    return np.asarray(used[busiest][apart[:, used].argmin(axis=1)])


def _merged(squares: Array, sizes: Array) -> list[Array]:
    """Return each unit's group at every stage, updating the costs as Lance and Williams do."""
    costs = squares * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    np.fill_diagonal(costs, np.inf)
    stages, sizes = [np.arange(len(sizes))], sizes.copy()
    for _ in sizes[1:]:
        a, b = divmod(int(costs.argmin()), len(costs))
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
        stages.append(np.where(stages[-1] == b, a, stages[-1]))
    return stages


def _silhouette(apart: Array, sizes: Array, groups: Array) -> float:
    """Average (b - a) / max(a, b), for the mean distances a and b to the own and the next group."""
    member = groups[:, None] == np.flatnonzero(np.bincount(groups))
    counts = member * sizes[:, None]
    means = apart @ counts / np.maximum(counts.sum(axis=0) - counts, 1)
    a, b = means[member], np.where(member, means.max(), means).min(axis=1)
    alone = member @ member.sum(axis=0) == 1
    believed = (sizes > 1) | (sizes.sum() <= FEW)
    scores = np.where(alone, ALONE * believed, (b - a) / np.maximum(a, b).clip(1e-9))
    return float(np.average(scores, weights=sizes))
