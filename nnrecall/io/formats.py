"""The picture formats: how each is told from its first bytes, and where each picture ends."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image

from nnrecall.errors import NnrecallError
lazy from nnrecall.io import tiff

MAX_PIXELS = 175_000_000  # just under the count at which Pillow refuses
_RUN_LENGTH_CODED = 1, 2
_NUMBER_OF_IMAGES = 0xB001
_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_PNM_HEADER = rb"P(?:([14])%b(\d{1,9})%b(\d{1,9})|([2356])%b(\d{1,9})%b(\d{1,9})%b(\d{1,9}))\s" % (
    (_GAP,) * 5
)
_PLAIN_PNM = rb"P[1-3](?:[\s\d]++|#[^\r\n]*+)*+"


class Format(NamedTuple):
    signature: bytes
    plugin: str
    extensions: tuple[str, ...]


FORMATS = {
    "PNG": Format(rb"\x89PNG\r\n\x1a\n", "Png", (".png",)),
    "BMP": Format(rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0", "Bmp", (".bmp", ".dib")),
    "PPM": Format(rb"P[1-6]%b\d" % _GAP, "Ppm", (".pbm", ".pgm", ".ppm", ".pnm")),
    "GIF": Format(rb"GIF8[79]a", "Gif", (".gif",)),
    "TIFF": Format(rb"II[*+]\0|MM\0[*+]", "Tiff", (".tif", ".tiff")),
    "JPEG": Format(rb"\xff\xd8\xff", "Jpeg", (".jpg", ".jpeg", ".jpe", ".jfif")),
    "WEBP": Format(rb"RIFF.{4}WEBP", "WebP", (".webp",)),
    "XBM": Format(rb"(?:/\*[^*]*\*/\s*)*#define\s+\S*width\s", "Xbm", (".xbm",)),
    "AVIF": Format(rb"\0\0\0.ftyp(?:.{4}){0,12}?avi[fs]", "Avif", (".avif", ".avifs")),
    "JPEG2000": Format(rb"\0\0\0\x0cjP  |\xffO\xffQ", "Jpeg2K", (".jp2", ".j2k", ".jpx", ".jpf")),
}
UNREAD = {
    "HEIC": (rb"\0\0\0.ftyp(?:he[iv][cxms]|m[is]f1)", ".heic .heics .heif .hif"),
    "JPEG XL": (rb"\0\0\0\x0cJXL |\xff\x0a", ".jxl"),
    "SVG": (rb"(?:<[?!][^>]*>\s*)*<svg\b", ".svg .svgz"),
    "ICO": (rb"\0\0[\x01\x02]\0[^\0]\0", ".ico .cur"),
    "Photoshop": (rb"8BPS", ".psd .psb"),
    "DjVu": (rb"AT&TFORM", ".djvu .djv"),
    "PAM": (rb"P7\n", ".pam"),
    "QOI": (rb"qoif", ".qoi"),
}
"""The signatures and extensions of pictures that are refused by name, never passed over."""
UNREAD_EXTENSIONS = frozenset(
    " ".join(extensions for _, extensions in UNREAD.values()).split()
    + ".cr3 .dcm .dds .emf .eps .exr .fits .hdr .icns .jb2 .jxr .orf .pcx .pfm .raf .ras .rw2 "
    ".sgi .tga .wbmp .wmf .xcf .xpm .xwd".split()
)
GRID, PDF = "GRID", "PDF"
BY_EXTENSION = {each: name for name, entry in FORMATS.items() for each in entry.extensions}
HEAD = 4096  # enough bytes to tell any format, comments included

_SIGNATURES = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), entry.signature) for name, entry in FORMATS.items()),
    re.DOTALL,
)
_PADDING = re.compile(rb"[\s\0]*+")


def identify(data: bytes | bytearray) -> str | None:
    found = _SIGNATURES.match(data)
    return found.lastgroup if found else None


def unread_format(data: bytes) -> str | None:
    signatures = ((name, signature) for name, (signature, _) in UNREAD.items())
    return next((name for name, each in signatures if re.match(each, data, re.DOTALL)), None)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise NnrecallError(f"{width}x{height} is more than the limit of {MAX_PIXELS:,} pixels")


@cache
def decoder(name: str) -> Any:
    """Return Pillow's class for one format. `Image.open` would import several, and try them."""
    plugin = FORMATS[name].plugin
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")


