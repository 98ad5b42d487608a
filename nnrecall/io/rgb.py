"""From Pillow images and arrays to RGB, with alpha only where something shows through."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.io.grey import as_bytes, image_grey, is_colour, is_deep
from nnrecall.io.metadata import upright

_GREY_MODES = ("1", "L", "LA", "La")


def image_colours(image: Any) -> Array | None:
    """Return the upright picture's RGB or RGBA, or None if grey levels tell all of it."""
    if not (image.width and image.height):
        return None
    if is_deep(image):
        return _deep_colours(image)
    if image.has_transparency_data:
        colours = without_idle_alpha(np.asarray(upright(image).convert("RGBA")))
        return None if colours.shape[2] == 3 and _is_grey(image) else colours
    if _is_grey(image):
        return None
    image = upright(image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def array_colours(values: Array) -> Array | None:
    """Return an array's RGB or RGBA, if it has them. Bytes of RGB are neither copied nor read."""
    if values.ndim == 3 and values.size and is_colour(values):
        return without_idle_alpha(as_bytes(values))
    return None


def without_idle_alpha(colours: Array) -> Array:
    """Drop an alpha that hides nothing, or that is all zeros, which is padding."""
    if colours.shape[2] == 4 and (colours[..., 3].min() == 255 or not colours[..., 3].any()):
        return colours[..., :3]
    return colours


def _is_grey(image: Any) -> bool:
    if image.mode not in ("P", "PA"):
        return image.mode in _GREY_MODES
    # A difference of 1 is the trace of blue that `repairs` gives a grey BMP.
    return bool((np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1) <= 1).all())


def _deep_colours(image: Any) -> Array | None:
    if "transparency" not in image.info:
        return None
    shown = np.asarray(upright(image)) != image.info["transparency"]
    if shown.all() or not shown.any():
        return None
    grey = np.rint(image_grey(image))
    return np.dstack([grey, grey, grey, 255 * shown]).astype(np.uint8)
