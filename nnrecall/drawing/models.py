"""Choosing the figure that shows what an engine has learned."""

from matplotlib.figure import Figure

from nnrecall.drawing import boundaries, maps, memories, weights
from nnrecall.engines.base import Engine
from nnrecall.model.table import TrainedTable
from nnrecall.model.trained import TrainedModel


def figure_of(model: TrainedModel | TrainedTable, named: str | None) -> Figure:
    """Of two memories, the restorer is drawn by default: it may have a matrix."""
    name = named or model.default_engine
    if not named and _engine(model, name).stores_patterns:
        name = next((key for key, each in model.engines.items() if each.restores), name)
    engine = _engine(model, name)
    if engine.stores_patterns or engine.any_size:
        return memories.memory(model, name)
    if hasattr(engine, "u_matrix"):
        return (
            maps.of_table(model, name)
            if isinstance(model, TrainedTable)
            else maps.of_pictures(model, name)
        )
    if isinstance(model, TrainedTable):
        return boundaries.boundary_and_curve(model, name)
    has_weights = model.network(name).input_weights() is not None
    return weights.as_pictures(model, name) if has_weights else memories.memory(model, name)


def _engine(model: TrainedModel | TrainedTable, name: str) -> Engine:
    return model.engine(name) if isinstance(model, TrainedModel) else model.network(name)
