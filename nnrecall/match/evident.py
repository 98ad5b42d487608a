"""The pictures that need no look at their strokes: exact copies, blanks, and plain flips."""

from collections.abc import Iterator

import numpy as np

from nnrecall.arrays import Array, Grey, Words, size_text
from nnrecall.engines.nearest import Nearest
from nnrecall.errors import NnrecallError
from nnrecall.image.alignment import stretched
from nnrecall.image.description_length import own_bits
from nnrecall.image.despeckling import lone_pixels
from nnrecall.image.flips import NOISY
from nnrecall.image.levels import as_levels
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.image.threshold import is_plain
from nnrecall.match import copies
from nnrecall.match.batch import Aligned, Inks, Pictures
from nnrecall.match.candidates import NO_MATCH, Match, Ranking, by_distance
from nnrecall.match.propose.aligned import guess_shifts
from nnrecall.match.verdict import CLEAR
from nnrecall.model.index import MAX_PROBES, MIN_UNITS
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.image.observation import Observation

FEWEST_LONE = 2  # pixels, which may be the dots of a clean glyph


class Evident:
    """Ranks at least `top` classes for each picture that it can match."""

    def __init__(self, model: TrainedModel, top: int) -> None:
        self._model, self._index, self._top = model, model.index, top

    def __call__(self, pictures: Pictures, may_copy: bool) -> tuple[dict[int, Match], Array]:
        """Return the matches by row, and each picture's two nearest examples in place, or -1."""
        (matches, nearest), index = self._exact(pictures, may_copy), self._index
        open_ = np.array([row not in matches for row in range(len(nearest))]) & (nearest[:, 0] >= 0)
        # Only if all examples can be slid over a picture is no rival of a noisy copy missed.
        slid = pictures.known is None and len(index) <= MAX_PROBES
        if open_.any() and slid and not index.of_photographs:
            open_ &= lone_pixels(pictures.ink(index)) > NOISY * index.units + FEWEST_LONE
            if len(rows := np.flatnonzero(open_)):
                flipped = self._flipped(pictures.take(rows), nearest[rows])
                matches |= {int(rows[place]): match for place, match in flipped}
        return matches, nearest

    def textbook(self, pictures: Pictures) -> list[Match]:
        """Rank the classes by the pixels that differ, and by nothing else."""
        if pictures.shape != self._index.frame:
            raise NnrecallError(
                f"the picture is {size_text(pictures.shape)} but the model's are "
                f"{size_text(self._index.frame)}, and --match pixels needs equal sizes"
            )
        rankings = self._in_place(pictures) if self._top else [Ranking()] * len(pictures.light)
        return [Match("pixels", ranking, textbook=True, nearest=True) for ranking in rankings]

    def _exact(self, pictures: Pictures, may_copy: bool) -> tuple[dict[int, Match], Array]:
        """Match exact copies, exact ties and blanks."""
        index, nearest = self._index, np.full((len(pictures.light), 2), -1)
        matches = {}
        if pictures.shape == index.frame and may_copy:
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
                    continue
                between = self._lies_between(ranking, views.pixels[row], window)
                if between and self._has_its_greys(ranking, pictures, row):
                    matches[row] = _sure(ranking, damaged=ranking.winners > 1 or window is not None)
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
        """Say whether every pixel is that of a winner, as in an exact copy or an exact tie."""
        if ranking.winners < 2:
            return ranking.winners == 1 and ranking.best.distance == 0
        winners = [candidate.example for candidate in ranking.candidates[: ranking.winners]]
        alien = np.bitwise_and.reduce(self._index.pixels.patterns[winners] ^ view)
        return not (alien if window is None else alien & window[0]).any()

    def _has_its_greys(self, ranking: Ranking, pictures: Pictures, row: int) -> bool:
        """Say whether its greys bear an exact copy out. Two levels may show only a frame."""
        grey = pictures.greys[row]
        stored = self._index.examples.greys(np.array([ranking.best.example]))[0]
        if pictures.known is not None or stored.shape != grey.shape or np.array_equal(stored, grey):
            return True
        return not is_in_question(self._model, Match(), grey)

    def _blank(self, picture: Pictures) -> Match:
        """Match a blank of any size with a stored blank of its colour, or with nothing."""
        over_all = stretched(self._index.frame, picture.shape)
        if np.ptp(picture.light.view(np.uint8)):
            light = as_levels(picture.greys).mean() >= 128
            picture = picture._replace(light=np.full_like(picture.light, light))
        (ranking,) = self._in_place(picture._replace(known=None), over_all)
        return _sure(ranking) if ranking.winners and not ranking.best.distance else NO_MATCH

    def _flipped(self, pictures: Pictures, nearest: Array) -> Iterator[tuple[int, Match]]:
        """Yield the pictures that are surely an example plus scattered flips."""
        inks, none = Inks.of(self._index, pictures), np.zeros(len(nearest), bool)
        costs = copies.Copies(self._index, inks, guess_shifts(self._index, inks, nearest))
        own = np.minimum(*own_bits(inks.ink[: len(nearest)]))
        copied = costs.matches(own, none, none, self._top)
        for row in copied.keys() & costs.flipped.tolist():
            copy = copied[row]
            if not (copy.doubt or is_in_question(self._model, copy, pictures.greys[row])):
                yield row, copy


def is_in_question(model: TrainedModel, copy: Match, grey: Grey) -> bool:
    """Say whether the views must bear a copy out. A photograph's two levels agree by chance."""
    weights = model.weights
    if not weights.views or copy.alike or weights.go_by_ink:
        return bool(weights.views) and copy.alike
    return bool((grey % 255).any()) and not Observation(grey).has_flips


def _sure(ranking: Ranking, damaged: bool = False) -> Match:
    exact = ranking.with_evidence(CLEAR)
    return Match("pixels", exact, nearest=True, damaged=damaged)
