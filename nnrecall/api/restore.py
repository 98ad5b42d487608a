"""Repairing pictures."""

import os
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from nnrecall.api.restoration import Restoration
from nnrecall.arrays import Grey, Mask, in_groups
from nnrecall.errors import FileError, NnrecallError
from nnrecall.image.levels import as_levels
from nnrecall.image.threshold import two_level
from nnrecall.io.pictures import Picture, as_image, with_profile
from nnrecall.match.batch import Pictures, check_mask, keep_their_size
from nnrecall.match.recogniser import MATCHING, Answer, Recogniser
from nnrecall.match.render import painted, with_examples, with_leftovers
from nnrecall.match.search import WORKING_PIXELS
from nnrecall.match.verdict import LEFT_OVER, POOR_FIT, restoration_status
from nnrecall.model.trained import TrainedModel
from nnrecall.running.batches import Item, by_depth, by_mask, greys_of, read_mask
from nnrecall.running.outputs import Packer, Parcel
from nnrecall.running.records import sole
from nnrecall.settings import SCAN
lazy from nnrecall.api.restore_greys import GreyRestorer
lazy from nnrecall.api.restore_whole import Draft, mended, page_restored
lazy from nnrecall.drawing.animation import Film, film_of, gif
lazy from nnrecall.drawing.traces import restoration_trace
lazy from nnrecall.match import render_tones

ROOM_FOR_TWO = 1.4  # times the frame, in width or in height


