"""A model's examples as shapes: a shortlist by stroke code, then an elastic comparison."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words
from nnrecall.engines.search import PatternIndex
from nnrecall.model.index import Index
from nnrecall.vision import strokes
from nnrecall.vision.elastic import elastic_distances
from nnrecall.vision.ink import despeckle, shaded
from nnrecall.vision.paper import has_dark_paper

CODE_WORDS = -(-strokes.CODE_BITS // 64)
SHORTLIST = 16
VOTERS = 6  # examples of one class that can reach the shortlist
SHARPNESS = 6  # examples vote with their distance to this negative power
SECOND_LOOK_RATIO = 0.7  # a closer race is run again with the picture in other poses
SECOND_LOOKS = 4  # examples that take part in it


class Shortlist(NamedTuple):
    """For each shape, the examples with the nearest codes: arrays of (shapes, places)."""

    squares: Array
    codes: Words
    """These two are the shapes' own, one a row."""
    examples: Array
    bits: Array
    """Those in which the codes differ."""
    elastic: Array
    distances: Array
    """Each class's elastic distance, in the place of its best example; elsewhere, infinity."""

    @property
    def best(self) -> Array:
        best: Array = self.examples[np.arange(len(self.examples)), self.distances.argmin(axis=1)]
        return best

    def take(self, rows: Array) -> "Shortlist":
        return Shortlist(*(each[rows] for each in self))


class ShapeIndex:
    def __init__(self, index: Index, codes: Words | None = None) -> None:
        self._index, self._examples, self._codes = index, index.examples, codes

    @property
    def codes(self) -> Words:
        """The examples' stroke codes."""
        if self._codes is None:
            codes = np.empty((len(self._examples), CODE_WORDS), dtype=np.uint64)
            for batch in self._examples.by_shape(np.arange(len(codes))):
                codes[batch] = strokes.codes(self.stored_squares(batch))
            self._codes = codes
        return self._codes

    @property
    def has_small_classes(self) -> bool:
        """Whether examples are so few that other poses of a shape should stand in for more."""
        return len(self._examples) < VOTERS * len(self._examples.classes)

    def squares(self, clean: Mask, ink: Mask, greys: Grey) -> Array:
        """Bring pictures into the standard square. `clean` is their ink without the specks."""
        if self._index.of_photographs:
            return strokes.standard_photographs(greys)
        return strokes.standard_drawings(shaded(clean, ink, greys))

    def shortlist(self, squares: Array, classes: int, skip: Array) -> Shortlist:
        """Compare shapes with the examples, of at least so many classes, but for those to skip."""
        codes = strokes.codes(squares)
        bits, examples = self._search.nearest(codes, max(SHORTLIST, VOTERS * classes), skip=skip)
        elastic = self._elastic(squares, examples)
        distances = _vote(self._examples.targets[examples], elastic)
        return Shortlist(squares, codes, examples, bits, elastic, distances)

    def looked_again(self, found: Shortlist) -> Shortlist:
        """Where classes are small, run close races again with the shapes in other poses."""
        if found.distances.shape[1] < 2 or not self.has_small_classes:
            return found
        best, second = np.sort(found.distances, axis=1)[:, :2].T
        if not len(rows := np.flatnonzero(best > SECOND_LOOK_RATIO * second)):
            return found
        close, distances = found.take(rows), found.distances.copy()
        poses = strokes.other_poses(close.squares)
        leading = close.elastic.argsort(axis=1).argsort(axis=1) < SECOND_LOOKS
        looked_at = np.tile(np.where(leading, close.examples, -1), (len(poses), 1))
        again = self._elastic(np.concatenate(poses), looked_at).reshape(-1, *leading.shape)
        least = np.minimum(close.elastic, again.min(axis=0))
        distances[rows] = _vote(self._examples.targets[close.examples], least)
        return found._replace(distances=distances)

    def stored_squares(self, which: Array) -> Array:
        """Return the squares of examples that have one shape."""
        ink = self._index.to_ink(self._examples.patterns(which))
        ink ^= has_dark_paper(~ink, border_share=1)[:, None, None]  # a negative among the rest
        return self.squares(despeckle(ink)[0], ink, self._examples.greys(which))

    def posed_codes(self, which: Array) -> Words:
        """Return the stroke codes of some examples in other poses: (poses, examples, words)."""
        batches = list(self._examples.by_shape(which))
        poses = [strokes.other_poses(self.stored_squares(which[batch])) for batch in batches]
        codes = np.array([strokes.codes(pose) for pose in np.concatenate(poses, axis=1)])
        return codes[:, np.argsort(np.concatenate(batches))]

    @cached_property
    def _search(self) -> PatternIndex:
        """The codes, with each class cut into `VOTERS` groups."""
        targets = self._examples.targets
        share = self._examples.ranks * VOTERS // np.bincount(targets)[targets]
        return PatternIndex(self.codes, targets * VOTERS + share)

    def _elastic(self, squares: Array, examples: Array) -> Array:
        listed = examples >= 0
        pairs = np.stack([np.nonzero(listed)[0], examples[listed]], axis=1)
        stored, distances = self._planes(pairs[:, 1]), np.full(examples.shape, np.inf)
        distances[listed] = elastic_distances(strokes.planes(squares), stored, pairs)
        return distances

    def _planes(self, needed: Array) -> Array:
        """Return the fine planes of all examples, of which those `needed` are surely filled in."""
        planes, ready = self._plane_store
        wanted = np.zeros(len(ready), dtype=bool)
        wanted[needed] = True
        missing = np.flatnonzero(wanted & ~ready)
        for places in self._examples.by_shape(missing):
            planes[missing[places]] = strokes.planes(self.stored_squares(missing[places]))
        ready[missing] = True
        return planes

    @cached_property
    def _plane_store(self) -> tuple[Array, Mask]:
        shape = len(self._examples), strokes.DIRECTIONS, strokes.FINE, strokes.FINE
        return np.empty(shape, dtype=np.uint8), np.zeros(shape[0], dtype=bool)


def _vote(targets: Array, distances: Array) -> Array:
    """Return a soft minimum of each class's distances, so that several near examples count."""
    same_class = targets[:, :, None] == targets[:, None, :]
    weights = np.maximum(distances, 1e-3) ** -float(SHARPNESS)
    pooled = np.maximum((same_class * weights[:, None, :]).sum(axis=2), 1e-300) ** (-1 / SHARPNESS)
    best_of_class = np.where(same_class, distances[:, None, :], np.inf).argmin(axis=2)
    speaks = (best_of_class == np.arange(targets.shape[1])) & np.isfinite(distances)
    return np.where(speaks, np.where(distances == 0, 0, pooled), np.inf)
