"""A model's examples as shapes: a shortlist by stroke code, then an elastic comparison."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words, grouped, pack, spans, unpack
from nnrecall.compiled import across_threads
from nnrecall.engines.nearest import PatternIndex
from nnrecall.image import strokes, turns
from nnrecall.image.despeckling import despeckle, shaded
from nnrecall.image.paper import has_dark_paper
from nnrecall.image.pose import Pose
from nnrecall.image.turns import Turns
from nnrecall.model.index import SAMPLE, Index
lazy from nnrecall.image import framing
lazy from nnrecall.image.descriptors import Shown, descriptor
lazy from nnrecall.image.elastic import elastic_distances
lazy from nnrecall.image.framing import Framing
lazy from nnrecall.model.views import Basis, Opinions, View

CODE_WORDS = -(-strokes.CODE_BITS // 64)
CODE_SHAPE = len(strokes.THERMOMETER), strokes.DIRECTIONS, strokes.COARSE, strokes.COARSE
PLANES_SHAPE = strokes.DIRECTIONS, strokes.FINE, strokes.FINE
SHORTLIST = 16
VOTERS = 6  # examples of one class that can reach the shortlist
SHARPNESS = 6  # examples vote with their distance to this negative power
CLOSE_RACE = 0.3  # with a smaller lead, it is run again with the picture in other poses
SECOND_LOOKS = 4  # examples that take part in it
SHARP = 10.0  # log odds, for each factor of e by which a class is nearer than another
LEAD = 0.27  # the share by which a sure winner is nearer than all other classes
NOMINATED = 5  # classes that the views add to the shortlist
UNIT = 1000  # an ordinary elastic distance
TILT = 60  # degrees

type Views = Sequence[View]
type Learned = Basis | None


class Mixture(NamedTuple):
    """What the elastic distance counts for, and the views beside it."""

    strokes: float = SHARP
    views: Views = ()
    basis: Learned = None
    slack: float = 1
    """By so much a shape may exceed the limit of its strokes, if the other views fit."""

    @property
    def all(self) -> Array:
        return np.array([self.strokes, *(view.weight for view in self.views)])

    @property
    def go_by_ink(self) -> bool:
        """Whether ink and paper have most of the say, and not the greys."""
        return sum(view.share for view in self.views if not descriptor(view.name).OF_INK) < 0.5


class Shortlist(NamedTuple):
    """For each shape, the nearest examples: arrays of (shapes, places)."""

    squares: Array
    """The shape's own, one for each base of the turns."""
    start: Array
    """The angle from which those count."""
    codes: Words
    """The shape's own, in the pose of the nearest."""
    examples: Array
    poses: Array
    """The number of the turn in which the shape meets each."""
    bits: Array
    """Those in which the codes differ."""
    elastic: Array
    scores: Array
    nearest: Array
    """What each view, in a last axis, makes of each one's class: see `Opinions`."""
    distances: Array
    """Each class's distance, in the place of its best example; elsewhere, infinity."""

    @property
    def best(self) -> Array:
        return self.at_best(self.examples)

    def at_best(self, values: Array) -> Array:
        return values[np.arange(len(values)), self.distances.argmin(axis=1)]

    def take(self, rows: Array) -> Shortlist:
        return Shortlist(*(each[rows] for each in self))


