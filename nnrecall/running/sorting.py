"""Copying pictures into one folder a class."""

import os

from PIL import Image

from nnrecall.io.pictures import encode, lossless_extension, read_file
from nnrecall.running.batches import Item
from nnrecall.running.outputs import Outputs, Packer, Parcel, own_stem
from nnrecall.running.records import Named
from nnrecall.vision.levels import as_levels


def sorter(outputs: Outputs, folder: str) -> Packer[Named]:
    """Return what copies each picture to FOLDER/LABEL, or to _unsure, _tie or _unknown there."""
    outputs.inputs.watches_outputs = True
    outputs.inputs.passed_over.append(folder)

    def pack(item: Item, result: Named) -> Parcel:
        if result.status == "match":
            return Parcel(own_stem(item), *_copy(item), sorted_as=(folder, result.labels[0]))
        return Parcel(os.path.join(folder, f"_{result.status}", own_stem(item)), *_copy(item))

    return pack


def _copy(item: Item) -> tuple[str, bytes]:
    """Return the extension and the bytes: a file's own, if the picture is the whole of one."""
    source = item.source
    if source.content is None and item.picture.part is None and os.path.isfile(source.name):
        return os.path.splitext(source.name)[1], read_file(source.name)
    picture = Image.fromarray(as_levels(item.picture.grey[None])[0])
    extension = lossless_extension(item.picture)
    return extension, encode(picture, extension, item.picture.dpi)
