"""Naming pictures."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nnrecall.arrays import Array, Grey
from nnrecall.engines.base import Engine
from nnrecall.engines.hopfield import Hopfield
from nnrecall.engines.memory import Memory
from nnrecall.errors import NnrecallError
from nnrecall.recognition.candidates import Match, Rank
from nnrecall.recognition.recogniser import Judge, status_of
from nnrecall.running.batches import Item, greys_of
from nnrecall.running.records import Result, sole
from nnrecall.settings import parse_limit
from nnrecall.vision.strokes import CODE_BITS

if TYPE_CHECKING:
    from nnrecall.api.model import Model


@dataclass(kw_only=True, eq=False)
class Classification(Result):
    COLUMNS = ("input", "status", "label", "distance", "margin", "by")
    ALSO_IN_JSON = ("labels", "negative")
    IF_SET = ("top", "output", "error")

    label: str | None = None
    distance: int | None = None
    margin: float | None = None
    by: str | None = None
    labels: list[str] = field(default_factory=list)
    negative: bool = False
    top: list[dict[str, Any]] | None = None
    details: dict[str, Any] | None = None
    """The engine's own fields, such as a map's `unit`."""

    def record(self) -> dict[str, Any]:
        return super().record() | (self.details or {})


class Classifier:
    """Names batches of pictures of one size."""

    def __init__(
        self,
        model: Model,
        *,
        engine: str | Engine | None = None,
        match: str | None = None,
        threshold: int | str | None = None,
        top: int | None = None,
        max_distance: float | str | None = None,
        trace: bool = False,
        caption: bool = False,
    ) -> None:
        if top is not None and not (hasattr(top, "__index__") and top >= 1):
            raise NnrecallError(f"top must be a whole number of 1 or more, not {top!r}")
        chosen = engine if isinstance(engine, Engine) else model.classifier(engine)
        if max_distance is not None and not isinstance(chosen, Memory):
            raise NnrecallError("--max-distance needs an engine that has distances: -e hamming")
        self.judge = Judge(model, chosen, match, threshold, top or 1)
        self._top, self._limit = top, parse_limit(max_distance)
        self._trace, self._caption = trace, caption

    def __call__(self, items: list[Item]) -> list[Classification]:
        results = self.classify([item.picture.name for item in items], greys_of(items))
        if self._caption:
            from nnrecall.drawing.captions import labelled_copy

            for item, result in zip(items, results, strict=True):
                result.image = labelled_copy(item.picture.grey, result.labels, result.status)
        return results

    def classify(
        self, names: list[str], greys: Grey, skip: Array | None = None
    ) -> list[Classification]:
        matches = self.judge.decide(self.judge.look(greys, skip)[1])
        if isinstance(net := self.judge.engine, Hopfield) and net.rule != "dense":
            matches = self._recalled(net, matches)
        return list(map(self._record, names, matches))

    def bits_compared(self, by: str | None) -> int:
        return CODE_BITS if by == "strokes" else self.judge.gallery.units

    def _record(self, name: str, match: Match) -> Classification:
        distance = match.ranking[0].distance if match.ranking else None
        if distance and (
            distance > self._limit[0] or distance / self.bits_compared(match.by) > self._limit[1]
        ):
            match = match._replace(winners=0)
        labels = self.judge.labels(match)
        result = Classification(
            input=name,
            status=status_of(match),
            label=sole(labels),
            distance=distance,
            margin=match.margin,
            by=match.by,
            labels=labels,
            negative=match.negative,
            details=match.details,
        )
        if self._top:
            classes = self.judge.gallery.examples.classes
            ranks = match.ranking[: self._top]
            result.top = [{"label": classes[r.target], "distance": r.distance} for r in ranks]
        if self._trace:
            from nnrecall.drawing.traces import classification_trace

            result.trace = tuple(classification_trace(self.judge.model, match))
        return result

    def _recalled(self, net: Hopfield, matches: list[Match]) -> list[Match]:
        """A Hopfield net names the stored pattern on which it settles, if it does.

        A dense one always settles on the nearest, which the match has found already.
        """
        from nnrecall.recognition.recall import recall

        textbook = self.judge.textbook
        recalled = []
        for match, end in zip(
            matches, recall(self.judge.gallery, net, matches, textbook), strict=True
        ):
            if end.status not in ("match", "unsure", "tie"):
                match = match._replace(winners=0)
            elif sorted(end.targets) != sorted(r.target for r in match.ranking[: match.winners]):
                ranking = tuple(Rank(target, -1, None) for target in end.targets)
                match = match._replace(
                    ranking=ranking, winners=len(ranking), margin=None, sure=textbook
                )
            recalled.append(match)
        return recalled
