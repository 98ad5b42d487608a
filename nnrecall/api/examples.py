"""Training pictures, as a model keeps them."""

from typing import NamedTuple

from nnrecall.arrays import Grey, Mask


class Example(NamedTuple):
    """One training picture."""

    label: str
    name: str
    """Where it came from, for messages."""
    pattern: Mask
    """True is light."""
    tones: Grey | None = None
    """Its 8-bit grey levels, kept only where two levels would lose too much."""
    metrics: tuple[float, ...] = ()
    """How a glyph sits in its line of text; empty for any other picture."""
