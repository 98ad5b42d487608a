"""Pairing pictures or points at least cost."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nnrecall.api.patterns import pattern_batches
from nnrecall.arrays import Array, pack, size_text
from nnrecall.engines.checks import as_rows
from nnrecall.engines.nearest import distances
from nnrecall.engines.pairing import MOST_POINTS, pair_up, require_pairable
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.inputs import Inputs
from nnrecall.io.lists import read_points
from nnrecall.running.batches import all_or_nothing


def pair(
    images: Any = (), *, points: Any = None, seed: int = 0, threshold: int | str | None = None
) -> dict[str, Any]:
    """Pair pictures by Hamming distance, or `points` (rows, or a table's path) by Euclidean.

    Return `pairs` and their `cost`; both are None if the network found no valid matching.
    """
    inputs = images if isinstance(images, Inputs) else Inputs(images)
    if points is not None and (inputs.items or inputs.files_from):
        raise NnrecallError("give pictures or --points, not both")
    names, table = (
        _picture_distances(inputs, threshold) if points is None else _point_distances(points)
    )
    if (pairs := pair_up(table, seed=seed)) is None:
        return {"pairs": None, "cost": None}
    return {
        "pairs": [[names[i], names[j]] for i, j in pairs],
        "cost": sum(table[i, j].item() for i, j in pairs),
    }


def _picture_distances(inputs: Inputs, threshold: int | str | None) -> tuple[list[Any], Array]:
    def until_too_many() -> Iterator[Any]:
        count = 0
        for batch in pattern_batches(inputs, threshold):
            if (count := count + len(batch)) > MOST_POINTS:
                raise NnrecallError(f"at most {MOST_POINTS} pictures can be paired")
            yield batch

    found = sorted(all_or_nothing(until_too_many()), key=lambda each: (len(each.name), each.name))
    require_pairable(len(found))
    for name, light in found:
        if light.shape != (first := found[0]).light.shape:
            sizes = size_text(light.shape), size_text(first.light.shape)
            raise FileError(
                name, f"is {sizes[0]} but {first.name} is {sizes[1]}: sizes must be equal"
            )
    words = pack(np.array([each.light for each in found]))
    return [each.name for each in found], distances(words, words)


def _point_distances(points: Any) -> tuple[list[Any], Array]:
    is_path = isinstance(points, str) or hasattr(points, "__fspath__")
    rows, names = read_points(str(points)) if is_path else (as_rows(points).astype(float), None)
    require_pairable(len(rows))
    return names or list(range(len(rows))), np.linalg.norm(rows[:, None] - rows, axis=2)
