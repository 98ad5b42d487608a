"""A trained network names pictures. It sees each one aligned, but never repaired."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnrecall.arrays import Array, grouped
from nnrecall.image import strokes
from nnrecall.image.despeckling import despeckle
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.model.trained import TrainedModel
from nnrecall.model.training_sets import Features


class Naming(NamedTuple):
    ranking: Ranking
    details: dict[str, Any]
    """The engine's own fields for the record, such as a map's winning unit."""


class Namer:
    def __init__(self, model: TrainedModel, engine: str, match: str, top: int = 1) -> None:
        self._model, self._engine, self._top = model, engine, top
        self._main, *others = model.features(engine, match)
        self._for_damage: Features = "damage" if others or match == "strokes" else self._main
        model.network(engine, self._main)  # fitted once, before any workers start

    def __call__(self, pictures: Pictures, matches: Sequence[Match]) -> dict[int, Naming]:
        """Name the pictures that have a match, but for copies that tie: a network would guess."""
        rows = [
            row
            for row, match in enumerate(matches)
            if match.by and not (match.damaged and match.ranking.winners > 1)
        ]
        features = [self._for_damage if matches[row].damaged else self._main for row in rows]
        namings: dict[int, Naming] = {}
        for places in grouped(features):
            some, kind = [rows[place] for place in places], features[places[0]]
            samples = self._samples(kind, pictures, matches, some)
            named = self._named(kind, samples, [matches[row] for row in some])
            namings.update(zip(some, named, strict=True))
        return namings

    def _named(self, features: Features, samples: Array, matches: list[Match]) -> Iterator[Naming]:
        network, main = (self._model.network(self._engine, each) for each in (features, self._main))
        rankings = [
            self._ranking(scores, network.classes_, match)
            for scores, match in zip(network.class_scores(samples), matches, strict=True)
        ]
        if network is not main and main.has_details:  # they must refer to the network that is drawn
            examples = [self._example_of(ranking.best) for ranking in rankings]
            samples = self._model.training_sets.plain(self._main, np.array(examples))
        return map(Naming, rankings, main.details(samples))

    def _samples(
        self, features: Features, pictures: Pictures, matches: Sequence[Match], rows: Sequence[int]
    ) -> Array:
        index, sets = self._model.index, self._model.training_sets
        if features != "strokes":
            return sets.samples(features, *pictures.views(index, matches, rows))
        codes, of_views = [matches[row].code for row in rows], sets.of_views
        lacking = [place for place, code in enumerate(codes) if code is None]
        if not (lacking or of_views.any()):
            return sets.samples(features, np.array(codes))
        negative, shapes = np.array([match.negative for match in matches]), self._model.shapes
        ink, greys = pictures.ink(index, negative)[rows], pictures.greys[rows]
        prepared = shapes.prepared(despeckle(ink)[0], ink, greys)
        if lacking:
            fresh = iter(strokes.codes(shapes.squares(prepared[lacking])))
            codes = [next(fresh) if code is None else code for code in codes]
        samples = sets.samples(features, np.array(codes))
        if of_views.any():
            greys = np.where(negative[rows, None, None], 255 - greys, greys)
            samples[:, of_views] = sets.view_bits(prepared, greys)
        return samples

    def _ranking(self, scores: Array, groups: Array, match: Match) -> Ranking:
        """Rank classes by a network's scores. Each keeps the evidence that the search gave it."""
        winners = int(np.count_nonzero(scores == scores.max()))
        order = np.argsort(-scores, kind="stable")[: max(self._top, winners + 1)]
        order = order[np.isfinite(scores[order])]
        searched = {int(self._groups[each.example]): each for each in match.ranking.candidates}
        candidates = tuple(
            searched[group]._replace(distance=None)
            if group in searched
            else Candidate(-1, group, None, match.pose)
            for group in groups[order].tolist()
        )
        margin = float(f"{scores[order[0]] - scores[order[1]]:.6g}") if len(order) > 1 else None
        return Ranking(candidates, min(winners, len(candidates)), margin)

    def _example_of(self, candidate: Candidate) -> int:
        if candidate.example >= 0:
            return candidate.example
        return int(np.argmax(self._groups == candidate.target))

    @cached_property
    def _groups(self) -> Array:
        return self._model.groups(self._engine)
