"""The one route from a picture to a verdict: picture → ink → candidates → engine → status."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words
from nnrecall.errors import NnrecallError
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Match, Ranking
from nnrecall.match.recall import Run, recall
from nnrecall.match.search import Search
from nnrecall.match.shrinking import shrinking_search
from nnrecall.match.verdict import Verdict
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.match.in_colour import with_colours
lazy from nnrecall.match.inspection import inspected
lazy from nnrecall.match.naming import Namer
lazy from nnrecall.match.render import shared_pattern, with_examples
lazy from nnrecall.model.masking import hidden, masked

MATCHING = "matching"


class Answer(NamedTuple):
    """What the search found in a picture, and what the engine made of it."""

    match: Match
    ranking: Ranking
    author: str | None = None
    """The engine that gave the ranking, or `matching`; None if nothing fits."""
    run: Run | None = None
    details: dict[str, Any] | None = None

    @property
    def verdict(self) -> Verdict:
        return self.match.verdict_on(self.ranking)

    def example(self, model: TrainedModel) -> str | None:
        """Return the name of the winner's example. One given in memory is named by its label."""
        if self.ranking.winners != 1 or (example := self.ranking.best.example) < 0:
            return None
        examples = model.examples
        return examples.names[example] or examples.label(example) or None


class Recogniser:
    """Has one engine of a model answer batches of pictures of one size."""

    def __init__(
        self,
        model: TrainedModel,
        engine: str,
        match: str | None = None,
        threshold: int | str | None = None,
        top: int = 1,
        resizing: bool = True,
    ) -> None:
        self.model, self.engine, self._able = model, engine, model.engine(engine)
        if self._able.any_size or not (
            model.classes or model.engine(model.default_engine).clusters
        ):
            raise NnrecallError("patches only restore: to name pictures, train a model with labels")
        settings = model.settings.overridden(match, threshold)
        self.settings = settings if resizing else settings._replace(size=None)
        self.in_colour = model.has_colours and settings.match != "pixels" and bool(model.classes)
        scores = self._able.classifies and not self._able.stores_patterns
        self._namer = Namer(model, engine, settings.match, top) if scores else None
        # The textbook's trained networks do without a search of the examples.
        searching = not scores or self._able.restores or settings.match != "pixels"
        self._top, self._search = top, shrinking_search(model, settings.match, top * searching)
        self._masked: tuple[Mask, Search] | None = None

    def look(
        self,
        greys: Grey,
        skip: Array | None = None,
        known: Mask | None = None,
        colours: Sequence[Array | None] | None = None,
    ) -> tuple[Pictures, list[Match]]:
        pictures = Pictures.of(greys, self.settings, skip, known)
        if (
            pictures.known is not None
            and self.model.index.of_photographs
            and self.settings.match != "pixels"
        ):
            matches = self._by_visible_tones(pictures, pictures.known)
        else:
            matches = self._search(pictures)
        for row, match in enumerate(matches):
            if match.ranking.winners == 1 and (
                match.rough or (match.by == "strokes" and not match.doubt)
            ):
                matches[row] = inspected(self.model.index, pictures.take(np.array([row])), match)
        if self.in_colour:
            colours = colours or [None] * len(greys)
            matches = with_colours(self.model, pictures, matches, colours)
        return pictures, matches

    def _by_visible_tones(self, pictures: Pictures, known: Mask) -> list[Match]:
        if self._masked is None or not np.array_equal(self._masked[0], known):
            self._masked = known, Search(masked(self.model, known), self.settings.match, self._top)
        unsized = self.settings._replace(size=None)
        matches = self._masked[1](
            Pictures.of(hidden(pictures.greys, known), unsized, pictures.skip)
        )
        return [each._replace(damaged=True, nearest=False) for each in matches]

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
            each._replace(ranking=Ranking()) if each.run and each.run.ending else each
            for each in self.restore(pictures, matches)
        ]

    def restore(
        self, pictures: Pictures, matches: Sequence[Match], namer: Recogniser | None = None
    ) -> list[Answer]:
        """Have the engine restore each picture or, if it cannot, name the class to paint.

        A redrawn shape on which it does not run gets its class from the `namer`.
        """
        if not self._able.restores:
            return self.name(pictures, matches)
        restorer = self.model.network(self.engine, "pixels")
        answers = [Answer(match, match.ranking, _searcher(match)) for match in matches]
        for row, run in recall(self.model.index, restorer, pictures, matches).items():
            answers[row] = Answer(matches[row], run.ranking, self.engine, run)
        rows = [i for i, each in enumerate(answers) if each.match.by == "strokes" and not each.run]
        if namer and rows:
            named = namer.name(pictures.take(np.array(rows)), [matches[row] for row in rows])
            for row, answer in zip(rows, named, strict=True):
                answers[row] = answer
        return answers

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
        answers = [Answer(match, match.ranking, _searcher(match)) for match in matches]
        for row, (ranking, details) in namer(pictures, matches).items():
            match = matches[row]
            if not self.model.classes:  # a map's unit is no class: it has no rivals and no limits
                match = match if match.damaged else match._replace(textbook=True)
                ranking = Ranking(ranking.candidates[:1], winners=1)
            answers[row] = Answer(match, ranking, self.engine, details=details)
        return answers


def _searcher(match: Match) -> str | None:
    return MATCHING if match.by else None
