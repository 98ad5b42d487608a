"""A picture of what an engine has learned: its patterns, its weights or its map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from nnrecall.arrays import Array, spans, unpack
from nnrecall.drawing.captions import captioned, sheet, tile
from nnrecall.engines.kohonen import Kohonen
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import check_extension, encode
from nnrecall.running.outputs import Outputs
from nnrecall.vision.strokes import COARSE, CODE_BITS, DIRECTIONS

if TYPE_CHECKING:
    from nnrecall.api.model import Model

MOST_TILES = 200
_CELL = 13  # pixels for one cell of the stroke code
_FOR, _AGAINST = np.array([178, 24, 43]), np.array([33, 102, 172])


def save_portrait(
    model: Model, engine_name: str | None, path: str, *, force: bool, also_read: list[str]
) -> None:
    data = encode(portrait(model, engine_name), check_extension(path))
    Outputs(Inputs(), force=force, also_read=also_read).write(path, data)


def portrait(model: Model, engine_name: str | None = None) -> Image:
    engine = model.classifier(engine_name)
    if isinstance(engine, Kohonen):
        return _map(model, engine)
    if (weights := engine.input_weights()) is None:
        return _patterns(model)
    on_strokes = model.learns_strokes(model.settings.match)
    classes = model.classes
    if len(weights) == 1 and len(classes) == 2:
        classes = [f"{classes[0]} against {classes[1]}"]
    tiles = []
    for unit, row in enumerate(weights[:MOST_TILES]):
        # Red speaks for the unit: a stroke's edge there, or ink there.
        if on_strokes:
            field = _edges(row[:CODE_BITS])
        else:
            field = row[: model.gallery.units].reshape(model.gallery.frame)
            field = field if model.gallery.dark_paper else -field
        name = classes[unit] if len(weights) == len(classes) else f"unit {unit}"
        tiles.append(captioned(tile(_colours(field)), name))
    return sheet(tiles)


def _patterns(model: Model) -> Image:
    """Draw the stored patterns; of too many, the first few of each class."""
    examples = model.examples
    rank = np.arange(len(examples)) - np.searchsorted(examples.targets, examples.targets)
    shown = [examples[i] for i in np.sort(np.argsort(rank, kind="stable")[:MOST_TILES])]
    return sheet([captioned(tile(each.pattern * 255), each.label) for each in shown])


def _map(model: Model, net: Kohonen) -> Image:
    """Draw each unit as the mean of the pictures that it wins, and an empty one in pink."""
    gallery, (rows, columns) = model.gallery, net.weights_.shape[:2]
    winners = net.units(model.training_set(net, model.settings.match)[0])
    tiles = []
    for unit in range(rows * columns):
        won = np.flatnonzero(winners == unit)
        light = sum(
            unpack(gallery.pixels.patterns[won[span]], *gallery.frame).sum(axis=0)
            for span in spans(len(won), gallery.units)
        )
        if not len(won):
            tiles.append(captioned(tile(np.full((*gallery.frame, 3), (250, 228, 228)), 64), ""))
            continue
        label = model.examples.classes[np.bincount(gallery.targets[won]).argmax()]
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
