"""Filming a Hopfield net as it settles."""

import os
from itertools import pairwise

import numpy as np
from PIL import Image

from nnrecall.api.restore import Restoration
from nnrecall.errors import FileError
from nnrecall.io.pictures import encode_animation
from nnrecall.running.batches import Item
from nnrecall.running.outputs import Packer, Parcel

SIDE = 256  # smaller pictures are enlarged to about this
_PALETTE = [0, 0, 0, 255, 255, 255, 178, 24, 43, 244, 190, 180]


def animator(path: str, several: bool) -> Packer[Restoration]:
    """Return what packs each picture's film. Units that are about to flip show in red."""
    stem, extension = os.path.splitext(path)
    if extension.lower() != ".gif":
        raise FileError(path, "an animation's name must end in .gif")

    def pack(item: Item, result: Restoration) -> Parcel:
        stills = [result.frames[0].astype(np.uint8)]
        for before, after in pairwise(result.frames):
            if (flips := before != after).any():
                stills += [(before + 2 * flips).astype(np.uint8), after.astype(np.uint8)]
        result.frames = ()
        film = encode_animation(list(map(_frame, stills)))
        numbered = several or item.picture.part is not None
        return Parcel(stem, extension, film, recorded=False, renamable=numbered)

    return pack


def _frame(colours: np.ndarray) -> Image.Image:
    frame = Image.fromarray(colours)
    frame.putpalette(_PALETTE)
    zoom = max(1, SIDE // max(frame.size))
    return frame.resize([side * zoom for side in frame.size], Image.Resampling.NEAREST)
