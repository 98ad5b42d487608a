"""Rosenblatt's perceptron: a retina, fixed association units, and trained output units."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnrecall.arrays import Array, ArrayLike, bipolar, spans
from nnrecall.engines.options import option, sizes
from nnrecall.engines.perceptron import Perceptron
from nnrecall.engines.training import require_room
from nnrecall.errors import NnrecallError

WIRES = 8  # pixels that one association unit looks at


def _one_size(value: Any) -> int:
    if len(layers := sizes(value)) != 1:
        raise NnrecallError("one number, as rosenblatt has one association layer")
    return layers[0]


@dataclass(kw_only=True, eq=False, repr=False)
class Rosenblatt(Perceptron):
    """A perceptron that sees its input through a fixed, random layer of threshold units.

    Association unit k adds the inputs `wires_[k]`, each times its entry of `signs_[k]`, and
    gives +1 if the sum is above `thresholds_[k]`, else -1. The labels play no part in that layer.

    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Rosenblatt().fit(xor, [0, 1, 1, 0]).predict(xor)
    array([0, 1, 1, 0])
    """

    advice: ClassVar[str] = "the classes may overlap; else more association units may help"

    hidden: int | str = option(2000, "Number of association units.", _one_size)

    def associations(self, X: ArrayLike) -> Array:
        """Return the outputs of the association layer, in shape (samples, hidden)."""
        return self._inputs(self._queries(X))

    def _inputs(self, samples: Array) -> Array:
        active = np.empty((len(samples), len(self.wires_)), dtype=np.bool_)
        for span in spans(len(samples), max(samples.shape[1], len(self.wires_)), 1 << 18):
            retina = np.ascontiguousarray(samples[span].T)  # a wire then reads one whole row
            active[span] = (self._sums(retina[self.wires_.T]) > self.thresholds_[:, None]).T
        return bipolar(active)

    def input_weights(self) -> Array:
        """Return each output unit's weights carried back along the wires, as an impression."""
        carried = self.weights_[:, :-1, None] * self.signs_
        wires = self.wires_.ravel()
        return np.array([np.bincount(wires, each.ravel(), self.n_features_in_) for each in carried])

    def _train(self, samples: Array, targets: Array, *, traced: bool) -> Iterator[str]:
        self._connect(samples)
        return super()._train(samples, targets, traced=traced)

    def _begin(self, samples: Array) -> None:
        self._connect(samples)
        super()._begin(samples)

    def _connect(self, samples: Array) -> None:
        """Wire the layer at random, but waste no wire on a pixel that never changes."""
        random = np.random.default_rng(int(self.seed))
        shape = _one_size(self.hidden), WIRES
        require_room(shape[0] * (2 * WIRES + len(self.classes_) + len(samples) // 4), "hidden")
        changing = np.flatnonzero(samples.min(axis=0) < samples.max(axis=0))
        self.wires_: Array = random.choice(changing if len(changing) else samples.shape[1], shape)
        self.signs_: Array = bipolar(random.random(shape) < 0.5)
        # A threshold between the sums of two samples suits inputs of any scale.
        pairs = random.integers(len(samples), size=(len(self.wires_), 2))
        self.thresholds_: Array = self._sums(samples[pairs, self.wires_.T[..., None]]).mean(axis=1)

    def _sums(self, seen: Array) -> Array:
        """Turn the inputs on each wire, (WIRES, hidden, samples), into sums (hidden, samples)."""
        total = np.zeros(seen.shape[1:], dtype=np.int16 if seen.itemsize == 1 else np.float64)
        for signs, inputs in zip(self.signs_.T.astype(total.dtype), seen, strict=True):
            total += signs[:, None] * inputs
        return total
