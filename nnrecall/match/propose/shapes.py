"""A picture as a redrawn shape, compared on its strokes."""

from collections.abc import Collection, Iterator

import numpy as np

from nnrecall.arrays import Array, Mask, Words
from nnrecall.image import alignment
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.filters import border
from nnrecall.image.marks import is_blot
from nnrecall.image.pose import Pose
from nnrecall.image.turns import Moments
from nnrecall.match import residuals
from nnrecall.match.batch import Inks, Pictures
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.match.verdict import Evidence, excess
from nnrecall.model.shape_index import LEAD, SHARP, Shortlist
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.match.propose import turning

LEAD_A_VOTE = 0.02  # each further example that beats that class counts for this much
NEGATIVE, PAPERLESS = 1.25, 4  # times the distance: for a negative, and for ink all round
SLANT = 0.2  # more than its example has, and a shape may be another class that is turned
NEAR_COPY = 800  # the elastic distance within which a shape may be a copy that was taken anew
TURNED_GUESSES = 4  # examples that are tried as copies of a speckled shape
NEAR = 0.25  # of the frame: a shape whose sides are this near the example's is restored as stored


class Shapes:
    """The inks that are shapes, in `rows`, each with its box and its `best` example."""

    def __init__(
        self, model: TrainedModel, pictures: Pictures, inks: Inks, is_shape: Mask, top: int
    ) -> None:
        self._model, self._index, self._inks = model, model.index, inks
        wanted = is_shape[inks.picture] & inks.clean.any(axis=(1, 2))
        self.rows = rows = np.flatnonzero(wanted & ~(inks.negative & model.index.of_photographs))
        if len(rows):
            clean, greys = inks.clean[rows], pictures.greys[inks.picture[rows]]
            self._limits = model.limits  # which chooses the descriptors, if the file had none
            self._prepared = model.shapes.prepared(clean, inks.ink[rows], greys)
            greys = np.where(inks.negative[rows, None, None], 255 - greys, greys)
            self._found = model.shapes.shortlist(self._prepared, top, inks.skip[rows], greys)
            self.boxes, self.best = ink_boxes(clean), self._found.best

    def usual_code(self, picture: int, copy: Match) -> Words | None:
        """Return the stroke code of a copy, if examples have shown its class to vary so much."""
        inks, target = self._inks, copy.ranking.best.target
        own = (inks.picture[self.rows] == picture) & (inks.negative[self.rows] == copy.negative)
        if not own.any() or self._index.targets[self.best[row := own.argmax()]] != target:
            return None
        usual = self._limits.distances[target] * self._index.trust[target]
        return self._found.codes[row] if self._found.elastic[row].min() < usual else None

    def matches(self, settled: Collection[int]) -> dict[int, Match]:
        """Return the match of each picture that is not `settled`, in its better polarity."""
        pictures = self._inks.picture[self.rows]
        wanted = np.flatnonzero([picture not in settled for picture in pictures.tolist()])
        if not len(wanted) or not len(wanted := wanted[self.best[wanted] >= 0]):
            return {}
        found = self._model.shapes.looked_again(self._found.take(wanted))
        # A filled box is an empty one in negative. The better polarity has the other for a rival.
        negative, ink = self._inks.negative[self.rows[wanted]], self._inks.ink[self.rows[wanted]]
        paperless = border(ink).all(axis=1)
        on_paper = border(self._index.ink(found.best[paperless])).mean(axis=1) < 0.5
        paperless[paperless] = negative[paperless] | on_paper
        factors = np.where(paperless, PAPERLESS, np.where(negative, NEGATIVE, 1))
        costs = found.distances.min(axis=1) * factors
        chosen: dict[int, int] = {}
        other, targets = np.full(len(wanted), np.inf), self._index.targets[found.best]
        for place in np.argsort(costs, kind="stable").tolist():
            first = chosen.setdefault(int(pictures[wanted[place]]), place)
            if targets[first] != targets[place]:
                other[first] = costs[place] / factors[first]
        places = np.array([*chosen.values()])
        matches = self._matches(wanted[places], found.take(places), other[places])
        return dict(zip(chosen, matches, strict=True))

    def _matches(self, shapes: Array, found: Shortlist, other: Array) -> list[Match]:
        order = np.argsort(found.distances, axis=1, kind="stable")
        distances, examples, bits = (
            np.take_along_axis(each, order, axis=1)
            for each in (found.distances, found.examples, found.bits)
        )
        targets, second = self._index.targets[examples], distances[:, 1:].min(1, initial=np.inf)
        rows = zip(
            zip(examples.tolist(), targets.tolist(), bits.tolist(), strict=True),
            np.isfinite(distances).sum(axis=1).tolist(),
            (distances == distances[:, :1]).sum(axis=1).tolist(),
            (second - distances[:, 0]).tolist(),
            self._evidence(shapes, found, _together(np.column_stack([distances[:, 1:], other]))),
            self._poses(shapes, found.best)
            if self._model.shapes.upright
            else self._turned(shapes, found),
            self._inks.negative[self.rows[shapes]].tolist(),
            found.codes,
            found.at_best(found.elastic).tolist(),
            strict=True,
        )
        matches = []
        for columns, classes, winners, margin, evidence, pose, negative, code, near in rows:
            candidates = tuple(map(Candidate, *columns, [pose] * classes))
            ranking = Ranking(candidates, winners, round(margin) if classes > 1 else None)
            ranking = ranking.with_evidence(evidence)
            rough = near < NEAR_COPY and winners == 1
            matches.append(
                Match("strokes", ranking, negative=negative, code=code, rough=rough, elastic=near)
            )
        return matches

    def _evidence(self, shapes: Array, found: Shortlist, second: Array) -> list[Evidence]:
        index, inks, rows = self._index, self._inks, self.rows[shapes]
        winners, distances = index.targets[found.best], found.distances.min(axis=1)
        agree = (index.targets[found.examples] == winners[:, None]) & (found.examples >= 0)
        weights, limits = self._model.shapes.weights, np.array(self._limits.distances)
        backers = np.maximum(np.cumprod(agree, axis=1).sum(axis=1) - 1, 0) * (not weights.views)
        leads = 1 - distances / np.maximum(second, 1e-9) + LEAD_A_VOTE * backers
        misfits = found.at_best(self._model.shapes.misfits(found, limits))
        if index.of_photographs:
            return list(map(_weighed, leads.tolist(), misfits.tolist()))
        clean = inks.clean[rows]
        leads[is_blot(clean)] = 0  # blank paper with a blot on it is as good an account
        leads[is_blot(stored := index.ink(found.best))] = 0  # a dash has no strokes to tell it by
        if self._model.shapes.upright:
            slants = abs(Moments.of(clean).slant - Moments.of(stored).slant)
            if (ask := (slants * (1 - index.trust[winners]) > SLANT) & (leads > 0)).any():
                apart = (misfits * limits[winners])[ask]
                leads[ask] *= ~self._another_turned(shapes[ask], winners[ask], apart)
        # Its size may be meant in pixels, or as a share of the picture.
        sizes, zoom = self.boxes.size[shapes].max(axis=1), alignment.fitted(index.frame, inks.shape)
        either = np.stack([sizes, sizes / zoom.scale[0]])
        strictness = self._limits.strictness(index, winners, either).min(axis=0)
        alike = np.where(agree, found.examples, found.best[:, None])
        left_over = residuals.beside_shapes(
            index, inks.ink[rows], clean, alike, self._model.settings.turn > 0
        )
        misfits *= strictness
        left_over = np.where(weights.go_by_ink, left_over, -np.inf)
        return list(map(_weighed, leads.tolist(), misfits.tolist(), left_over.tolist()))

    def _another_turned(self, shapes: Array, winners: Array, misfits: Array) -> Mask:
        """Tell the shapes that fit another class better once turned, as a tilted b fits a p."""
        skip = self._inks.skip[self.rows[shapes]]
        found = self._model.shapes.tilted.shortlist(self._prepared[shapes], 1, skip)
        another = self._index.targets[found.best] != winners
        return np.asarray(another & (found.distances.min(axis=1) < misfits))

    def turned_guesses(self) -> Iterator[tuple[Array, Array, Pose]]:
        """Yield inks, examples and poses of copies. Among many hands, only specks hint at one."""
        if self._model.shapes.upright or not len(self.rows):
            return
        speckled = self._inks.speckled[self.rows]
        shapes = np.flatnonzero(speckled | (self._found.elastic.min(axis=1) < NEAR_COPY))
        for places in self._found.elastic.argsort(axis=1, kind="stable").T[:TURNED_GUESSES]:
            if len(shapes):
                poses = self._turned(shapes, self._found.take(shapes), places[shapes], exactly=True)
                yield self.rows[shapes], self._found.examples[shapes, places[shapes]], poses
            shapes = np.flatnonzero(speckled)  # a clean shape gets only the first guess

    def _turned(
        self, shapes: Array, found: Shortlist, places: Array | None = None, exactly: bool = False
    ) -> Pose:
        index, rows = self._index, self.rows[shapes]
        places = found.distances.argmin(axis=1) if places is None else places
        examples = found.examples[np.arange(len(rows)), places]
        turns = self._model.shapes.turns_of(found, places)
        if index.of_photographs:
            middle = np.divide(index.frame[::-1], 2)
            return (
                alignment.stretched(index.frame, self._inks.shape)
                @ Pose.upright(middle)
                @ turns
                @ Pose.upright(-middle)
            )
        poses = turning.laid_over(index, examples, turns, self._inks.clean[rows])
        return turning.refined(index, examples, poses, self._inks.ink[rows]) if exactly else poses

    def _poses(self, shapes: Array, examples: Array) -> Pose:
        """Say where the stored pattern belongs: over the shape, or as stored if that is near."""
        index, picture, seen = self._index, self._inks.shape, self.boxes.take(shapes)
        stored = index.ink_boxes(examples)
        reach = NEAR * np.tile(picture[::-1], 2)[:, None]
        near = (np.abs(np.subtract(stored, seen)) <= reach).all(axis=0) & (picture == index.frame)
        poses = alignment.scaled_onto(stored, seen)
        poses.matrix[near | index.of_photographs] = alignment.stretched(index.frame, picture).matrix
        return poses


def _together(distances: Array) -> Array:
    """Return the distance of one rival that is as likely as all of each row."""
    together: Array = (distances.clip(1e-9) ** -SHARP).sum(axis=1).clip(1e-300) ** (-1 / SHARP)
    return together


def _weighed(lead: float, misfit: float, left_over: float = -np.inf) -> Evidence:
    """Take the share by which the winner is nearer, and its distance in units of its limit."""
    return Evidence(left_over, misfit=excess(misfit, 1), rival=SHARP * excess(1 - lead, 1 - LEAD))
