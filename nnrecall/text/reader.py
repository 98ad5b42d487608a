"""Reading pages in a taught font: each guess at the ink is read until one fits."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, in_groups
from nnrecall.image.observation import Observation
from nnrecall.io.pixels import Pixels
from nnrecall.match.verdict import LEFT_OVER, POOR_FIT, RIVAL
from nnrecall.model.stencils import HALF
from nnrecall.model.trained import TrainedModel
from nnrecall.text.decode import Decoding, decode
from nnrecall.text.font import GOOD, Font, font_of
from nnrecall.text.glyphs import Text
from nnrecall.text.layers import InkLayer, layers
from nnrecall.text.lines import Line, split_lines
from nnrecall.text.omissions import has_stray_marks, left_over
from nnrecall.text.profiles import told_apart
from nnrecall.text.right_to_left import in_logical_order, runs_leftwards
from nnrecall.text.second_look import looked_at_again
from nnrecall.text.slant import levelled, tilt_of
from nnrecall.text.weigh import named
from nnrecall.text.writing import written
lazy from nnrecall.match.pages.account import PageAccount
lazy from nnrecall.text.by_copies import text_of

PARAGRAPH = 4  # capitals; the tilt of a taller picture is measured before it is read


class _Attempt(NamedTuple):
    layer: InkLayer
    font: Font
    lines: list[Line]


class _Outcome(NamedTuple):
    cost: float
    """0 if no other need be tried."""
    text: Text
    layer: InkLayer | None


class PageReader:
    """Reads pictures together, which is several times faster for small ones."""

    def __init__(self, model: TrainedModel, threshold: int | None) -> None:
        self._model, self._font, self._threshold = model, font_of(model), threshold
        self._right_to_left = runs_leftwards("".join(model.classes))

    def __call__(self, pictures: Sequence[Pixels]) -> list[Text]:
        texts = self._as_shown(pictures)
        return list(map(in_logical_order, texts) if self._right_to_left else texts)

    def _as_shown(self, pictures: Sequence[Pixels]) -> list[Text]:
        observed = [Observation(each.grey, threshold=self._threshold) for each in pictures]
        speckled = [each.has_flips and self._model.stencils is not None for each in observed]
        clean = [each for each, flipped in zip(pictures, speckled, strict=True) if not flipped]
        texts = map(self._checked, self._by_lines(clean, self._threshold))
        return [
            self._among_flips(seen) if flipped else next(texts)
            for seen, flipped in zip(observed, speckled, strict=True)
        ]

    def _among_flips(self, seen: Observation) -> Text:
        """Read a speckled page as copies, or else cleaned and in doubt: that may lose a point."""
        if text := text_of(self._model, self._font, page := PageAccount(self._model, seen)):
            return text
        cleaned = Pixels(~page.restored * np.uint8(255))
        return self._by_lines([cleaned], None)[0].text.doubted(POOR_FIT)

    def _checked(self, reading: _Outcome) -> Text:
        """Return the text or, if it is in doubt, exact copies: no cut parts tight italics."""
        text, layer = reading.text, reading.layer
        if (
            text.status in ("match", "tie")
            or not layer
            or self._font.network
            or self._font.wear[0] > GOOD  # worn print has no exact copies
            or not self._model.stencils
        ):
            return text
        page = PageAccount(self._model, Observation.of_ink(layer.ink >= HALF), clean=True)
        copied = text_of(self._model, self._font, page)
        if (
            copied
            and copied.status == "match"
            and not any(x.doubt and self._font.stems & {*x.labels} for x in text.glyphs)
            and copied.text.count("\n") <= text.text.count("\n")
            and not left_over(layer, copied.glyphs, self._font.unit, self._font)
        ):
            return copied
        return text

    def _by_lines(self, pictures: Sequence[Pixels], threshold: int | None) -> list[_Outcome]:
        attempts = [_attempts(self._font, each, threshold) for each in pictures]
        best = [_Outcome(math.inf, Text("", []), None)] * len(pictures)
        while pages := {
            index: attempt
            for index, each in enumerate(attempts)
            if best[index].cost > 0 and (attempt := next(each, None))
        }:
            readings = in_groups(
                [each.font for each in pages.values()], partial(self._read, [*pages.values()])
            )
            for index, reading in zip(pages, readings, strict=True):
                best[index] = min(best[index], reading, key=lambda each: each.cost)
        return best

    def _read(self, attempts: list[_Attempt], places: Array) -> Iterator[_Outcome]:
        """Read those of the attempts that have one font."""
        some = [attempts[place] for place in places]
        decoded = iter(decode(some[0].font, [line for each in some for line in each.lines]))
        for attempt in some:
            lines = islice(decoded, len(attempt.lines))
            yield _judged(
                attempt,
                [told_apart(looked_at_again(self._model, each)) for each in lines if each.glyphs],
            )


def _attempts(font: Font, picture: Pixels, threshold: int | None) -> Iterator[_Attempt]:
    for layer in layers(picture.grey, picture.colours, threshold):
        variant, ink = font.evened if layer.evened else font, layer.ink
        variant = font.underlined(layer.rule) if layer.rule else variant
        tall = len(ink) > PARAGRAPH * font.unit
        tilt = tilt_of(ink) if tall else 0
        if not tilt:
            yield _Attempt(layer, variant, list(split_lines(ink, font.habits)))
        if tilt := tilt if tall else tilt_of(ink):
            level, pose = levelled(ink, tilt)
            lines = [Line(each.ink, pose @ each.pose) for each in split_lines(level, font.habits)]
            yield _Attempt(layer, variant, lines)
            if tall:
                yield _Attempt(layer, variant, list(split_lines(ink, font.habits)))


def _judged(attempt: _Attempt, lines: list[Decoding]) -> _Outcome:
    if not lines:
        return _Outcome(math.inf, Text("", []), None)
    text = written(attempt.font, list(map(named, lines)))
    if has_stray_marks(lines):
        text = text.doubted(LEFT_OVER)
    sizes = np.array([len(each.glyphs) for each in lines])
    cost = sizes @ [each.cost for each in lines] / sizes.sum()
    cost += 2 * GOOD * all(each.mere_marks for each in lines)
    doubts = {text.doubt, *(each.doubt for each in text.glyphs)}
    fits = cost <= attempt.font.good and doubts <= {None, RIVAL}
    cost += GOOD / sizes.sum()  # one glyph may fit by luck
    if dropped := left_over(attempt.layer, text.glyphs, lines[sizes.argmax()].unit, attempt.font):
        return _Outcome(cost + GOOD + dropped, text.doubted(LEFT_OVER), attempt.layer)
    return _Outcome(0 if fits else cost, text, attempt.layer)
