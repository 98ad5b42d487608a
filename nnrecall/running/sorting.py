"""Copying pictures into one folder a class."""

import os
import re
import zlib

from PIL import Image

from nnrecall.api.classify import Classification
from nnrecall.io.pictures import encode, lossless_extension, read_file
from nnrecall.running.batches import Item
from nnrecall.running.outputs import Outputs, Packer, Parcel, own_stem
from nnrecall.vision.threshold import as_levels

# What some disk forbids, what would hide a folder, and the start of our own folders' names.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|%]|^[._ ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).',
    re.IGNORECASE,
)
_LONGEST_NAME = 200  # bytes


def sorter(outputs: Outputs, folder: str) -> Packer[Classification]:
    """Return what copies each picture to FOLDER/LABEL, or to _unsure, _tie or _unknown there."""
    outputs.inputs.watches_outputs = True
    outputs.inputs.passed_over.append(folder)

    def pack(item: Item, result: Classification) -> Parcel:
        name = folder_name(result.labels[0]) if result.status == "match" else f"_{result.status}"
        stem, source = os.path.join(folder, name, own_stem(item)), item.source
        if source.content is None and item.picture.part is None and os.path.isfile(source.name):
            return Parcel(stem, os.path.splitext(source.name)[1], read_file(source.name))
        picture = Image.fromarray(as_levels(item.picture.grey[None])[0])
        extension = lossless_extension(item.picture)
        return Parcel(stem, extension, encode(picture, extension, item.picture.dpi))

    return pack


def folder_name(label: str) -> str:
    """Return a name that is safe on every disk, and that no other label has.

    >>> [folder_name(label) for label in ("cat", "..", "a/b", "50%")]
    ['cat', '%2E%2E', 'a%2Fb', '50%25']
    """
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label)
    encoded = os.fsencode(name)
    if len(encoded) <= _LONGEST_NAME:
        return name
    return f"{encoded[:_LONGEST_NAME].decode(errors='ignore')}%-{zlib.crc32(encoded):08x}"