class Restorer:
    """Repairs batches of pictures of one size."""

    takes_cues = True

    def __init__(
        self,
        model: TrainedModel,
        *,
        engine: str | None = None,
        match: str | None = None,
        threshold: int | str | None = None,
        mask: Any = None,
        two_level: bool = False,
        tones: bool = False,
        trace: bool = False,
        animate: bool = False,
    ) -> None:
        if tones:
            raise NnrecallError(f"--tones is for the engine {SCAN}: add -e {SCAN}")
        self._model, self._engine = model, engine or model.default_restorer
        self._settings = model.settings.overridden(match, threshold)
        self._known, self._trace, self._animate = read_mask(mask), trace, animate
        self._mends, self._toned = model.engine(self._engine).any_size, False
        if self._mends and (match or trace):
            raise NnrecallError(
                f"--{'match' if match else 'trace'} has no effect on {self._engine}"
            )
        if not self._mends:
            model.require_classes("restore pictures with " + self._engine)
            self._restorer = Recogniser(model, self._engine, match, threshold)
            self._namer = Recogniser(model, engine or model.default_engine, match, threshold)
            self._toned = model.has_tones and self._settings.match != "pixels" and not two_level
        self.in_colour = self._mends or self._restorer.in_colour or self._toned

    def __call__(self, items: list[Item]) -> list[Restoration]:
        check_mask(self._known, items[0].picture.shape)
        return by_mask(items, self._known, self._under)

    def _under(self, items: list[Item], known: Mask | None) -> list[Restoration]:
        if known is not self._known:
            masked = copy(self)
            masked._known = known
            return masked._under(items, known)
        if self._mends:
            return by_depth(items, self._mended)
        in_greys = self._model.engine(self._engine).in_greys
        return by_depth(items, self._in_greys if in_greys else self._as_one_or_many)

    def _in_greys(self, items: list[Item]) -> list[Restoration]:
        restorer = GreyRestorer(self._model, self._engine, self._known, self._trace, self._animate)
        matches = self._restorer.look(greys := greys_of(items), None, self._known)[1]
        names = [item.picture.name for item in items]
        return list(map(restorer, names, self._settings.sized(greys), matches))

    def _mended(self, items: list[Item]) -> list[Restoration]:
        engine = self._model.network(self._engine)
        return [mended(self._draft(item), self._known, engine, self._engine) for item in items]

    def _as_one_or_many(self, items: list[Item]) -> list[Restoration]:
        """Try a small picture first as one example, and a large one first as a page."""
        height, width = shape = items[0].picture.shape
        roomy = (np.divide(shape, self._model.index.frame) >= ROOM_FOR_TWO).any()
        if not (roomy and self._may_be_pages):
            return self._as_one(items)
        if height * width <= WORKING_PIXELS:
            ones = zip(items, self._as_one(items), strict=True)
            return [
                self._better(one, self._as_page(item)) if one.doubt else one for item, one in ones
            ]
        pages = zip(items, map(self._as_page, items), strict=True)
        return [
            page if _holds_several(page) else self._better(self._as_one([item])[0], page)
            for item, page in pages
        ]

    def _better(self, one: Restoration, page: Restoration) -> Restoration:
        """Prefer the page if it holds several examples, or is text that one example fits ill."""
        of_text = self._model.examples.metrics and one.doubt in (POOR_FIT, LEFT_OVER)
        return page if _holds_several(page) or of_text else one

    @cached_property
    def _may_be_pages(self) -> bool:
        """Whether pages are looked for. Only an engine that finds the nearest example allows it."""
        plain = self._settings.match in ("auto", "aligned")
        searches = self._model.engine(self._engine).finds_nearest
        return plain and searches and not self._toned and self._model.stencils is not None

    def _as_page(self, item: Item) -> Restoration:
        return page_restored(self._draft(item), self._known, self._model)

    def _draft(self, item: Item) -> Draft:
        return Draft.of(item.picture, self._settings.threshold)

    def _as_one(self, items: list[Item]) -> list[Restoration]:
        kinds = keep_their_size(greys_of(items), self._settings).tolist()
        return in_groups(kinds, lambda rows: self._restored([items[row] for row in rows]))

    def _restored(self, items: list[Item]) -> list[Restoration]:
        greys = greys_of(items)
        pictures, matches = self._restorer.look(
            greys, None, self._known, [item.picture.colours for item in items]
        )
        answers = self._restorer.restore(pictures, matches, self._namer)
        states, as_read = self._restorer.states(pictures, answers), self._as_read(greys, pictures)
        index, shapes = self._model.index, (pictures.shape, items[0].picture.shape)
        restored, results = as_read.copy(), []
        if rows := list(states):
            posed = [answers[row].match for row in rows]
            restored[rows] = painted(index, np.array([*states.values()]), posed, *shapes)
        for row, (item, answer) in enumerate(zip(items, answers, strict=True)):
            result = self._record(item.picture, as_read[row], restored[row], answer)
            result.differences = answer.match.differences_in(*shapes[::-1])
            if self._animate:
                result.film = film_of(
                    self._model, answer, as_read[row], result.image, pictures.shape
                )
            if self._toned and not (answer.run and answer.run.ending):
                self._add_tones(result, item.picture, pictures.take(np.array([row])), answer)
            results.append(result)
        return results

    def _add_tones(
        self, result: Restoration, picture: Picture, seen: Pictures, answer: Answer
    ) -> None:
        model, match, ranking = self._model, answer.match, answer.ranking
        pixels = as_levels(picture.grey[None])[0] if picture.colours is None else picture.colours
        image = read = Image.fromarray(pixels)
        if ranking.winners and (answer.verdict.doubt != LEFT_OVER or self._known is not None):
            view = seen.views(model.index, [match], [0]).pixels[0]
            winners = with_examples(model, ranking, match, view).candidates[: ranking.winners]
            image = render_tones.toned(
                model, [each.example for each in winners], match, seen.shape, read
            )
            image = image if self._known is None else render_tones.filled(read, image, self._known)
        result.image, result.flipped = image, render_tones.changed(read, image)
        if self._known is not None:  # the known pixels are the picture's own
            if picture.deep and picture.colours is None:
                result.image = render_tones.deepened(image, picture.grey, self._known)
            result.image = with_profile(result.image, picture)
        result.status = restoration_status(answer.verdict.status, None, result.flipped > 0)

    def _as_read(self, greys: Grey, pictures: Pictures) -> Mask:
        if pictures.shape != greys.shape[1:]:
            return two_level(greys, self._settings.threshold)
        if self._known is None:
            return pictures.light
        hidden = two_level(greys, self._settings.threshold)
        return np.where(self._known, pictures.light, hidden)

    def _record(self, picture: Picture, read: Mask, restored: Mask, answer: Answer) -> Restoration:
        run = answer.run
        (status, doubt), ending = answer.verdict, run.ending if run else None
        if doubt == LEFT_OVER and not ending:
            restored = with_leftovers(self._model.index, restored, read, answer.match)
        filled_in = (
            picture.known is not None and bool(run or answer.ranking.winners) and ~picture.known
        )
        flipped = int(np.count_nonzero((restored != read) | filled_in))
        labels = [self._model.examples.classes[target] for target in answer.ranking.targets]
        result = Restoration(
            input=picture.name,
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
        if self._trace:
            result.trace = tuple(restoration_trace(self._model, answer))
        return result


def _holds_several(page: Restoration) -> bool:
    """Say whether a page has two copies. What only resembles an example counts for a half."""
    return sum(0.5 if each["doubt"] == POOR_FIT else 1 for each in page.objects) >= 2


def animator(path: str, several: bool) -> Packer[Restoration]:
    """Return what packs each picture's film."""
    stem, extension = os.path.splitext(path)
    if extension.lower() != ".gif":
        raise FileError(path, "an animation's name must end in .gif")

    def pack_film(item: Item, result: Restoration) -> Parcel:
        film, result.film = result.film, None
        if film is None:
            ends = [two_level(item.picture.grey[None])[0], np.asarray(result.image)]
            film = Film(f"Restored by {result.by}", ends)
        numbered = several or item.picture.part is not None
        return Parcel(stem, extension, gif(film), recorded=False, renamable=numbered)

    return pack_film
