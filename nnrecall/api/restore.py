"""Repairing pictures."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnrecall.arrays import Grey, Mask, Words, in_groups, pack
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.pictures import as_image
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.painting import painted, with_leftovers
from nnrecall.recognition.pictures import Pictures, keep_their_size
from nnrecall.recognition.recogniser import MATCHING, Answer, Recogniser
from nnrecall.recognition.verdict import LEFT_OVER, POOR_FIT, restoration_status
from nnrecall.running.batches import Item, by_depth, greys_of, read_mask
from nnrecall.running.outputs import Packer, Parcel
from nnrecall.running.records import Named, sole
from nnrecall.vision.threshold import two_level


@dataclass(kw_only=True, eq=False)
class Restoration(Named):
    COLUMNS = ("input", "status", "label", "output", "flipped", "margin", "steps", "energy")
    ALSO_IN_JSON = ("labels", "negative", "by", "doubt", "example")

    flipped: int | None = None
    steps: int | None = None
    energy: float | None = None
    frames: tuple[Mask, ...] = ()
    """With `animate`, the picture as read and after each sweep."""


class Restorer:
    """Repairs batches of pictures of one size."""

    def __init__(
        self,
        model: TrainedModel,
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
        self._model = model
        self._restorer = Recogniser(model, engine or model.default_restorer, match, threshold)
        self._namer = Recogniser(model, engine or model.default_engine, match, threshold)
        self._known, self.in_colour = read_mask(mask), self._restorer.in_colour
        self._trace, self._animate = trace, animate

    def __call__(self, items: list[Item]) -> list[Restoration]:
        def parted(some: list[Item]) -> list[Restoration]:
            kinds = keep_their_size(greys_of(some), self._restorer.settings).tolist()
            return in_groups(kinds, lambda rows: self._restored([some[row] for row in rows]))

        return by_depth(items, parted)

    def _restored(self, items: list[Item]) -> list[Restoration]:
        greys = greys_of(items)
        pictures, matches = self._restorer.look(
            greys, None, self._known, [item.picture.colours for item in items]
        )
        answers = self._restorer.restore(
            pictures, matches, self._namer, self._trace or self._animate
        )
        states, as_read = self._restorer.states(pictures, answers), self._as_read(greys, pictures)
        return [
            self._record(item.picture.name, as_read[row], pictures, answers[row], states.get(row))
            for row, item in enumerate(items)
        ]

    def _as_read(self, greys: Grey, pictures: Pictures) -> Mask:
        if pictures.shape != greys.shape[1:]:
            return two_level(greys, self._restorer.settings.threshold)
        if self._known is None:
            return pictures.light
        hidden = two_level(greys, self._restorer.settings.threshold)
        return np.where(self._known, pictures.light, hidden)

    def _record(
        self, name: str, read: Mask, pictures: Pictures, answer: Answer, state: Words | None
    ) -> Restoration:
        def in_place(state: Words) -> Mask:
            return painted(self._model, state, answer.match, pictures.shape, read.shape)

        run, restored = answer.run, read if state is None else in_place(state)
        (status, doubt), ending = answer.verdict, run.ending if run else None
        if doubt == LEFT_OVER and not ending:
            restored = with_leftovers(self._model.index, restored, read, answer.match)
        flipped = int(np.count_nonzero(restored != read))
        labels = [self._model.examples.classes[target] for target in answer.ranking.targets]
        result = Restoration(
            input=name,
            status=restoration_status(status, ending, flipped > 0),
            doubt=POOR_FIT if ending else doubt,
            example=answer.example(self._model),
            label=sole(labels),
            labels=labels,
            by=answer.author or MATCHING,
            flipped=flipped,
            margin=answer.ranking.margin,
            steps=run.steps if run else None,
            energy=round(run.energy, 6) + 0.0 if run and run.energy is not None else None,
            negative=answer.match.negative,
            image=as_image(restored),
        )
        if self._animate:
            sweeps = (in_place(pack(state[None])[0]) for state, _ in (run.path[1:] if run else ()))
            result.frames = (read, *sweeps, restored)
        if self._trace:
            from nnrecall.drawing.traces import restoration_trace

            result.trace = tuple(restoration_trace(self._model, answer))
        return result


def animator(path: str, several: bool) -> Packer[Restoration]:
    """Return what packs each picture's film."""
    from nnrecall.drawing.animation import film

    stem, extension = os.path.splitext(path)
    if extension.lower() != ".gif":
        raise FileError(path, "an animation's name must end in .gif")

    def pack_film(item: Item, result: Restoration) -> Parcel:
        frames, result.frames = result.frames, ()
        numbered = several or item.picture.part is not None
        return Parcel(stem, extension, film(frames), recorded=False, renamable=numbered)

    return pack_film