def stated_length(data: bytes | bytearray, start: int = 0) -> int | None:
    """Return the length of a binary PBM, PGM or PPM, which can be cut from a stream unread."""
    if not (header := re.compile(_PNM_HEADER).match(data, start)):
        return None
    kind, width, height, *top = (int(part) for part in header.groups() if part)
    if kind < 4:
        return None
    row = (width + 7) // 8 if kind == 4 else width * (3 if kind == 6 else 1) * (1 + (top[0] > 255))
    return header.end() - start + row * height


def next_picture(name: str, data: bytes, start: int) -> int | None:
    """Return where another picture starts, if one is joined to the end of the one at `start`."""
    for end in _possible_ends(name, data, start):
        padding = _PADDING.match(data, end) if start + 7 < end < len(data) else None
        # AVIF and JPEG 2000 start with up to four such bytes of their own.
        for place in range(max(padding.end() - 4, end), padding.end() + 1) if padding else ():
            if _SIGNATURES.match(data, place):
                return place
    return None


def _possible_ends(name: str, data: bytes, start: int) -> Iterator[int]:
    match name:
        case "PNG":
            yield _end_of_png(data, start)
        case "BMP":
            yield from (start + length for length in bmp_lengths(data[start : start + 38]))
        case "WEBP":
            yield start + int.from_bytes(data[start + 4 : start + 8], "little") + 8
        case "XBM":
            yield data.find(b"};", start) + 2
        case "GIF":
            yield from (found.end() for found in re.compile(rb"\0;").finditer(data, start))
        case "JPEG":
            yield _end_of_jpeg(data, start)
        case "TIFF":
            yield start + tiff.length(memoryview(data)[start:])
        case "AVIF" | "JPEG2000":  # boxes, each of which starts with its length
            place = start
            while (length := int.from_bytes(data[place : place + 4])) >= 8:
                yield (place := place + length)
        case "PPM":
            plain = re.compile(_PLAIN_PNM).match(data, start)
            yield start + (stated_length(data, start) or (len(plain[0]) if plain else 0))


def _end_of_png(data: bytes, start: int) -> int:
    """Return the end of the IEND chunk or, if the chunks are damaged, of the first such mark."""
    mark = data.find(b"IEND\xaeB`\x82", start) + 8
    place = start + 8
    while mark < len(data) and (kind := data[place + 4 : place + 8]).isalpha():
        place += 12 + int.from_bytes(data[place : place + 4])
        if kind == b"IEND":
            return place
    return mark


def bmp_lengths(header: bytes) -> list[int]:
    """Return the length by the pixels and as stated, which some programs leave 0 or get wrong."""
    header = header.ljust(38, b"\0")
    stated, offset, header_size = struct.unpack_from("<2xI4xII", header)
    if header_size == 12:  # the oldest kind, which is never compressed
        width, height, depth = struct.unpack_from("<HH2xH", header, 18)
        coding = pixel_bytes = 0
    else:
        width, height, depth, coding, pixel_bytes = struct.unpack_from("<ii2xHII", header, 18)
    row = 0 if coding in _RUN_LENGTH_CODED else (width * depth + 31) // 32 * 4
    return sorted({offset + row * abs(height), offset + pixel_bytes, stated} - {offset})


def _end_of_jpeg(data: bytes, start: int) -> int:
    # Previews lie before the scan. Phones list their depth and gain maps, which follow it.
    stream = BytesIO(data[start:])
    listed = listed_images(decoder("JPEG")(stream).info.get("mp"))
    end = start + stream.tell()
    while listed and end > 1:
        end, listed = data.find(b"\xff\xd9", end) + 2, listed - 1
    return end


def listed_images(index: bytes | None) -> int:
    """Return the count in a JPEG's multi-picture index, which is laid out as EXIF data is."""
    if index:
        with suppress(Exception):  # Pillow raises many kinds of error on a damaged index
            (tags := Image.Exif()).load(index)
            return max(int(tags[_NUMBER_OF_IMAGES]), 1)
    return 1
