"""What Pillow does not tell of a TIFF: where it ends, and whether libtiff found it damaged."""

import ctypes
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from PIL import _imaging

_ITEM_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), start=1))
_INTEGERS = {3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}
_DIRECTORIES = 330, 34665, 34853, 40965  # further pictures, EXIF, GPS and interoperability
_BLOCKS = {273: 279, 324: 325, 513: 514}  # the offsets and lengths of strips, tiles and a JPEG
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)
_heard = threading.local()


def length(data: memoryview) -> int:
    """Return the end of the last thing that any of its directories refers to."""
    end = 8
    with suppress(struct.error):  # damage, which is the decoder's to report
        for each in _ends(data):
            end = max(end, each)
    return end


def _ends(data: memoryview) -> Iterator[int]:
    order, big = "<" if data[0] == ord("I") else ">", b"+" in bytes(data[2:4])
    word, tally = (struct.Struct(order + each) for each in ("QQ" if big else "IH"))
    entry = struct.Struct(order + ("HHQQ" if big else "HHII"))
    waiting, seen = {*word.unpack_from(data, word.size)}, {0}
    while waiting := waiting - seen:
        seen.add(start := waiting.pop())
        first, numbers = start + tally.size, {}
        last = first + entry.size * tally.unpack_from(data, start)[0]
        for at in range(first, last, entry.size):
            tag, kind, count, offset = entry.unpack_from(data, at)
            size = count * _ITEM_SIZES.get(kind, 0)
            offset = offset if size > word.size else at + entry.size - word.size
            yield offset + size
            if kind in _INTEGERS:
                numbers[tag] = struct.unpack_from(f"{order}{count}{_INTEGERS[kind]}", data, offset)
        yield last + word.size
        for offsets, lengths in _BLOCKS.items():
            yield from map(
                sum, zip(numbers.get(offsets, ()), numbers.get(lengths, ()), strict=False)
            )
        waiting.update(
            word.unpack_from(data, last), *(numbers.get(tag, ()) for tag in _DIRECTORIES)
        )


def load(image: Any) -> None:
    """Load a page. On a damaged row libtiff would print a line, and go on with wrong pixels."""
    _listen()
    _heard.complaints = []
    try:
        image.load()
        if any(b"Decode" in each for each in _heard.complaints):
            raise OSError("its compressed rows are damaged")
    finally:
        del _heard.complaints


@cache
def _listen() -> Any:
    """Take libtiff's errors while `load` runs, and pass on others. The cache keeps it alive."""

    def hear(routine: bytes | None, *message: Any) -> None:
        if hasattr(_heard, "complaints"):
            _heard.complaints.append(routine or b"")
        elif usual:
            usual(routine, *message)

    handler = _Handler(hear)
    with suppress(AttributeError):  # Pillow's build for Windows does not export libtiff
        install = ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler
        install.restype = _Handler
        usual = install(handler)
    return handler
