"""What a file says about its pixels. What cannot be read is taken as not said."""

from contextlib import suppress
from typing import Any

from PIL.Image import Transpose

type Dpi = tuple[float, float]

_SUBFILE_TYPE, _ORIENTATION = 254, 274
_THUMBNAIL_OR_MASK = 0b101
_MOST_DPI = 65535  # all that a JPEG can hold
_PNG_EXIF_KEYS = frozenset({"exif", "Raw profile type exif", "xmp", "XML:com.adobe.xmp"})
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_SIDEWAYS = (Transpose.TRANSPOSE, Transpose.ROTATE_270, Transpose.TRANSVERSE, Transpose.ROTATE_90)


def upright(image: Any) -> Any:
    """Load and turn the picture. `exif_transpose` also rewrites the tags, and fails on odd ones."""
    image.load()
    return image if (turn := _turn(image)) is None else image.transpose(turn)


def resolution(image: Any) -> Dpi | None:
    """Return the dots per inch across and down the upright picture.

    Ask before loading it, which makes a TIFF forget its orientation.
    """
    if dpi := image.info.get("dpi"):
        with suppress(TypeError, ValueError):
            across, down = map(float, dpi)
            if 1 <= across <= _MOST_DPI and 1 <= down <= _MOST_DPI:
                return (
                    (down, across)
                    if across != down and _turn(image) in _SIDEWAYS
                    else (across, down)
                )
    return None


def pages(image: Any) -> list[int] | range:
    """Return the frames that are pictures of their own, not a TIFF's thumbnails or masks."""
    frames = range(getattr(image, "n_frames", 1))
    if len(frames) == 1 or image.format != "TIFF":
        return frames
    return [frame for frame in frames if _is_page(image, frame)] or frames


def _is_page(tiff: Any, frame: int) -> bool:
    tiff.seek(frame)
    kind = tiff.tag_v2.get(_SUBFILE_TYPE)
    return not (isinstance(kind, int) and kind & _THUMBNAIL_OR_MASK)


def _turn(image: Any) -> Transpose | None:
    if image.format != "PNG" or not _PNG_EXIF_KEYS.isdisjoint(image.info):
        with suppress(Exception):  # Pillow raises many kinds of error on damaged EXIF data
            return _TURNS.get(image.getexif().get(_ORIENTATION))
    return None
