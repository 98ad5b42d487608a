"""The search behind `--match auto`: believe the shortest description of the picture.

A picture can be described as noise, as a shape whose pixels follow their neighbours, or as a
stored picture plus its pose plus the pixels that differ. If the last is clearly shortest, it is a
damaged copy and is compared on pixels. Otherwise a shape is compared on its strokes, and noise is
unknown. `aligned` and `strokes` are the same search with one of the accounts ruled out.
"""

import math

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.description_length import own_bits
from nnrecall.image.despeckling import despeckle
from nnrecall.image.paper import has_dark_paper, surrounds
from nnrecall.image.pose import Pose
from nnrecall.match import copies, residuals
from nnrecall.match.batch import Inks, Pictures
from nnrecall.match.candidates import NO_MATCH, Match
from nnrecall.match.evident import Evident, is_in_question
from nnrecall.match.propose.aligned import guess_placements
from nnrecall.match.verdict import BEATEN, LEFT_OVER, Evidence
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.match.inspection import holds_copies
lazy from nnrecall.match.propose.shapes import Shapes

SHAPE_BITS = 10  # the evidence that a picture is more than noise
RELATED = 0.4  # bits of misfit, up to which shapes have something in common
WORKING_PIXELS = 512**2  # a picture far larger than the frame is cropped and thinned to this


class Search:
    """Ranks at least `top` classes for each picture. With 0, `pixels` only checks its size."""

    def __init__(self, model: TrainedModel, match: str, top: int = 1) -> None:
        self._model, self._index, self._match, self._top = model, model.index, match, top
        self._evident = Evident(model, top)
        self._working_pixels = max(WORKING_PIXELS, 4 * model.index.units)

    def __call__(self, pictures: Pictures) -> list[Match]:
        if self._match == "pixels":
            return self._evident.textbook(pictures)
        matches, nearest = self._evident(pictures, self._may_copy(pictures))
        rows = np.array([row for row in range(len(nearest)) if row not in matches], dtype=np.intp)
        if math.prod(pictures.shape) > self._working_pixels:
            matches |= {row[0]: self._close_up(pictures.take(row)) for row in rows[:, None]}
        elif len(rows):
            weighed = self._weighed(pictures.take(rows), nearest[rows])
            matches.update(zip(rows.tolist(), weighed, strict=True))
        found = [matches[row] for row in range(len(nearest))]
        faint = residuals.below_threshold(self._model, pictures, found).tolist()
        found = [
            x.against(Evidence(bits)) if bits > 0 else x
            for x, bits in zip(found, faint, strict=True)
        ]
        return found if self._model.shapes.upright else self._unless_alike(found)

    def _unless_alike(self, matches: list[Match]) -> list[Match]:
        """Doubt a class that a pose makes the same as another: a 6 at any angle may be a 9."""
        twinned = {each for pair in self._model.limits.alike for each in pair}
        return [x.against(BEATEN) if twinned & {*x.ranking.targets} else x for x in matches]

    def _may_copy(self, pictures: Pictures) -> bool:
        """Say whether copies count. Under a mask they must, since it hides strokes."""
        return self._match != "strokes" or pictures.known is not None

    def _weighed(self, pictures: Pictures, nearest: Array) -> list[Match]:
        index, inks = self._index, Inks.of(self._index, pictures)
        ink = pictures.ink(index, surrounds(index.to_ink(pictures.light)))
        as_noise, as_shape = own_bits(ink, pictures.known)
        is_shape: Mask = as_shape < as_noise - SHAPE_BITS
        shapes = Shapes(self._model, pictures, inks, is_shape, self._top)
        copied: dict[int, Match] = {}
        if self._may_copy(pictures):
            must_copy = is_shape & (self._match == "aligned" or inks.known is not None)
            costs = copies.Copies(index, inks, guess_placements(index, inks, shapes, nearest))
            own = np.minimum(as_noise, as_shape)
            copied = costs.matches(own, is_shape, must_copy, self._top)
        if self._match == "aligned" or inks.known is not None:
            return [copied.get(row, NO_MATCH) for row in range(len(nearest))]
        speckled = inks.speckled.tolist()
        for row, copy in copied.items():
            alike = is_in_question(self._model, copy, pictures.greys[row])
            copied[row] = copy._replace(alike=alike)
        settled = {row for row, copy in copied.items() if self._stands(copy, speckled[row])}
        matches = shapes.matches(settled)
        for row, copy in copied.items():
            if row not in matches or not self._overrules(matches[row], copy):
                matches[row] = self._for_engines(copy, shapes, row, speckled[row])
        return [matches.get(row, NO_MATCH) for row in range(len(nearest))]

    def _stands(self, copy: Match, speckled: bool) -> bool:
        """Say whether a copy needs no rival by strokes. A clean one in doubt may be chance."""
        if copy.doubt == LEFT_OVER or copy.alike:
            return False
        return speckled or not copy.doubt or copy.ranking.winners > 1

    def _overrules(self, shape: Match, copy: Match) -> bool:
        """Say whether the strokes give a better account than a copy that is in doubt.

        They do if they fit a class that is seen to vary so much, or if they explain the ink
        that is left over by another class, such as a ticked box.
        """
        if copy.alike:
            agrees = shape.ranking.targets == copy.ranking.targets
            return not (agrees and not copy.doubt and shape.ranking.evidence.rival <= 0)
        if copy.doubt == LEFT_OVER and shape.ranking.targets != copy.ranking.targets:
            return shape.misfit <= RELATED
        usual = shape.is_usual(self._index.trust)
        return usual and not holds_copies(self._index, shape.ranking.best.target)

    def _for_engines(self, copy: Match, shapes: Shapes, row: int, speckled: bool) -> Match:
        """Return the copy, with its stroke code for networks if it is only a usual shape."""
        if speckled or copy.ranking.winners != 1:
            return copy
        code = shapes.usual_code(row, copy)
        return copy if code is None else copy._replace(damaged=False, code=code)

    def _close_up(self, picture: Pictures) -> Match:
        """Match one very large picture by the part that holds its ink, thinned out."""
        corner, end = np.zeros(2, dtype=int), np.array(picture.shape[::-1])
        if not self._index.of_photographs:
            box = ink_boxes(despeckle(picture.light == has_dark_paper(picture.light)[0])[0])
            margin = max(box.size.max(), *self._index.frame)
            corner = np.maximum(box.corner[0] - margin, 0)
            end = np.minimum(box.end[0] + margin, end)
        stride = math.ceil(math.sqrt((end - corner).prod() / self._working_pixels))
        part = np.s_[..., corner[1] : end[1] : stride, corner[0] : end[0] : stride]
        known = None if picture.known is None else picture.known[part]
        smaller = Pictures(picture.light[part], picture.greys[part], picture.skip, known)
        match = self._weighed(smaller, np.full((1, 2), -1))[0].moved(Pose.upright(corner, stride))
        return match.against(Evidence(residuals.outside(self._index, picture, part, match)))
