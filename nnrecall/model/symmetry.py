"""What the examples say about poses: which classes those confuse, and whether they are needed."""

from collections import Counter

import numpy as np

from nnrecall.arrays import Array, grouped, median
from nnrecall.image.turns import Moments
from nnrecall.model.index import Index
from nnrecall.model.shape_index import ShapeIndex

SAMPLE = 400  # examples
TWINS = 700  # the elastic distance within which lone examples are one shape
AS_NEAR = 1.25  # times the distance to its own class
CONFUSED = 0.3  # of a class's examples are as near to its twin as to their own
TURNED = 25  # degrees
SCATTERED = 0.55  # the agreement of the long axes in a class, under which they may be at any angle
NEARER = 0.6  # times as far from its class, a turned example then lies


def alike_classes(index: Index, shapes: ShapeIndex) -> list[list[int]]:
    if shapes.upright:
        return []
    first = np.argsort(index.examples.ranks, kind="stable")
    asked = np.sort(first[: max(SAMPLE, len(index.examples.classes))])
    confusions: Counter[tuple[int, int]] = Counter()
    for which, pictures in shapes.pictures(asked):
        found = shapes.shortlist(pictures, 2, skip=which)
        truths, named = index.targets[which], index.targets[found.examples]
        own = np.where(named == truths[:, None], found.distances, np.inf).min(axis=1)
        reach = np.where(np.isfinite(own), AS_NEAR * own, TWINS)
        rows, places = np.nonzero((found.distances < reach[:, None]) & (named != truths[:, None]))
        turns = shapes.turns_of(found.take(rows), places)
        posed = (abs(turns.angle) > TURNED) | turns.mirrored
        confusions.update(zip(truths[rows][posed], named[rows, places][posed], strict=True))
    counts = np.bincount(index.targets[asked])
    often = (pair for pair, count in confusions.items() if count > CONFUSED * counts[pair[0]])
    return [[int(a), int(b)] for a, b in sorted({(min(each), max(each)) for each in often})]


def lie_at_any_angle(index: Index) -> bool:
    """Are the long axes of a class's examples scattered, and do they fit far better when turned?"""
    counts, ranks = np.bincount(index.targets), index.examples.ranks
    sample = np.flatnonzero((counts[index.targets] > 2) & (ranks < 6))[:60]
    if index.of_photographs or len(sample) < 3:
        return False
    few = Index(index.examples.take(sample), index.dark_paper, False)
    axes = Moments.of(few.ink(np.arange(len(few)))).axis
    agreements = [
        abs(axes[each].sum()) / (abs(axes[each]).sum() + 1e-9)
        for each in grouped(few.targets.tolist())
    ]
    if median(np.array(agreements)) > SCATTERED:
        return False
    upright, turned = (_own_distances(few, ShapeIndex(few, (turn, False))) for turn in (0, 180))
    return median(turned / np.maximum(upright, 1)) < NEARER


def _own_distances(index: Index, shapes: ShapeIndex) -> Array:
    distances = np.empty(len(index))
    for which, pictures in shapes.pictures(np.arange(len(index))):
        found = shapes.shortlist(pictures, len(index), skip=which)
        same = index.targets[found.examples] == index.targets[which, None]
        distances[which] = np.where(same, found.elastic, np.inf).min(axis=1)
    return distances
