"""Restore, classify, find and read bitmaps with classic neural networks.

>>> import numpy as np
>>> bar = np.array([[1, 0, 1], [1, 0, 1], [1, 0, 1]])
>>> import nnrecall
>>> model = nnrecall.train([bar, bar.T], ["upright", "flat"])
>>> model.classify([np.array([[1, 0, 1], [1, 0, 1], [0, 0, 1]])])[0].label
'upright'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnrecall.errors import NnrecallError as NnrecallError

if TYPE_CHECKING:
    from nnrecall.api.distort import distort as distort
    from nnrecall.api.model import Model as Model
    from nnrecall.api.model import load as load
    from nnrecall.api.pair import pair as pair
    from nnrecall.api.patterns import patterns as patterns
    from nnrecall.api.read import read as read
    from nnrecall.api.train import find as find
    from nnrecall.api.train import train as train

__version__ = "0.2.0"

# Imported on first use, so that `nnrecall --help` starts without NumPy.
_HOMES = {
    "Model": "api.model",
    "distort": "api.distort",
    "find": "api.train",
    "load": "api.model",
    "pair": "api.pair",
    "patterns": "api.patterns",
    "read": "api.read",
    "train": "api.train",
}


def __getattr__(name: str) -> Any:
    if name == "engines":
        return import_module("nnrecall.engines")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nnrecall.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "NnrecallError", "engines"]
