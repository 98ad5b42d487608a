"""The picture formats: how each is told from its first bytes, and where each picture ends."""

import re
from importlib import import_module
from typing import Any, NamedTuple

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_PNM_HEADER = re.compile(
    rb"P(?:([14])%b(\d{1,9})%b(\d{1,9})|([2356])%b(\d{1,9})%b(\d{1,9})%b(\d{1,9}))\s"
    % ((_GAP,) * 5)
)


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
}
GRID = "GRID"
BY_EXTENSION = {each: name for name, entry in FORMATS.items() for each in entry.extensions}
HEAD = 4096  # enough bytes to tell any format, comments included

_SIGNATURES = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), entry.signature) for name, entry in FORMATS.items()),
    re.DOTALL,
)


def identify(data: bytes | bytearray) -> str | None:
    found = _SIGNATURES.match(data)
    return found.lastgroup if found else None


def decoder(name: str) -> Any:
    """Return Pillow's class for one format. `Image.open` would import several, and try them."""
    plugin = FORMATS[name].plugin
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")


def stated_length(name: str, data: bytes | bytearray, start: int = 0) -> int | None:
    """Return the length of a picture whose header states it, so that a stream can be cut there."""
    if name != "PPM" or not (header := _PNM_HEADER.match(data, start)):
        return None
    kind, width, height, *top = (int(part) for part in header.groups() if part)
    if kind < 4:
        return None
    row = (width + 7) // 8 if kind == 4 else width * (3 if kind == 6 else 1) * (1 + (top[0] > 255))
    return header.end() - start + row * height


def next_picture(name: str, data: bytes, image: Any) -> int | None:
    """Return where another picture starts, if one is joined to the end of this opened one."""
    match name:
        case "PNG":
            end = data.find(b"IEND\xaeB`\x82") + 8
        case "BMP":
            end = int.from_bytes(data[2:6], "little")
        case "WEBP":
            end = int.from_bytes(data[4:8], "little") + 8
        case "XBM":
            end = data.find(b"};") + 2
        case "GIF":
            trailers = (found.end() for found in re.finditer(rb"\0;", data))
            return next((end for end in trailers if _SIGNATURES.match(data, end)), None)
        case "JPEG":
            return _after_jpeg(data, image)
        case "TIFF":
            return _search(data, max(_tiff_data_ends(image)))
        case _:
            end = stated_length(name, data) or _plain_pnm_length(data)
    while data[end : end + 1].isspace():
        end += 1
    return end if end > 8 and _SIGNATURES.match(data, end) else None


def _plain_pnm_length(data: bytes) -> int:
    body = re.match(rb"P.(?:[\s\d]++|#[^\r\n]*+)*+", data)
    return body.end() if body else 0


def _after_jpeg(data: bytes, image: Any) -> int | None:
    # Previews lie before the scan. Phones list their depth and gain maps, which follow it.
    end = image.fp.tell()
    for _ in range((image._getmp() or {}).get(0xB001, 1)):
        end = data.find(b"\xff\xd9", end) + 2
    return end if end > 8 and _SIGNATURES.match(data, end) else None


def _tiff_data_ends(image: Any) -> list[int]:
    ends = [8]
    for page in range(image.n_frames):
        image.seek(page)
        for offsets, counts in ((273, 279), (324, 325)):  # strips, or tiles
            ends += map(
                sum, zip(*(image.tag_v2.get(tag, ()) for tag in (offsets, counts)), strict=False)
            )
    return ends


def _search(data: bytes, start: int) -> int | None:
    found = _SIGNATURES.search(data, start)
    return found.start() if found else None
