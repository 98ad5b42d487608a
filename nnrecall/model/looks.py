"""A model's examples in their own colours and transparency."""

from functools import cache, cached_property

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.model.index import Index
from nnrecall.vision import colour
from nnrecall.vision.pose import Pose
from nnrecall.vision.templates import Template

TWIN = 0.15  # of its ink: an example so near one of another class differs in little but colour
SAMPLE = 16


class Looks:
    """Each part is computed when it is first needed."""

    def __init__(self, index: Index, grey: bool) -> None:
        self._index, self._examples, self._grey = index, index.examples, grey
        self.template = cache(self._template)
        self.palette = cache(self._palette)

    @cached_property
    def in_colour(self) -> bool:
        """Whether colour is evidence."""
        kept = np.flatnonzero(self._examples.colour_shapes[:, 0]).tolist()
        return not self._grey and any(colour.has_colour(self._examples.pixels(i)) for i in kept)

    @cached_property
    def are_drawn_on_paper(self) -> bool:
        """Whether most examples are one ink on paper, and so might be drawn again."""
        sample = [self.template(i) for i in self._examples.spread(SAMPLE).tolist()]
        return 2 * sum(each.kind.flat and each.kind.on_paper for each in sample) > len(sample)

    def _template(self, example: int) -> Template:
        pixels = self._examples.pixels(example, whole=True)
        template = Template.of(pixels, self.in_colour, exact=bool(self._has_twin[example]))
        return template._replace(pose=Pose.upright(self._index.corner_of(example)) @ template.pose)

    def _palette(self, example: int) -> colour.Palette:
        return colour.Palette.of(colour.on_paper(self._examples.pixels(example)))

    @cached_property
    def _has_twin(self) -> Mask:
        index = self._index
        if not self.in_colour or len(self._examples.classes) < 2:
            return np.zeros(len(index), dtype=bool)
        found = index.pixels.nearest(index.pixels.patterns, 2)
        other = index.targets[found.index] != index.targets[:, None]
        apart: Array = np.where(other, found.distance, np.inf).min(axis=1)
        return np.asarray(
            apart <= TWIN * np.minimum(index.ink_counts, index.units - index.ink_counts)
        )
