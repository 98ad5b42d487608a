"""Copying pictures into one folder a class."""

import os

from PIL import Image

from nnrecall.image.levels import as_levels
from nnrecall.io.pictures import encode, lossless_extension, read_file
from nnrecall.running.batches import Item
from nnrecall.running.outputs import Outputs, Packer, Parcel, own_stem
from nnrecall.running.records import Named


def sorter(outputs: Outputs, folder: str) -> Packer[Named]:
    """Return what copies each picture to FOLDER/LABEL, or to _unsure, _tie or _unknown there."""
    outputs.inputs.watches_outputs = True
    outputs.inputs.passed_over.append(folder)
    outputs.regions.copied = True

    def pack(item: Item, result: Named) -> Parcel:
        if result.status == "match":
            return Parcel(own_stem(item), *_copy(item), sorted_as=(folder, result.labels[0]))
        return Parcel(os.path.join(folder, f"_{result.status}", own_stem(item)), *_copy(item))

    return pack


def _copy(item: Item) -> tuple[str, bytes]:
    """Return the extension and the bytes: a file's own, if the picture is the whole of one."""
    source, picture = item
    is_all = picture.part is None and picture.whole is None
    if source.content is None and is_all and os.path.isfile(source.name):
        return os.path.splitext(source.name)[1], read_file(source.name)
    pixels = picture.pixels
    if picture.whole:
        pixels = picture.whole.cut((*picture.corner, *picture.shape[::-1]))
    values = as_levels(pixels.grey[None])[0] if pixels.colours is None else pixels.colours
    extension = ".png" if values.shape[2:] == (4,) else lossless_extension(picture)
    return extension, encode(Image.fromarray(values), extension, picture.dpi)
