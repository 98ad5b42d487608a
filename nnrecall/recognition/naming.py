"""A trained network names pictures. It sees each one aligned, but never repaired."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnrecall.arrays import Array, grouped
from nnrecall.model.lessons import Features
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.candidates import Candidate, Match, Ranking
from nnrecall.recognition.pictures import Pictures
from nnrecall.vision import strokes
from nnrecall.vision.ink import despeckle


class Namer:
    def __init__(self, model: TrainedModel, engine: str, match: str, top: int = 1) -> None:
        self._model, self._engine, self._top = model, engine, top
        self._features = model.features(engine, match)
        self._main = model.network(engine, self._features[0])

    def rankings(
        self, pictures: Pictures, matches: Sequence[Match], rows: Sequence[int]
    ) -> dict[int, Ranking]:
        """Rank the classes for these pictures. Damaged copies go to the network taught those."""
        rankings = {}
        features = [self._features[-1 if matches[row].damaged else 0] for row in rows]
        for places in grouped(features):
            some, kind = [rows[place] for place in places], features[places[0]]
            network = self._model.network(self._engine, kind)
            scores = network.class_scores(self._samples(kind, pictures, matches, some))
            for row, each in zip(some, scores, strict=True):
                rankings[row] = self._ranking(each, network.classes_, matches[row])
        return rankings

    def details(
        self, pictures: Pictures, matches: Sequence[Match], rows: Sequence[int]
    ) -> dict[int, dict[str, Any]]:
        """Return the engine's own fields for the records, such as a map's winning unit."""
        if not rows or not self._main.has_details:
            return {}
        samples = self._samples(self._features[0], pictures, matches, rows)
        return dict(zip(rows, self._main.details(samples), strict=True))

    def _samples(
        self, features: Features, pictures: Pictures, matches: Sequence[Match], rows: Sequence[int]
    ) -> Array:
        index, lessons = self._model.index, self._model.lessons
        if features != "strokes":
            return lessons.samples(features, *pictures.views(index, matches, rows))
        codes = {row: matches[row].code for row in rows}
        if lacking := [row for row, code in codes.items() if code is None]:
            ink = pictures.ink(index, np.array([match.negative for match in matches]))[lacking]
            squares = self._model.shapes.squares(despeckle(ink)[0], ink, pictures.greys[lacking])
            codes.update(zip(lacking, strokes.codes(squares), strict=True))
        return lessons.samples(features, np.array([*codes.values()]))

    def _ranking(self, scores: Array, targets: Array, match: Match) -> Ranking:
        """The search's evidence stays with its class, so a network that differs is in doubt."""
        winners = int(np.count_nonzero(scores == scores.max()))
        order = np.argsort(-scores, kind="stable")[: max(self._top, winners + 1)]
        order = order[np.isfinite(scores[order])]
        searched = {each.target: each for each in match.ranking.candidates}
        candidates = tuple(
            searched[target]._replace(distance=None)
            if target in searched
            else Candidate(-1, target, None, match.pose)
            for target in targets[order].tolist()
        )
        margin = float(f"{scores[order[0]] - scores[order[1]]:.6g}") if len(order) > 1 else None
        return Ranking(candidates, min(winners, len(candidates)), margin)
