"""Checking what a model file holds, once, so that no job need doubt it."""

import json
import math
from typing import Any

import numpy as np

from nnrecall.arrays import Array, has_layout
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.model.shape_index import CODE_WORDS, PLANES_SHAPE, ShapeIndex
from nnrecall.settings import LABEL_SOURCES, MATCHES, MAX_PATTERN_BITS, MAX_SIDE
lazy from nnrecall.image.descriptors import Shown, descriptor, names
lazy from nnrecall.image.framing import SIDE
lazy from nnrecall.model.views import Basis, View

METRICS = 6  # numbers that say how a glyph sits in its line
_ARRAYS = {"targets": np.int32, "shapes": np.int32, "has_tones": np.bool_}


def check_kinds(saved: dict[str, Any]) -> None:
    """Refuse what a migration could not even read."""
    _require("settings", isinstance(saved.get("settings"), dict))
    _require("limits", isinstance(saved.get("limits"), dict | None))
    _require("metrics", isinstance(saved.get("metrics"), dict))
    engines = saved.get("engines")
    _require("engines", isinstance(engines, list) and all(isinstance(e, dict) for e in engines))


def check_content(saved: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Refuse settings and examples that `train` could not have written."""
    _check_examples(saved, arrays)
    settings, limits, engines = saved["settings"], saved["limits"], saved["engines"]
    _require("match", settings["match"] in MATCHES)
    _require("label_from", settings["label_from"] in (None, *LABEL_SOURCES))
    _require("threshold", settings["threshold"] is None or _whole([settings["threshold"]], 0, 255))
    _require("size", settings["size"] is None or _whole(settings["size"], 1, MAX_SIDE, count=2))
    for flag in "grey", "mirror", "grouped":
        _require(flag, isinstance(settings[flag], bool))
    _require("turn", type(settings["turn"]) in (int, float) and 0 <= settings["turn"] <= 180)
    _require("views", isinstance(saved["views"], dict) and 0 <= saved["strokes"] < 1e3)
    if (trial := saved["trial"]) is not None:
        _require("trial", 0 <= trial["right"] <= 1 and 0 <= trial["sure"] <= 1)
        last = len(saved["classes"]) - 1
        _require("trial", all(_whole(pair, 0, last, count=2) for pair in trial["confused"]))
    _require("networks_see_views", isinstance(saved["networks_see_views"], bool))
    _require("slack", 1 <= saved["slack"] < 1e3)
    _require("dark_paper", isinstance(saved["dark_paper"], bool))
    _require("photographs", isinstance(saved["photographs"], bool))
    if limits is not None:
        _require("limits", _whole(limits["distances"], 0, 1 << 30, count=len(saved["classes"])))
        _require("limits", _whole(limits["sizes"], 1, 1 << 30, count=2))
        _require(
            "limits",
            all(_whole(pair, 0, len(saved["classes"]) - 1, count=2) for pair in limits["alike"]),
        )
    _require("engines", bool(engines) and _texts([engine["name"] for engine in engines]))


def check_table(saved: dict[str, Any], arrays: dict[str, Array]) -> None:
    rows, targets, classes = arrays["rows"], arrays["targets"], saved["classes"]
    _require("rows", rows.ndim == 2 and rows.size and np.isfinite(rows).all())
    _require("headings", _texts(saved["headings"]) and len(saved["headings"]) in (0, rows.shape[1]))
    _require("classes", _texts(classes) and len(set(classes)) == len(classes))
    _require("targets", has_layout(targets, np.int32, len(rows) if classes else 0))
    _require("targets", np.array_equal(np.unique(targets), np.arange(len(classes))))
    _require("engines", _texts([each["name"] for each in saved["engines"]]) and saved["engines"])


def check_views(views: list[View], basis: Basis, shapes: ShapeIndex) -> None:
    index, rows = shapes.index, len(basis.examples) * basis.rows
    _require("lesson", basis.examples.ndim == 1 and basis.examples.dtype.kind == "i" and rows)
    classes = index.targets[basis.examples]
    _require("lesson", (np.diff(classes) >= 0).all() and np.bincount(classes).all())
    trial = np.eye(SIDE, dtype="f4")[None]
    for view in views:
        _require("views", view.name in names() and 0 < view.weight < 1e3 and 0 <= view.share <= 1)
        _require("views", 0 < view.reach < math.inf)
        _require("views", all(np.isfinite(x).all() for x in (view.stored, view.scales, view.duals)))
        _require("views", view.duals.shape == (rows, len(index.examples.classes)))
        _require("views", view.stored.shape == (rows, *view.scales.shape))
        _require(
            "views",
            descriptor(view.name).describe(Shown(trial, lambda: trial)).shape
            == (1, len(view.scales)),
        )


def check_network(network: Engine, units: int | None, classes: int | None) -> None:
    """Refuse learned state that does not fit the model. Only using it can tell, for any engine."""
    name = f"{type(network).__name__} network"
    try:
        if network.any_size:
            json.dumps([network.report(), network.mend(np.eye(2, dtype=bool))[1:]])
            return
        known, sample = network.classes_, np.ones((1, network.n_features_in_), dtype=np.int8)
        fits = units in (None, sample.shape[1]) and known.ndim == 1 and known.dtype.kind == "i"
        fits &= classes is None or np.array_equal(known, np.arange(classes))
        if network.classifies:
            fits &= network.class_scores(sample).shape == (1, len(known))
        json.dumps([network.report(), network.details(sample)])
    except Exception:  # an engine may raise anything on state that it did not learn
        fits = False
    _require(name, fits)


def _check_examples(saved: dict[str, Any], arrays: dict[str, Array]) -> None:
    count, classes = len(arrays["targets"]), saved["classes"]
    for name, kind in _ARRAYS.items():
        _require(
            name, has_layout(arrays[name], kind, *((count, 2) if name == "shapes" else [count]))
        )
    targets, shapes = arrays["targets"], arrays["shapes"].astype(np.int64)
    _require("classes", _texts(classes) and classes == sorted(set(classes)) != [])
    _require("classes", classes == [""] or "" not in classes)
    _require("names", _texts(saved["names"]) and len(saved["names"]) == count)
    steps = np.diff(targets, prepend=-1, append=len(classes))
    _require("targets", steps[0] == steps[-1] == 1 and steps.min() >= 0 and steps.max() == 1)
    _require("shapes", shapes.min() > 0 and count * shapes.max(axis=0).prod() <= MAX_PATTERN_BITS)
    pixels = shapes.prod(axis=1)
    _require("words", has_layout(arrays["words"], np.uint64, int((-(-pixels // 64)).sum())))
    _require("tones", has_layout(arrays["tones"], np.uint8, int(pixels @ arrays["has_tones"])))
    _require(
        "codes", "codes" not in arrays or has_layout(arrays["codes"], np.uint64, count, CODE_WORDS)
    )
    if "planes" in arrays:
        _require("planes", has_layout(arrays["planes"], np.uint8, count, *PLANES_SHAPE))
        _require("angles", has_layout(arrays["angles"], np.float64, count))
        _require("angles", np.isfinite(arrays["angles"]).all())
    kept = arrays["colour_shapes"]
    _require(
        "colours", has_layout(kept, np.int32, count, 2) and ((kept >= 0) & (kept <= shapes)).all()
    )
    _require("colours", ((kept[:, 0] > 0) == (kept[:, 1] > 0)).all())
    _require("colours", has_layout(arrays["colours"], np.uint8, 4 * kept.prod(axis=1).sum()))
    for example, metrics in saved["metrics"].items():
        longest = shapes[int(example)].max()
        sane = len(metrics) == METRICS and all(math.isfinite(each) for each in metrics)
        _require("metrics", sane and 0.5 < metrics[0] < 100 * longest)
        _require("metrics", max(map(abs, metrics)) < 100 * longest)


def _whole(values: Any, least: int, most: int, count: int = 1) -> bool:
    return len(values) == count and all(type(v) is int and least <= v <= most for v in values)


def _texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(each, str) for each in values)


def _require(name: str, holds: Any) -> None:
    if not holds:
        raise NnrecallError(f"the model is damaged: its {name} cannot be right")
