"""A figure of a trained network's first layer, with each unit's weights as a picture."""

import numpy as np
from matplotlib.figure import Figure

from nnrecall.arrays import Array, repeats
from nnrecall.drawing.figures import SIGNED, legible, new_figure, tile_columns, tiled_size, tiles
from nnrecall.image import strokes
from nnrecall.model.trained import TrainedModel
from nnrecall.model.training_sets import POSED

MOST_TILES, MOST_HIDDEN = 100, 40
MOST_EXAMPLES = 1000
DAMPING = 0.5  # of the inputs' whole variance: it keeps chance detail out of the fit


def as_pictures(model: TrainedModel, name: str) -> Figure:
    weights, classes = np.asarray(model.network(name).input_weights()), model.classes
    layered = len(model.network(name).report().get("layers", ())) > 2
    if layered or len(weights) not in (len(classes), 1):
        captions = [f"unit {unit + 1}" for unit in range(min(len(weights), MOST_HIDDEN))]
    elif len(classes) == 2 and len(weights) == 1:
        captions = [" against ".join(map(legible, classes))]
    else:
        captions = list(map(legible, classes[:MOST_TILES]))
    title = f"{name}: the weights of each {'hidden ' * layered}unit"
    title += f" ({len(captions)} of {len(weights)})" * (len(captions) < len(weights))
    weights = weights[: len(captions)]
    if model.features(name)[0] == "strokes":
        fields = _carried_back(model, weights)
        title = f"{title},\ncarried back from strokes to pixels"
    else:
        fields = weights.reshape(-1, *model.index.frame) * (1 if model.index.dark_paper else -1)
    limit = float(np.quantile(np.abs(fields), 0.998)) or 1
    ink = "light" if model.index.of_photographs and model.features(name)[0] == "strokes" else "ink"
    columns = tile_columns(len(captions))
    with new_figure(*tiled_size(len(captions), columns), title) as figure:
        axes = figure.subplots()
        drawn = tiles(axes, [*fields], captions, columns, cmap=SIGNED, vmin=-limit, vmax=limit)
        bar = figure.colorbar(drawn, ax=axes, ticks=[-limit, 0, limit], shrink=0.8)
        bar.set_ticklabels([f"{ink} here\nspeaks against", "0", f"{ink} here\nspeaks for"])
    return figure


def _carried_back(model: TrainedModel, weights: Array) -> Array:
    """Return the weights on the centred shape's pixels that best give the same outputs.

    They are fitted by ridge regression, on the examples as they are and leant a little.
    """
    shapes, which = model.shapes, model.examples.spread(MOST_EXAMPLES)
    squares = np.concatenate([shapes.squares(each) for _, each in shapes.pictures(which)])
    first = squares[repeats(model.index.targets[which]) < POSED]
    squares = np.concatenate([squares, *strokes.other_poses(first)])
    samples = model.training_sets.samples("strokes", strokes.codes(squares))
    outputs = samples * ~model.training_sets.of_views @ weights.T
    fields = ridge(squares.reshape(len(squares), -1), outputs, DAMPING)
    return fields.T.reshape(-1, *squares.shape[1:])


def ridge(inputs: Array, outputs: Array, damping: float) -> Array:
    """Return the matrix that best turns the inputs' departures from their mean into outputs."""
    x = inputs - inputs.mean(axis=0, dtype=np.float64)
    spread = x.T @ x
    spread += np.eye(len(spread)) * (damping * np.trace(spread) + 1e-9)
    return np.linalg.solve(spread, x.T @ outputs)
