"""Writing many pages into one PDF or TIFF, on the disk, so that memory does not grow."""

import zlib
from io import BytesIO
from itertools import count
from typing import IO, Protocol
lazy from tempfile import TemporaryFile

from PIL import Image
lazy from PIL.TiffImagePlugin import STRIPBYTECOUNTS, STRIPOFFSETS, AppendingTiffWriter

from nnrecall.io.formats import decoder
from nnrecall.io.metadata import Dpi

USUAL_DPI = 300, 300  # of a picture that states none


class Book(Protocol):
    def add(self, page: bytes) -> None: ...

    def finished(self) -> IO[bytes]:
        """Return the whole file, which the caller must close."""


class TiffBook:
    """Its pages are TIFF files, each with its own resolution."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._writer = AppendingTiffWriter(self._file)

    def add(self, page: bytes) -> None:
        self._writer.write(page)
        self._writer.newFrame()

    def finished(self) -> IO[bytes]:
        del self._writer  # it writes its last bytes as it goes, for which the file must be open
        return self._file


class PdfBook:
    """Its pages come from `pdf_page`. Pillow's writer holds all at once, and greys as JPEG."""

    _CATALOGUE, _PAGES = 1, 2

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._file.write(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")
        self._numbers, self._pages = count(self._PAGES + 1), list[int]()
        self._offsets: dict[int, int] = {}

    def add(self, page: bytes) -> None:
        width, height, picture = page.split(b" ", 2)
        drawing = _stream(b"", b"%b 0 0 %b 0 0 cm /Scan Do" % (width, height))
        content = (
            b"<< /Type /Page /Parent %d 0 R /MediaBox [0 0 %b %b] /Contents %d 0 R "
            b"/Resources << /XObject << /Scan %d 0 R >> >> >>"
        ) % (self._PAGES, width, height, self._object(drawing), self._object(picture))
        self._pages.append(self._object(content))

    def finished(self) -> IO[bytes]:
        kids = b" ".join(b"%d 0 R" % page for page in self._pages)
        pages = b"<< /Type /Pages /Kids [%b] /Count %d >>" % (kids, len(self._pages))
        self._object(pages, self._PAGES)
        self._object(b"<< /Type /Catalog /Pages %d 0 R >>" % self._PAGES, self._CATALOGUE)
        table, size = self._file.tell(), len(self._offsets) + 1
        self._file.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        self._file.writelines(b"%010d 00000 n \n" % self._offsets[i] for i in range(1, size))
        trailer = b"trailer\n<< /Size %d /Root %d 0 R >>\n" % (size, self._CATALOGUE)
        self._file.write(trailer + b"startxref\n%d\n%%%%EOF\n" % table)
        return self._file

    def _object(self, content: bytes, number: int = 0) -> int:
        number = number or next(self._numbers)
        self._offsets[number] = self._file.tell()
        self._file.write(b"%d 0 obj\n%b\nendobj\n" % (number, content))
        return number


def pdf_page(image: Image.Image, dpi: Dpi | None) -> bytes:
    """Return the width and height in points, and then the picture, compressed without loss."""
    if image.mode == "1":
        coding = b"/CCITTFaxDecode /DecodeParms << /K -1 /BlackIs1 true /Columns %d /Rows %d >>"
        coding, depth, data = coding % image.size, 1, _group_4(image)
    else:
        coding, depth, data = b"/FlateDecode", 8, zlib.compress(image.tobytes())
    space = b"RGB" if image.mode == "RGB" else b"Gray"
    entries = (
        b"/Type /XObject /Subtype /Image /Width %d /Height %d "
        b"/ColorSpace /Device%b /BitsPerComponent %d /Filter %b"
    ) % (*image.size, space, depth, coding)
    across, down = dpi or USUAL_DPI
    points = 72 * image.width / across, 72 * image.height / down
    return b"%.4f %.4f %b" % (*points, _stream(entries, data))


def _group_4(image: Image.Image) -> bytes:
    image.save(tiff := BytesIO(), "TIFF", compression="group4", strip_size=1 << 31)
    tags = decoder("TIFF")(BytesIO(data := tiff.getvalue())).tag_v2
    return data[tags[STRIPOFFSETS][0] :][: tags[STRIPBYTECOUNTS][0]]


def _stream(entries: bytes, data: bytes) -> bytes:
    return b"<< %b /Length %d >>\nstream\n%b\nendstream" % (entries, len(data), data)
