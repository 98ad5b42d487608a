"""Letting the examples weigh the views, each example as judged by the others.

A class's log odds are the views' scores and its elastic distance, each times a weight. The weights
are those under which the examples' own classes are likeliest, given a prior for few examples.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, median, softmax
from nnrecall.image import descriptors
from nnrecall.image.descriptors import Kind
from nnrecall.image.threshold import two_level
from nnrecall.model import variants
from nnrecall.model.limits import Trial
from nnrecall.model.shape_index import LEAD, SHARP, Mixture, ShapeIndex, Shortlist
from nnrecall.model.views import Basis, View

MOST_ROWS, MOST_ASKED = 2048, 1000
VARIANTS, RELIT = 3, 2  # of each example, and further ones where light may change
GLANCED_AT = 32  # examples, to see what kind they are
DOUBT = 3.0  # log odds: the prior's standard deviation of a weight
GAIN, LEAST_GAIN = 0.04, 2  # of the loss, and in nats: a view must save both to repay its time
UNTRIED = 0.75, 0.22  # of the prior weights count without a trial: of drawings, of photographs
NEGLIGIBLE = 0.3  # a prior weight that is not worth its time, unless a trial can raise it
LEAST_SLACK, UNTRIED_SLACK = 1.06, 2
SLACK = 5  # for each share of the examples that only the views name rightly
EASY = 0.985  # of many examples: if strokes alone name so many, no view is tried
REACHED = 0.89, 0.98  # of the asked lie within reach: of a view of greys, and of one of ink
FEWER_RELIT = 0.07  # are reached where variants are relit, since those lie further off
UNTRIED_REACH, LEAST_REACH = 0.25, 0.01
TEMPERS, SURE_AND_WRONG = (1.1, 1, 0.9, 0.8, 0.7, 0.6, 0.5), 0.008
NEWTON_STEPS = 12
MOST_CONFUSED, CONFUSED, TOLD_APART = 5, 0.25, 0.75  # pairs; shares of a pair, and of all


def weighed(shapes: ShapeIndex) -> tuple[Mixture, Trial | None]:
    """Return what each view counts for, and the trial, if any class has two examples."""
    index, counts = shapes.index, np.bincount(shapes.index.targets)
    labelled = index.examples.classes != [""]
    if labelled and not 1 < len(counts) <= MOST_ROWS:
        return Mixture(), None
    kind = _kind(shapes)
    relit = kind.shaded * kind.signed
    wanted = (VARIANTS + round(RELIT * relit)) * labelled
    basis = _basis(index.targets, index.examples.ranks, wanted)
    asked = basis.examples[counts[index.targets[basis.examples]] * labelled > 1]
    asked = np.sort(asked[np.argsort(index.examples.ranks[asked], kind="stable")[:MOST_ASKED]])
    if len(index) > MOST_ROWS and len(asked):
        shapes.weights = Mixture()
        trial = _LeftOut.of(shapes, [_originals(shapes, asked)]).trial(np.array([SHARP]))
        if trial.right >= EASY:
            return Mixture(), trial
    solid, shaded, _ = kind
    priors = {
        name: each.prior(kind)
        for name in descriptors.names()
        if ((each := descriptors.descriptor(name)).ANY_POSE or shapes.upright)
        and not (each.OF_INK and index.of_photographs)
    }
    priors = {
        name: weight
        for name, weight in priors.items()
        if weight >= (0 if len(asked) else NEGLIGIBLE)
    }
    prior = np.array(
        [
            SHARP * (1 - 0.7 * shaded * bool(priors)) * (1 - 0.5 * solid * bool(priors)),
            *priors.values(),
        ]
    )
    if not priors and not len(asked):
        return Mixture(), None
    taken = [_originals(shapes, basis.examples)]
    taken += [_varied(shapes, taken[0], i, relit) for i in range(1, basis.rows)]
    views = [*_fitted(shapes, [*priors], taken)]
    shapes.weights = Mixture(SHARP, views, basis)
    if not len(asked):
        return _chosen(shapes.weights, prior * np.interp(shaded, (0, 1), UNTRIED), None), None
    answers = _LeftOut.of(shapes, [[x.only(asked) for x in each] for each in taken[:2]])
    weights = answers.tempered(answers.best_weights(prior))
    trial, alone = answers.trial(weights), answers.trial(SHARP * np.eye(len(weights))[0])
    slack = LEAST_SLACK + SLACK * max(trial.right - alone.right, 0)
    return _chosen(shapes.weights, weights, answers, relit)._replace(slack=slack), trial


class _Batch(NamedTuple):
    """Pictures of one size, each of an example."""

    examples: Array
    prepared: Array
    greys: Grey

    def only(self, examples: Array) -> _Batch:
        return _Batch(*(each[np.isin(self.examples, examples)] for each in self))


class _LeftOut(NamedTuple):
    """For each picture that was asked, the classes on its shortlist: (pictures, places)."""

    own: Array
    """Its example."""
    truths: Array
    targets: Array
    """-1 at the places that speak for none."""
    evidence: Array
    """In a last axis: minus the logarithm of the elastic distance, then each view's score."""
    nearest: Array

    @classmethod
    def of(cls, shapes: ShapeIndex, taken: list[list[_Batch]]) -> _LeftOut:
        targets, parts = shapes.index.targets, []
        for which, prepared, greys in (x for each in taken for x in each if len(x.examples)):
            found: Shortlist = shapes.looked_again(shapes.shortlist(prepared, 1, which, greys))
            classes = np.where(np.isfinite(found.distances), targets[found.examples], -1)
            parts.append((which, targets[which], classes, shapes.evidence(found), found.nearest))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def best_weights(self, prior: Array) -> Array:
        """Drop one by one the views that save too little."""
        used = np.ones(len(prior), bool)
        loss, weights = self._fitted(prior, used)
        while len(views := np.flatnonzero(used[1:] & (prior[1:] <= DOUBT)) + 1):
            fits = [self._fitted(prior, used & (np.arange(len(used)) != i)) for i in views]
            least = min(range(len(fits)), key=lambda i: fits[i][0])
            if fits[least][0] - loss > max(GAIN * loss, LEAST_GAIN):
                break
            (loss, weights), used[views[least]] = fits[least], False
        return weights

    def tempered(self, weights: Array) -> Array:
        """Scale the weights as far up as leaves few answers sure and wrong."""
        for factor in TEMPERS:
            odds = self._odds(factor * weights)
            wrong = ~self.is_own[np.arange(len(odds)), odds.argmax(axis=1)]
            if np.mean(wrong & _leads(odds)) <= SURE_AND_WRONG:
                break
        return factor * weights

    def trial(self, weights: Array) -> Trial:
        first = np.unique(self.own, return_index=True)[1]  # the examples, without their variants
        odds, truths = self._odds(weights)[first], self.truths[first]
        named = self.targets[first, odds.argmax(axis=1)]
        sure = _leads(odds)
        mistakes = np.sort(np.column_stack([named, truths])[named != truths])
        pairs, counts = np.unique(mistakes, axis=0, return_counts=True)
        rates = counts / np.bincount(truths, minlength=self.targets.max() + 1)[pairs].sum(axis=1)
        notable = (rates > CONFUSED) & (counts > 2) | (np.mean(named == truths) < TOLD_APART)
        worst = pairs[notable][np.argsort(-counts[notable], kind="stable")[:MOST_CONFUSED]].tolist()
        return Trial(round(float(np.mean(named == truths)), 3), round(float(sure.mean()), 3), worst)

    def reach(self, view: int, share: float) -> float:
        """Return the distance in this view within which a `share` have a fellow of their class."""
        return float(np.quantile(self.nearest[self.is_own][:, view], share))

    @property
    def is_own(self) -> Array:
        return np.asarray(self.targets == self.truths[:, None])

    def _odds(self, weights: Array) -> Array:
        return np.where(self.targets < 0, -np.inf, self.evidence @ weights)

    def _fitted(self, prior: Array, used: Array) -> tuple[float, Array]:
        """Minimise the cross-entropy by Newton's method. No weight falls below 0."""
        listed = self.is_own.any(axis=1)
        own, evidence = self.is_own[listed], self.evidence[listed]
        weights = prior * used
        # An example and its variant are one piece of evidence.
        repeats = len(self.own) / len(np.unique(self.own))
        for _ in range(NEWTON_STEPS):
            chances = softmax(self._odds(weights)[listed])
            centred = evidence - np.vecmat(chances, evidence)[:, None]
            slope = centred[own].sum(axis=0) / repeats - (weights - prior) / DOUBT**2
            spread = (centred * np.sqrt(chances)[..., None]).reshape(-1, len(prior))
            curvature = spread.T @ spread / repeats + np.eye(len(prior)) / DOUBT**2
            free = used & ((weights > 0) | (slope > 0))
            step = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
            weights[free] += step / max(np.abs(step).max(initial=0) / DOUBT, 1)
            weights = weights.clip(0)
            if np.abs(step).max(initial=0) < 0.01:
                break
        loss = -np.log(softmax(self._odds(weights)[listed])[own] + 1e-12).sum() / repeats
        return float(loss + np.square(weights - prior).sum() / DOUBT**2 / 2), weights


