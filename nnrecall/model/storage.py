"""A model as the settings and arrays of its file, and back. See docs/model-file.md."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.model_file import encode_model, read_model
from nnrecall.model.examples import Examples
from nnrecall.model.index import Index
from nnrecall.model.limits import ShapeLimits, Trial
from nnrecall.model.migration import migrated
from nnrecall.model.shape_index import Mixture, ShapeIndex
from nnrecall.model.trained import Settings, TrainedModel
from nnrecall.model.validation import (
    check_content,
    check_kinds,
    check_network,
    check_table,
    check_views,
)
lazy from nnrecall.model.table import Rows, TrainedTable
lazy from nnrecall.model.views import Basis, View

_LISTS = ("classes", "names", "metrics")
_PARTS, _NUMBERS = ("stored", "scales", "duals"), ("weight", "share", "reach")
_ARRAYS = ("targets", "shapes", "words", "has_tones", "tones", "colour_shapes", "colours")


def model_bytes(model: TrainedModel) -> bytes:
    model.fit()
    examples = model.examples
    arrays = {name: getattr(examples, name) for name in _ARRAYS}
    if model.compares_shapes:
        arrays |= model.shapes.arrays()
    limits = model.limits._asdict() if model.compares_shapes else None
    strokes, views, basis, slack = model.shapes.weights
    arrays |= {f"{view.name}.{part}": getattr(view, part) for view in views for part in _PARTS}
    arrays |= {"lesson": basis.examples} if basis else {}
    weights = {view.name: {key: getattr(view, key) for key in _NUMBERS} for view in views}
    engines = []
    for i, (name, engine) in enumerate(model.engines.items()):
        networks = {
            features: _state(model.networks[name, features], f"engine{i}.{features}", arrays)
            for features in (*model.features(name), "glyphs")
            if (name, features) in model.networks and not engine.stores_patterns
        }
        engines.append({"name": name, "options": engine.settings(), "networks": networks})
    settings = {
        "settings": model.settings._asdict(),
        "dark_paper": model.index.dark_paper,
        "photographs": model.index.of_photographs,
        "limits": limits,
        "strokes": strokes,
        "views": weights,
        "slack": slack,
        "networks_see_views": model.training_sets.with_views,
        "trial": model.trial and model.trial._asdict(),
        "engines": engines,
    }
    return encode_model(settings | {name: getattr(examples, name) for name in _LISTS}, arrays)


def table_bytes(model: TrainedTable) -> bytes:
    rows, engines = model.rows, []
    arrays = {"rows": rows.values, "targets": rows.targets}
    for i, (name, engine) in enumerate(model.engines.items()):
        networks = (
            {} if engine.stores_patterns else {"rows": _state(engine, f"engine{i}.rows", arrays)}
        )
        engines.append({"name": name, "options": engine.settings(), "networks": networks})
    return encode_model(
        {"headings": rows.headings, "classes": rows.classes, "engines": engines}, arrays
    )


def open_model[M: TrainedModel, T](
    path: str | os.PathLike[str], kind: type[M], of_table: Callable[..., T]
) -> M | T:
    """Open a model file of any version so far. Nothing in it is run as code."""
    saved, arrays = read_model(os.fspath(path))
    try:
        if "rows" in arrays:
            return of_table(*_table(saved, arrays))
        check_kinds(saved)
        return _model(migrated(saved, arrays), arrays, kind)
    except NnrecallError as error:
        raise FileError(path, error) from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise FileError(path, f"the model is damaged ({error!r})") from None


def _table(saved: dict[str, Any], arrays: dict[str, Array]) -> tuple[Rows, dict[str, Engine]]:
    check_table(saved, arrays)
    rows, engines = Rows(arrays["rows"], saved["headings"], saved["classes"], arrays["targets"]), {}
    for each in saved["engines"]:
        engines[each["name"]] = engine = _engine(each)
        if not engine.stores_patterns:
            _network(engine, each["networks"]["rows"], arrays)
            check_network(engine, rows.values.shape[1], len(rows.classes) or None)
    return rows, engines


def _engine(saved: dict[str, Any]) -> Engine:
    engine = engine_class(saved["name"])(**saved["options"])
    return engine.set_params(**engine.settings())


def _model[M: TrainedModel](saved: dict[str, Any], arrays: dict[str, Array], kind: type[M]) -> M:
    check_content(saved, arrays)
    examples = Examples(*(saved[name] for name in _LISTS), *(arrays[name] for name in _ARRAYS))
    settings = Settings(**saved["settings"])
    settings = settings._replace(size=settings.size and (settings.size[0], settings.size[1]))
    model = kind(Index(examples, saved["dark_paper"], saved["photographs"]), settings, {}, arrays)
    model.format_version = saved["version"]
    if saved["limits"] is not None:
        model.limits = ShapeLimits(**saved["limits"])
    model.shapes.weights = _weights(saved, arrays, model.shapes)
    model.training_sets.with_views = saved["networks_see_views"]
    model.trial = saved["trial"] and Trial(**saved["trial"])
    for each in saved["engines"]:
        name = each["name"]
        model.engines[name] = engine = _engine(each)
        for features, state in each["networks"].items():
            model.networks[name, features] = network = _network(replace(engine), state, arrays)
            if features == "glyphs" or network.any_size:
                check_network(network, units=None, classes=None)
            else:
                check_network(
                    network, model.training_sets.units(features), len(model.classes) or None
                )
        if not model.can_wait(engine):
            model.engines[name] = model.network(name)
    return model


def _weights(saved: dict[str, Any], arrays: dict[str, Array], shapes: ShapeIndex) -> Mixture:
    if not saved["views"]:
        return Mixture(saved["strokes"])
    views = [
        View(name, **({part: arrays[f"{name}.{part}"] for part in _PARTS} | numbers))
        for name, numbers in saved["views"].items()
    ]
    basis = Basis(arrays["lesson"], len(views[0].stored) // max(len(arrays["lesson"]), 1))
    check_views(views, basis, shapes)
    return Mixture(saved["strokes"], views, basis, saved["slack"])


def _state(engine: Engine, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Return an engine's learned state for JSON, with its arrays moved into `arrays`."""

    def stored(name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf" or (
                value.dtype.kind == "f" and np.isnan(value).any()
            ):
                raise NnrecallError(f"{type(engine).__name__} learned values that are not numbers")
            arrays[name] = value
            return {"array": name}
        if isinstance(value, list) and any(isinstance(each, np.ndarray) for each in value):
            return {"list": [stored(f"{name}{i}", each) for i, each in enumerate(value)]}
        return {"value": value.item() if isinstance(value, np.generic) else value}

    learned = sorted(filter(_is_state, vars(engine)))
    return {name: stored(f"{prefix}.{name}", vars(engine)[name]) for name in learned}


def _network(engine: Engine, state: dict[str, Any], arrays: dict[str, Array]) -> Engine:
    def restored(entry: dict[str, Any]) -> Any:
        if "list" in entry:
            return [restored(each) for each in entry["list"]]
        return arrays[entry["array"]] if "array" in entry else entry["value"]

    vars(engine).update({name: restored(v) for name, v in state.items() if _is_state(name)})
    return engine


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
