"""Choosing the figure that shows what an engine has learned."""

from typing import Any

from matplotlib.figure import Figure

from nnrecall.drawing import boundaries, maps, memories, weights
from nnrecall.model.table import TrainedTable
from nnrecall.model.trained import TrainedModel


def figure_of(model: TrainedModel | TrainedTable, name: str | None) -> Figure:
    """By default, a memory that has a matrix is drawn rather than one that has only patterns."""
    name = name or model.default_engine
    with_matrix = [key for key, each in model.engines.items() if memories.has_matrix(each)]
    if with_matrix and name == model.default_engine and model.network(name).stores_patterns:
        name = with_matrix[0]
    engine: Any = model.engine(name) if isinstance(model, TrainedModel) else model.network(name)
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
