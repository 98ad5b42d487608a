"""What a network that learns is taught, and how a picture is shown to it afterwards."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words, bipolar, repeats, spans, unpack
from nnrecall.engines.base import Engine
from nnrecall.image.strokes import CODE_BITS
from nnrecall.model.index import Index
from nnrecall.model.shape_index import ShapeIndex

type Features = Literal["pixels", "strokes", "damage", "glyphs"]
"""The examples as they are; their stroke codes; damaged copies of them; a font's codes."""

# A network gains more from fresh copies than from seeing the same ones again.
COPIES, COPY_EPOCHS = 10_000, 4
FLIPPED = 0.25  # a little more than is usual, which leaves a margin
POSED = 6  # examples of each class are also taught leant and turned
MOST_WATCHED = 2048  # pixels


class TrainingSet(NamedTuple):
    samples: Array
    targets: Array


class TrainingSets:
    def __init__(self, index: Index, shapes: ShapeIndex) -> None:
        self._index, self._shapes = index, shapes
        self.with_views = True
        """False where a network was stored that has learned the strokes alone."""

    def of(self, engine: Engine, features: Features, which: Array) -> TrainingSet:
        """Return what an engine learns some examples from."""
        samples, targets = [self.plain(features, which)], self._index.targets[which]
        if features == "strokes" and engine.needs_labels:
            first = np.flatnonzero(repeats(targets) < POSED)
            posed = self._shapes.posed_codes(which[first])
            samples += [
                np.where(self.of_views, samples[0][first], self.samples(features, x)) for x in posed
            ]
            targets = np.append(targets, np.tile(targets[first], len(posed)))
        return TrainingSet(np.concatenate(samples) if len(samples) > 1 else samples[0], targets)

    def plain(self, features: Features, which: Array) -> Array:
        """Return some examples as samples."""
        stored = self._shapes.codes if features == "strokes" else self._index.pixels.patterns
        samples = self.samples(features, stored[which])
        if features == "strokes" and self.of_views.any():
            for places in self._index.examples.by_shape(which):
                ((_, pictures, greys),) = self._shapes.pictures_and_greys(which[places])
                samples[np.ix_(places, self.of_views)] = self.view_bits(pictures, greys)
        return samples

    @property
    def of_views(self) -> Mask:
        """The units of a stroke code that the views take over, as their shares say."""
        taken = sum(self._bit_counts)
        return np.diff(np.arange(CODE_BITS + 1) * taken // CODE_BITS) > 0

    def view_bits(self, pictures: Array, greys: Grey) -> Array:
        """Return those units for `prepared` pictures."""
        views = self._shapes.weights.views
        vectors = self._shapes.described([view.name for view in views], pictures, greys)
        parts = zip(views, vectors, self._bit_counts, strict=True)
        return bipolar(np.hstack([view.bits(each, count) for view, each, count in parts if count]))

    @property
    def _bit_counts(self) -> list[int]:
        return [int(x.share * CODE_BITS) for x in self._shapes.weights.views if self.with_views]

    def samples(self, features: Features, rows: Words, known: Mask | None = None) -> Array:
        """Return stroke codes or frames as a network takes them. A pixel not `known` is 0."""
        if features == "strokes":
            return bipolar(unpack(rows, CODE_BITS))
        seen = self._watched if features == "damage" else slice(None)
        samples = bipolar(unpack(rows, self._index.units)[:, seen])
        return samples if known is None else samples * known[:, seen]

    def units(self, features: Features) -> int:
        if features == "strokes":
            return CODE_BITS
        return len(self._watched) if features == "damage" else self._index.units

    def damaged(self, which: Array, groups: Array) -> TrainingSet:
        """Return noisy copies of some examples, with as many of each group as of any other."""
        which = which[np.argsort(groups[which], kind="stable")]
        _, starts, sizes = np.unique(groups[which], return_index=True, return_counts=True)
        turn, group = np.divmod(np.arange(max(COPIES, 2 * len(sizes))), len(sizes))
        places: Array = starts[group] + turn % sizes[group]
        picked = which[places]
        used, copied = np.unique(picked, return_inverse=True)
        parts = (used[span] for span in spans(len(used), self._index.units))
        samples = np.concatenate([self.plain("damage", part) for part in parts])[copied]
        chances = np.random.default_rng(0).integers(256, size=samples.shape, dtype=np.uint8)
        return TrainingSet(samples * bipolar(chances >= FLIPPED * 256), groups[picked])

    @cached_property
    def _watched(self) -> Array:
        """The pixels in which examples differ. The others could teach a network only noise."""
        patterns = self._index.pixels.patterns
        varying = np.bitwise_or.reduce(patterns) ^ np.bitwise_and.reduce(patterns)
        pixels = np.flatnonzero(unpack(varying[None], self._index.units))
        count = min(len(pixels), MOST_WATCHED)
        return pixels[np.arange(count) * len(pixels) // count] if count else np.arange(1)


def pupil(engine: Engine, features: Features) -> Engine:
    """Return an unfitted engine like this one, to learn other features than its main ones."""
    changes: dict[str, int | None] = {"initial_weights": None}
    if features == "damage":
        changes["epochs"] = COPY_EPOCHS
    own = changes.keys() & engine.get_params().keys()
    return replace(engine).set_params(**{name: changes[name] for name in own})
