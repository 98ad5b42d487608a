"""A picture of what an engine has learned: its patterns, its weights or its map."""

from typing import Any

import numpy as np
from PIL.Image import Image

from nnrecall.arrays import Array, spans, unpack
from nnrecall.drawing.captions import captioned, sheet, tile
from nnrecall.model.trained import TrainedModel
from nnrecall.vision.strokes import COARSE, CODE_BITS, DIRECTIONS

MOST_TILES = 200
_CELL = 13  # pixels for one cell of the stroke code
_FOR, _AGAINST = np.array([178, 24, 43]), np.array([33, 102, 172])


def draw_engine(model: TrainedModel, name: str) -> Image:
    engine, features = model.network(name), model.features(name)[0]
    if hasattr(engine, "units"):
        return _map(model, engine, model.lessons.plain(features, np.arange(len(model.examples))))
    if (weights := engine.input_weights()) is None:
        return _patterns(model)
    classes = model.classes
    if len(weights) == 1 and len(classes) == 2:
        classes = [f"{classes[0]} against {classes[1]}"]
    tiles = []
    for unit, row in enumerate(weights[:MOST_TILES]):
        # Red speaks for the unit: a stroke's edge there, or ink there.
        if features == "strokes":
            field = _edges(row[:CODE_BITS])
        else:
            field = row[: model.index.units].reshape(model.index.frame)
            field = field if model.index.dark_paper else -field
        name = classes[unit] if len(weights) == len(classes) else f"unit {unit}"
        tiles.append(captioned(tile(_colours(field)), name))
    return sheet(tiles)


def _patterns(model: TrainedModel) -> Image:
    """Draw the stored patterns; of too many, the first few of each class."""
    examples = model.examples
    shown = [examples[i] for i in np.sort(np.argsort(examples.ranks, kind="stable")[:MOST_TILES])]
    return sheet([captioned(tile(each.pattern * 255), each.label) for each in shown])


def _map(model: TrainedModel, net: Any, samples: Array) -> Image:
    """Draw each unit as the mean of the pictures that it wins, and an empty one in pink."""
    index, (rows, columns) = model.index, net.weights_.shape[:2]
    winners = net.units(samples)
    tiles = []
    for unit in range(rows * columns):
        won = np.flatnonzero(winners == unit)
        light = sum(
            unpack(index.pixels.patterns[won[span]], *index.frame).sum(axis=0)
            for span in spans(len(won), index.units)
        )
        if not len(won):
            tiles.append(captioned(tile(np.full((*index.frame, 3), (250, 228, 228)), 64), ""))
            continue
        label = model.examples.classes[np.bincount(index.targets[won]).argmax()]
        tiles.append(captioned(tile(np.asarray(light) * 255 / len(won), 64), label))
    return sheet(tiles, columns)


def _edges(weights: Array) -> Array:
    """Draw weights on a stroke code as short lines, each along the edge that it looks for."""
    strength = weights.reshape(-1, 2, DIRECTIONS // 2, COARSE, COARSE).sum(axis=(0, 1))
    y, x = np.indices((_CELL, _CELL)) - _CELL // 2
    angles = np.arange(DIRECTIONS // 2)[:, None, None] * np.pi / 4
    lines = (np.abs(x * np.cos(angles) + y * np.sin(angles)) < 0.75) & (np.hypot(x, y) < _CELL / 2)
    lines = lines & (np.hypot(x, y) > 1.5)  # where the four lines cross, they would add up
    drawn: Array = np.einsum("dij,dyx->iyjx", strength, lines).reshape(COARSE * _CELL, -1)
    return drawn


def _colours(field: Array) -> Array:
    strength = np.abs(field) / max(float(np.quantile(np.abs(field), 0.995)), 1e-30)
    hue = np.where(field[:, :, None] > 0, _FOR, _AGAINST)
    colours: Array = 255 + (hue - 255) * np.minimum(strength, 1)[:, :, None]
    return colours
