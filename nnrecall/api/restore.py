"""Repairing pictures."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from nnrecall.arrays import Grey, Mask, unpack
from nnrecall.engines.hopfield import Hopfield
from nnrecall.engines.memory import Memory
from nnrecall.errors import NnrecallError
from nnrecall.io.pictures import as_image
from nnrecall.recognition.candidates import Match
from nnrecall.recognition.recall import Outcome, recall
from nnrecall.recognition.recogniser import Judge
from nnrecall.running.batches import Item, greys_of
from nnrecall.running.records import Result, sole
from nnrecall.vision.frames import out_of_frame, unresized
from nnrecall.vision.threshold import two_level

if TYPE_CHECKING:
    from nnrecall.api.model import Model


@dataclass(kw_only=True, eq=False)
class Restoration(Result):
    COLUMNS = ("input", "status", "label", "output", "flipped", "margin", "steps", "energy")
    ALSO_IN_JSON = ("labels", "negative")

    label: str | None = None
    flipped: int | None = None
    margin: float | None = None
    steps: int | None = None
    energy: float | None = None
    labels: list[str] = field(default_factory=list)
    negative: bool = False
    frames: tuple[Mask, ...] = ()
    """With `animate`, the picture as read and after each sweep."""


class Restorer:
    """Repairs batches of pictures of one size."""

    def __init__(
        self,
        model: Model,
        *,
        engine: str | None = None,
        match: str | None = None,
        threshold: int | str | None = None,
        mask: Any = None,
        trace: bool = False,
        animate: bool = False,
    ) -> None:
        if not model.classes:
            raise NnrecallError("a map trained without labels cannot restore pictures")
        if engine is None and "hopfield" in model.engines:
            engine, namer = "hopfield", model.classifier()
        else:
            namer = model.classifier(engine)
        net = model.classifier("hopfield")
        assert isinstance(net, Hopfield)
        self._judge = Judge(model, net, match, threshold)
        self._namer = Judge(model, namer, match, threshold)
        self._net = net
        self._settles = engine == "hopfield" or (isinstance(namer, Memory) and net.rule == "dense")
        self._mask, self._trace, self._animate = None, trace, animate
        if mask is not None:
            from nnrecall.recognition.masks import read_mask

            self._mask = read_mask(mask)

    def __call__(self, items: list[Item]) -> list[Restoration]:
        if len(items) > 1 and (self._mask is not None or self._trace or self._animate):
            return [result for item in items for result in self([item])]
        greys, known, steps = greys_of(items), None, []
        if self._mask is None:
            patterns, matches = self._judge.look(greys)
        else:
            from nnrecall.recognition.masks import look_through_mask

            patterns, matches, known = look_through_mask(self._judge, greys, self._mask)
        matches = self._named(matches) if known is None else matches
        watch = (lambda *step: steps.append(step)) if self._trace or self._animate else None
        textbook = self._judge.textbook
        outcomes = recall(self._judge.gallery, self._net, matches, textbook, known, watch)
        states = [outcome.state for outcome in outcomes if outcome.state is not None]
        energies = iter(self._net.energy(np.array(states)).tolist() if states else ())
        results = []
        for item, pattern, match, outcome in zip(items, patterns, matches, outcomes, strict=True):
            result = self._record(
                item.picture.name, item.picture.grey, pattern, match, outcome, steps
            )
            result.energy = None if outcome.state is None else round(next(energies), 6) + 0.0
            results.append(result)
        return results

    def _named(self, matches: list[Match]) -> list[Match]:
        """Leave flips to the net, if it is to run. The rest get the class `classify` gives."""
        decided = self._namer.decide(matches)
        return [
            match if match.plain and self._settles else named._replace(plain=False)
            for match, named in zip(matches, decided, strict=True)
        ]

    def _record(
        self, name: str, grey: Grey, seen: Mask, match: Match, outcome: Outcome, steps: list[Any]
    ) -> Restoration:
        gallery, settings = self._judge.gallery, self._judge.settings

        def in_place(state: Mask) -> Mask:
            ink = gallery.to_ink(state.reshape(1, *gallery.frame))
            if match.box is not None:
                ink = out_of_frame(ink, match.box[None], seen.shape)
            return unresized(gallery.to_ink(ink, match.negative)[0], grey.shape)

        read = seen if seen.shape == grey.shape else two_level(grey[None], settings.threshold)[0]
        restored = (
            read if outcome.state is None else in_place(unpack(outcome.state[None], gallery.units))
        )
        flipped = int(np.count_nonzero(restored != read))
        labels = sorted(gallery.examples.classes[target] for target in outcome.targets)
        result = Restoration(
            input=name,
            status=("restored" if flipped else "stored")
            if outcome.status == "match"
            else outcome.status,
            label=sole(labels),
            labels=labels,
            flipped=flipped,
            margin=match.margin,
            steps=outcome.steps,
            negative=match.negative,
            image=as_image(restored),
        )
        if self._animate:
            result.frames = (read, *(in_place(state) for state, _ in steps[1:]), restored)
        if self._trace:
            from nnrecall.drawing.traces import restoration_trace

            result.trace = tuple(restoration_trace(gallery.frame, match, result, steps))
        return result
