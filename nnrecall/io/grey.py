"""From Pillow images and arrays to the grey levels that a viewer would show."""

from typing import Any

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey
from nnrecall.errors import NnrecallError
from nnrecall.io.metadata import upright

_BITS, _PHOTOMETRIC, _SAMPLE_FORMAT = 258, 262, 339


def image_grey(image: Any) -> Grey:
    """Return the picture upright and on white."""
    if not (image.width and image.height):
        raise NnrecallError("the picture has no pixels")
    deep = is_deep(image)
    tags = image.tag_v2 if deep and image.format == "TIFF" else {}
    inverted = tags.get(_PHOTOMETRIC) == 0 or image.format == "XBM"
    image = upright(image)
    grey = _deep_grey(image, tags) if deep else _shallow_grey(image)
    return 255 - grey if inverted else grey


def array_grey(values: Array) -> Grey:
    """Return an array of any type and range as grey levels. Higher is lighter; NaN is white."""
    if values.ndim == 3 and values.size and is_colour(values):
        return image_grey(Image.fromarray(as_bytes(values)))
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise NnrecallError(
            f"a picture must be a 2-D array of numbers, not {values.dtype} of shape {values.shape}"
        )
    return _levels(values)


def is_deep(image: Any) -> bool:
    """Say whether the picture is grey with more levels than a byte holds."""
    return image.mode[0] in "IF"


def is_colour(values: Array) -> bool:
    return bool(values.dtype.kind in "iuf" and values.shape[-1] in (3, 4))


def as_bytes(channels: Array) -> Array:
    if channels.dtype == np.uint8:
        return channels
    # Alpha may have a range of its own.
    parts = [_levels(part) for part in np.split(channels, [3], axis=2) if part.size]
    whole: Array = np.rint(np.dstack(parts)).astype(np.uint8)
    return whole


def _levels(values: Array) -> Grey:
    if values.dtype == np.bool:
        return values * np.uint8(255)
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if values.dtype == np.uint8 and high > 1:
        return values
    if low >= 0 and high <= 255:
        low, high = 0, 1 if high <= 1 else 255
    elif low == high:
        low, high = min(low, 0), max(high, 0)
    return _as_grey((values - np.float64(low)) * (255 / (high - low)))


def _as_grey(levels: Array) -> Grey:
    levels = np.nan_to_num(levels, copy=False, nan=255, posinf=255, neginf=0)
    whole = levels.astype(np.uint8)
    return whole if np.array_equal(whole, levels) else levels.astype(np.float32, copy=False)


def _deep_grey(image: Any, tiff_tags: Any) -> Grey:
    values = np.asarray(image)
    if tiff_tags and tiff_tags.get(_SAMPLE_FORMAT, (1,))[0] == 1:
        # Unsigned, and as deep as it says. Pillow holds 12 bits in 16, and 32 as signed.
        white = 2 ** tiff_tags[_BITS][0] - 1
        scaled: Grey = values.astype(np.uint32).astype(np.float32) / np.float32(white / 255)
        return scaled
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        return array_grey(values)
    levels: Grey = np.divide(values, 257, dtype=np.float32)
    levels[values == image.info.get("transparency")] = 255
    return levels


def _shallow_grey(image: Any) -> Grey:
    if image.mode in ("1", "L") and "transparency" not in image.info:
        return np.frombuffer(image.tobytes("raw", "L"), np.uint8).reshape(image.size[::-1])
    if image.has_transparency_data:
        layers = image.convert("RGBA")
        alpha = layers.getchannel("A")
        least, most = alpha.getextrema()
        image = layers.convert("RGB")
        if most > 0 and least < 255:  # an alpha of all zeros is padding, not transparency
            image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
            if least < most and min(low for low, _ in image.getextrema()) > 252:
                return np.asarray(alpha.point(lambda level: 255 - level))  # white on transparent
    return _luminance(image if image.mode == "RGB" else image.convert("RGB"))


def _luminance(colours: Any) -> Grey:
    """Return brightness. Colours that are about equally bright are told apart by a trace of it."""
    grey = colours.convert("L")
    darkest, lightest = grey.getextrema()
    if lightest - darkest >= 128:
        return np.asarray(grey)
    sample = colours.resize([min(side, 256) for side in colours.size], Image.Resampling.NEAREST)
    rgb = np.asarray(sample, dtype=np.float32).reshape(-1, 3)
    mean, brightness = rgb.mean(axis=0), np.asarray(sample.convert("L"), dtype=np.float32).ravel()
    axis = np.linalg.eigh((rgb - mean).T @ (rgb - mean))[1][:, -1]  # the main change of colour
    along = (rgb - mean) @ axis
    if np.ptp(along) < 32 or brightness.std() > min(3, along.std() / 8):
        return np.asarray(grey)
    slope = float(along @ (brightness - brightness.mean()) / (along @ along))
    if abs(slope) * np.ptp(along) < 2:  # with nothing else to go by, the commoner colour is paper
        slope = (2 if np.median(along) > 0 else -2) / np.ptp(along)
    place = np.asarray(colours.convert("L", (*(axis / 4).tolist(), float(128 - axis @ mean / 4))))
    levels = brightness.mean() + 4 * slope * (np.arange(256) - 128)
    return levels.astype(np.float32)[place]
