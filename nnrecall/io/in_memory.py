"""What a Python caller hands in: paths, open files, Pillow images and arrays."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from nnrecall.errors import NnrecallError
from nnrecall.io.grey import array_grey, is_colour
from nnrecall.io.pictures import Picture
from nnrecall.io.pixels import Pixels
from nnrecall.io.repairs import reopened
from nnrecall.io.rgb import array_colours


def as_items(images: Any) -> list[Any]:
    """Return each input as a path, as bytes, as a picture in memory, or as the error that it is."""
    if _is_one(images):
        return [_plain(images, fleeting=False)]
    fleeting = isinstance(images, Iterator)
    return [_plain(item, fleeting=fleeting) for item in images]


def picture_of(content: Any, in_colour: bool = False) -> Picture:
    """Return a Pillow image or an array as a picture without a name."""
    if isinstance(content, Picture):
        return content if in_colour else content._replace(pixels=Pixels(content.grey))
    try:
        if not isinstance(content, Image.Image):
            values = np.asarray(content)
            colours = array_colours(values) if in_colour else None
            return Picture("", Pixels(array_grey(values) if colours is None else None, colours))
        return Picture.of(reopened(content), in_colour)
    except MemoryError:
        raise
    except Exception as error:  # Pillow raises many kinds of error, some without a message
        raise NnrecallError(str(error) or "the image is closed or damaged") from None


def area(content: Any) -> int:
    size = content.shape if isinstance(content, Picture) else getattr(content, "size", 0)
    return int(size[0] * size[1] if isinstance(size, tuple) else size)


def _is_one(images: Any) -> bool:
    """Tell a single input from a sequence of them."""
    if isinstance(images, np.ndarray) and images.dtype.kind in "biuf":
        # Three or four columns are the channels of one picture, unless it would be tiny.
        return images.ndim < 3 or (images.ndim == 3 and is_colour(images) and images.shape[1] > 16)
    return isinstance(images, str | bytes) or hasattr(images, "read") or not np.iterable(images)


def _plain(item: Any, *, fleeting: bool) -> Any:
    """An iterator's items are `fleeting`: it may change or close each as it moves to the next."""
    if isinstance(item, os.PathLike):
        return os.fsdecode(item)
    try:
        if hasattr(item, "read"):
            return item.read()
        if fleeting and isinstance(item, Image.Image):
            return picture_of(item, in_colour=True)  # the job is not known yet
    except (OSError, ValueError) as error:
        return error
    return item.copy() if fleeting and isinstance(item, np.ndarray) else item
