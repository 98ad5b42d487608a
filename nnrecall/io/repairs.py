"""Repairs of Pillow's faults. Each has a test that fails once Pillow no longer needs it."""

import struct
from io import BytesIO
from typing import Any

from nnrecall.io.formats import decoder


def open_repaired(name: str, data: bytes) -> Any:
    image = decoder(name)(BytesIO(data))
    if name == "BMP" and image.mode in ("1", "L"):
        return decoder(name)(BytesIO(_keep_palette(data)))
    if name == "PNG" and image.mode in ("L", "RGB") and "transparency" in image.info:
        image.info["transparency"] = _colour_key(data, grey=image.mode == "L")
    return image


def reopened(image: Any) -> Any:
    """Return a caller's image with the repairs, if it is still as `Image.open` gave it."""
    if image.format not in ("BMP", "PNG") or not (image.tile and image.fp) or image.tell():
        return image
    image.fp.seek(0)
    return open_repaired(image.format, image.fp.read())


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
