"""The networks: arrays in, arrays out. Each is imported when it is first asked for."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from nnrecall.errors import NnrecallError

if TYPE_CHECKING:
    from nnrecall.engines.base import Engine
    from nnrecall.engines.hamming import Hamming
    from nnrecall.engines.hopfield import Hopfield
    from nnrecall.engines.kohonen import Kohonen
    from nnrecall.engines.lms import Lms
    from nnrecall.engines.mlp import Mlp
    from nnrecall.engines.options import option
    from nnrecall.engines.patches import Patches
    from nnrecall.engines.perceptron import Perceptron
    from nnrecall.engines.rosenblatt import Rosenblatt

__all__ = [
    "Engine",
    "Hamming",
    "Hopfield",
    "Kohonen",
    "Lms",
    "Mlp",
    "Patches",
    "Perceptron",
    "Rosenblatt",
    "option",
]

BUILT_IN = ("hopfield", "hamming", "perceptron", "rosenblatt", "lms", "mlp", "kohonen", "patches")
_MODULES = {name.capitalize(): name for name in BUILT_IN} | {"Engine": "base", "option": "options"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def engine_names() -> list[str]:
    """Return the names of the built-in engines, then those of installed plug-ins."""
    return [*BUILT_IN, *sorted(_plug_ins().keys() - set(BUILT_IN))]


def engine_class(name: str) -> type[Engine]:
    """Return the engine of this name. Only a name that is not built in costs a plug-in scan."""
    if name in BUILT_IN:
        return cast("type[Engine]", __getattr__(name.capitalize()))
    if name not in (plug_ins := _plug_ins()):
        raise NnrecallError(f"no engine is named {name!r}: there are {', '.join(engine_names())}")
    try:
        found = plug_ins[name].load()
    except (Exception, SystemExit) as error:  # a broken plug-in must break only itself
        raise NnrecallError(f"the plug-in {name!r} failed to import: {error!r}") from error
    if not (isinstance(found, type) and issubclass(found, __getattr__("Engine"))):
        raise NnrecallError(f"the plug-in {name!r} is not a subclass of nnrecall.engines.Engine")
    return cast("type[Engine]", found)


def _plug_ins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=__name__)}
