"""A figure of a network that has learned a table: its boundary and its learning curve."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nnrecall.arrays import Array
from nnrecall.drawing.figures import MARKERS, SIGNED, legible, new_figure
from nnrecall.engines.base import Engine
from nnrecall.model.table import Rows, TrainedTable

POINTS = 320  # along each side of the plane
MOST_IN_LEGEND = 10
MOST_UNITS = 40
MANY_EPOCHS = 100
RAGGED = 5  # borders that a row of the plane crosses, on average


def boundary_and_curve(model: TrainedTable, name: str) -> Figure:
    """With other than two columns there is no plane to draw, so the weights take its place."""
    engine: Any = model.network(name)
    curve = np.asarray(getattr(engine, "learning_curve_", ()))
    with new_figure(11.5 if len(curve) else 7, 5.2, name) as figure:
        left, *right = figure.subplots(1, 1 + bool(len(curve)), squeeze=False)[0]
        if model.rows.values.shape[1] == 2:
            _boundary(left, engine, model.rows)
        else:
            _weights(figure, left, engine, model.rows)
        for axes in right:
            axes.plot(np.arange(len(curve)) + 1, curve, marker="." * (len(curve) <= MANY_EPOCHS))
            axes.set(title="Learning curve", xlabel="epoch", ylabel=engine.curve_measure)
            axes.set_ylim(bottom=-0.03 * max(*curve, 1e-9))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            if len(curve) > MANY_EPOCHS:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.yaxis.set_major_locator(MaxNLocator(integer=curve.dtype.kind == "i"))
            axes.grid(alpha=0.3)
    return figure


def scatter(axes: Any, rows: Rows, **style: Any) -> None:
    """Draw the rows of a table of two columns, with a colour and a marker for each class."""
    style = {"s": np.clip(3000 / len(rows.values), 8, 90), "linewidths": 0.5} | style
    for target, label in enumerate(rows.classes):
        points, marker = rows.values[rows.targets == target], MARKERS[target % len(MARKERS)]
        axes.scatter(
            *points.T, color=f"C{target}", marker=marker, label=f" {legible(label)}", **style
        )
    if not rows.classes:
        axes.scatter(*rows.values.T, color="grey", label="rows", **style)
    across, up = (legible(each, 40) for each in rows.column_names)
    axes.set(xlabel=across, ylabel=up)


def _boundary(axes: Any, engine: Engine, rows: Rows) -> None:
    low, high = rows.values.min(axis=0), rows.values.max(axis=0)
    margin = np.where(high > low, 0.25 * (high - low), 1)
    x, y = np.linspace(low - margin, high + margin, POINTS).T
    scores: Array = engine.class_scores(np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2))
    colours = to_rgba_array([f"C{target}" for target in range(len(rows.classes))], alpha=0.22)
    winners = scores.argmax(axis=1).reshape(POINTS, POINTS)
    axes.imshow(colours[winners], extent=(x[0], x[-1], y[0], y[-1]), origin="lower", aspect="auto")
    ragged = np.count_nonzero(np.diff(winners)) > RAGGED * POINTS  # lines would hide the colours
    for target in () if ragged else np.unique(winners)[1:]:
        lead = scores[:, target] - np.delete(scores, target, axis=1).max(axis=1)
        axes.contour(x, y, lead.reshape(POINTS, POINTS), [0], colors="black", linewidths=1.2)
    scatter(axes, rows, edgecolors="black", zorder=3)
    axes.set_title("Decision boundary")
    if len(rows.classes) <= MOST_IN_LEGEND:
        axes.legend(title="class", loc="upper left", bbox_to_anchor=(1, 1))


def _weights(figure: Figure, axes: Any, engine: Engine, rows: Rows) -> None:
    if (weights := engine.input_weights()) is None:
        axes.text(0.5, 0.5, "This engine shows no weights", ha="center")
        axes.set_axis_off()
        return
    some = f", {MOST_UNITS} of {len(weights)} units" if len(weights) > MOST_UNITS else ""
    limit = np.abs(weights := weights[:MOST_UNITS]).max() or 1
    drawn = axes.imshow(weights, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="auto")
    figure.colorbar(drawn, ax=axes, label="weight")
    axes.set(title=f"Weights on the columns{some}", ylabel="unit")
    if len(rows.column_names) <= MOST_UNITS:
        axes.set_xticks(
            range(weights.shape[1]),
            [legible(each, 24) for each in rows.column_names],
            rotation=40,
            ha="right",
        )
    if len(weights) <= len(rows.classes) and "layers" not in engine.report():
        axes.set_yticks(range(len(weights)), map(legible, rows.classes[: len(weights)]))
