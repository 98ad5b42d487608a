"""Cutting a stream into its frames, each as soon as its last byte has arrived."""

import re
import struct
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

from nnrecall.io import formats
from nnrecall.io.formats import FORMATS, HEAD
from nnrecall.io.pictures import MAX_BYTES, check_length, format_of

type Waiting[T] = Generator[None, None, T]
"""A step that yields whenever it needs more bytes, and then goes on from where it was."""

_END_MARKS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9"}
_STARTS = {name: entry.signature for name, entry in FORMATS.items()} | {
    "PPM": rb"P[456]\s\d{1,9}\s\d{1,9}\s"  # strict, since it is sought among raw pixels
}
_LONGEST_START = 32
_BMP_HEADER = 38
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # not stuffing, a restart or fill
_FIRST_SEGMENT, _START, _END, _SCAN, _APP1, _APP2 = 0xC0, 0xD8, 0xD9, 0xDA, 0xE1, 0xE2
_NOT_PADDING = re.compile(rb"[^\s\0]")


class Frame(NamedTuple):
    data: bytes
    part: int | None
    """Its place in the stream, or None if it may be all that there is."""


def frames(blocks: Iterable[bytes], *, look_ahead: bool = False) -> Iterator[list[Frame]]:
    """Yield the frames that each block completes.

    With `look_ahead`, the first is held until it is known whether another follows.
    """
    stream = _Stream()
    cut = stream.frames(look_ahead)
    for block in blocks:
        stream.data += block
        yield list(iter(cut.__next__, None))
        stream.check_length()
    stream.ended = True
    yield list(filter(None, cut))


class _Stream:
    """The bytes from the start of the frame that is arriving."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.ended = False
        self._part = 0
        self._pictures = 1  # in this frame, which may be an animated PNG

    def check_length(self) -> None:
        if len(self.data) >= HEAD:
            name = "PNG" if self._part else format_of(bytes(self.data[:HEAD]).lstrip())
            check_length(len(self.data), name)

    def frames(self, look_ahead: bool) -> Iterator[Frame | None]:
        """Yield each frame, and None whenever more bytes are needed."""
        name = yield from self._format()
        end = yield from self._end(name)
        while data := self._take(end):
            part, last = self._part, name
            self._part += self._pictures
            self._pictures = 1
            # A PBM, PGM or PPM is always taken for a part of a stream.
            alone = not part and formats.stated_length(data) is None
            held = alone and look_ahead
            if not held:
                yield Frame(data, None if alone else part)
            yield from self._skip_padding()
            name = yield from self._format()
            if name or not last:
                end = yield from self._end(name)
            else:
                name, end = last, (yield from self._end_of_remains(last, first=not part))
            if held:
                yield Frame(data, part if end else None)

    def _end(self, name: str | None) -> Waiting[int]:
        if name == "PNG":
            return (yield from self._end_of_png())
        if name == "JPEG":
            return (yield from self._end_of_jpeg())
        if name == "PPM" and self.data[1] in b"456":
            while not (length := formats.stated_length(self.data)) and self._may_grow(HEAD):
                yield
            if length is None:
                return (yield from self._next_start(name, 1))
            yield from self._holds(length)
            return min(length, len(self.data))
        if name == "BMP" and (yield from self._holds(_BMP_HEADER)):
            lengths = formats.bmp_lengths(bytes(self.data[:_BMP_HEADER]))
            if len(lengths) == 1 and (yield from self._holds(lengths[0])):
                return lengths[0]
        while not self.ended:
            yield
        return len(self.data)

    def _end_of_png(self) -> Waiting[int]:
        sound, place, has_pixels = 1, 8, False
        while (yield from self._holds(place + 8)):
            length, kind = struct.unpack_from(">I4s", self.data, place)
            if not kind.isalpha() or length > MAX_BYTES:
                break
            sound, place = place, place + 12 + length
            has_pixels |= kind == b"IDAT"
            self._pictures += has_pixels and kind == b"fcTL"
            if kind == b"IEND" and (yield from self._holds(place)):
                return int(place)
        return (yield from self._next_start("PNG", sound))

    def _end_of_jpeg(self) -> Waiting[int]:
        """Pass over previews, which lie inside segments, and the further images that it lists."""
        sound, place, images, opened = 2, 2, 1, True
        while (at := (yield from self._search(_JPEG_MARKER, place))) is not None:
            marker, place = self.data[at + 1], at + 2
            if marker == _END and images == 1:
                return place
            if marker == _START and opened:  # this frame was cut short
                return at
            if marker in (_START, _END):
                sound, opened = place, marker == _START
                images -= marker == _END
                continue
            if marker < _FIRST_SEGMENT or not (yield from self._holds(place + 2)):
                break
            body, place = place + 2, place + int.from_bytes(self.data[place : place + 2])
            sound = place if marker == _APP1 else at  # EXIF data holds a preview
            if not (yield from self._holds(place + 1)):
                break
            if marker != _SCAN and self.data[place] != 0xFF:
                break
            if marker == _APP2 and images == 1 and self.data.startswith(b"MPF\0", body):
                images = formats.listed_images(bytes(self.data[body + 4 : place]))
        return (yield from self._next_start("JPEG", sound))

    def _end_of_remains(self, name: str, first: bool) -> Waiting[int]:
        """Return the end of a frame whose start is damaged, or 0 for a file's trailing bytes."""
        mark = _END_MARKS.get(name, b"")
        # What trails a single file may hold pictures, so only a frame's end shows a stream.
        end = yield from self._next_start(name, 1, mark if first else b"")
        is_frame = name == "PPM" or (mark and not first and self.data.endswith(mark))
        return end if end < len(self.data) or is_frame else 0

    def _next_start(self, name: str, place: int, behind: bytes = b"") -> Waiting[int]:
        start = re.compile(re.escape(behind) + _STARTS[name], re.DOTALL)
        at = yield from self._search(start, place)
        return len(self.data) if at is None else at + len(behind)

    def _format(self) -> Waiting[str | None]:
        while not (name := formats.identify(self.data[:HEAD])):
            has_comments = self.data.startswith((b"P", b"/", b"#"))
            if not self._may_grow(HEAD if has_comments else _LONGEST_START):
                break
            yield
        return name

    def _skip_padding(self) -> Waiting[None]:
        while not (found := _NOT_PADDING.search(self.data)):
            self.data.clear()
            if self.ended:
                return
            yield
        del self.data[: found.start()]

    def _search(self, pattern: re.Pattern[bytes], place: int) -> Waiting[int | None]:
        while not (found := pattern.search(self.data, place)):
            if self.ended:
                return None
            place = max(place, len(self.data) - _LONGEST_START)
            yield
        return found.start()

    def _holds(self, length: int) -> Waiting[bool]:
        while self._may_grow(length):
            yield
        return len(self.data) >= length

    def _may_grow(self, length: int) -> bool:
        return len(self.data) < length and not self.ended

    def _take(self, length: int) -> bytes:
        frame = bytes(memoryview(self.data)[:length])
        del self.data[:length]
        return frame
