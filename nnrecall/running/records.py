"""The record that a job gives for each picture."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(kw_only=True, eq=False)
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

    def parts(self) -> list[Result]:
        """Return what gets a record each."""
        return [self]

    def record(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.COLUMNS + self.ALSO_IN_JSON}
        return fields | {name: value for name in self.IF_SET if (value := getattr(self, name))}


@dataclass(kw_only=True, eq=False)
class Named(Result):
    """The record of a picture that was compared with the model's classes."""

    label: str | None = None
    labels: list[str] = field(default_factory=list)
    example: str | None = None
    """The name of the stored picture that matched."""
    margin: float | None = None
    by: str | None = None
    negative: bool = False


def sole(labels: list[str]) -> str | None:
    return labels[0] if len(labels) == 1 else None
