"""What a model holds, and what its user should be warned of."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from nnrecall.arrays import Array, size_text
from nnrecall.engines.base import Engine
from nnrecall.model.index import MIN_UNITS
from nnrecall.model.limits import KEPT
from nnrecall.model.symmetry import lie_at_any_angle
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.model.grouping import unit_groups
lazy from nnrecall.model.table import TrainedTable
lazy from nnrecall.text.font import Font
lazy from nnrecall.text.forms import taught_forms
lazy from nnrecall.text.profiles import indistinct

CLOSEST_PAIRS = 5
MOST_NAMED = 100  # in one warning
MOST_COMPARED = 5000  # examples whose nearest rival is looked for


def summary(model: TrainedModel, closest_pairs: bool = True) -> dict[str, Any]:
    index, settings = model.index, model.settings
    counts = dict(zip(model.examples.classes, np.bincount(index.targets).tolist(), strict=True))
    return {
        "classes": model.classes,
        "examples": len(index),
        "examples_by_class": {label: counts[label] for label in model.classes},
        "width": index.frame[1],
        "height": index.frame[0],
        "kind": index.kind,
        "paper": "dark" if index.dark_paper else "light",
        "colour": model.has_colours and model.appearance.in_colour,
        "match": settings.match,
        "turn": "any" if settings.turn == 180 else settings.turn,
        "mirror": settings.mirror,
        "resizes": settings.size is not None,
        "threshold": "auto" if settings.threshold is None else settings.threshold,
        "label_from": settings.label_from,
        "limits": _limits(model) if model.compares_shapes else None,
        "descriptors": _descriptors(model) if model.compares_shapes else None,
        "expected": _expected(model) if model.compares_shapes else None,
        "format_version": model.format_version,
        "engines": engine_summaries(model.engines),
    } | (
        {"closest_pairs": list(islice(_closest_pairs(model), CLOSEST_PAIRS))}
        if closest_pairs
        else {}
    )


def contents(model: TrainedModel | TrainedTable) -> str:
    """Say in a phrase what a model holds."""
    if isinstance(model, TrainedModel):
        kind = "photograph" if model.index.of_photographs else "picture"
        held = f"{counted(len(model.examples), kind)} of {size_text(model.index.frame)}"
        if model.settings.grouped:
            groups = {*unit_groups(model.network("kohonen")).values()}
            return f"{held} in {counted(len(groups), 'group')}"
    else:
        rows, columns = model.rows.values.shape
        held = f"{counted(rows, 'row')} of {counted(columns, 'number')}"
    return f"{held} in {counted(len(model.classes), 'class', 'es')}" if model.classes else held


def engine_summaries(engines: Mapping[str, Engine]) -> dict[str, dict[str, Any]]:
    return {name: {"options": each.settings(), **each.report()} for name, each in engines.items()}


def reports(engines: Mapping[str, Engine]) -> dict[str, dict[str, Any]]:
    said = {name: dict(engine.report()) for name, engine in engines.items()}
    for each in said.values():
        each.pop("warning", None)
    return {name: each for name, each in said.items() if each}


def counted(count: int, thing: str, plural: str = "s") -> str:
    return f"{count} {thing}{plural * (count != 1)}"


def warnings(model: TrainedModel, full_names: Mapping[str, str]) -> Iterator[str]:
    """Name contradictory examples, patterns that are not held, and trainings that fell short."""
    examples = model.examples

    def named(i: int) -> str:
        label, name = examples.label(i), examples.names[i]
        return f"{label} ({full_names.get(name, name)})" if name else label

    first_with: dict[int, int] = {}
    for i, pattern in enumerate(model.index.pixels.patterns):
        colours = (
            examples.pixels(i).tobytes()
            if model.has_colours and model.appearance.in_colour
            else b""
        )
        first = first_with.setdefault(hash((pattern.tobytes(), colours)), i)
        toned = examples.metrics and examples.has_tones[i]  # a font is read in its greys
        if examples.targets[first] != examples.targets[i] and not toned:
            yield f"one bitmap has two labels, so it will tie: {named(first)} and {named(i)}"
    if len(examples) == 1 and model.index.units < MIN_UNITS and _may_be_table(model):
        yield "there is only one small picture: if each of its rows is a sample, use --table"
    if model.compares_shapes and model.classes:
        if pairs := [" and ".join(model.classes[i] for i in pair) for pair in model.limits.alike]:
            some = ", ".join(pairs[:MOST_NAMED])
            yield f"in some pose these look alike, so they are never sure: {some}"
        if (trial := model.trial) and trial.confused:
            some = ", ".join(" and ".join(model.classes[i] for i in x) for x in trial.confused)
            yield (
                f"the examples name {trial.right:.0%} of one another rightly. Most confused: "
                f"{some}. Those will seldom be sure: add examples, crop the pictures closer, or "
                "merge classes that look alike"
            )
        if (
            not model.settings.turn
            and not examples.metrics
            and lie_at_any_angle(model.shapes.index)
        ):
            yield "the examples of a class lie at all angles: train with --turn any"
    if examples.metrics and (twins := indistinct(Font(taught_forms(examples)))):
        yield f"these differ too little at this size, so they are never sure: {', '.join(twins)}"
    yield from engine_warnings(model.engines, named)


def _may_be_table(model: TrainedModel) -> bool:
    """One class is of no use to a learner; and a truth table has a row for each input."""
    rows, columns = model.index.frame
    learns = not all(each.stores_patterns for each in model.engines.values())
    return learns or rows == 2 ** (columns - 1) > 2


def engine_warnings(engines: Mapping[str, Engine], named: Callable[[int], str]) -> Iterator[str]:
    for name, engine in engines.items():
        if len(lost := engine.unheld()):
            listed = ", ".join(map(named, lost[:MOST_NAMED])) + ", ..." * (len(lost) > MOST_NAMED)
            rule = engine.settings().get("rule", name)
            yield f"the {rule} rule does not hold {len(lost)} of the patterns: {listed}"
        if warning := engine.report().get("warning"):
            yield warning


def _limits(model: TrainedModel) -> dict[str, Any]:
    """Return how near a redrawn shape must be to each class, and the sizes that are usual."""
    distances = dict(zip(model.examples.classes, model.limits.distances, strict=True))
    alike = [[model.examples.classes[i] for i in pair] for pair in model.limits.alike]
    return {"distance": distances, "sizes": list(model.limits.sizes), "alike": alike}


def _expected(model: TrainedModel) -> dict[str, float] | None:
    """Return the shares of new pictures that should be right and sure, as the examples show."""
    trial = model.weights and model.trial
    return trial and {"right": trial.right, "sure": round(trial.sure * KEPT, 3)}


def _descriptors(model: TrainedModel) -> dict[str, float]:
    weights = {each.name: round(each.share, 2) for each in model.weights.views}
    return {"strokes": round(1 - sum(weights.values()), 2)} | weights


def _closest_pairs(model: TrainedModel) -> Iterator[dict[str, Any]]:
    """Yield pairs of classes by the pixels in which their nearest examples differ."""
    examples, pixels = model.examples, model.index.pixels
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
