"""The one route from a picture to a verdict: picture → ink → candidates → engine → status."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nnrecall.arrays import Array, Grey, Mask, Words
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.candidates import Match, Ranking
from nnrecall.recognition.naming import Namer
from nnrecall.recognition.painting import shared_pattern, with_examples
from nnrecall.recognition.pictures import Pictures
from nnrecall.recognition.recall import Run, recall
from nnrecall.recognition.search import Search
from nnrecall.recognition.verdict import TEXTBOOK, Status, status

MATCHING = "matching"


class Answer(NamedTuple):
    """What the search found in a picture, and what the engine made of it."""

    match: Match
    ranking: Ranking
    by: str | None = None
    """The engine that gave the ranking, or `matching`; None if nothing fits."""
    run: Run | None = None
    details: dict[str, Any] | None = None

    @property
    def status(self) -> Status:
        return status(self.ranking.winners, self.ranking.evidence, self.match.limits)


class Recogniser:
    """Has one engine of a model answer batches of pictures of one size."""

    def __init__(
        self,
        model: TrainedModel,
        engine: str,
        match: str | None = None,
        threshold: int | str | None = None,
        top: int = 1,
    ) -> None:
        self.model, self.engine, self._able = model, engine, model.engine(engine)
        self.settings = settings = model.settings.overridden(match, threshold)
        scores = self._able.classifies and not self._able.stores_patterns
        self._namer = Namer(model, engine, settings.match, top) if scores else None
        # The textbook's trained networks do without a search of the examples.
        searching = not scores or self._able.restores or settings.match != "pixels"
        self._search = Search(model, settings.match, top * searching)

    def look(
        self, greys: Grey, skip: Array | None = None, known: Mask | None = None
    ) -> tuple[Pictures, list[Match]]:
        pictures = Pictures.of(greys, self.settings, skip, known)
        return pictures, self._search(pictures)

    def name(self, pictures: Pictures, matches: Sequence[Match]) -> list[Answer]:
        """Have the engine say which class each picture is."""
        if self._namer:
            return self._scored(self._namer, pictures, matches)
        if self._able.finds_nearest:
            return [
                Answer(match, match.ranking, self.engine if match.nearest else _searcher(match))
                for match in matches
            ]
        # A restorer names the stored pattern on which it settles, if it does.
        return [
            each._replace(ranking=each.match.ranking._replace(winners=0))
            if each.run and each.run.ending
            else each
            for each in self.restore(pictures, matches)
        ]

    def restore(
        self, pictures: Pictures, matches: Sequence[Match], watch: bool = False
    ) -> list[Answer]:
        """Have the engine restore each picture or, if it cannot, name the class to paint."""
        if not self._able.restores:
            return self.name(pictures, matches)
        restorer = self.model.network(self.engine, "pixels")
        runs = recall(self.model.index, restorer, pictures, matches, watch)
        return [
            Answer(match, run.ranking, self.engine, run)
            if (run := runs.get(row))
            else Answer(match, match.ranking, _searcher(match))
            for row, match in enumerate(matches)
        ]

    def states(self, pictures: Pictures, answers: Sequence[Answer]) -> dict[int, Words]:
        """Return what to paint in the frame: the restorer's state, or else the winners' example."""
        states = {row: each.run.state for row, each in enumerate(answers) if each.run}
        rows = [row for row, each in enumerate(answers) if each.ranking.winners and not each.run]
        if rows:
            views = pictures.views(self.model.index, [each.match for each in answers], rows)
            for row, view in zip(rows, views.pixels, strict=True):
                match = answers[row].match
                ranking = with_examples(self.model, answers[row].ranking, match, view)
                states[row] = shared_pattern(self.model, ranking, match, view)
        return states

    def _scored(self, namer: Namer, pictures: Pictures, matches: Sequence[Match]) -> list[Answer]:
        rows = [row for row, match in enumerate(matches) if match.by]
        details = namer.details(pictures, matches, rows)
        if self.model.classes:
            rankings = namer.rankings(pictures, matches, rows)
        else:  # a map without labels answers with a unit, on which no example can cast doubt
            rankings = {row: Ranking(winners=1) for row in rows}
            matches = [match._replace(limits=TEXTBOOK) for match in matches]
        return [
            Answer(match, rankings[row], self.engine, details=details.get(row))
            if row in rankings
            else Answer(match, match.ranking)
            for row, match in enumerate(matches)
        ]


def _searcher(match: Match) -> str | None:
    return MATCHING if match.by else None
