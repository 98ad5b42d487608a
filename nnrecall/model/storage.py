"""A model as the settings and arrays of its file, and back. See docs/model-file.md."""

import os
from typing import Any

import numpy as np

from nnrecall.api.model import Model, Settings
from nnrecall.arrays import Array, has_layout
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.engines.memory import Memory
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.model_file import encode_model, read_model
from nnrecall.model.examples import Examples
from nnrecall.model.index import CODE_WORDS, Gallery

_LISTS = ("classes", "names", "metrics")
_ARRAYS = ("targets", "shapes", "words", "has_tones", "tones")


def model_bytes(model: Model) -> bytes:
    examples, gallery = model.examples, model.gallery
    arrays = {name: getattr(examples, name) for name in _ARRAYS}
    if model.settings.match != "pixels":
        arrays["codes"] = gallery.codes
    engines = [
        {"name": name, "options": engine.settings(), "state": _state(engine, f"engine{i}", arrays)}
        for i, (name, engine) in enumerate(model.engines.items())
    ]
    settings = {
        "settings": model.settings._asdict(),
        "dark_paper": gallery.dark_paper,
        "photographs": gallery.of_photographs,
        "engines": engines,
    }
    return encode_model(settings | {name: getattr(examples, name) for name in _LISTS}, arrays)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. Nothing in it is run as code."""
    saved, arrays = read_model(os.fspath(path))
    try:
        examples = Examples(*(saved[name] for name in _LISTS), *(arrays[name] for name in _ARRAYS))
        codes = arrays.get("codes")
        if not examples.is_consistent() or (
            codes is not None and not has_layout(codes, np.uint64, len(examples), CODE_WORDS)
        ):
            raise ValueError("its arrays do not fit each other")
        settings = Settings(**saved["settings"])
        settings = settings._replace(size=settings.size and (settings.size[0], settings.size[1]))
        gallery = Gallery(examples, saved["dark_paper"], saved["photographs"], codes)
        return Model(
            gallery, settings, {each["name"]: _engine(each, arrays) for each in saved["engines"]}
        )
    except NnrecallError as error:
        raise FileError(path, error) from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise FileError(path, f"the model is damaged ({error!r})") from None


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

    learned = {} if isinstance(engine, Memory) else vars(engine)  # memories share the examples
    return {
        name: stored(f"{prefix}.{name}", learned[name])
        for name in sorted(learned)
        if _is_state(name)
    }


def _engine(saved: dict[str, Any], arrays: dict[str, Array]) -> Engine:
    def restored(entry: dict[str, Any]) -> Any:
        if "list" in entry:
            return [restored(each) for each in entry["list"]]
        return arrays[entry["array"]] if "array" in entry else entry["value"]

    engine = engine_class(saved["name"])(**saved["options"])
    engine.set_params(**engine.settings())
    vars(engine).update(
        {name: restored(v) for name, v in saved["state"].items() if _is_state(name)}
    )
    return engine


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
