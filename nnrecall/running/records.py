"""The record that a job gives for each picture."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
lazy from PIL.Image import Image

lazy from nnrecall.arrays import Array
lazy from nnrecall.drawing.captions import contact_sheet
lazy from nnrecall.io.pictures import Picture

PREVIEW = 128, 512  # the most rows and columns
MOST_SHOWN, MOST_PREVIEWS = 30, 1000


@dataclass(kw_only=True, eq=False, repr=False)
class Result:
    """What all records share. The attributes are the fields of the JSON record."""

    COLUMNS: ClassVar[tuple[str, ...]] = ("input", "status")
    """The fields of the text formats, in order."""
    ALSO_IN_JSON: ClassVar[tuple[str, ...]] = ()
    IF_SET: ClassVar[tuple[str, ...]] = ("output", "error")

    input: str
    status: str
    doubt: str | None = None
    """Why the answer is not sure."""
    output: str | None = None
    error: str | None = None
    image: Image | None = None
    trace: tuple[str, ...] = ()
    _preview: Array | None = None

    def __repr__(self) -> str:
        values = ((name, getattr(self, name)) for name in (*self.COLUMNS, "doubt", "error"))
        shown = ", ".join(f"{name}={value!r}" for name, value in values if value is not None)
        tied = f", labels={labels!r}" if len(labels := getattr(self, "labels", ())) > 1 else ""
        return f"{type(self).__name__}({shown}{tied})"

    def _repr_png_(self) -> bytes | None:
        return Results([self])._repr_png_()

    @property
    def caption(self) -> str:
        words = getattr(self, "text", "") or " | ".join(getattr(self, "labels", ()))
        return words if words and self.status == "match" else f"{words} ({self.status})".strip()

    def keep_preview(self, picture: Picture, part: tuple[slice, slice] = np.s_[:, :]) -> None:
        """Keep a small copy of the picture, by which a notebook can show the result."""
        pixels = (picture.grey if picture.colours is None else picture.colours)[part]
        step = max(-(-len(pixels) // PREVIEW[0]), -(-pixels.shape[1] // PREVIEW[1]), 1)
        self._preview = pixels[::step, ::step].copy()

    def parts(self) -> list[Result]:
        """Return what gets a record each."""
        return [self]

    def record(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.COLUMNS + self.ALSO_IN_JSON}
        return fields | {name: value for name in self.IF_SET if (value := getattr(self, name))}


@dataclass(kw_only=True, eq=False, repr=False)
class Named(Result):
    """The record of a picture that was compared with the model's classes."""

    label: str | None = None
    labels: list[str] = field(default_factory=list)
    example: str | None = None
    """The name of the stored picture that matched."""
    differences: list[list[int]] = field(default_factory=list)
    """The x, y, width and height of each place that differs from it, or is in doubt."""
    margin: float | None = None
    by: str | None = None
    negative: bool = False


class Results[R: Result](list[R]):
    """A list that a notebook shows as pictures."""

    def __init__(self, results: Iterable[R] = ()) -> None:
        for result in results:
            if len(self) >= MOST_PREVIEWS:
                result._preview = None
            self.append(result)

    def _repr_png_(self) -> bytes | None:
        shown = [
            (r._preview, r.image, r.caption) for r in self[:MOST_SHOWN] if r._preview is not None
        ]
        return contact_sheet(shown, len(self)) if shown else None


def sole(labels: list[str]) -> str | None:
    return labels[0] if len(labels) == 1 else None
