"""A model's examples in one frame, ready to be searched pixel by pixel."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from nnrecall.arrays import Array, Mask, Shape, median, unpack
from nnrecall.engines.nearest import PatternIndex
from nnrecall.image.alignment import ShiftFinder
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.despeckling import despeckle
from nnrecall.image.marks import stroke_widths, widest_pen
from nnrecall.image.paper import has_dark_paper, in_the_dark
from nnrecall.image.pose import Pose
from nnrecall.image.shading import may_be_shaded
from nnrecall.image.threshold import divided, is_photograph
from nnrecall.model.examples import Examples

MIN_UNITS = 64  # a smaller frame is too small for statistics
MAX_PROBES = 128  # stored patterns that are slid over a picture to find its shift
SLID_SIDE = 32  # pixels; a frame of twice that side or more is slid shrunk
SAMPLE = 64  # examples that stand for all, where only their kind matters
SAMPLE_PIXELS = 1 << 23

PRIOR_WEIGHT = 6  # examples for which the prior counts, beside a class's own
BY_CHANCE = 0.05  # of the examples may have a trait that is not that of their kind


class Index:
    """What follows from the examples' pixels. Each part is computed when it is first needed."""

    def __init__(self, examples: Examples, dark_paper: bool, of_photographs: bool) -> None:
        self.examples, self.targets = examples, examples.targets
        self.dark_paper, self.of_photographs = dark_paper, of_photographs
        height, width = examples.shapes.max(axis=0).tolist()
        self.frame: Shape = (height, width)
        self.units: int = height * width
        self._finder: tuple[Shape, Array, ShiftFinder] | None = None

    @classmethod
    def of(cls, examples: Examples) -> Index:
        """Index examples, taking their paper and their kind to be those of most."""

        def mostly(holds: Callable[[Array], Mask], pictures: Callable[[Array], Array]) -> bool:
            sample = examples.spread(SAMPLE)
            batches = (pictures(sample[places]) for places in examples.by_shape(sample))
            return sum(int(holds(batch).sum()) for batch in batches) > len(sample) / 2

        dark_paper = mostly(
            lambda each: has_dark_paper(each) | in_the_dark(each), examples.patterns
        )
        return cls(examples, dark_paper, mostly(is_photograph, examples.greys))

    def __len__(self) -> int:
        return len(self.examples)

    @cached_property
    def pixels(self) -> PatternIndex:
        """The patterns in the frame, grouped by class. Hopfield and Hamming nets share them."""
        return PatternIndex(self.examples.framed(self.frame, not self.dark_paper), self.targets)

    @cached_property
    def ink_counts(self) -> Array:
        return self.count_ink(self.pixels.patterns)

    @cached_property
    def trust(self) -> Array:
        """For each class, how well its examples show how it varies: 0 for one, and towards 1."""
        others = np.bincount(self.targets) - 1
        return others / (others + PRIOR_WEIGHT)

    @cached_property
    def has_fine_marks(self) -> bool:
        """Whether the examples often have hairlines or specks that two levels lose."""
        sample = self.examples.spread(min(SAMPLE, SAMPLE_PIXELS // 8 // self.units))
        batches = (self.examples.greys(sample[each]) for each in self.examples.by_shape(sample))
        return bool(
            np.hstack([may_be_shaded(*divided(each)) for each in batches]).mean() > BY_CHANCE
        )

    @cached_property
    def has_blanks(self) -> bool:
        return bool((self.ink_counts % self.units == 0).any())

    @cached_property
    def has_tight_crops(self) -> bool:
        """Whether some examples are mostly ink, so that a picture's paper cannot be told."""
        return (
            bool(np.mean(self.ink_counts > self.units / 2) > BY_CHANCE) and not self.of_photographs
        )

    @property
    def is_vector(self) -> bool:
        """Whether there is no room for a shape on paper, so that even a blank is a pattern."""
        return self.units <= 9 or (self.units < MIN_UNITS and 1 in self.frame)

    @property
    def kind(self) -> str:
        return "photographs" if self.of_photographs else "drawings"

    @cached_property
    def pen(self) -> float:
        """The usual width of a stroke."""
        sample = self.examples.spread(min(SAMPLE, SAMPLE_PIXELS // 8 // self.units))
        return min(median(stroke_widths(self.ink(sample))), widest_pen(self.frame))

    @cached_property
    def ink_sizes(self) -> Array:
        """The longer sides of a sample of the examples' shapes."""
        sample = self.examples.spread(min(MAX_PROBES, SAMPLE_PIXELS // 8 // self.units))
        return ink_boxes(despeckle(self.ink(sample))[0]).size.max(axis=1)

    def levels(self, which: Array) -> Array:
        """Return some examples as rows of grey levels. Of several sizes, they have only two."""
        if (self.examples.shapes == self.frame).all():
            return self.examples.greys(which).reshape(len(which), -1)
        return unpack(self.pixels.patterns[which], self.units) * np.uint8(255)

    def count_ink(self, packed: Array) -> Array:
        light = np.bitwise_count(packed).sum(axis=1, dtype=np.int64)
        counts: Array = light if self.dark_paper else self.units - light
        return counts

    def to_ink(self, patterns: Mask, negative: Mask | bool = False) -> Mask:
        """Turn light into ink, or back: they are the same on dark paper, and opposite on light."""
        ink: Mask = patterns ^ np.reshape(negative == np.array(self.dark_paper), (-1, 1, 1))
        return ink

    def ink(self, which: Array) -> Mask:
        """Return the ink of some examples, in the frame."""
        return self.to_ink(unpack(self.pixels.patterns[which], *self.frame))

    def ink_boxes(self, which: Array) -> Boxes:
        return ink_boxes(self.ink(which))

    def corner_of(self, example: Array | int) -> Array:
        """Return the (x, y) at which an example lies in the frame."""
        return (self.frame - self.examples.shapes[example])[..., ::-1] // 2

    def middle_of(self, example: Array | int) -> Array:
        return self.corner_of(example) + self.examples.shapes[example, ::-1] / 2

    def box_of(self, example: Array | int, pose: Pose) -> Boxes:
        """Return the box around the whole of an example, where the frame has this pose."""
        corner = self.corner_of(example)
        return pose.around(Boxes(*corner.T, *(corner + self.examples.shapes[example, ::-1]).T))

    def shift_finder(self, picture: Shape) -> tuple[Array, ShiftFinder]:
        """Return as many examples as can be afforded, and what slides them over a picture."""
        if (known := self._finder) is None or known[0] != picture:
            affordable = SAMPLE_PIXELS // int(np.maximum(picture, self.frame).prod())
            probes = self.examples.spread(min(MAX_PROBES, affordable))
            step = max(math.isqrt(self.units) // SLID_SIDE, 1)
            self._finder = known = picture, probes, ShiftFinder(self.ink(probes), picture, step)
        return known[1:]
