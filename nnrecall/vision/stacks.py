"""Templates in batches, and what they would look like on the backgrounds under them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Shape
from nnrecall.vision.templates import CLEAR, Kind, Template

CHROMA_WEIGHT = 0.25
SHADOW = 0.25  # opacity
LEAST_VARIANCE = 25  # so that a plain pattern may be off by a level or two


class Stack(NamedTuple):
    """Templates of one kind in arrays of (templates, channels, height, width)."""

    paint: Array
    alpha: Array
    extent: Array
    canvas: Array
    kind: Kind

    @classmethod
    def of(cls, templates: Sequence[Template], shape: Shape) -> Stack:
        layers = np.zeros((len(templates), len(templates[0].paint) + 3, *shape), dtype=np.float32)
        for layer, each in zip(layers, templates, strict=True):
            own = layer[:, : len(each.alpha), : each.alpha.shape[1]]
            own[:-3], own[-3:] = each.paint, (each.alpha, each.extent, each.canvas)
        return cls(layers[:, :-3], layers[:, -3:-2], layers[:, -2:-1], layers[:, -1:], each.kind)

    @property
    def shape(self) -> Shape:
        return self.alpha.shape[2], self.alpha.shape[3]

    @property
    def ring(self) -> Array:
        """1 for the background within the extent."""
        return self.extent * (self.alpha < CLEAR)

    @property
    def weights(self) -> Array:
        """How much each pixel counts. A transparent one matches anything."""
        return self.extent if self.kind.on_paper else self.alpha

    @property
    def own(self) -> Array:
        """The pixels that show what it is. For one ink, those around it do too."""
        return self.extent if self.kind.flat else self.weights


def laid_over(stack: Stack, seen: Array) -> tuple[Array, Array, Array]:
    """Return what the templates would look like here, with the background and the ink."""
    alpha, ring, bare = stack.alpha, stack.ring, seen
    if not stack.kind.flat:  # a shadow may fill the ring, but the background shows through it
        ring = stack.extent * (alpha < SHADOW)
        bare = (seen - stack.paint) / np.maximum(1 - alpha, 1 - SHADOW)
    background = mean(bare, ring)
    # A second, robust mean follows the background that most of the ring has.
    background = mean(bare, ring / (4 + np.square(bare - background).sum(axis=1, keepdims=True)))
    if not stack.kind.any_ink:
        ink = total(stack.paint) / total(alpha)
        return stack.paint + (1 - alpha) * background, background, ink
    core = alpha**3
    ink = background + total((seen - background) * core) / total(alpha * core)
    return alpha * ink + (1 - alpha) * background, background, ink


def covariance(first: Array, second: Array, weights: Array) -> Array:
    each = mean(first * (second - mean(second, weights)), weights)
    each[:, 1:] *= CHROMA_WEIGHT
    return each.sum(axis=1, keepdims=True) + LEAST_VARIANCE


def total(values: Array) -> Array:
    return values.sum(axis=(2, 3), keepdims=True)


def mean(values: Array, weights: Array) -> Array:
    sums = np.einsum("ncyx,nyx->nc", values, weights[:, 0])[..., None, None]
    return np.asarray(sums / (total(weights) + np.float32(1e-9)))
