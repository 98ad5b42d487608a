"""Letting the examples choose how shapes are compared."""

from collections.abc import Iterator

import numpy as np

from nnrecall.arrays import Array, Grey, median
from nnrecall.model.index import Index
from nnrecall.model.limits import USUAL
from nnrecall.model.metric import Metric, Spread, squared_distances
from nnrecall.model.shape_index import ShapeIndex
from nnrecall.vision import descriptors

MOST_TRIED, MOST_A_CLASS = 800, 40  # examples
FEWEST = 12  # examples with fellows in their class; fewer show nothing
FOLDS = 4
GLANCED_AT = 32  # examples, to see what a descriptor counts for without a trial
BLIND = 0.5  # a descriptor that puts the classes nearer to each other sees no difference
WEIGHTS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9])
GAIN = 0.75  # of the strokes' own loss: another descriptor must do this well to repay its time
SHARPNESS = np.array([2, 4, 8, 16, 32])

LEAN, OFF_CENTRE, SHARPEST, SOFTEST = 0.6, 0.4, 0.05, 0.4  # of the edge of a simulated shadow
MEAN_LIGHT, SHADOW = 0.55, 0.45  # the light falls from 1 to a tenth


def chosen_metrics(shapes: ShapeIndex) -> list[Metric]:
    """Try each descriptor on some examples, each judged by the others."""
    index = shapes.index
    suitable = [
        name
        for name in descriptors.names()
        if index.of_photographs == (each := descriptors.descriptor(name)).PHOTOGRAPHS
        and (each.ANY_POSE or shapes.upright)
    ]
    if not suitable or len(index.examples.classes) < 2:
        return []
    sample = _sample(index)
    trials = (_trial(index, shapes, name, sample) for name in suitable)
    chosen = [each for each in trials if each]
    total = max(sum(each.weight for each in chosen) / WEIGHTS[-1], 1)
    return [each._replace(weight=float(each.weight / total)) for each in chosen]


def _sample(index: Index) -> Array:
    """Return the first few of each class, from as many classes as can be afforded."""
    counts = np.bincount(index.targets)
    each = np.clip(MOST_TRIED // len(counts), FOLDS, MOST_A_CLASS)
    step = -(-np.minimum(counts, each).sum() // (MOST_TRIED + each))
    return np.flatnonzero((index.examples.ranks < each) & (index.targets % step == 0))


def _trial(index: Index, shapes: ShapeIndex, name: str, sample: Array) -> Metric | None:
    targets, descriptor = index.targets[sample], descriptors.descriptor(name)
    enough = int(np.count_nonzero(np.bincount(targets)[targets] > 1)) >= FEWEST
    some = shapes.pictures(sample[:: 1 + len(sample) // GLANCED_AT])
    weight = median(np.array([descriptor.lone_weight(each) for _, each in some]))
    if not (enough or weight):
        return None
    tried = Index(index.examples.take(sample), index.dark_paper, index.of_photographs)
    asked = _asked(ShapeIndex(tried, shapes.poses), name)
    vectors, found, elastic = map(np.concatenate, zip(*asked, strict=True))
    own = np.resize(np.arange(len(sample)), len(vectors))
    apart, same = _held_out(tried, vectors, own, enough), targets[own, None] == targets
    by_strokes = np.full(apart.shape, elastic.max(where=np.isfinite(elastic), initial=1))
    np.put_along_axis(by_strokes, np.where(found < 0, own[:, None], found), elastic, axis=1)
    weight = _best_weight(by_strokes, apart, same) if enough else weight
    usual, rival = (median(np.where(same, np.inf, each).min(1)) for each in (by_strokes, apart))
    if not weight or rival < BLIND:
        return None
    spread = Spread.of(vectors, targets[own])
    whole = len(sample) == len(index)
    stored = vectors[: len(index)] if whole else shapes.described(name, np.arange(len(index)))
    unit = min(usual, 2 * USUAL[index.kind]) / rival
    return Metric(name, float(weight), float(unit), spread, spread.whitened(stored))


def _held_out(tried: Index, vectors: Array, own: Array, enough: bool) -> Array:
    """Return how far each vector is from all examples but its `own`, in a spread of the others."""
    apart = np.empty((len(vectors), len(tried)))
    for fold in range(FOLDS):
        if (held := tried.examples.ranks[own] % FOLDS == fold).any():
            others = ~held | (not enough)
            whitened = Spread.of(vectors[others], tried.targets[own][others]).whitened(vectors)
            apart[held] = squared_distances(whitened[held], whitened[: len(tried)])
    apart[np.arange(len(own)), own] = np.inf
    return apart


def _asked(among: ShapeIndex, name: str) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the examples' vectors, and the nearest others with their elastic distances.

    Photographs are also asked under other lights, since their examples may all share one.
    """
    index, describe = among.index, descriptors.descriptor(name).describe
    everyone, random = np.arange(len(index)), np.random.default_rng(0)
    for relit in range(3 if index.of_photographs else 1):
        parts = []
        for which, pictures in among.pictures(everyone):
            pictures = _lit_from_the_side(pictures, random) if relit else pictures
            found = among.shortlist(pictures, 1, skip=which)
            parts.append((which, describe(pictures), found.examples, found.elastic))
        order, *columns = map(np.concatenate, zip(*parts, strict=True))
        vectors, examples, elastic = (each[order.argsort()] for each in columns)
        yield vectors, examples, elastic


def _lit_from_the_side(greys: Grey, random: np.random.Generator) -> Grey:
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in greys.shape[1:]), indexing="ij")
    lean, edge, softness = random.uniform(
        [-LEAN, -OFF_CENTRE, SHARPEST], [LEAN, OFF_CENTRE, SOFTEST], (len(greys), 3)
    ).T[..., None, None]
    side = random.choice([-1, 1], (len(greys), 1, 1))
    return np.asarray(
        greys * (MEAN_LIGHT + SHADOW * np.tanh((side * x + lean * y + edge) / softness))
    )


def _best_weight(by_strokes: Array, apart: Array, same: Array) -> float:
    """The loss is that of a logistic guess, from the lead, at whether a name is right."""
    asked = (same & np.isfinite(apart)).any(axis=1) & ~same.all(axis=1)
    first, second = (np.log(each[asked].clip(1e-3, 1e12)) for each in (by_strokes, apart))
    losses = []
    for weight in WEIGHTS:
        mixed = np.where(np.isfinite(apart[asked]), (1 - weight) * first + weight * second, np.inf)
        own, other = (
            np.where(each, mixed, np.inf).min(axis=1) for each in (same[asked], ~same[asked])
        )
        losses.append(np.logaddexp(0, SHARPNESS[:, None] * (own - other)).sum(axis=1).min() + 1)
    return float(WEIGHTS[np.argmin(losses)]) if min(losses) < GAIN * losses[0] else 0
