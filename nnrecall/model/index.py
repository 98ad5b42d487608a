"""A model's examples, made ready for searching."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Mask, Words, unpack
from nnrecall.engines.search import PatternIndex
from nnrecall.model.examples import Examples
from nnrecall.vision import strokes
from nnrecall.vision.frames import Shape, ShiftFinder
from nnrecall.vision.ink import despeckle, has_dark_paper, ink_boxes, shaded
from nnrecall.vision.threshold import is_photograph

MIN_UNITS = 64  # a smaller frame is too small for statistics
CODE_WORDS = -(-strokes.CODE_BITS // 64)
MAX_PROBES = 128  # stored patterns that are slid over a picture to find its shift
VOTERS = 6  # examples of one class that can reach the shortlist of shapes


class Gallery:
    """Everything derived from the examples. Each part is computed when it is first needed."""

    def __init__(
        self,
        examples: Examples,
        dark_paper: bool | None = None,
        of_photographs: bool | None = None,
        codes: Words | None = None,
    ) -> None:
        self.examples = examples
        self.targets = examples.targets
        height, width = examples.shapes.max(axis=0).tolist()
        self.frame: Shape = (height, width)
        self.units: int = height * width
        if dark_paper is None or of_photographs is None:
            dark_paper = self._mostly(has_dark_paper, examples.patterns)
            of_photographs = self._mostly(is_photograph, examples.greys)
        self.dark_paper, self.of_photographs = dark_paper, of_photographs
        self._codes = codes
        self._finder: tuple[Shape, ShiftFinder] | None = None

    def __len__(self) -> int:
        return len(self.examples)

    @cached_property
    def pixels(self) -> PatternIndex:
        """The patterns in the frame, grouped by class. Hopfield and Hamming nets share them."""
        return PatternIndex(self.examples.framed(self.frame, not self.dark_paper), self.targets)

    @cached_property
    def shapes(self) -> PatternIndex:
        """The stroke codes, with each class cut into `VOTERS` groups."""
        sizes = np.bincount(self.targets)
        rank = np.arange(len(self)) - (np.cumsum(sizes) - sizes)[self.targets]
        return PatternIndex(
            self.codes, self.targets * VOTERS + rank * VOTERS // sizes[self.targets]
        )

    @property
    def codes(self) -> Words:
        if self._codes is None:
            everything = np.arange(len(self))
            codes = np.empty((len(self), CODE_WORDS), dtype=np.uint64)
            for batch in self.examples.by_shape(everything):
                codes[batch] = strokes.codes(self._squares(batch))
            self._codes = codes
        return self._codes

    @cached_property
    def ink_counts(self) -> Array:
        light = np.bitwise_count(self.pixels.patterns).sum(axis=1, dtype=np.int64)
        counts: Array = light if self.dark_paper else self.units - light
        return counts

    @cached_property
    def has_tight_crops(self) -> bool:
        """Whether some examples are mostly ink, so that a picture's paper cannot be told."""
        return bool(np.mean(self.ink_counts > self.units / 2) > 0.05) and not self.of_photographs

    @cached_property
    def ink_heights(self) -> Array:
        """The heights of a sample of the examples' shapes."""
        sample = self._sample(max(1, min(64, (1 << 23) // self.units)))
        return ink_boxes(despeckle(self.ink(sample))[0])[:, 2]

    @property
    def has_small_classes(self) -> bool:
        """Whether examples are so few that other poses of a shape should stand in for more."""
        return len(self) < VOTERS * len(self.examples.classes)

    def posed_codes(self, which: Array) -> Words:
        """Return the stroke codes of some examples in other poses: (poses, examples, words)."""
        batches = list(self.examples.by_shape(which))
        poses = np.concatenate([strokes.other_poses(self._squares(which[b])) for b in batches], 1)
        codes = np.array([strokes.codes(pose) for pose in poses])
        return codes[:, np.argsort(np.concatenate(batches))]

    def to_ink(self, patterns: Mask, negative: Mask | bool = False) -> Mask:
        """Turn light into ink, or back: they are the same on dark paper, and opposite on light."""
        ink: Mask = patterns ^ np.reshape(negative == np.array(self.dark_paper), (-1, 1, 1))
        return ink

    def ink(self, which: Array) -> Mask:
        """Return the ink of some examples, in the frame."""
        return self.to_ink(unpack(self.pixels.patterns[which], *self.frame))

    def ink_boxes(self, which: Array) -> Array:
        return ink_boxes(self.ink(which))

    def planes(self, needed: Array) -> Array:
        """Return the fine planes of all examples, of which those `needed` are surely filled in."""
        planes, ready = self._plane_store
        wanted = np.zeros(len(self), dtype=bool)
        wanted[needed] = True
        missing = np.flatnonzero(wanted & ~ready)
        for places in self.examples.by_shape(missing):
            planes[missing[places]] = strokes.planes(self._squares(missing[places]))
        ready[missing] = True
        return planes

    def shift_finder(self, picture: Shape) -> ShiftFinder:
        if (known := self._finder) is None or known[0] != picture:
            affordable = (1 << 23) // int(np.maximum(picture, self.frame).prod())
            probes = self._sample(max(1, min(MAX_PROBES, affordable)))
            self._finder = known = picture, ShiftFinder(self.ink(probes), picture)
        return known[1]

    @cached_property
    def _plane_store(self) -> tuple[Array, Mask]:
        shape = len(self), strokes.DIRECTIONS, strokes.FINE, strokes.FINE
        return np.empty(shape, dtype=np.uint8), np.zeros(len(self), dtype=bool)

    def _squares(self, which: Array) -> Array:
        if self.of_photographs:
            return strokes.standard_photographs(self.examples.greys(which))
        ink = self.to_ink(self.examples.patterns(which))
        ink ^= has_dark_paper(~ink, border_share=1)[:, None, None]  # a negative among the rest
        return strokes.standard_drawings(shaded(despeckle(ink)[0], ink, self.examples.greys(which)))

    def _mostly(self, holds: Callable[[Array], Mask], pictures: Callable[[Array], Array]) -> bool:
        sample = self._sample(64)
        batches = (pictures(sample[places]) for places in self.examples.by_shape(sample))
        return sum(int(holds(batch).sum()) for batch in batches) > len(sample) / 2

    def _sample(self, most: int) -> Array:
        count = min(most, len(self))
        return np.arange(count) * len(self) // count
