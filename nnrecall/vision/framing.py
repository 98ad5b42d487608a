"""Bringing grey pictures into one square, with the margins that a model's examples have."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey
from nnrecall.vision.boxes import Boxes, ink_boxes
from nnrecall.vision.filters import border

SIDE = 64
VISIBLE = 0.12  # of a picture's range: a margin is off its usual level by less


def margins(greys: Grey) -> Array:
    """Return each picture's plain margins, in units of its content: left, top, right, bottom."""
    boxes = _contents(greys)
    room = np.hstack([boxes.corner, greys.shape[:0:-1] - boxes.end])
    shares: Array = room / np.tile(boxes.size, 2)
    return shares


def framed(greys: Grey, usual: Array | None = None) -> Array:
    """Return (pictures, SIDE, SIDE). With `usual` margins, each is first cut or padded to those."""
    pictures = list(greys)
    if usual is not None:
        boxes = _contents(greys)
        extra = np.tile(boxes.size, 2) * usual * (-1, -1, 1, 1)
        for i, (left, top, right, bottom) in enumerate(
            np.rint(np.transpose(boxes) + extra).astype(int)
        ):
            rows = greys[i].take(np.arange(top, bottom), axis=0, mode="clip")
            pictures[i] = rows.take(np.arange(left, right), axis=1, mode="clip")
    squares = (Image.fromarray(x).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for x in pictures)
    return np.array([*squares], np.float32)


def _contents(greys: Grey) -> Boxes:
    edge = np.sort(border(greys), axis=1)
    off = np.abs(greys - edge[:, edge.shape[1] // 2, None, None].astype(np.float32))
    return ink_boxes(off > VISIBLE * off.max(axis=(1, 2), keepdims=True))