def _leads(odds: Array) -> Mask:
    """Tell the rows whose best class has the lead of a sure answer over all the others."""
    rivals = np.logaddexp.reduce(np.sort(odds)[:, :-1], axis=1)
    return np.asarray(odds.max(axis=1) - rivals > -SHARP * np.log(1 - LEAD))


def _basis(targets: Array, ranks: Array, variants: int) -> Basis:
    """Take the first few of each class, with as many variants as can be afforded."""
    examples = np.argsort(ranks, kind="stable")[:MOST_ROWS]
    examples = examples[np.argsort(targets[examples], kind="stable")]
    return Basis(examples, min(MOST_ROWS // len(examples), variants + 1))


def _kind(shapes: ShapeIndex) -> Kind:
    some = _originals(shapes, shapes.index.examples.spread(GLANCED_AT))
    shaded = median(np.concatenate([variants.shading(each.greys) for each in some]))
    signed = 1 - shaded * variants.polarities([grey for each in some for grey in each.greys])
    if shapes.index.of_photographs:
        return Kind(0, shaded, signed)
    solid = median(np.concatenate([variants.solidity(each.prepared) for each in some]))
    return Kind(solid * (1 - shaded), shaded, signed)


def _originals(shapes: ShapeIndex, which: Array) -> list[_Batch]:
    return [_Batch(*each) for each in shapes.pictures_and_greys(which)]


def _varied(
    shapes: ShapeIndex, originals: list[_Batch], number: int, shaded: float
) -> list[_Batch]:
    greys = ((each.examples, variants.variant(each.greys, number, shaded)) for each in originals)
    return [_Batch(which, shapes.prepared_from(two_level(x), x), x) for which, x in greys]


def _fitted(shapes: ShapeIndex, names: list[str], taken: list[list[_Batch]]) -> Iterator[View]:
    """Each example gives a row for each way in which it was `taken`."""
    batches = [batch for each in taken for batch in each]
    order = np.argsort(which := np.concatenate([each.examples for each in batches]), kind="stable")
    targets = shapes.index.targets
    parts = [shapes.described(names, *batch[1:]) for batch in batches]
    for name, vectors in zip(names, zip(*parts, strict=True), strict=True):
        yield View.fitted(
            name, np.concatenate(vectors)[order], targets[which[order]], targets.max() + 1
        )


def _chosen(tried: Mixture, weights: Array, answers: _LeftOut | None, relit: float = 0) -> Mixture:
    """Keep the views that count. A share is a weight times the usual spread of its evidence."""
    says = weights * np.array([0.5, *[1] * len(tried.views)])
    views = []
    for i, view in enumerate(tried.views):
        if weights[i + 1]:
            kept = REACHED[descriptors.descriptor(view.name).OF_INK] - FEWER_RELIT * relit
            reach = answers.reach(i, kept) if answers else UNTRIED_REACH
            share = float(says[i + 1] / says.sum())
            weight, reach = float(weights[i + 1]), max(reach, LEAST_REACH)
            views.append(replace(view, weight=weight, share=share, reach=reach))
    return Mixture(float(weights[0]), views, tried.basis if views else None, UNTRIED_SLACK)
