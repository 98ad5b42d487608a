"""Every example that accounts for its own part of a picture."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Grey, spans
from nnrecall.model.index import SAMPLE, SAMPLE_PIXELS
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.locating import Locator, Poses
from nnrecall.recognition.objects import Object, objects, overlapping
from nnrecall.recognition.verdict import RIVAL
from nnrecall.vision import colour
from nnrecall.vision.boxes import Boxes
from nnrecall.vision.ink import despeckle
from nnrecall.vision.pose import Pose
from nnrecall.vision.scene import Scene
from nnrecall.vision.sheets import Habits, Sheet, is_sheet

SAMPLED_SIDE = 256
OUR_KIND = 0.3  # of the shapes on a sheet must fit, or it is a page of something else


class Finder:
    """Finds copies on any background, and redrawn shapes that stand apart on paper."""

    def __init__(self, model: TrainedModel, poses: Poses) -> None:
        self._model = model
        self._redrawn = model.looks.are_drawn_on_paper and not poses.turn
        # Among many hands, no one example's copy is worth looking for.
        by_shape_alone = self._redrawn and not model.shapes.has_small_classes
        self._locator = None if by_shape_alone else Locator.of(model, poses)

    def __call__(self, pixels: Array) -> list[Object]:
        """Take 8-bit RGB or grey."""
        found = self._locator and self._locator(Scene(pixels, self._locator.reach))
        copies = list(objects(found, self._model.index.targets)) if found else []
        stride = -(-max(pixels.shape[:2]) // SAMPLED_SIDE)
        if not self._redrawn or not is_sheet(colour.brightness(pixels[::stride, ::stride])):
            return copies
        settled = [each for each in copies if each.match.doubt in (None, RIVAL)]
        shapes = list(self._shapes(pixels, settled))
        return settled + shapes + [each for each in copies if _apart(each.box, settled + shapes)]

    @cached_property
    def _habits(self) -> Habits:
        index = self._model.index
        sample = index.examples.spread(min(2 * SAMPLE, SAMPLE_PIXELS // index.units))
        return Habits.of(despeckle(index.ink(sample))[0], index.pen)

    def _shapes(self, pixels: Array, settled: list[Object]) -> Iterator[Object]:
        sheet = Sheet.of(colour.brightness(pixels), self._habits)
        rest = [i for i in range(len(sheet.boxes.left)) if _apart(sheet.boxes.take(i), settled)]
        found = [
            each
            for some in spans(len(rest), self._model.index.units)
            for each in self._named(sheet, pixels, rest[some])
        ]
        fitting = len(settled) + sum(each.match.doubt in (None, RIVAL) for each in found)
        ours = fitting >= OUR_KIND * (len(settled) + len(found)) and not sheet.noisy
        learned = not self._model.shapes.has_small_classes
        for each in found:
            copy, doubt = each.match.by != "strokes", each.match.doubt
            # On a page of other things, something is bound to pass a limit that was not learned.
            if each.match.ranking.winners and (
                ours or ((copy or learned) and doubt in (None, RIVAL))
            ):
                yield each

    def _named(self, sheet: Sheet, pixels: Array, which: list[int]) -> Iterator[Object]:
        from nnrecall.recognition.recogniser import Recogniser

        model, some = self._model, np.array(which)
        greys: Grey = sheet.cut(sheet.levels, some, model.index.frame)[0]
        crops, corners = sheet.cut(pixels, some, model.index.frame)
        colours = list(crops) if pixels.ndim == 3 else None
        recogniser = Recogniser(model, "hamming", "auto", resizing=False)
        matches = recogniser.look(greys, colours=colours)[1]
        for shape, match, pose in zip(which, matches, Pose.upright(corners), strict=True):
            yield Object(match.moved(pose), sheet.boxes.take(shape))


def _apart(box: Boxes, others: list[Object]) -> bool:
    return (
        not others
        or not overlapping(Boxes(*np.transpose([each.box for each in others])), box).any()
    )
