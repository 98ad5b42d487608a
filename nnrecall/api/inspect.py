"""What a model holds, and what its user should be warned of."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines.hopfield import Hopfield
from nnrecall.io.model_file import FORMAT_VERSION

if TYPE_CHECKING:
    from nnrecall.api.model import Model

CLOSEST_PAIRS = 5
MOST_NAMED = 100  # in one warning
MOST_COMPARED = 5000  # examples whose nearest rival is looked for


def summary(model: Model, closest_pairs: bool = True) -> dict[str, Any]:
    gallery, settings = model.gallery, model.settings
    counts = dict(zip(model.examples.classes, np.bincount(gallery.targets).tolist(), strict=True))
    return {
        "classes": model.classes,
        "examples": len(gallery),
        "examples_by_class": {label: counts[label] for label in model.classes},
        "width": gallery.frame[1],
        "height": gallery.frame[0],
        "kind": "photographs" if gallery.of_photographs else "drawings",
        "paper": "dark" if gallery.dark_paper else "light",
        "match": settings.match,
        "resizes": settings.size is not None,
        "threshold": "auto" if settings.threshold is None else settings.threshold,
        "label_from": settings.label_from,
        "format_version": FORMAT_VERSION,
        "engines": {
            name: {"options": engine.settings(), **engine.report()}
            for name, engine in model.engines.items()
        },
    } | (
        {"closest_pairs": list(islice(_closest_pairs(model), CLOSEST_PAIRS))}
        if closest_pairs
        else {}
    )


def warnings(model: Model, full_names: Mapping[str, str]) -> Iterator[str]:
    """Name contradictory examples, patterns that are not held, and trainings that fell short."""
    examples = model.examples

    def named(i: int) -> str:
        label, name = examples.classes[examples.targets[i]], examples.names[i]
        return f"{label} ({full_names.get(name, name)})" if name else label

    first_with: dict[int, int] = {}
    for i, pattern in enumerate(model.gallery.pixels.patterns):
        first = first_with.setdefault(hash(pattern.tobytes()), i)
        if examples.targets[first] != examples.targets[i]:
            yield f"one bitmap has two labels, so it will tie: {named(first)} and {named(i)}"
    for engine in model.engines.values():
        if isinstance(engine, Hopfield) and len(lost := engine.unheld()):
            listed = ", ".join(map(named, lost[:MOST_NAMED])) + ", ..." * (len(lost) > MOST_NAMED)
            yield f"the {engine.rule} rule does not hold {len(lost)} of the patterns: {listed}"
        if warning := engine.report().get("warning"):
            yield warning


def _closest_pairs(model: Model) -> Iterator[dict[str, Any]]:
    """Yield pairs of classes by the pixels in which their nearest examples differ."""
    examples, pixels = model.examples, model.gallery.pixels
    asked = np.arange(0, len(examples), -(-len(examples) // MOST_COMPARED))
    found = pixels.nearest(pixels.patterns[asked], CLOSEST_PAIRS + 1)
    seen: set[tuple[int, ...]] = set()
    for place in np.argsort(found.distance, axis=None, kind="stable"):
        row, column = divmod(int(place), found.index.shape[1])
        both: Array = np.sort([asked[row], found.index[row, column]])
        targets = tuple(examples.targets[both].tolist())
        if targets[0] != targets[1] and targets not in seen:
            seen.add(targets)
            yield {
                "labels": [examples.classes[target] for target in targets],
                "files": [examples.names[i] for i in both],
                "distance": int(found.distance[row, column]),
            }
