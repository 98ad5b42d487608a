"""A picture as a redrawn shape, compared on its strokes."""

from collections.abc import Collection, Mapping

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.model.index import Index
from nnrecall.model.shape_index import ShapeIndex
from nnrecall.recognition.candidates import Candidate, Match, Ranking
from nnrecall.recognition.pictures import Inks, Pictures
from nnrecall.recognition.verdict import Evidence, Limits
from nnrecall.vision import alignment
from nnrecall.vision.boxes import ink_boxes
from nnrecall.vision.pose import Pose

SURE_RATIO = 0.62  # a sure winner's distance is below this share of the next class's
SURE_RATIO_A_VOTE = 0.02  # and each further example that beats that class allows this much more
USUAL_HEIGHT = 0.85  # within this factor of an example's height; any other halves that share
UNRELATED = 4000.0  # the elastic distance between shapes that have little in common
LIMITS = Limits(lead=1 - SURE_RATIO)


class Shapes:
    """The inks that are shapes, in `rows`, each with its box and its `best` example."""

    def __init__(
        self,
        index: Index,
        shapes: ShapeIndex,
        pictures: Pictures,
        inks: Inks,
        is_shape: Mask,
        top: int,
    ) -> None:
        self._index, self._inks = index, inks
        wanted = is_shape[inks.picture] & inks.clean.any(axis=(1, 2))
        self.rows = rows = np.flatnonzero(wanted & ~(inks.negative & index.of_photographs))
        if not len(rows):
            return
        clean = inks.clean[rows]
        squares = shapes.squares(clean, inks.ink[rows], pictures.greys[inks.picture[rows]])
        self._found = found = shapes.shortlist(squares, top, inks.skip[rows])
        self.boxes = ink_boxes(clean)
        self.best = found.examples[np.arange(len(rows)), found.distances.argmin(axis=1)]

    def matches(self, settled: Collection[int], rivals: Mapping[int, int]) -> dict[int, Match]:
        """Return the match of each picture that is not `settled`, in its better polarity.

        `rivals` names, for some pictures, a class of which they are nearly a copy.
        """
        if not len(self.rows):
            return {}
        best_last = np.argsort(self._found.distances.min(axis=1), kind="stable")[::-1]
        pictures = self._inks.picture[self.rows[best_last]].tolist()
        chosen = {
            picture: shape
            for picture, shape in zip(pictures, best_last.tolist(), strict=True)
            if picture not in settled and self.best[shape] >= 0
        }
        shapes = np.array([*chosen.values()], dtype=np.intp)
        rival = np.array([rivals.get(picture, -1) for picture in chosen], dtype=np.intp)
        return dict(zip(chosen, self._matches(shapes, rival), strict=True)) if chosen else {}

    def _matches(self, shapes: Array, rival: Array) -> list[Match]:
        found = self._found
        order = np.argsort(found.distances[shapes], axis=1, kind="stable")
        distances, examples, bits = (
            np.take_along_axis(each[shapes], order, axis=1)
            for each in (found.distances, found.examples, found.bits)
        )
        targets = self._index.targets[examples]
        second = distances[:, 1:].min(axis=1, initial=np.inf)
        leads = self._leads(shapes, targets[:, 0], distances[:, 0], second)
        leads[(rival >= 0) & (rival != targets[:, 0])] = 0
        rows = zip(
            zip(examples.tolist(), targets.tolist(), bits.tolist(), strict=True),
            np.isfinite(distances).sum(axis=1).tolist(),
            (distances == distances[:, :1]).sum(axis=1).tolist(),
            (second - distances[:, 0]).tolist(),
            map(Evidence, leads.tolist()),
            self._poses(shapes),
            self._inks.negative[self.rows[shapes]].tolist(),
            found.codes[shapes],
            strict=True,
        )
        matches = []
        for columns, classes, winners, margin, evidence, pose, negative, code in rows:
            candidates = tuple(map(Candidate, *columns, [pose] * classes))
            ranking = Ranking(candidates, winners, round(margin) if classes > 1 else None)
            matches.append(
                Match("strokes", ranking.with_evidence(evidence), LIMITS, negative, code=code)
            )
        return matches

    def _leads(self, shapes: Array, winners: Array, best: Array, second: Array) -> Array:
        index = self._index
        agree = index.targets[self._found.examples[shapes]] == winners[:, None]
        backers = np.cumprod(agree, axis=1).sum(axis=1)
        ratios = best / np.minimum(second, UNRELATED).clip(1e-9)
        if self._inks.shape == index.frame and not index.of_photographs:
            # Scaling hides what best tells s from 5 and z from 2.
            known, heights = index.ink_heights, self.boxes.height[shapes]
            ratios[
                (heights < USUAL_HEIGHT * known.min()) | (USUAL_HEIGHT * heights > known.max())
            ] *= 2
        return np.asarray(1 - ratios + SURE_RATIO_A_VOTE * np.maximum(backers - 1, 0))

    def _poses(self, shapes: Array) -> Pose:
        """Say where the stored pattern belongs: over the shape, or as stored if that is near."""
        index, picture, seen = self._index, self._inks.shape, self.boxes.take(shapes)
        stored = index.ink_boxes(self.best[shapes])
        reach = np.divide(picture[::-1] * 2, 4)[:, None]
        near = (np.abs(np.subtract(stored, seen)) <= reach).all(axis=0) & (picture == index.frame)
        over_all = Pose.upright(scale=np.divide(picture, index.frame)[::-1])
        poses = alignment.scaled_onto(stored, seen)
        poses.matrix[near | index.of_photographs] = over_all.matrix
        return poses
