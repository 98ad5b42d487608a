"""How a model shows itself: in a line of text, and as a picture."""

from typing import Any

lazy from matplotlib.figure import Figure

lazy from nnrecall.api.inspect import contents
lazy from nnrecall.drawing.figures import figure_bytes
lazy from nnrecall.drawing.models import figure_of

MOST_CLASSES_NAMED = 12


class ShowsItself:
    def draw(self, engine: str | None = None) -> Figure:
        """Return a Matplotlib figure of what an engine has learned, as `inspect -o` writes it."""
        model: Any = self
        return figure_of(model, engine)

    def _repr_png_(self) -> bytes:
        return figure_bytes(self.draw(), "model.png")

    def __repr__(self) -> str:
        model: Any = self
        classes = list(map(repr, model.classes[:MOST_CLASSES_NAMED]))
        named = ", ".join(classes + ["..."] * (len(model.classes) > len(classes)))
        engines = ", ".join(map(repr, model.engines.values()))
        return f"<{type(self).__name__}: {contents(model)}{f' ({named})' * bool(named)}; {engines}>"
