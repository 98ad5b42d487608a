"""Repairs of Pillow's faults. Each has a test that fails once Pillow no longer needs it."""

from io import BytesIO
from typing import Any

from nnrecall.io.formats import decoder


def open_repaired(name: str, data: bytes) -> Any:
    image = decoder(name)(BytesIO(data))
    if name == "BMP" and image.mode in ("1", "L"):
        return decoder(name)(BytesIO(_keep_palette(data)))
    if name == "PNG" and image.info.get("transparency"):
        _rescale_colour_key(image, depth=data[24])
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


def _rescale_colour_key(png: Any, depth: int) -> None:
    """Pillow brings the pixels to 8 bits, but not the colour that stands for transparent."""
    key = png.info["transparency"]
    if png.mode == "L":
        png.info["transparency"] = key * 255 // (2**depth - 1)
    elif png.mode == "RGB" and depth == 16:
        png.info["transparency"] = tuple(channel >> 8 for channel in key)