class ShapeIndex:
    """`poses` says how far a shape may be turned either way, and whether it may be mirrored."""

    def __init__(
        self,
        index: Index,
        poses: tuple[float, bool] = (0, False),
        saved: Mapping[str, Array] | None = None,
    ) -> None:
        self.index, self._examples, self.poses = index, index.examples, poses
        self._codes = saved.get("codes") if saved else None
        if saved and "planes" in saved:
            self._store = saved["planes"], saved["angles"]
        self._scarcity = min(VOTERS * len(self._examples.classes) / len(index), 1)
        """From 0 to 1: how far other poses of a shape must stand in for more examples."""
        self.upright, self._turns = not any(poses), Turns.of(*poses, self._scarcity)
        self.weights = Mixture()

    @property
    def codes(self) -> Words:
        """The examples' stroke codes."""
        if self._codes is None:
            codes = np.empty((len(self._examples), CODE_WORDS), dtype=np.uint64)
            planes, angles = self._store

            def describe(span: slice) -> None:
                for which, pictures in self.pictures(np.arange(span.start, span.stop)):
                    squares, angles[which] = self._turned_squares(pictures, np.zeros(1))
                    codes[which], planes[which] = strokes.codes_and_planes(squares[:, 0])

            across_threads(describe, len(codes), grain=500)
            self._codes = codes
        return self._codes

    def arrays(self) -> dict[str, Array]:
        """Return what is worth saving: a large job would spend half its time on making it again."""
        codes, (planes, angles) = self.codes, self._stored(np.arange(len(self._examples)))
        return {"codes": codes, "planes": planes, "angles": angles}

    @cached_property
    def tilted(self) -> ShapeIndex:
        """The examples as a model would see them that admits far more of a turn."""
        return ShapeIndex(self.index, (TILT, False))

    def prepared(self, clean: Mask, ink: Mask, greys: Grey) -> Array:
        """Return what is described: greys, or the density of the `clean` ink, without specks."""
        if not self.index.of_photographs:
            return shaded(clean, ink, greys)
        shapes = self._examples.shapes  # of one size, they say how another is to be framed
        reframed = (shapes == shapes[0]).all() and (shapes[0] != greys.shape[1:]).any()
        return framing.squared(self._framed(greys)) if reframed else greys

    def prepared_from(self, light: Mask, greys: Grey) -> Array:
        ink = self.index.to_ink(light)
        return self.prepared(despeckle(ink)[0], ink, greys)

    def pictures(self, which: Array) -> Iterator[tuple[Array, Array]]:
        """Yield some examples in batches: their numbers, and their `prepared` pictures."""
        return (each[:2] for each in self.pictures_and_greys(which))

    def pictures_and_greys(self, which: Array) -> Iterator[tuple[Array, Array, Grey]]:
        for places in self._examples.by_shape(which):
            light = self._examples.patterns(some := which[places])
            greys = self._examples.greys(some)
            negative = has_dark_paper(~self.index.to_ink(light), border_share=1)[:, None, None]
            if not self.index.of_photographs:  # a negative among the rest
                light, greys = light ^ negative, np.where(negative, 255 - greys, greys)
            yield some, self.prepared_from(light, greys), greys

    def squares(self, pictures: Array) -> Array:
        """Bring prepared pictures into the standard square, posed as the examples are."""
        return self._turned_squares(pictures, np.zeros(1))[0][:, 0]

    def described(self, names: Sequence[str], pictures: Array, greys: Grey) -> list[Array]:
        """Return each descriptor's vectors. Pictures of another size get the examples' margins."""
        parts = []
        for some in spans(len(pictures), max(pictures[0].size, framing.SIDE**2), 1 << 17):
            shown = Shown(pictures[some], partial(self._framed, greys[some]))
            parts.append([descriptor(name).describe(shown) for name in names])
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def shortlist(
        self, pictures: Array, classes: int, skip: Array, greys: Grey | None = None
    ) -> Shortlist:
        """Compare prepared pictures with the examples of at least so many classes.

        Without their `greys`, the strokes alone count.
        """
        squares, start = self._turned_squares(pictures, self._turns.bases)
        codes, planes = strokes.codes_and_planes(np.concatenate(squares.swapaxes(0, 1)))
        planes = planes.reshape(-1, len(squares), *PLANES_SHAPE).swapaxes(0, 1)
        codes, count = self._in_every_pose(codes, len(squares)), max(SHORTLIST, VOTERS * classes)
        examples, poses, bits = self._nearest_codes(codes, count, skip)
        scores = nearest = np.zeros((*examples.shape, 0))
        if self.weights.views and greys is not None:
            examples, scores, nearest = self._with_views(pictures, greys, examples, skip)
            apart = np.array(
                [
                    np.bitwise_count(each[:, None] ^ self.codes[examples]).sum(axis=2)
                    for each in codes
                ]
            )
            poses, bits = apart.argmin(axis=0), apart.min(axis=0).astype(int)
        elastic = self._elastic(self._in_poses(planes, poses), examples)
        found = Shortlist(
            squares, start, codes[0], examples, poses, bits, elastic, scores, nearest, elastic
        )
        found = found._replace(distances=self._voted(found, elastic))
        return found._replace(codes=codes[found.at_best(poses), np.arange(len(examples))])

    def looked_again(self, found: Shortlist) -> Shortlist:
        """Run close races again with the shapes in other poses."""
        if found.distances.shape[1] < 2:
            return found
        best, second = np.sort(found.distances, axis=1)[:, :2].T
        if not len(rows := np.flatnonzero(best > (1 - CLOSE_RACE * self._scarcity) * second)):
            return found
        close, elastic = found.take(rows), found.elastic.copy()
        leading = self._mixed(close, close.elastic).argsort(axis=1).argsort(axis=1) < SECOND_LOOKS
        squares, numbers = self._in_poses(close.squares, close.poses * leading, directed=False)
        others = strokes.other_poses(squares)
        numbers = np.concatenate([numbers + len(squares) * each for each in range(len(others))])
        looked_at = np.tile(np.where(leading, close.examples, -1), (len(others), 1))
        again = self._elastic((strokes.planes(np.concatenate(others)), numbers), looked_at)
        elastic[rows] = np.minimum(close.elastic, again.reshape(-1, *leading.shape).min(axis=0))
        return found._replace(elastic=elastic, distances=self._voted(found, elastic))

    def by_strokes(self, found: Shortlist) -> Array:
        """Return the classes' elastic distances, in the places of their best examples."""
        return _vote(self._examples.targets[found.examples], found.elastic)

    def evidence(self, found: Shortlist) -> Array:
        """Return what the weights multiply, in a last axis."""
        distances = self.by_strokes(found).clip(1, 1e9)
        return np.dstack([-np.log(distances / UNIT), found.scores])

    def misfits(self, found: Shortlist, limits: Array) -> Array:
        """Return each class's distance in units of its limit, as a geometric mean of all views.

        Those have learned what parts the classes, so it is the strokes that best know a stranger.
        """
        views = self.weights.views[: found.nearest.shape[2]]
        shares, reaches = np.array([(x.share, x.reach) for x in views]).reshape(-1, 2).T
        strokes = self.by_strokes(found) / limits[self._examples.targets[found.examples]]
        by_views = ((found.nearest / reaches) ** shares).prod(axis=2)
        misfits: Array = strokes ** (1 - shares.sum()) * by_views
        return misfits.clip(strokes / self.weights.slack)

    def turns_of(self, found: Shortlist, places: Array) -> Pose:
        """Return how the example in one place of each row is turned, to lie like the shape."""
        rows = np.arange(len(places))
        seen = Pose.turned(found.start) @ self._turns.pose(found.poses[rows, places])
        examples = found.examples[rows, places]
        return seen @ Pose.turned(-self._stored(examples)[1][examples])

    def posed_codes(self, which: Array) -> Words:
        """Return the stroke codes of some examples in other poses: (poses, examples, words)."""
        numbers, squares = zip(
            *((i, self.squares(each)) for i, each in self.pictures(which)), strict=True
        )
        codes = np.array(
            [strokes.codes(each) for each in strokes.other_poses(np.concatenate(squares))]
        )
        return codes[:, np.concatenate(numbers).argsort()]

    def _turned_squares(self, pictures: Array, degrees: Array) -> tuple[Array, Array]:
        turn, upright = self.poses[0], np.zeros(len(pictures))
        if self.index.of_photographs:
            squares = strokes.standard_photographs(pictures)
            return turns.turned_squares(squares, degrees) if turn else squares[:, None], upright
        if turn:
            return turns.round_drawings(pictures, degrees, on_axis=turn >= 180)
        return strokes.standard_drawings(pictures)[:, None], upright

    def _in_every_pose(self, codes: Words, shapes: int) -> Words:
        """Turn the codes of all bases, one after another, into those of (poses, shapes, words)."""
        if not self.upright:
            cells, ways = unpack(codes, *CODE_SHAPE), self._turns.table[:: len(codes) // shapes, :2]
            codes = np.concatenate([pack(turns.reordered(cells, *way)) for way in ways])
        return codes.reshape(-1, shapes, CODE_WORDS)

    def _nearest_codes(self, codes: Words, count: int, skip: Array) -> tuple[Array, Array, Array]:
        """Return the nearest examples, each in its best pose, and the bits in which they differ."""
        found = self._search.nearest(np.concatenate(codes), count, skip=np.tile(skip, len(codes)))
        if self.upright:
            return found.index, np.zeros_like(found.index), found.distance
        bits, examples = (np.hstack(np.split(each, len(codes))) for each in found)
        order = np.lexsort([bits, examples])
        repeated = np.diff(np.take_along_axis(examples, order, axis=1), prepend=-2) == 0
        np.put_along_axis(
            examples, order, np.where(repeated, -1, np.take_along_axis(examples, order, 1)), 1
        )
        places = np.lexsort([bits, examples < 0])[:, : (width := found.index.shape[1])]
        return (
            np.take_along_axis(examples, places, 1),
            places // width,
            np.take_along_axis(bits, places, 1),
        )

    def _with_views(
        self, pictures: Array, greys: Grey, examples: Array, skip: Array
    ) -> tuple[Array, Array, Array]:
        """Add an example of each class that the views favour, and say what they make of all."""
        _, views, basis, _ = self.weights
        assert basis is not None
        vectors = self.described([view.name for view in views], pictures, greys)
        opinions = Opinions.of(views, vectors, basis, self._examples.targets, skip)
        favoured = np.argsort(-opinions.scores @ self.weights.all[1:], axis=1, kind="stable")
        more = np.take_along_axis(opinions.examples, favoured[:, :NOMINATED], axis=1)
        more[(more[:, :, None] == examples[:, None]).any(axis=2)] = -1
        examples = np.hstack([examples, more])
        classes = np.arange(len(examples))[:, None], self._examples.targets[examples]
        return examples, opinions.scores[classes], opinions.nearest[classes]

    def _mixed(self, found: Shortlist, elastic: Array) -> Array:
        """Return distances that fall by a factor of e for each `SHARP` log odds."""
        weights = (
            self.weights.all
            if found.scores.shape[2] == len(self.weights.views)
            else np.array([SHARP])
        )
        mixed = (
            UNIT
            * (elastic / UNIT) ** (weights[0] / SHARP)
            * np.exp(-found.scores @ weights[1:] / SHARP)
        )
        return np.where(np.isfinite(elastic) & (elastic > 0), mixed, elastic)

    def _voted(self, found: Shortlist, elastic: Array) -> Array:
        return self._mixed(found, _vote(self._examples.targets[found.examples], elastic))

    def _framed(self, greys: Grey) -> Iterable[Grey]:
        as_taught = (self._examples.shapes == greys.shape[1:]).all()
        return greys if as_taught else self._framing.applied(greys)

    @cached_property
    def _framing(self) -> Framing:
        return Framing.of(x for *_, x in self.pictures_and_greys(self._examples.spread(SAMPLE)))

    @cached_property
    def _search(self) -> PatternIndex:
        """The codes, with each class cut into `VOTERS` groups."""
        targets = self._examples.targets
        share = self._examples.ranks * VOTERS // np.bincount(targets)[targets]
        return PatternIndex(self.codes, targets * VOTERS + share)

    def _in_poses(self, bases: Array, poses: Array, directed: bool = True) -> tuple[Array, Array]:
        """Return each shape in each pose that is wanted of it, and where to find those."""
        rows, table = np.arange(len(poses))[:, None], self._turns.table
        if self.upright:
            return bases[:, 0], np.broadcast_to(rows, poses.shape)
        wanted, numbers = np.unique(rows * len(table) + poses, return_inverse=True)
        (mirrored, quarters, base), row = table[wanted % len(table)].T, wanted // len(table)
        posed = bases[row, base]
        for places in grouped((mirrored + 2 * quarters).tolist()):
            way = mirrored[places[0]], quarters[places[0]]
            posed[places] = turns.reordered(posed[places], *way, directed)
        return posed, numbers.reshape(poses.shape)

    def _elastic(self, asked: tuple[Array, Array], examples: Array) -> Array:
        (planes, numbers), listed = asked, examples >= 0
        pairs = np.column_stack([numbers[listed], examples[listed]])
        distances = np.full(examples.shape, np.inf)
        distances[listed] = elastic_distances(planes, self._stored(pairs[:, 1])[0], pairs)
        return distances

    def _stored(self, needed: Array) -> tuple[Array, Array]:
        """Return the fine planes and the angles of all examples. Fill in any that are `needed`."""
        planes, angles = self._store
        wanted = np.zeros(len(angles), dtype=bool)
        wanted[needed] = True
        for which, pictures in self.pictures(np.flatnonzero(wanted & np.isnan(angles))):
            squares, start = self._turned_squares(pictures, np.zeros(1))
            planes[which], angles[which] = strokes.planes(squares[:, 0]), start
        return planes, angles

    @cached_property
    def _store(self) -> tuple[Array, Array]:
        count = len(self._examples)
        return np.empty((count, *PLANES_SHAPE), dtype=np.uint8), np.full(count, np.nan)


def _vote(targets: Array, distances: Array) -> Array:
    """Return a soft minimum of each class's distances, so that several near examples count."""
    same_class = targets[:, :, None] == targets[:, None, :]
    weights = np.maximum(distances, 1e-3) ** -float(SHARPNESS)
    pooled = np.maximum((same_class * weights[:, None, :]).sum(axis=2), 1e-300) ** (-1 / SHARPNESS)
    best_of_class = np.where(same_class, distances[:, None, :], np.inf).argmin(axis=2)
    speaks = (best_of_class == np.arange(targets.shape[1])) & np.isfinite(distances)
    return np.where(speaks, np.where(distances == 0, 0, pooled), np.inf)
