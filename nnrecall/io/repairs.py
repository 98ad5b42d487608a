"""Repairs of Pillow's faults. Each has a test that fails once Pillow no longer needs it."""

import struct
import sys
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from nnrecall.io.formats import decoder
from nnrecall.io.metadata import resolution, upright

DIM = 64  # if a picture's high bytes span fewer levels, it needs its low ones
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def open_repaired(name: str, data: bytes) -> Any:
    image = decoder(name)(BytesIO(data))
    if name == "BMP" and image.mode in ("1", "L"):
        return decoder(name)(BytesIO(_keep_palette(data)))
    if name == "PNG" and image.mode in ("L", "RGB") and "transparency" in image.info:
        image.info["transparency"] = _colour_key(data, grey=image.mode == "L")
    return image


def reopened(image: Any) -> Any:
    """Return a caller's image with the repairs, if it is still as `Image.open` gave it."""
    if (
        image.format not in ("BMP", "PNG", "PPM", "TIFF")
        or not (image.tile and image.fp)
        or image.tell()
    ):
        return image
    if image.format in ("PPM", "TIFF") and not _deep_layout(image):
        return image
    image.fp.seek(0)
    return undimmed(open_repaired(image.format, data := image.fp.read()), data)


def undimmed(image: Any, data: bytes) -> Any:
    """Return the image, or its colours stretched if they have 16 bits and use few of them.

    Of such colours Pillow keeps only the high bytes, which may all be 0.
    """
    if not (layout := _deep_layout(image)):
        return image
    high = _unpacked(image, data, layout)
    if np.ptp(high[..., :3]) >= DIM:
        return image
    if layout == "LA;16B":  # Pillow has no name for its low bytes, but four bytes are RGBA
        low = _unpacked(image, data, "RGBA")[..., 1:2]
    else:
        low = _unpacked(image, data, layout[:-1] + _OTHER_END[layout[-1]])[..., :3]
    if not np.ptp(levels := high[..., :3] * np.float32(256) + low):
        return image
    stretched = np.rint((levels - levels.min()) * (255 / np.ptp(levels))).astype(np.uint8)
    bright = Image.fromarray(np.dstack([stretched, high[..., 3:]]))
    bright.info["dpi"] = resolution(image)
    return bright


def _deep_layout(image: Any) -> str | None:
    """Return Pillow's name for the layout of its samples, if they are colours of 16 bits."""
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return None
    codec, _, _, arguments = image.tile[0]
    if codec == "ppm" and arguments[1] > 255:
        return "RGB;16B"
    layout = arguments[0] if isinstance(arguments, tuple) else arguments
    return (
        layout
        if isinstance(layout, str) and layout[:-1] in ("RGB;16", "RGBA;16", "LA;16")
        else None
    )


def _unpacked(image: Any, data: bytes, layout: str) -> Any:
    """Decode the same frame again, taking its bytes to have this layout."""
    (again := decoder(image.format)(BytesIO(data))).seek(image.tell())
    for i, tile in enumerate(again.tile):
        if tile.codec_name == "ppm" or isinstance(tile.args, str):
            codec = tile.codec_name.replace("ppm", "raw")
            again.tile[i] = tile._replace(codec_name=codec, args=layout)
        else:
            again.tile[i] = tile._replace(args=(layout, *tile.args[1:]))
    return np.asarray(upright(again))


def _keep_palette(bmp: bytes) -> bytearray:
    """Pillow drops a grey palette, and then misreads the depth. A trace of blue prevents that."""
    tinted = bytearray(bmp)
    tinted[14 + bmp[14]] ^= 1
    return tinted


def _colour_key(png: bytes, grey: bool) -> int | tuple[int, ...]:
    """Return the colour that stands for transparent, in 8 bits as Pillow gives the pixels.

    Pillow's own value is scaled for some depths and not others, and its versions differ.
    """
    depth, chunk = png[24], 8
    while (header := struct.unpack_from(">I4s", png, chunk))[1] != b"tRNS":
        chunk += 12 + header[0]
    samples = struct.unpack_from(">H" if grey else ">3H", png, chunk + 8)
    key = tuple(s >> 8 if depth == 16 else s * 255 // (2**depth - 1) for s in samples)
    return key[0] if grey else key
