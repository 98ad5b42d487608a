"""From pictures to verdicts: the matching first, then the chosen engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.engines.base import Engine
from nnrecall.engines.memory import Memory
from nnrecall.model.index import MIN_UNITS
from nnrecall.recognition.candidates import Match, Question, Rank
from nnrecall.recognition.search import explain
from nnrecall.vision.threshold import two_level

if TYPE_CHECKING:
    from nnrecall.api.model import Model


class Judge:
    def __init__(
        self,
        model: Model,
        engine: Engine,
        match: str | None = None,
        threshold: int | str | None = None,
        top: int = 1,
    ) -> None:
        self.model, self.gallery, self.top = model, model.gallery, top
        self.settings = model.settings.overridden(match, threshold)
        self.engine = model.fitted_for(engine, self.settings.match)
        self.textbook = self.settings.match == "pixels" or (
            self.settings.match == "auto" and self.gallery.units < MIN_UNITS
        )
        """Nothing is unsure."""

    def look(self, greys: Grey, skip: Array | None = None) -> tuple[Mask, list[Match]]:
        """Return the two-level patterns of pictures of one size, and what accounts for each."""
        greys = self.settings.sized(greys)
        patterns = two_level(greys, self.settings.threshold)
        skip = np.full(len(greys), -1) if skip is None else skip
        # The textbook's trained networks do without a search of the examples.
        searching = isinstance(self.engine, Memory) or self.settings.match != "pixels"
        question = Question(patterns, greys, self.settings.match, self.top * searching, skip)
        return patterns, explain(self.gallery, question)

    def decide(self, matches: list[Match]) -> list[Match]:
        """Let a trained network name the pictures. A memory's verdict is the match itself."""
        if isinstance(self.engine, Memory):
            return matches
        matching = self.settings.match
        strokes, stored = self.model.learns_strokes(matching), self.model.stored_rows(matching)
        asked, rows = [], []
        for i, match in enumerate(matches):
            own = match.code if strokes else match.view
            # A network that learned strokes is shown a damaged copy as repaired, unless it ties.
            if own is not None or match.winners == 1:
                asked.append(i)
                rows.append(stored[match.ranking[0].example] if own is None else own)
        if not asked:
            return matches
        samples, decided = self.model.as_samples(np.array(rows), matching), list(matches)
        details = self.engine.details(samples)
        scores = self.engine.class_scores(samples) if self.model.classes else None
        for place, i in enumerate(asked):
            match = matches[i]._replace(details=details[place], plain=False)
            if scores is None:
                decided[i] = match._replace(ranking=(), winners=1, margin=None, sure=True)
            else:
                decided[i] = self._scored(match, scores[place])
        return decided

    def labels(self, match: Match) -> list[str]:
        """Return the winners' labels; a map without labels gives its unit's row and column."""
        if not self.model.classes and match.details:
            return [",".join(map(str, match.details["unit"]))]
        classes = self.gallery.examples.classes
        return sorted(classes[rank.target] for rank in match.ranking[: match.winners])

    def _scored(self, evidence: Match, scores: Array) -> Match:
        winners = int(np.count_nonzero(scores == scores.max()))
        order = np.argsort(-scores, kind="stable")[: max(self.top, winners + 1)]
        order = order[np.isfinite(scores[order])]
        examples = {rank.target: rank.example for rank in evidence.ranking}
        targets: Any = self.engine.classes_[order].tolist()
        ranking = tuple(Rank(target, examples.get(target, -1), None) for target in targets)
        agree = evidence.winners == 1 and evidence.ranking[0].target in targets[:1]
        return evidence._replace(
            ranking=ranking,
            winners=min(winners, len(ranking)),
            margin=float(f"{scores[order[0]] - scores[order[1]]:.6g}") if len(order) > 1 else None,
            sure=self.textbook or (evidence.sure and agree),
        )


def status_of(match: Match) -> str:
    if match.winners != 1:
        return "tie" if match.winners else "unknown"
    return "match" if match.sure else "unsure"
