"""What a picture shows, in grey and in colour."""

from collections.abc import Hashable
from typing import Any

from nnrecall.arrays import Array, Grey
from nnrecall.io.colours import image_colours
from nnrecall.io.grey import array_grey, image_grey, is_deep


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
    def of(cls, image: Any, in_colour: bool) -> "Pixels":
        colours = image_colours(image) if in_colour else None
        return cls(image_grey(image) if colours is None or is_deep(image) else None, colours)

    @property
    def grey(self) -> Grey:
        if self._grey is None:
            assert self.colours is not None
            self._grey = array_grey(self.colours)
        return self._grey
