"""Restore, classify, find and read bitmaps with classic neural networks.

>>> import numpy as np
>>> bar = np.array([[1, 0, 1], [1, 0, 1], [1, 0, 1]])
>>> import nnrecall
>>> model = nnrecall.train([bar, bar.T], ["upright", "flat"])
>>> model.classify([np.array([[1, 0, 1], [1, 0, 1], [0, 0, 1]])])[0].label
'upright'
"""

from nnrecall.errors import NnrecallError
lazy from nnrecall import engines
lazy from nnrecall.api.distort import distort
lazy from nnrecall.api.model import Model, load, restore
lazy from nnrecall.api.pair import pair
lazy from nnrecall.api.patterns import patterns
lazy from nnrecall.api.read import read
lazy from nnrecall.api.train import find, locate, train

__version__ = "0.3.0"
__all__ = [
    "Model",
    "NnrecallError",
    "distort",
    "engines",
    "find",
    "load",
    "locate",
    "pair",
    "patterns",
    "read",
    "restore",
    "train",
]
