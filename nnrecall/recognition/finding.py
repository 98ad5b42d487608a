"""Every example that accounts for its own part of a picture."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, spans
from nnrecall.judge.light import Making
from nnrecall.model.index import SAMPLE, SAMPLE_PIXELS
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.inspection import COPY, Inspector
from nnrecall.recognition.locating import Locator
from nnrecall.recognition.objects import Object, objects, overlapping
from nnrecall.recognition.verdict import POOR_FIT, RIVAL
from nnrecall.sliding.sweeps import Poses
from nnrecall.vision import colour
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.flips import speckled_ink
from nnrecall.vision.ink import despeckle
from nnrecall.vision.pose import Pose
from nnrecall.vision.sheets import Habits, Sheet, is_sheet
lazy from nnrecall.recognition.pages.page import Page
lazy from nnrecall.recognition.recogniser import Recogniser

SAMPLED_SIDE = 256
MOST_SLID = 200  # drawings; beyond that, no one example's copy is worth the search
ALIGNED = 8  # proposals for each refused place that is asked for
TRIED = 40  # shapes tell what kind of page it is
OUR_KIND = 0.3  # of the shapes on a sheet must fit, or it is a page of something else


class Finder:
    """Finds copies on any background, and redrawn shapes that stand apart on paper."""

    def __init__(self, model: TrainedModel, poses: Poses) -> None:
        self._model, self._poses, self._inspector = model, poses, Inspector(model.index)
        # A lone example has no rivals and shows no other hand, so only its copies count.
        self._redrawn = len(model.index) > 1 and model.looks.are_drawn_on_paper and not poses.turn
        many_hands = self._redrawn and len(model.index) > max(MOST_SLID, 5 * len(model.classes))
        self._locator = None if many_hands else Locator.of(model, poses)

    def __call__(self, pixels: Array) -> list[Object]:
        """Take 8-bit RGB or grey."""
        locator, targets = self._locator, self._model.index.targets
        copies = list(objects(locator(pixels), locator, targets)) if locator else []
        copies = [each for each in copies if _fits(each) or not self._is_plain(each)]
        if (
            copies
            and not (pixels[::7, ::7] % 255).any()
            and speckled_ink(colour.brightness(pixels)) is not None
        ):
            # Flips are counted in bits. The judge has not learned them.
            copies = [x._replace(match=x.match.unvouched) for x in copies]
        stride = -(-max(pixels.shape[:2]) // SAMPLED_SIDE)
        if not (self._redrawn and is_sheet(colour.brightness(pixels[::stride, ::stride]))):
            return copies
        # A screenshot's piece is never drawn anew, and a screen shows only what was taught so.
        if Making.of(pixels).rendered and not any(
            map(self._is_drawn, range(len(self._model.classes)))
        ):
            return copies
        grey = colour.brightness(pixels)
        sheet = Sheet.of(grey, self._habits)
        settled = [x for x in copies if _fits(x) or not (sheet.noisy or self._may_be_redrawn(x))]
        placed = _filled_up([*settled, *self._shapes(sheet, pixels, settled)], copies)
        sure = [each for each in placed if not each.match.doubt]
        in_rows = self._on_page(grey)
        return _filled_up(_filled_up(sure, in_rows), placed) if in_rows else placed

    def refused(self, pixels: Array, found: list[Object], count: int, wanted: Mask) -> list[Object]:
        """Return up to `count` of the best other places, for the classes that are `wanted`."""
        locator, targets = Locator.of(self._model, self._poses), self._model.index.targets
        accounts = locator.nearest(pixels, len(found) + ALIGNED * (count + 2), wanted[targets])
        others = sorted(objects(accounts, locator, targets), key=lambda x: x.match.misfit)
        return _filled_up(found, others)[len(found) :][:count]

    def _is_drawn(self, target: int) -> bool:
        return not self._inspector.holds_copies(target)

    def _may_be_redrawn(self, copy: Object) -> bool:
        return copy.match.misfit > 1 - COPY or self._is_drawn(copy.match.ranking.best.target)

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

    def _shapes(self, sheet: Sheet, pixels: Array, settled: list[Object]) -> Iterator[Object]:
        rest = _apart(sheet.boxes, settled)
        learned = not self._model.shapes.has_small_classes
        some = rest[:: -(-len(rest) // TRIED)] if rest else []
        found = list(self._named(sheet, pixels, some))
        fitting = len(settled) + sum(map(_fits, found)) * len(rest) / max(len(some), 1)
        ours = fitting >= OUR_KIND * (len(settled) + len(rest))
        scanned = sheet.noisy or _is_scanned(pixels)
        # On a page of other things, something is bound to pass a limit that was not learned.
        if ours or learned or sheet.noisy:
            for each in (*found, *self._named(sheet, pixels, sorted({*rest} - {*some}))):
                trusted = _fits(each) and (learned or each.match.by != "strokes")
                if each.match.ranking.winners and (trusted or (ours and not sheet.noisy)):
                    vouched = scanned or self._is_drawn(each.match.ranking.best.target)
                    if vouched or _fits(each):
                        yield each if vouched else each._replace(match=each.match.unvouched)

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


def _is_scanned(pixels: Array) -> bool:
    """Say whether a picture is in two levels, or has grain."""
    return not (pixels % 255).any() or Making.of(pixels).grainy


def _fits(found: Object) -> bool:
    return found.match.doubt in (None, RIVAL)


def _filled_up(placed: list[Object], more: list[Object]) -> list[Object]:
    return placed + [more[i] for i in _apart(Boxes.join(each.box for each in more), placed)]


def _apart(boxes: Boxes, others: list[Object]) -> list[int]:
    """Return the numbers of the boxes that share their place with none of these objects."""
    taken = Boxes.join(each.box for each in others)
    return [i for i in range(len(boxes.left)) if not overlapping(taken, boxes.take(i)).any()]
