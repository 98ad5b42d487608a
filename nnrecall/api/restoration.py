"""The record of a repaired picture."""

from dataclasses import dataclass, field
from typing import Any

from nnrecall.running.records import Named
lazy from nnrecall.drawing.animation import Film

type _Film = Film  # a dataclass evaluates its annotations, which would import Matplotlib


@dataclass(kw_only=True, eq=False, repr=False)
class Restoration(Named):
    COLUMNS = ("input", "status", "label", "output", "flipped", "margin", "steps", "energy")
    ALSO_IN_JSON = ("labels", "negative", "by", "doubt", "differences", "example")
    IF_SET = ("objects", "output", "error")

    flipped: int | None = None
    steps: int | None = None
    energy: float | None = None
    objects: list[dict[str, Any]] = field(default_factory=list)
    """The glyphs or symbols of a page."""
    film: _Film | None = None
