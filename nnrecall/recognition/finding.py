"""Every example that accounts for its own part of a picture."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Grey, spans
from nnrecall.model.index import SAMPLE, SAMPLE_PIXELS
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.locating import Locator, Poses
from nnrecall.recognition.objects import Object, objects, overlapping
from nnrecall.recognition.verdict import POOR_FIT, RIVAL
from nnrecall.vision import colour
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.flips import speckled_ink
from nnrecall.vision.ink import despeckle
from nnrecall.vision.pose import Pose
from nnrecall.vision.scene import Scene
from nnrecall.vision.sheets import Habits, Sheet, is_sheet
lazy from nnrecall.recognition.pages.page import Page
lazy from nnrecall.recognition.recogniser import Recogniser

SAMPLED_SIDE = 256
TRIED = 40  # shapes tell what kind of page it is
OUR_KIND = 0.3  # of the shapes on a sheet must fit, or it is a page of something else


class Finder:
    """Finds copies on any background, and redrawn shapes that stand apart on paper."""

    def __init__(self, model: TrainedModel, poses: Poses) -> None:
        self._model, self._poses = model, poses
        # A lone example has no rivals and shows no other hand, so only its copies count.
        self._redrawn = len(model.index) > 1 and model.looks.are_drawn_on_paper and not poses.turn
        # Among many hands, no one example's copy is worth looking for.
        by_shape_alone = self._redrawn and not model.shapes.has_small_classes
        self._locator = None if by_shape_alone else Locator.of(model, poses)

    def __call__(self, pixels: Array) -> list[Object]:
        """Take 8-bit RGB or grey."""
        stride = -(-max(pixels.shape[:2]) // SAMPLED_SIDE)
        on_paper = self._redrawn and is_sheet(colour.brightness(pixels[::stride, ::stride]))
        found = self._locator and self._locator(Scene(pixels, self._locator.reach))
        copies = list(objects(found, self._model.index.targets)) if found else []
        copies = [each for each in copies if _fits(each) or not self._is_plain(each)]
        if not on_paper:
            return copies
        settled, grey = [*filter(_fits, copies)], colour.brightness(pixels)
        placed = _filled_up([*settled, *self._shapes(pixels, grey, settled)], copies)
        sure = [each for each in placed if not each.match.doubt]
        in_rows = self._on_page(grey)
        return _filled_up(_filled_up(sure, in_rows), placed) if in_rows else placed

    def _on_page(self, grey: Grey) -> list[Object]:
        """Flips hide the edges that the probes test, and join the glyphs of a text."""
        model = self._model
        if self._poses != Poses() or (ink := speckled_ink(grey)) is None or model.stencils is None:
            return []
        if not (page := Page(model, ink)).is_exact:
            return []
        fitting = (each for each in page.copies if each.verdict.doubt != POOR_FIT)
        return [Object(each.match(model), Boxes(*np.array(each.box))) for each in fitting]

    def _is_plain(self, found: Object) -> bool:
        """Any plain place is rather like a plain example, and not worth a doubt."""
        return self._model.looks.template(found.match.ranking.best.example).is_plain

    @cached_property
    def _habits(self) -> Habits:
        index = self._model.index
        sample = index.examples.spread(min(2 * SAMPLE, SAMPLE_PIXELS // index.units))
        return Habits.of(despeckle(index.ink(sample))[0], index.pen)

    def _shapes(self, pixels: Array, grey: Grey, settled: list[Object]) -> Iterator[Object]:
        sheet = Sheet.of(grey, self._habits)
        rest = _apart(sheet.boxes, settled)
        learned = not self._model.shapes.has_small_classes
        some = rest[:: -(-len(rest) // TRIED)] if rest else []
        found = list(self._named(sheet, pixels, some))
        fitting = len(settled) + sum(map(_fits, found)) * len(rest) / max(len(some), 1)
        ours = fitting >= OUR_KIND * (len(settled) + len(rest))
        # On a page of other things, something is bound to pass a limit that was not learned.
        if ours or learned or sheet.noisy:
            for each in (*found, *self._named(sheet, pixels, sorted({*rest} - {*some}))):
                trusted = _fits(each) and (learned or each.match.by != "strokes")
                if each.match.ranking.winners and (trusted or (ours and not sheet.noisy)):
                    yield each

    def _named(self, sheet: Sheet, pixels: Array, which: list[int]) -> Iterator[Object]:
        model = self._model
        recogniser = Recogniser(model, "hamming", "auto", resizing=False)
        for span in spans(len(which), model.index.units):
            some = np.array(which[span])
            greys: Grey = sheet.cut(sheet.levels, some, model.index.frame)[0]
            crops, corners = sheet.cut(pixels, some, model.index.frame)
            matches = recogniser.look(greys, colours=[*crops] if pixels.ndim == 3 else None)[1]
            for shape, match, pose in zip(which[span], matches, Pose.upright(corners), strict=True):
                yield Object(match.moved(pose), sheet.boxes.take(shape))


def _fits(found: Object) -> bool:
    return found.match.doubt in (None, RIVAL)


def _filled_up(placed: list[Object], more: list[Object]) -> list[Object]:
    return placed + [more[i] for i in _apart(Boxes.join(each.box for each in more), placed)]


def _apart(boxes: Boxes, others: list[Object]) -> list[int]:
    """Return the numbers of the boxes that share their place with none of these objects."""
    taken = Boxes.join(each.box for each in others)
    return [i for i in range(len(boxes.left)) if not overlapping(taken, boxes.take(i)).any()]
