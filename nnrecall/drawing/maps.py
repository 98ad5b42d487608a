"""Figures of a Kohonen map: its units, its U-matrix and, in the plane, its unfolding mesh."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nnrecall.arrays import Array
from nnrecall.drawing.boundaries import MOST_IN_LEGEND, scatter
from nnrecall.drawing.figures import legible, new_figure
from nnrecall.drawing.weights import MOST_EXAMPLES, ridge
from nnrecall.model.table import TrainedTable
from nnrecall.model.trained import TrainedModel

MOST_PLANES = 8
MOST_LABELLED = 400  # units
TILE = 64  # pixels; larger units are thinned out
DAMPING = 0.003


def of_table(model: TrainedTable, name: str) -> Figure:
    net: Any = model.network(name)
    (rows, columns), planes = net.weights_.shape[:2], model.rows.column_names[:MOST_PLANES]
    count = len(net.snapshots_)
    lines = -(-(len(planes) + 1) // 3)
    with new_figure(
        13, 3.6 * (lines + bool(count)) + 0.4, f"{name}: a map of {rows} x {columns} units"
    ) as figure:
        parts = figure.subfigures(1 + bool(count), squeeze=False)[:, 0]
        if count:
            _unfolding(parts[0], net, model)
        places = parts[-1].subplots(lines, min(len(planes) + 1, 3), squeeze=False).ravel()
        for axes, (column, heading) in zip(places, enumerate(planes), strict=False):
            _lattice(axes, net.weights_[..., column], f"Weights: {legible(heading, 22)}", "viridis")
        _u_matrix(places[len(planes)], net, model.classes, points=230)
        for axes in places[len(planes) + 1 :]:
            axes.set_axis_off()
    return figure


def of_pictures(model: TrainedModel, name: str) -> Figure:
    net: Any = model.network(name)
    (rows, columns), frame = net.weights_.shape[:2], model.index.frame
    thin = np.s_[..., :: -(-max(frame) // TILE), :: -(-max(frame) // TILE)]
    if model.features(name)[0] == "pixels":
        units, title = 127.5 * (1 + net.weights_.reshape(-1, *frame)[thin]), "Weights"
    else:
        units, title = _carried_back(model, net, thin), "Weights, carried back to pixels"
    units = np.pad(units, [(0, 0), (1, 1), (1, 1)], constant_values=160)
    units = units.reshape(rows, columns, *units.shape[1:])
    mosaic = np.concatenate(np.concatenate(units, axis=1), axis=1)
    with new_figure(13, 6.6, f"{name}: a map of {rows} x {columns} units") as figure:
        left, right = figure.subplots(1, 2)
        extent = -0.5, columns - 0.5, rows - 0.5, -0.5
        left.imshow(mosaic, cmap="gray", vmin=0, vmax=255, extent=extent)
        left.set_aspect(units.shape[2] / units.shape[3])
        _name_axes(left, title)
        _u_matrix(right, net, model.classes, points=500)
    return figure


def _carried_back(model: TrainedModel, net: Any, thin: Any) -> Array:
    """A unit's weights are a mixture of stroke codes: return that mixture of the pictures."""
    index, which = model.index, model.examples.spread(MOST_EXAMPLES)
    codes = model.training_sets.plain("strokes", which)
    levels = np.array([index.levels(each).reshape(index.frame)[thin] for each in which[:, None]])
    matrix = ridge(codes, levels.reshape(len(which), -1), DAMPING)
    departures = (net.input_weights() - codes.mean(axis=0)) @ matrix
    return np.asarray(levels.mean(axis=0) + departures.reshape(-1, *levels.shape[1:]))


def _unfolding(figure: Any, net: Any, model: TrainedTable) -> None:
    places = figure.subplots(1, len(net.snapshots_), sharex=True, sharey=True, squeeze=False)[0]
    for axes, weights, step in zip(places, net.snapshots_, net.snapshot_steps_, strict=True):
        scatter(axes, model.rows, alpha=0.35)
        mesh = weights.reshape(net.weights_.shape)
        for lines in mesh, mesh.swapaxes(0, 1):
            axes.plot(lines[..., 0], lines[..., 1], color="navy", linewidth=0.8)
        axes.plot(*weights.T, ".", color="navy", label="units")
        axes.set_title(f"After {step:,} step{'s' * (step != 1)}")
        axes.label_outer()
    if len(model.classes) <= MOST_IN_LEGEND:
        places[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _u_matrix(axes: Any, net: Any, classes: list[str], points: float) -> None:
    """Write each unit's class on it, in a text that fits axes about so many `points` wide."""
    distances = net.u_matrix()
    _lattice(axes, distances, "U-matrix", "YlOrBr", "distance from the neighbours")
    if not classes or distances.size > MOST_LABELLED:
        return
    names, dark = _shortened(classes), distances > distances.min() + 0.7 * np.ptp(distances)
    size = min(12, points / max(distances.shape) / max(map(len, names)))
    for unit in np.flatnonzero(net.stands_for_.any(axis=1)):
        place, name = divmod(unit, distances.shape[1]), names[net.stands_for_[unit].argmax()]
        colour = "white" if dark[place] else "black"
        axes.text(place[1], place[0], name, ha="center", va="center", size=size, color=colour)


def _shortened(classes: list[str]) -> list[str]:
    """Return the shortest beginnings, or else the ends, that tell the labels apart."""
    for part in np.s_[:3], np.s_[:4], np.s_[-4:]:
        if len({*(names := [legible(each[part]) for each in classes])}) == len(classes):
            break
    return names


def _lattice(axes: Any, values: Array, title: str, colours: str, legend: str = "") -> None:
    axes.figure.colorbar(axes.imshow(values, cmap=colours), ax=axes, label=legend, shrink=0.85)
    _name_axes(axes, title)


def _name_axes(axes: Any, title: str) -> None:
    axes.set(title=title, xlabel="column", ylabel="row")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
