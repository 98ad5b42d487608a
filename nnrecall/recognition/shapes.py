"""A picture as a redrawn shape: a shortlist by stroke code, then an elastic comparison."""

from collections.abc import Collection

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.model.index import VOTERS, Gallery
from nnrecall.recognition.candidates import Match, Question, Rank
from nnrecall.recognition.inks import Readings
from nnrecall.vision import frames, strokes
from nnrecall.vision.elastic import elastic_distances
from nnrecall.vision.ink import ink_boxes, shaded

SHORTLIST = 16
SHARPNESS = 6  # examples vote with their distance to this negative power
SURE_RATIO = 0.62  # a sure winner's distance is below this share of the next class's
SURE_RATIO_A_VOTE = 0.02  # and each further example that beats that class allows this much more
USUAL_HEIGHT = 0.85  # within this factor of an example's height; any other halves that share
SECOND_LOOK_RATIO = 0.7  # a closer race is run again with the picture in other poses
SECOND_LOOKS = 4  # examples that take part in it
UNRELATED = 4000.0  # the elastic distance between shapes that have little in common


class Shapes:
    """The readings that are shapes, each with its shortlist: arrays of (shapes, places)."""

    def __init__(self, gallery: Gallery, question: Question, readings: Readings, is_shape: Mask):
        self._gallery, self._readings = gallery, readings
        wanted = is_shape[readings.picture] & readings.clean.any(axis=(1, 2))
        self.rows = np.flatnonzero(wanted & ~(readings.negative & gallery.of_photographs))
        if not len(self.rows):
            return
        clean, greys = readings.clean[self.rows], question.greys[readings.picture[self.rows]]
        if gallery.of_photographs:
            squares = strokes.standard_photographs(greys)
        else:
            squares = strokes.standard_drawings(shaded(clean, readings.ink[self.rows], greys))
        self._codes = strokes.codes(squares)
        self._bits, self._examples = gallery.shapes.nearest(
            self._codes, max(SHORTLIST, VOTERS * question.top), skip=readings.skip[self.rows]
        )
        self._distances = self._class_distances(squares)
        self.seen = ink_boxes(clean)
        self.best = self._examples[np.arange(len(clean)), self._distances.argmin(axis=1)]

    def verdicts(self, settled: Collection[int]) -> dict[int, Match]:
        """Return the match of each picture that is not `settled`, by its better reading."""
        if not len(self.rows):
            return {}
        best_last = np.argsort(self._distances.min(axis=1), kind="stable")[::-1]
        pictures = self._readings.picture[self.rows[best_last]].tolist()
        chosen = {
            picture: shape
            for picture, shape in zip(pictures, best_last.tolist(), strict=True)
            if picture not in settled and self.best[shape] >= 0
        }
        return dict(zip(chosen, self._matches(np.array([*chosen.values()], int)), strict=True))

    def _class_distances(self, squares: Array) -> Array:
        """Return each class's distance in the place of its best example; elsewhere, infinity."""
        elastic, targets = self._elastic(squares, self._examples), self._gallery.targets
        distances = _vote(targets[self._examples], elastic)
        if distances.shape[1] > 1 and self._gallery.has_small_classes:
            best, second = np.sort(distances, axis=1)[:, :2].T
            if len(close := np.flatnonzero(best > SECOND_LOOK_RATIO * second)):
                poses, examples = strokes.other_poses(squares[close]), self._examples[close]
                leading = elastic[close].argsort(axis=1).argsort(axis=1) < SECOND_LOOKS
                looked_at = np.tile(np.where(leading, examples, -1), (len(poses), 1))
                again = self._elastic(np.concatenate(poses), looked_at)
                least = np.minimum(elastic[close], again.reshape(-1, *examples.shape).min(axis=0))
                distances[close] = _vote(targets[examples], least)
        return distances

    def _elastic(self, squares: Array, examples: Array) -> Array:
        listed = examples >= 0
        pairs = np.stack([np.nonzero(listed)[0], examples[listed]], axis=1)
        stored, distances = self._gallery.planes(pairs[:, 1]), np.full(examples.shape, np.inf)
        distances[listed] = elastic_distances(strokes.planes(squares), stored, pairs)
        return distances

    def _matches(self, shapes: Array) -> list[Match]:
        order = np.argsort(self._distances[shapes], axis=1, kind="stable")
        distances, examples, bits = (
            np.take_along_axis(each[shapes], order, axis=1)
            for each in (self._distances, self._examples, self._bits)
        )
        columns = self._gallery.targets[examples].tolist(), examples.tolist(), bits.tolist()
        classes, boxes = np.isfinite(distances).sum(axis=1).tolist(), self._boxes(shapes)
        ratios = self._sure_ratios(shapes, examples[:, :1]).tolist()
        matches = []
        for i, (ranked, *ranks) in enumerate(zip(distances.tolist(), *columns, strict=True)):
            best, second = ranked[0], ranked[1] if classes[i] > 1 else np.inf
            match = Match(
                "strokes",
                tuple(map(Rank, *(column[: classes[i]] for column in ranks))),
                winners=ranked.count(best),
                margin=round(second - best) if classes[i] > 1 else None,
                sure=best < ratios[i] * min(second, UNRELATED),
                box=boxes[i],
                negative=bool(self._readings.negative[self.rows[shapes[i]]]),
                code=self._codes[shapes[i]],
            )
            matches.append(match)
        return matches

    def _sure_ratios(self, shapes: Array, winners: Array) -> Array:
        gallery = self._gallery
        agree = gallery.targets[self._examples[shapes]] == gallery.targets[winners]
        backers = np.cumprod(agree, axis=1).sum(axis=1)
        ratios: Array = SURE_RATIO + SURE_RATIO_A_VOTE * np.maximum(backers - 1, 0)
        if self._readings.shape == gallery.frame and not gallery.of_photographs:
            # Scaling hides what best tells s from 5 and z from 2.
            known, heights = gallery.ink_heights, self.seen[shapes, 2]
            odd = (heights < USUAL_HEIGHT * known.min()) | (USUAL_HEIGHT * heights > known.max())
            ratios[odd] /= 2
        return ratios

    def _boxes(self, shapes: Array) -> Array:
        """Say where the stored pattern belongs: over the shape, or as stored if that is near."""
        gallery, picture, seen = self._gallery, self._readings.shape, self.seen[shapes]
        stored = gallery.ink_boxes(self.best[shapes])
        boxes = frames.matching_ink(gallery.frame, stored, seen, scaled=True)
        apart = stored - seen
        edges_apart = np.maximum(np.abs(apart[:, :2]), np.abs(apart[:, :2] + apart[:, 2:]))
        near = (edges_apart <= np.divide(picture, 4)).all(axis=1) & (picture == gallery.frame)
        boxes[near | gallery.of_photographs] = 0, 0, *picture
        return boxes


def _vote(targets: Array, distances: Array) -> Array:
    """Return a soft minimum of each class's distances, so that several near examples count."""
    same_class = targets[:, :, None] == targets[:, None, :]
    weights = np.maximum(distances, 1e-3) ** -float(SHARPNESS)
    pooled = np.maximum((same_class * weights[:, None, :]).sum(axis=2), 1e-300) ** (-1 / SHARPNESS)
    best_of_class = np.where(same_class, distances[:, None, :], np.inf).argmin(axis=2)
    speaks = (best_of_class == np.arange(targets.shape[1])) & np.isfinite(distances)
    return np.where(speaks, np.where(distances == 0, 0, pooled), np.inf)
