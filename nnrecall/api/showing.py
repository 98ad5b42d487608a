"""How a model shows itself: in a line of text, and as a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES_NAMED = 12


class ShowsItself:
    def draw(self, engine: str | None = None) -> Figure:
        """Return a Matplotlib figure of what an engine has learned, as `inspect -o` writes it."""
        from nnrecall.drawing.models import figure_of

        model: Any = self
        return figure_of(model, engine)

    def _repr_png_(self) -> bytes:
        from nnrecall.drawing.figures import figure_bytes

        return figure_bytes(self.draw(), "model.png")

    def __repr__(self) -> str:
        from nnrecall.api.inspect import contents

        model: Any = self
        classes = list(map(repr, model.classes[:MOST_CLASSES_NAMED]))
        named = ", ".join(classes + ["..."] * (len(model.classes) > len(classes)))
        engines = ", ".join(map(repr, model.engines.values()))
        return f"<{type(self).__name__}: {contents(model)}{f' ({named})' * bool(named)}; {engines}>"
