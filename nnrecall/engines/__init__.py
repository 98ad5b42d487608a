"""The networks: arrays in, arrays out. Each is imported when it is first asked for."""

import sys
from typing import Any, cast
lazy from importlib.metadata import entry_points

from nnrecall.errors import NnrecallError
from nnrecall.settings import SCAN
lazy from nnrecall.engines.base import Engine
lazy from nnrecall.engines.hamming import Hamming
lazy from nnrecall.engines.hopfield import Hopfield
lazy from nnrecall.engines.kohonen import Kohonen
lazy from nnrecall.engines.lms import Lms
lazy from nnrecall.engines.mlp import Mlp
lazy from nnrecall.engines.options import option
lazy from nnrecall.engines.patches import Patches
lazy from nnrecall.engines.perceptron import Perceptron
lazy from nnrecall.engines.rosenblatt import Rosenblatt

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


def engine_names() -> list[str]:
    """Return the names of the built-in engines, then those of installed plug-ins."""
    return [*BUILT_IN, *sorted(_plug_ins().keys() - set(BUILT_IN))]


def engine_class(name: str) -> type[Engine]:
    """Return the engine of this name. Only a name that is not built in costs a plug-in scan."""
    if name in BUILT_IN:
        return cast(type[Engine], getattr(sys.modules[__name__], name.capitalize()))
    if name == SCAN:
        raise NnrecallError(f"{SCAN} learns nothing and only restores: run `restore -e {SCAN}`")
    if name not in (plug_ins := _plug_ins()):
        raise NnrecallError(f"no engine is named {name!r}: there are {', '.join(engine_names())}")
    try:
        found = plug_ins[name].load()
    except (Exception, SystemExit) as error:  # a broken plug-in must break only itself
        raise NnrecallError(f"the plug-in {name!r} failed to import: {error!r}") from error
    if not (isinstance(found, type) and issubclass(found, Engine)):
        raise NnrecallError(f"the plug-in {name!r} is not a subclass of nnrecall.engines.Engine")
    return found


def _plug_ins() -> dict[str, Any]:
    return {point.name: point for point in entry_points(group=__name__)}
