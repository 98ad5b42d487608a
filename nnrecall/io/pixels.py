"""What a picture shows, in grey and in colour."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from nnrecall.arrays import Array, Grey
from nnrecall.io.grey import array_grey, image_grey, is_deep
from nnrecall.io.rgb import image_colours, without_idle_alpha

type Box = tuple[int, int, int, int]
"""Left, top, width and height."""


class Pixels:
    """Grey levels, colours or both. Levels that are not given are worked out on first use."""

    __slots__ = ("_grey", "colours", "kind", "shape")

    def __init__(self, grey: Grey | None = None, colours: Array | None = None) -> None:
        given: Any = colours if grey is None else grey
        self._grey, self.colours = grey, colours
        self.shape: tuple[int, int] = given.shape[:2]
        self.kind: Hashable = (given.shape, given.dtype, colours is None)
        """Equal for pixels that can be stacked."""

    @classmethod
    def of(cls, image: Any, in_colour: bool) -> Pixels:
        colours = image_colours(image) if in_colour else None
        return cls(image_grey(image) if colours is None or is_deep(image) else None, colours)

    @property
    def grey(self) -> Grey:
        if self._grey is None:
            assert self.colours is not None
            self._grey = array_grey(self.colours)
        return self._grey

    def cut(self, box: Box) -> Pixels:
        """Return a part, as a view. Past the border, the outermost pixels are repeated."""
        grey = None if self._grey is None else _cut(self._grey, box)
        if self.colours is None:
            return Pixels(grey)
        colours = _cut(self.colours, box)
        if colours.shape[2] == 4 and not colours[..., 3].any():  # transparent here, not padding
            colours = np.full_like(colours, 255)
        return Pixels(grey, without_idle_alpha(colours))


def _cut(values: Array, box: Box) -> Array:
    left, top, width, height = box
    if 0 <= left <= values.shape[1] - width and 0 <= top <= len(values) - height:
        return values[top : top + height, left : left + width]
    rows = np.arange(top, top + height).clip(0, len(values) - 1)
    columns = np.arange(left, left + width).clip(0, values.shape[1] - 1)
    padded: Array = values[np.ix_(rows, columns)]
    return padded
