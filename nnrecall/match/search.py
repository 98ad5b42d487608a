"""The search behind `--match auto`: believe the shortest description of the picture.

A picture can be described as noise, as a shape whose pixels follow their neighbours, or as a
stored picture plus its pose plus the pixels that differ. If the last is clearly shortest, it is a
damaged copy and is compared on pixels. Otherwise a shape is compared on its strokes, and noise is
unknown. `aligned` and `strokes` are the same search with one of the accounts ruled out.
"""

import math
from collections.abc import Container

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words, size_text
from nnrecall.engines.nearest import Nearest
from nnrecall.errors import NnrecallError
from nnrecall.image.alignment import stretched
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.description_length import own_bits
from nnrecall.image.despeckling import despeckle, lone_pixels
from nnrecall.image.flips import NOISY
from nnrecall.image.levels import as_levels
from nnrecall.image.paper import has_dark_paper, surrounds
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.image.threshold import is_plain
from nnrecall.match import copies, residuals
from nnrecall.match.batch import Aligned, Inks, Pictures
from nnrecall.match.candidates import NO_MATCH, Match, Ranking, by_distance
from nnrecall.match.propose.aligned import guess_placements, guess_shifts
from nnrecall.match.verdict import BEATEN, CLEAR, LEFT_OVER, Evidence
from nnrecall.model.index import MAX_PROBES, MIN_UNITS
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.image.observation import Observation
lazy from nnrecall.match.propose.shapes import Shapes

SHAPE_BITS = 10  # the evidence that a picture is more than noise
RELATED = 0.4  # bits of misfit, up to which shapes have something in common
WORKING_PIXELS = 512**2  # a picture far larger than the frame is cropped and thinned to this


