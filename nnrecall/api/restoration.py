"""The record of a repaired picture."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nnrecall.running.records import Named

if TYPE_CHECKING:
    from nnrecall.drawing.animation import Film


@dataclass(kw_only=True, eq=False, repr=False)
class Restoration(Named):
    COLUMNS = ("input", "status", "label", "output", "flipped", "margin", "steps", "energy")
    ALSO_IN_JSON = ("labels", "negative", "by", "doubt", "example")
    IF_SET = ("objects", "output", "error")

    flipped: int | None = None
    steps: int | None = None
    energy: float | None = None
    objects: list[dict[str, Any]] = field(default_factory=list)
    """The glyphs or symbols of a page."""
    film: "Film | None" = None
