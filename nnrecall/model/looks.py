"""A model's examples in their own colours and transparency."""

from functools import cache, cached_property

import numpy as np

from nnrecall.arrays import Array
from nnrecall.model.index import Index
from nnrecall.vision import colour
from nnrecall.vision.pose import Pose
from nnrecall.vision.templates import ONE_COLOUR, Template

TWIN = 0.15  # of its ink: an example so near one of another class differs in little but colour
SAMPLE = 16


class Looks:
    """Each part is computed when it is first needed."""

    def __init__(self, index: Index, grey: bool) -> None:
        self._index, self._examples, self._grey = index, index.examples, grey
        self._templates = cache(self._template)
        self.palette = cache(self._palette)

    def __reduce__(self) -> tuple[type, tuple[Index, bool]]:
        """A pickle leaves out what was computed, since a cache of a method cannot be pickled."""
        return Looks, (self._index, self._grey)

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

    def template(self, example: int, turns: bool = False) -> Template:
        return self._templates(example, turns)  # one key, whether or not `turns` is given

    def _template(self, example: int, turns: bool) -> Template:
        pixels = self._examples.pixels(example, whole=True)
        template = Template.of(pixels, self.in_colour, self._has_twin(example), turns)
        return template._replace(pose=Pose.upright(self._index.corner_of(example)) @ template.pose)

    def _palette(self, example: int) -> colour.Palette:
        return colour.Palette.of(colour.on_paper(self._examples.pixels(example)))

    def _has_twin(self, example: int) -> bool:
        """Does an example of another class differ from it in little but its colours or greys?"""
        if (twin := self._twins[example]) < 0:
            return False
        if self.in_colour:
            return True
        ranges = [np.ptp(colour.on_paper(self._examples.pixels(i))) for i in (example, twin)]
        return abs(int(ranges[0]) - int(ranges[1])) > ONE_COLOUR

    @cached_property
    def _twins(self) -> Array:
        index = self._index
        if len(self._examples.classes) < 2:
            return np.full(len(index), -1)
        found = index.pixels.nearest(index.pixels.patterns, 2)
        most = TWIN * np.minimum(index.ink_counts, index.units - index.ink_counts)[:, None]
        alike = (index.targets[found.index] != index.targets[:, None]) & (found.distance <= most)
        return np.where(alike, found.index, -1).max(axis=1)
