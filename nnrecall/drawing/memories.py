"""A figure of a memory: its stored patterns, and its weight matrix if it has one."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nnrecall.arrays import Array
from nnrecall.drawing.figures import SIGNED, legible, new_figure, tile_columns, tiled_size, tiles
from nnrecall.engines.base import Engine
from nnrecall.engines.memory import as_states
from nnrecall.image.colour import on_paper
from nnrecall.model.table import TrainedTable
from nnrecall.model.trained import TrainedModel

MOST_TILES, BESIDE_A_MATRIX = 200, 16
MOST_UNITS = 1500  # of more, only some are drawn
MOST_WRITTEN = 12  # so few units have their weights written in


def has_matrix(engine: Engine) -> bool:
    return hasattr(engine, "weights_among") and engine.traces


def memory(model: TrainedModel | TrainedTable, name: str) -> Figure:
    matrix = name in model.engines and has_matrix(model.engines[name])
    pictures, labels, count = _patterns(model, BESIDE_A_MATRIX if matrix else MOST_TILES)
    stored = f"{count} stored pattern{'s' * (count != 1)}"
    stored = stored if len(pictures) == count else f"{len(pictures)} of {stored}"
    shading = {"cmap": "gray", "vmin": 0, "vmax": 255, "interpolation": "nearest"}
    if not matrix:
        columns = tile_columns(len(pictures))
        with new_figure(*tiled_size(len(pictures), columns), f"{name}: {stored}") as figure:
            tiles(figure.subplots(), pictures, labels, columns, **shading)
        return figure
    engine = model.network(name)
    with new_figure(11, 5.8, f"{name}, {engine.settings()['rule']} rule") as figure:
        left, right = figure.subplots(1, 2, width_ratios=(2, 3))
        tiles(left, pictures, labels, math.ceil(math.sqrt(len(pictures))), **shading)
        left.set_title(stored)
        _matrix(figure, right, engine)
    return figure


def _patterns(model: TrainedModel | TrainedTable, most: int) -> tuple[list[Array], list[str], int]:
    """Return the patterns and their labels; of too many, the first few of each class."""
    if isinstance(model, TrainedTable):
        states = as_states(model.rows.values[:most])
        levels = 127.5 * (1 + states / np.abs(states).max())
        return [*levels[:, None]], [*map(legible, model.rows.labels[:most])], len(model.rows.values)
    examples = model.examples
    shown = np.sort(np.argsort(examples.ranks, kind="stable")[:most])
    labels = [legible(examples.classes[target]) for target in examples.targets[shown]]
    return [on_paper(examples.pixels(i)) for i in shown], labels, len(examples)


def _matrix(figure: Figure, axes: Any, engine: Any) -> None:
    count = engine.n_features_in_
    w = engine.weights_among(np.arange(0, count, step := math.ceil(count / MOST_UNITS)))
    sizes = np.abs(w[w != 0])
    limit = 1 if not len(sizes) else np.quantile(sizes, 1 if count <= MOST_WRITTEN else 0.98)
    extent = 0.5, count + 0.5, count + 0.5, 0.5
    drawn = axes.imshow(w, cmap=SIGNED, vmin=-limit, vmax=limit, extent=extent)
    figure.colorbar(drawn, ax=axes, label="weight (red: the two units pull the same way)")
    title = "Weight matrix W" + (f", one unit in {step}" if step > 1 else "")
    axes.set(title=title, xlabel="from unit j", ylabel="to unit i")
    if count <= MOST_WRITTEN:
        axes.set(xticks=range(1, count + 1), yticks=range(1, count + 1))
        for (i, j), weight in np.ndenumerate(w):
            colour = "white" if abs(weight) > 0.6 * limit else "black"
            size = min(12, 90 / count)
            axes.text(
                j + 1, i + 1, f"{weight:.2g}", ha="center", va="center", color=colour, size=size
            )
