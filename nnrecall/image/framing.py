"""Bringing grey pictures into one square, with the margins that a model's examples have."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.filters import border

SIDE = 64
NEAR = 0.06  # of a side
VISIBLE = 0.12  # of a picture's range: a margin is off its usual level by less


class Framing(NamedTuple):
    """How a model's examples lie in their pictures."""

    size: Array
    """The usual width and height."""
    fills: Array
    """The least, the usual and the most of that which their content spans, in its longer way."""
    middle: Array
    """The usual middle of the content, as shares of the width and the height."""

    @classmethod
    def of(cls, batches: Iterable[Grey]) -> Framing:
        sizes, fills, middles = [], [], []
        for greys in batches:
            boxes, size = _contents(greys), np.array(greys.shape[:0:-1])
            sizes += [size] * len(greys)
            fills += [*(boxes.size / size).max(axis=1)]
            middles += [*boxes.middle / size]
        usual = [np.sort(each, axis=0)[len(each) // 2] for each in (sizes, fills, middles)]
        return cls(usual[0], np.array([min(fills), usual[1], max(fills)]), usual[2])

    def applied(self, greys: Grey) -> list[Grey]:
        """Cut or pad each picture to be framed so, unless it is already, at another scale."""
        boxes, size, pictures = _contents(greys), np.array(greys.shape[:0:-1]), list(greys)
        zooms, (least, usual, most) = (boxes.size / self.size).max(axis=1), self.fills
        fills, stretch = (boxes.size / size).max(axis=1), np.ptp(np.log(size / self.size))
        for i in np.flatnonzero((fills < least - NEAR) | (fills > most + NEAR) | (stretch > NEAR)):
            whole = self.size * zooms[i] / usual
            corner = np.rint(boxes.middle[i] - whole * self.middle).astype(int)
            columns, rows = map(np.arange, corner, corner + np.rint(whole).astype(int).clip(1))
            pictures[i] = (
                greys[i].take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
            )
        return pictures


def squared(pictures: Iterable[Grey]) -> Array:
    """Return (pictures, SIDE, SIDE)."""
    squares = (Image.fromarray(x).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for x in pictures)
    return np.array([*squares], np.float32)


def _contents(greys: Grey) -> Boxes:
    edge = np.sort(border(greys), axis=1)
    off = np.abs(greys - edge[:, edge.shape[1] // 2, None, None].astype(np.float32))
    return ink_boxes(off > VISIBLE * off.max(axis=(1, 2), keepdims=True))
