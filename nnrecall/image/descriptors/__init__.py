"""Ways to describe a picture besides its strokes. Each module here is one, and is found by name.

| It has | Which is |
|---|---|
| `describe(shown)` | A row of numbers for each of the pictures that are `Shown` |
| `prior(kind)` | Its weight where examples are too few to show that. Under 0, it is not tried |
| `OF_INK` | Whether it goes by the ink, and not by the greys |
| `ANY_POSE` | Whether turns and mirroring leave it as it is |
| `MIXED_UNITS` | Whether its numbers must be brought to one scale |
"""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from nnrecall.arrays import Array, Grey
from nnrecall.image import framing, strokes


class Kind(NamedTuple):
    """What a model's examples are like, each from 0 to 1."""

    solid: float
    """They are silhouettes, and not made of strokes."""
    shaded: float
    """They have continuous tones."""
    signed: float
    """They have one polarity, and are not light on dark as well as dark on light."""


class Shown:
    """Pictures in the forms that descriptors take. Each form is made once."""

    def __init__(self, ink: Array, framed: Callable[[], Iterable[Grey]]) -> None:
        self.ink, self._framed = ink, framed

    @cached_property
    def greys(self) -> Array:
        return framing.squared(self._framed())

    @cached_property
    def gradients(self) -> Array:
        """How steeply the greys rise in each of eight directions, at half the size."""
        halving = strokes.grid_weights(framing.SIDE, strokes.SIDE, 0.5)
        return strokes.directions(halving @ self.greys @ halving.T)


def names() -> list[str]:
    return sorted(each.name for each in pkgutil.iter_modules(__path__))


def descriptor(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
