"""Naming pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nnrecall.arrays import Array, Grey, Mask, in_groups
from nnrecall.errors import NnrecallError
from nnrecall.image.strokes import CODE_BITS
from nnrecall.match.batch import Pictures, check_mask, keep_their_size
from nnrecall.match.candidates import Match, Ranking
from nnrecall.match.recogniser import Answer, Recogniser
from nnrecall.model.trained import TrainedModel
from nnrecall.running.batches import Item, by_depth, by_mask, greys_of, read_mask, shown
from nnrecall.running.records import Named, sole
from nnrecall.settings import parse_limit, parse_top
lazy from nnrecall.drawing.captions import labelled_copy
lazy from nnrecall.drawing.traces import classification_trace
lazy from nnrecall.model.grouping import unit_groups


@dataclass(kw_only=True, eq=False, repr=False)
class Classification(Named):
    COLUMNS = ("input", "status", "label", "distance", "margin", "by")
    ALSO_IN_JSON = ("labels", "negative", "doubt", "differences", "example", "angle", "mirrored")
    IF_SET = ("top", "output", "error")

    distance: int | None = None
    angle: float | None = None
    """The degrees by which the example is turned anticlockwise, after it is `mirrored`."""
    mirrored: bool = False
    top: list[dict[str, Any]] | None = None
    details: dict[str, Any] | None = None
    """The engine's own fields, such as a map's `unit`."""

    def record(self) -> dict[str, Any]:
        return super().record() | (self.details or {})


class Classifier:
    """Names batches of pictures of one size."""

    takes_cues = True

    def __init__(
        self,
        model: TrainedModel,
        *,
        engine: str | None = None,
        match: str | None = None,
        threshold: int | str | None = None,
        mask: Any = None,
        top: int | None = None,
        max_distance: float | str | None = None,
        trace: bool = False,
        caption: bool = False,
    ) -> None:
        top = parse_top(top)
        engine = engine or model.default_engine
        if max_distance is not None and not model.engine(engine).stores_patterns:
            raise NnrecallError("--max-distance needs an engine that has distances: -e hamming")
        self._model, self._recogniser = model, Recogniser(model, engine, match, threshold, top or 1)
        self._top, self._limit = top, parse_limit(max_distance)
        self._known, self.in_colour = read_mask(mask), self._recogniser.in_colour or caption
        self._trace, self._caption = trace, caption

    def __call__(self, items: list[Item]) -> list[Classification]:
        def named(some: list[Item], known: Mask | None) -> list[Classification]:
            names, colours = [i.picture.name for i in some], [i.picture.colours for i in some]
            return self.classify(names, greys_of(some), colours=colours, known=known)

        check_mask(self._known, items[0].picture.shape)
        results = by_depth(items, lambda some: by_mask(some, self._known, named))
        for item, result in zip(items, results, strict=True):
            if self._caption:
                pixels = shown(item.picture.pixels)
                result.image = labelled_copy(
                    pixels, result.labels, result.status, result.differences
                )
            left, top = item.picture.corner
            result.differences = [[x + left, y + top, *size] for x, y, *size in result.differences]
        return results

    def classify(
        self,
        names: list[str],
        greys: Grey,
        skip: Array | None = None,
        colours: Sequence[Array | None] | None = None,
        known: Mask | None = None,
    ) -> list[Classification]:
        def part(rows: Array) -> list[Classification]:
            skipped = None if skip is None else skip[rows]
            tints = colours and [colours[r] for r in rows]
            seen = self._recogniser.look(greys[rows], skipped, known, tints)
            results = self._classified([names[row] for row in rows], *seen)
            for result, match in zip(results, seen[1], strict=True):
                result.differences = match.differences_in(greys.shape[1:], seen[0].shape)
            return results

        return in_groups(keep_their_size(greys, self._recogniser.settings).tolist(), part)

    def _classified(
        self, names: list[str], pictures: Pictures, matches: list[Match]
    ) -> list[Classification]:
        answers = self._recogniser.name(pictures, matches)
        results = list(map(self._record, names, answers))
        if self._trace:
            for row, result in enumerate(results):
                result.trace = tuple(classification_trace(self._model, pictures, answers, row))
        return results

    def bits_compared(self, by: str | None) -> int:
        return CODE_BITS if by == "strokes" else self._model.index.units

    @cached_property
    def _groups(self) -> dict[tuple[int, ...], tuple[int, ...]]:
        return unit_groups(self._model.network(self._recogniser.engine))

    def _record(self, name: str, answer: Answer) -> Classification:
        match, ranking, classes = answer.match, answer.ranking, self._model.examples.classes
        distance = ranking.best.distance if ranking.candidates else None
        bits, share = self._limit
        if distance and (distance > bits or distance / self.bits_compared(match.by) > share):
            answer = answer._replace(ranking=ranking._replace(winners=0))
        if answer.details and not self._model.classes:  # a map without labels
            unit = tuple(answer.details["unit"])
            group = self._groups[unit] if self._model.settings.grouped else unit
            labels, ranking = [",".join(map(str, group))], Ranking()
        else:
            labels = [classes[target] for target in answer.ranking.targets]
        status, doubt = answer.verdict
        result = Classification(
            input=name,
            status=status,
            doubt=doubt,
            example=answer.example(self._model),
            label=sole(labels),
            distance=distance,
            margin=ranking.margin,
            by=match.by,
            labels=labels,
            negative=match.negative,
            details=answer.details,
        )
        if ranking.winners and self._model.shapes.upright:
            result.angle = 0.0
        elif ranking.winners:
            result.angle = round(float(match.pose.angle), 1) + 0.0
            result.mirrored = bool(match.pose.mirrored)
        if self._top:
            best = ranking.candidates[: self._top]
            result.top = [
                {"label": classes[each.target], "distance": each.distance} for each in best
            ]
        return result
