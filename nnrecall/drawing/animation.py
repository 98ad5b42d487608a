"""Filming a net as it settles."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask
from nnrecall.io.pictures import encode_animation

SIDE = 256  # smaller pictures are enlarged to about this
_PALETTE = [0, 0, 0, 255, 255, 255, 178, 24, 43, 244, 190, 180]


def film(states: Sequence[Mask]) -> bytes:
    """Return a GIF of the states, in which units that are about to flip show in red."""
    stills = [states[0].astype(np.uint8)]
    for before, after in pairwise(states):
        if (flips := before != after).any():
            stills += [(before + 2 * flips).astype(np.uint8), after.astype(np.uint8)]
    return encode_animation(list(map(_frame, stills)))


def _frame(colours: Array) -> Image.Image:
    frame = Image.fromarray(colours)
    frame.putpalette(_PALETTE)
    zoom = max(1, SIDE // max(frame.size))
    return frame.resize([side * zoom for side in frame.size], Image.Resampling.NEAREST)
