"""Every example that accounts for its own part of a picture."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nnrecall.arrays import Grey, Mask, spans
from nnrecall.image import colour
from nnrecall.image.boxes import Boxes
from nnrecall.image.despeckling import despeckle
from nnrecall.image.observation import Observation
from nnrecall.image.pose import Pose
from nnrecall.image.segmentation import Habits, Segmentation, is_sheet
from nnrecall.match.inspection import COPY, holds_copies
from nnrecall.match.locating import MISFIT, Locator
from nnrecall.match.propose.sliding.sweeps import Poses
from nnrecall.match.select import PART, Object, objects, overlapping
from nnrecall.match.verdict import POOR_FIT, RIVAL, UNMEASURED, excess
from nnrecall.model.index import SAMPLE, SAMPLE_PIXELS
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.match.pages.account import PageAccount
lazy from nnrecall.match.recogniser import Recogniser

SAMPLED_SIDE = 256
MOST_SLID = 200  # drawings; beyond that, no one example's copy is worth the search
ALIGNED = 8  # proposals for each refused place that is asked for
TRIED = 40  # shapes tell what kind of page it is
OUR_KIND = 0.3  # of the shapes on a sheet must fit, or it is a page of something else


class Finder:
    """Finds copies on any background, and redrawn shapes that stand apart on paper."""

    def __init__(self, model: TrainedModel, poses: Poses) -> None:
        self._model, self._poses = model, poses
        # A lone example has no rivals and shows no other hand, so only its copies count.
        self._redrawn = (
            len(model.index) > 1 and model.appearance.are_drawn_on_paper and not poses.turn
        )
        many_hands = self._redrawn and len(model.index) > max(MOST_SLID, 5 * len(model.classes))
        self._locator = None if many_hands else Locator.of(model, poses)

    def __call__(self, seen: Observation) -> list[Object]:
        copies = self._copies(seen)
        if not self._may_be_sheet(seen):
            return copies
        sheet = Segmentation.of(seen, self._habits)
        settled = [
            x for x in copies if _fits(x) or not (sheet.noisy or self._may_be_redrawn(x, sheet))
        ]
        placed = _filled_up([*settled, *self._shapes(sheet, seen, settled)], copies)
        sure = [each for each in placed if not each.match.doubt]
        in_rows = self._on_page(seen)
        return _filled_up(_filled_up(sure, in_rows), placed) if in_rows else placed

    def refused(
        self, seen: Observation, found: list[Object], count: int, wanted: Mask
    ) -> list[Object]:
        """Return up to `count` of the best other places, for the classes that are `wanted`."""
        locator, targets = Locator.of(self._model, self._poses), self._model.index.targets
        accounts = locator.nearest(seen, len(found) + ALIGNED * (count + 2), wanted[targets])
        others = sorted(objects(accounts, locator, targets), key=lambda x: x.match.misfit)
        return _filled_up(found, others)[len(found) :][:count]

    def _copies(self, seen: Observation) -> list[Object]:
        locator, targets = self._locator, self._model.index.targets
        copies = list(objects(locator(seen), locator, targets)) if locator else []
        copies = [each for each in copies if _fits(each) or not self._is_plain(each)]
        if copies and seen.making.two_level and seen.has_flips:  # which the judge has not learned
            return [each._replace(match=each.match.against(UNMEASURED)) for each in copies]
        return copies

    def _may_be_sheet(self, seen: Observation) -> bool:
        """Say whether shapes may have been drawn anew on it. A screenshot's pieces never are."""
        stride = -(-max(seen.pixels.shape[:2]) // SAMPLED_SIDE)
        if not (self._redrawn and is_sheet(colour.brightness(seen.pixels[::stride, ::stride]))):
            return False
        classes = range(len(self._model.classes))
        return not seen.making.rendered or any(map(self._is_drawn, classes))

    def _is_drawn(self, target: int) -> bool:
        return not holds_copies(self._model.index, target)

    def _may_be_redrawn(self, copy: Object, sheet: Segmentation) -> bool:
        """Say whether a copy in doubt may be another shape, or a mere stroke of one."""
        loose = copy.match.misfit > excess(1 - COPY, MISFIT)
        around = sheet.boxes.size.prod(axis=1)[overlapping(sheet.boxes, copy.box)]
        own = self._model.index.ink_boxes(np.array([copy.match.ranking.best.example]))
        part = bool((PART * around > (own.size * copy.match.pose.scale).prod()).any())
        return loose or part or self._is_drawn(copy.match.ranking.best.target)

    def _on_page(self, seen: Observation) -> list[Object]:
        """Return the copies in rows on a speckled page, whose flips hide the edges that vote."""
        model = self._model
        if self._poses != Poses() or not seen.has_flips or model.stencils is None:
            return []
        if not (page := PageAccount(model, seen)).is_exact:
            return []
        fitting = (each for each in page.copies if each.verdict.doubt != POOR_FIT)
        return [Object(each.match(model), Boxes(*np.array(each.box))) for each in fitting]

    def _is_plain(self, found: Object) -> bool:
        """Say whether its example is of one colour, so that any plain place is rather like it."""
        return self._model.appearance.template(found.match.ranking.best.example).is_plain

    @cached_property
    def _habits(self) -> Habits:
        index = self._model.index
        sample = index.examples.spread(min(2 * SAMPLE, SAMPLE_PIXELS // index.units))
        return Habits.of(despeckle(index.ink(sample))[0], index.pen)

    def _shapes(
        self, sheet: Segmentation, seen: Observation, settled: list[Object]
    ) -> Iterator[Object]:
        """Yield the shapes of a sheet that are worth a record, other than those `settled`."""
        rest = _apart(sheet.boxes, settled)
        trust = self._model.index.trust
        some = rest[:: -(-len(rest) // TRIED)] if rest else []
        found = list(self._named(sheet, seen, some))
        fitting = len(settled) + sum(map(_fits, found)) * len(rest) / max(len(some), 1)
        ours = fitting >= OUR_KIND * (len(settled) + len(rest))
        scanned = sheet.noisy or seen.making.two_level or seen.making.grainy
        if not (ours or trust.any() or sheet.noisy):
            return
        for each in (*found, *self._named(sheet, seen, sorted({*rest} - {*some}))):
            match = each.match
            # On a page of other things, something is bound to pass a limit that was not learned.
            trusted = _fits(each) and (match.by != "strokes" or match.is_usual(trust))
            if not (match.ranking.winners and (trusted or (ours and not sheet.noisy))):
                continue
            if scanned or self._is_drawn(match.ranking.best.target):
                yield each
            elif _fits(each):
                yield each._replace(match=match.against(UNMEASURED))

    def _named(self, sheet: Segmentation, seen: Observation, which: list[int]) -> Iterator[Object]:
        model = self._model
        recogniser = Recogniser(model, "hamming", "auto", resizing=False)
        for span in spans(len(which), model.index.units):
            some = np.array(which[span])
            greys: Grey = sheet.cut(seen.levels, some, model.index.frame)[0]
            crops, corners = sheet.cut(seen.pixels, some, model.index.frame)
            matches = recogniser.look(greys, colours=[*crops] if crops.ndim == 4 else None)[1]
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
