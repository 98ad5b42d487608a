"""A model's examples in their own colours and transparency."""

from functools import cache, cached_property

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image import colour
from nnrecall.image.pose import Pose
from nnrecall.image.templates import ONE_COLOUR, Template
from nnrecall.model.index import Index

TWIN = 0.15  # of its ink: an example so near one of another class differs in little but colour
SAMPLE = 16


class Appearance:
    """Each part is computed when it is first needed."""

    def __init__(self, index: Index, grey: bool) -> None:
        self._index, self._examples, self.grey = index, index.examples, grey
        self._templates = cache(self._template)
        self.palette, self.is_a_glyph = cache(self._palette), cache(self._is_a_glyph)

    def __reduce__(self) -> tuple[type, tuple[Index, bool]]:
        """A pickle leaves out what was computed, since a cache of a method cannot be pickled."""
        return Appearance, (self._index, self.grey)

    @cached_property
    def in_colour(self) -> bool:
        """Whether colour is evidence."""
        kept = np.flatnonzero(self._examples.colour_shapes[:, 0]).tolist()
        return not self.grey and any(colour.has_colour(self._examples.pixels(i)) for i in kept)

    @cached_property
    def are_drawn_on_paper(self) -> bool:
        """Whether most examples are one ink on paper, and so might be drawn again."""
        sample = map(self._examples.pixels, some := self._examples.spread(SAMPLE).tolist())
        return 2 * sum(map(colour.is_ink_on_paper, sample)) > len(some)

    def template(self, example: int, turns: bool = False) -> Template:
        return self._templates(example, turns)  # one key, whether or not `turns` is given

    def _template(self, example: int, turns: bool) -> Template:
        template = Template.of(self._examples.pixels(example, whole=True), turns)
        any_ink = self.grey or self.is_a_glyph(example)
        pose = Pose.upright(self._index.corner_of(example)) @ template.pose
        return template._replace(pose=pose, any_ink=any_ink)

    def _is_a_glyph(self, example: int) -> bool:
        """Say whether it is one colourless ink, and no other class has its shape in another."""
        pixels = self._examples.pixels(example)
        own = Template.of(pixels)
        one_ink = colour.is_ink_on_paper(pixels) or (own.one_ink and not own.is_plain)
        return one_ink and not colour.has_colour(pixels) and not self._has_twin(example)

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
