"""The pages of a PDF, as pictures. Importing this imports PDFium."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ctypes import c_uint
from functools import partial
from io import BytesIO
from math import prod
from threading import Lock
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from PIL import Image, ImageChops
from pypdfium2 import raw

from nnrecall.errors import NnrecallError
from nnrecall.io.formats import check_size, decoder

RENDERED_DPI = 300
POINTS = 72  # in an inch
LEAST_COVER = 0.5  # of its page; a smaller picture is an illustration, not a scan
WHOLE = 0.98  # of its page: such a picture hides whatever was drawn before it
_CODECS = {"DCTDecode": "JPEG", "JPXDecode": "JPEG2000"}
_TAIL = 1 << 16  # bytes, in which the mark of the end must stand
_FINE = 10_000  # PDFium gives places in whole steps, of which we ask so many a point
_INSET = 0.01  # pixels; a picture that reaches over a pixel's edge by any amount is resampled
_ONE_AT_A_TIME = Lock()  # PDFium is not thread-safe


class _Axis(NamedTuple):
    """Pixel = scale · point + shift, along a side of so many pixels."""

    pixels: int
    scale: float
    shift: float = 0


def page_count(pdf: str | bytes) -> int:
    if isinstance(pdf, bytes) and re.search(rb"%%EOF\s*%PDF-", pdf):
        raise NnrecallError("several PDFs are joined end to end: name each as a file")
    with _opened(pdf) as document:
        return len(document)


def page_image(pdf: str | bytes, number: int) -> Image.Image:
    """Return a page as a viewer shows it, with the `dpi` in its `info` that gives its size.

    A page that is one scanned picture keeps that picture's very pixels.
    """
    with _opened(pdf) as document:
        document.init_forms()
        page = document[number]
        marks = [each for each in page.get_objects() if _is_visible(each)]
        for picture in (each for each in marks if each.type == raw.FPDF_PAGEOBJ_IMAGE):
            _check_picture(picture)
        sides = page.get_size()
        axes = _scanned_axes(page, marks) or [_rendered_axis(side) for side in sides]
        image = _rendered(page, *axes)
    image.info["dpi"] = tuple(POINTS * n / side for n, side in zip(image.size, sides, strict=True))
    return image


@contextmanager
def _opened(pdf: str | bytes) -> Iterator[Any]:
    """Open it anew for each page, since a document keeps all that was read from it."""
    with _ONE_AT_A_TIME, BytesIO(pdf) if isinstance(pdf, bytes) else open(pdf, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        _, mark, rest = file.read().rpartition(b"%%EOF")
        if not mark or b" obj" in rest:  # PDFium would show what is left, and say nothing
            raise NnrecallError("the PDF is damaged: its end is missing")
        try:
            with closing(pdfium.PdfDocument(file)) as document:
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise NnrecallError(
                    "the PDF is encrypted: save a copy without the password, "
                    "as `qpdf --decrypt` does"
                ) from None
            raise NnrecallError("the PDF is damaged, or has no pages") from None


def _is_visible(mark: Any) -> bool:
    """A scanner may lay the text that it has read over its picture, unseen."""
    if mark.type == raw.FPDF_PAGEOBJ_TEXT:
        *colour, alpha = c_uint(), c_uint(), c_uint(), c_uint(255)
        raw.FPDFPageObj_GetFillColor(mark, *colour, alpha)
        mode = raw.FPDFTextObj_GetTextRenderMode(mark)
        return bool(alpha.value and mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return bool(mark.type != raw.FPDF_PAGEOBJ_FORM)


def _check_picture(picture: Any) -> None:
    """Refuse a picture that is too large, or damaged: PDFium would leave paper in its place."""
    check_size(*picture.get_px_size())
    try:
        if name := _CODECS.get("".join(picture.get_filters(skip_simple=True))):
            image = decoder(name)(BytesIO(picture.get_data(decode_simple=True)))
            image.draft(None, (1, 1))
            image.load()
        elif picture.get_filters() == ["FlateDecode"]:
            _check_deflated(picture)
    except OSError, SyntaxError, zlib.error:
        raise NnrecallError("the PDF is damaged: a picture cannot be decoded") from None


def _check_deflated(picture: Any) -> None:
    """Some programs leave out the stream's end, which does no harm if all pixels are there."""
    stream, inflater = BytesIO(picture.get_data()), zlib.decompressobj()
    blocks = iter(partial(stream.read, 1 << 14), b"")
    bits = 8 * sum(len(inflater.decompress(block)) for block in blocks)
    if (
        not inflater.eof
        and bits < prod(picture.get_px_size()) * picture.get_metadata().bits_per_pixel
    ):
        raise zlib.error


def _scanned_axes(page: Any, marks: list[Any]) -> list[_Axis] | None:
    """Return the axes that put the page's one picture on whole pixels, if it is a scan."""
    pictures = [each for each in marks if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if len(pictures) != 1 or (picture := pictures[0]) is not marks[-1]:
        return None
    matrix, holder = picture.get_matrix(), picture
    while holder := holder.container:
        matrix = matrix.multiply(holder.get_matrix())
    sides = page.get_size()
    shown = pdfium.PdfPosConv(page, (0, 0, *(round(_FINE * side) for side in sides), 0))
    origin, end_of_row, opposite = (
        [each / _FINE for each in shown.to_bitmap(*matrix.on_point(*corner))]
        for corner in ((0, 0), (1, 0), (1, 1))
    )
    across, down = (abs(a - b) for a, b in zip(origin, end_of_row, strict=True))
    spans = [abs(a - b) for a, b in zip(origin, opposite, strict=True)]
    if spans[0] * spans[1] < (LEAST_COVER if len(marks) == 1 else WHOLE) * sides[0] * sides[1]:
        return None
    counts = picture.get_px_size()[:: 1 if across > down else -1]
    axes = []
    for side, count, span, start in zip(
        sides, counts, spans, map(min, origin, opposite), strict=True
    ):
        scale, first = (count - 2 * _INSET) / span, round(start * count / span)
        axes.append(_Axis(round(side * count / span), scale, first + _INSET - scale * start))
    return axes


def _rendered_axis(points: float) -> _Axis:
    pixels = max(round(points * RENDERED_DPI / POINTS), 1)
    return _Axis(pixels, pixels / points)


def _rendered(page: Any, across: _Axis, down: _Axis) -> Image.Image:
    size = across.pixels, down.pixels
    check_size(*size)
    with closing(pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        matrix = raw.FS_MATRIX(across.scale, 0, 0, down.scale, across.shift, down.shift)
        clip = raw.FS_RECTF(0, 0, *size)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, raw.FPDF_ANNOT)
        if form := page.formenv:  # whose fields are drawn apart
            raw.FPDF_SetFormFieldHighlightAlpha(form, 0)
            raw.FPDF_FFLDraw(form, bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT)
        image: Image.Image = bitmap.to_pil()
    red, *others = image.split()
    return image if any(ImageChops.difference(red, each).getbbox() for each in others) else red