class Search:
    """Ranks at least `top` classes for each picture. With 0, `pixels` only checks its size."""

    def __init__(self, model: TrainedModel, match: str, top: int = 1) -> None:
        self._model, self._index, self._match, self._top = model, model.index, match, top
        self._working_pixels = max(WORKING_PIXELS, 4 * model.index.units)

    def __call__(self, pictures: Pictures) -> list[Match]:
        if self._match == "pixels":
            return self._textbook(pictures)
        matches, nearest = self._evident(pictures)
        matches |= self._flipped(pictures, nearest, matches)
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
        return found if self._model.shapes.upright else list(map(self._unless_alike, found))

    def _unless_alike(self, match: Match) -> Match:
        """Doubt a class that a pose makes the same as another: a 6 at any angle may be a 9."""
        twinned = {each for pair in self._model.limits.alike for each in pair}
        return match.against(BEATEN) if twinned & {*match.ranking.targets} else match

    def _may_copy(self, pictures: Pictures) -> bool:
        """Strokes cannot be compared where a mask hides some."""
        return self._match != "strokes" or pictures.known is not None

    def _textbook(self, pictures: Pictures) -> list[Match]:
        if pictures.shape != self._index.frame:
            raise NnrecallError(
                f"the picture is {size_text(pictures.shape)} but the model's are "
                f"{size_text(self._index.frame)}, and --match pixels needs equal sizes"
            )
        rankings = self._in_place(pictures) if self._top else [Ranking()] * len(pictures.light)
        return [Match("pixels", ranking, textbook=True, nearest=True) for ranking in rankings]

    def _evident(self, pictures: Pictures) -> tuple[dict[int, Match], Array]:
        """Match the pictures that need no statistics, and list each one's two nearest in place."""
        index, nearest = self._index, np.full((len(pictures.light), 2), -1)
        matches = {}
        if pictures.shape == index.frame and self._may_copy(pictures):
            found, views = self._nearest_in(IN_PLACE, pictures)
            window, (least, *others) = views.window, found.distance.T
            nearest[:, : found.index.shape[1]] = found.index[:, :2]
            tied = others[0] == least if others else False
            rows = np.flatnonzero((least == 0) | tied | (index.units < MIN_UNITS)).tolist()
            some = Nearest(found.distance[rows], found.index[rows])
            rankings = by_distance(some, index.targets, [IN_PLACE] * len(rows))
            for row, ranking in zip(rows, rankings, strict=True):
                if index.units < MIN_UNITS:
                    matches[row] = Match("pixels", ranking, textbook=True, nearest=True)
                elif self._lies_between(ranking, views.pixels[row], window) and self._has_its_greys(
                    ranking, pictures, row
                ):
                    matches[row] = _exact(
                        ranking, damaged=ranking.winners > 1 or window is not None
                    )
        if index.is_vector and matches:
            return matches, nearest
        blanks = np.ptp(pictures.light.view(np.uint8), axis=(1, 2)) == 0
        if index.has_blanks and pictures.levels is not None:
            blanks |= is_plain(pictures.greys) & ~np.isin(range(len(blanks)), [*matches])
        for blank in np.argwhere(blanks):
            matches[int(blank[0])] = self._blank(pictures.take(blank))
        return matches, nearest

    def _in_place(self, pictures: Pictures, pose: Pose = IN_PLACE) -> list[Ranking]:
        found = self._nearest_in(pose, pictures)[0]
        return by_distance(found, self._index.targets, [pose] * len(found.index))

    def _nearest_in(self, pose: Pose, pictures: Pictures) -> tuple[Nearest, Aligned]:
        index, rows = self._index, np.arange(len(pictures.light))
        ink = index.to_ink(pictures.light)
        views = Aligned.of(index, ink, rows, pose.repeated(len(rows)), pictures.known)
        found = index.pixels.leaders(views.pixels, self._top, pictures.skip, known=views.window)
        return found, views

    def _lies_between(self, ranking: Ranking, view: Words, window: Words | None) -> bool:
        """Is every pixel that of a winner? Then it is an exact copy, or an exact tie."""
        if ranking.winners < 2:
            return ranking.winners == 1 and ranking.best.distance == 0
        winners = [candidate.example for candidate in ranking.candidates[: ranking.winners]]
        alien = np.bitwise_and.reduce(self._index.pixels.patterns[winners] ^ view)
        return not (alien if window is None else alien & window[0]).any()

    def _has_its_greys(self, ranking: Ranking, pictures: Pictures, row: int) -> bool:
        """Where greys have the say, two levels may agree though they show only a frame."""
        grey, stored = (
            pictures.greys[row],
            self._index.examples.greys(np.array([ranking.best.example]))[0],
        )
        if pictures.known is not None or stored.shape != grey.shape or np.array_equal(stored, grey):
            return True
        return not self._is_in_question(Match(), grey)

    def _blank(self, picture: Pictures) -> Match:
        """A blank of any size matches a stored blank of its colour, and nothing else."""
        over_all = stretched(self._index.frame, picture.shape)
        if np.ptp(picture.light.view(np.uint8)):
            light = as_levels(picture.greys).mean() >= 128
            picture = picture._replace(light=np.full_like(picture.light, light))
        (ranking,) = self._in_place(picture._replace(known=None), over_all)
        return _exact(ranking) if ranking.winners and not ranking.best.distance else NO_MATCH

    def _flipped(
        self, pictures: Pictures, nearest: Array, done: Container[int]
    ) -> dict[int, Match]:
        """Match the noisy pictures that are surely an example plus flips, without their strokes.

        That needs so few examples that all can be slid over a picture.
        """
        index = self._index
        rows = np.array(
            [i for i in np.flatnonzero(nearest[:, 0] >= 0).tolist() if i not in done], int
        )
        if (
            pictures.known is not None
            or len(index) > MAX_PROBES
            or index.of_photographs
            or not len(rows)
        ):
            return {}
        if not len(
            rows := rows[lone_pixels(index.to_ink(pictures.light[rows])) > NOISY * index.units + 2]
        ):
            return {}
        inks = Inks.of(index, pictures.take(rows), negatives=False)
        costs = copies.Copies(index, inks, guess_shifts(index, inks, nearest[rows]))
        none = np.zeros(len(rows), bool)
        copied = costs.matches(np.minimum(*own_bits(inks.ink)), none, none, self._top)
        return {
            int(rows[i]): copy
            for i in costs.flipped.tolist()
            if (copy := copied.get(i))
            and not copy.doubt
            and not self._is_in_question(copy, pictures.greys[rows[i]])
        }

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
            copied[row] = copy._replace(alike=self._is_in_question(copy, pictures.greys[row]))
        settled = {row for row, copy in copied.items() if self._stands(copy, speckled[row])}
        matches = shapes.matches(settled)
        for row, copy in copied.items():
            if row not in matches or not self._overrules(matches[row], copy):
                matches[row] = self._for_engines(copy, shapes, row, speckled[row])
        return [matches.get(row, NO_MATCH) for row in range(len(nearest))]

    def _is_in_question(self, copy: Match, grey: Grey) -> bool:
        """Say whether the views must bear a copy out. A photograph's two levels agree by chance."""
        weights = self._model.weights
        if not weights.views or copy.alike or weights.go_by_ink:
            return bool(weights.views) and copy.alike
        return bool((grey % 255).any()) and not Observation(grey).has_flips

    def _stands(self, copy: Match, speckled: bool) -> bool:
        """Among many examples a clean picture lies near one by chance, so its strokes tell more."""
        if copy.doubt == LEFT_OVER or copy.alike:
            return False
        return speckled or not copy.doubt or copy.ranking.winners > 1

    def _overrules(self, shape: Match, copy: Match) -> bool:
        """Say whether the strokes give a better account than a copy that is in doubt.

        They do if they fit a class whose many examples vary so much, or if they explain the ink
        that is left over by another class, such as a ticked box.
        """
        if copy.alike:
            agrees = shape.ranking.targets == copy.ranking.targets
            return not (agrees and not copy.doubt and shape.ranking.evidence.rival <= 0)
        if copy.doubt == LEFT_OVER and shape.ranking.targets != copy.ranking.targets:
            return shape.misfit <= RELATED
        return shape.is_usual(self._index.trust)

    def _for_engines(self, copy: Match, shapes: Shapes, row: int, speckled: bool) -> Match:
        """A clean copy that is as usual a shape as any is not damaged: networks see its strokes."""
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


def _exact(ranking: Ranking, damaged: bool = False) -> Match:
    exact = ranking.with_evidence(CLEAR)
    return Match("pixels", exact, nearest=True, damaged=damaged)
