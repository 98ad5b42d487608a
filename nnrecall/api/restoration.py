"""The record of a repaired picture."""

from dataclasses import dataclass, field
from typing import Any

from nnrecall.arrays import Mask
from nnrecall.running.records import Named


@dataclass(kw_only=True, eq=False)
class Restoration(Named):
    COLUMNS = ("input", "status", "label", "output", "flipped", "margin", "steps", "energy")
    ALSO_IN_JSON = ("labels", "negative", "by", "doubt", "example")
    IF_SET = ("objects", "output", "error")

    flipped: int | None = None
    steps: int | None = None
    energy: float | None = None
    objects: list[dict[str, Any]] = field(default_factory=list)
    """The glyphs or symbols of a page."""
    frames: tuple[Mask, ...] = ()
    """With `animate`, the picture as read and after each sweep."""
