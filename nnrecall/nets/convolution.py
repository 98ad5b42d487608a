"""Running a convolutional net. Features are float32, of shape (height, width, channels)."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, spans

_STRIP = 1 << 17  # taps gathered at once: half a megabyte, which stays in the processor's cache


class Layer(NamedTuple):
    """A convolution and a rectifier. One that keeps the shape of its input is added to it."""

    channels: int
    size: int = 3
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    """Across only: it reaches along the row."""
    looks_around: bool = False
    """First mix in the strongest features of the whole picture."""
    rises: bool = False
    """First undo the last stride: double the features, and add those from before that stride."""


def forward[T](
    layers: Sequence[Layer], x: T, step: Callable[[int, T], T], rise: Callable[[int, T, T], T]
) -> T:
    """Pass `x` through a chain of layers, which is a U-Net if some of them rise.

    `step(i, x)` applies layer i, and `rise(i, coarse, fine)` joins two levels before it.
    Training passes tensors through this same wiring.
    """
    skipped: list[T] = []
    for i, layer in enumerate(layers):
        if layer.rises:
            x = rise(i, x, skipped.pop())
        if layer.stride != (1, 1):
            skipped.append(x)
        x = step(i, x)
    return x


class Net(NamedTuple):
    """Layers, and then a linear head that gives `outputs` numbers at each place."""

    name: str
    inputs: int
    layers: tuple[Layer, ...]
    outputs: int

    @property
    def path(self) -> Path:
        """The file of its shipped weights."""
        return _path(self.name)

    def __call__(self, planes: Array) -> Array:
        weights = _weights(self.path)
        features = forward(self.layers, planes, self._step, self._rise)
        return _mixed(features, weights["head"]) + weights["head_bias"]

    def _step(self, i: int, x: Array) -> Array:
        layer, weights = self.layers[i], _weights(self.path)
        if layer.looks_around:
            x = x + x.max(axis=(0, 1)) @ weights[f"around{i}"]
        return _convolved(x, weights[f"kernel{i}"], weights[f"bias{i}"], layer)

    def _rise(self, i: int, coarse: Array, fine: Array) -> Array:
        height, width, _ = coarse.shape
        quads = fine.reshape(height, 2, width, 2, -1)
        quads += _mixed(coarse, _weights(self.path)[f"rise{i}"])[:, None, :, None]
        return fine


def _convolved(x: Array, kernel: Array, bias: Array, layer: Layer) -> Array:
    (height, width, channels), step = x.shape, layer.dilation
    padded = np.zeros((height + 2, width + 2 * step, channels), np.float32)
    padded[1:-1, step:-step] = x
    (down, across), (row, column, channel) = layer.stride, padded.strides
    places = (
        (height + 2 - layer.size) // down + 1,
        (width + (3 - layer.size) * step - 1) // across + 1,
    )
    strides = down * row, across * column, row, step * column, channel
    taps = np.ndarray((*places, layer.size, layer.size, channels), np.float32, padded, 0, strides)
    y = np.empty((*places, layer.channels), np.float32)
    biases = bias[None].repeat(places[1], axis=0)  # NumPy is far faster on whole rows
    zeros = np.zeros_like(biases)
    for rows in spans(len(y), taps[0].size, _STRIP):
        strip = y[rows]
        np.matmul(taps[rows].reshape(-1, len(kernel)), kernel, strip.reshape(-1, layer.channels))
        strip += biases
        np.maximum(strip, zeros, out=strip)
        if x.shape == y.shape:
            strip += x[rows]
    return y


def _mixed(x: Array, matrix: Array) -> Array:
    """Multiply the channels of every place by a matrix, in one product."""
    return (x.reshape(-1, len(matrix)) @ matrix).reshape(*x.shape[:2], -1)


@cache
def _path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


@cache
def _weights(path: Path) -> dict[str, Array]:
    with np.load(path) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
