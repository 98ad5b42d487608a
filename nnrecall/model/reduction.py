"""Large examples are shrunk for a first search, so that the largest does not set its cost."""

import numpy as np

from nnrecall.arrays import Array, Shape, median
from nnrecall.image.marks import stroke_widths
from nnrecall.image.pose import Pose
from nnrecall.model.examples import Example, Examples
from nnrecall.model.index import Index
lazy from nnrecall.image.coverage import shrink

SIDE = 128  # pixels; nothing is made smaller, and nothing under twice this is shrunk
THINNEST = 3  # pixels that the usual stroke keeps
SAMPLE = 3  # examples on which that is measured


def is_oversized(index: Index) -> bool:
    return max(index.frame) >= 2 * SIDE and not index.examples.metrics


class Reduction:
    """An index of the same examples, each shrunk by a whole factor."""

    def __init__(self, full: Index) -> None:
        self._full, self._side = full, _working_side(full)
        examples = full.examples
        self.factors: Array = np.maximum(examples.shapes.max(axis=1) // self._side, 1)
        small = Examples.packed([*map(_shrunk_example, examples, self.factors.tolist())])
        self.index = Index(small, full.dark_paper, full.of_photographs)

    def factor_for(self, picture: Shape) -> int:
        """Return how far to shrink a picture. Among small examples, a large one has a margin."""
        usual = median(self.factors) > 1 or (self._full.examples.shapes == picture).all(1).any()
        return max(max(picture) // self._side, 1) if usual else 1

    def pose_of(self, example: int) -> Pose:
        """Return how the full frame lies in the reduced one, where this example is in both."""
        onto = Pose.upright(self.index.corner_of(example), 1 / self.factors[example])
        return onto @ Pose.upright(-self._full.corner_of(example))


def _working_side(index: Index) -> int:
    if index.of_photographs:
        return SIDE
    examples = index.examples
    inks = (index.to_ink(examples.patterns(each[None])) for each in examples.spread(SAMPLE))
    sides = [max(ink.shape) * min(THINNEST / max(stroke_widths(ink)[0], 1), 1) for ink in inks]
    return max(SIDE, int(median(np.array(sides))))


def _shrunk_example(example: Example, factor: int) -> Example:
    if factor == 1:
        return example._replace(colours=None)
    two_level = shrink(example.pattern * np.uint8(255), factor)
    tones = two_level if example.tones is None else shrink(example.tones, factor)
    return example._replace(pattern=two_level > 127, tones=tones, colours=None)
