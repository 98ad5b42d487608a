"""Decoding and encoding pictures."""

import os
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io import formats
from nnrecall.io.formats import BY_EXTENSION, FORMATS, GRID, HEAD, PDF, check_size
from nnrecall.io.grey import image_grey, is_deep
from nnrecall.io.metadata import Dpi, pages, resolution
from nnrecall.io.pixels import Pixels
from nnrecall.io.repairs import open_repaired, undimmed
lazy from nnrecall.io import pdf, tiff
lazy from nnrecall.io.books import pdf_page
lazy from nnrecall.io.typed import Typed, format_grid, looks_like_grid, parse_grids

type _Typed = Typed  # a named tuple evaluates its annotations, which would import it

MAX_BYTES = 650_000_000  # 100 megapixels of 16-bit colour, uncompressed
MAX_GRID_BYTES = 16_000_000
_QUALITY: dict[str, Any] = {"WEBP": {"lossless": True, "exact": True}, "JPEG": {"quality": 95}}
_OPAQUE = "BMP", "JPEG", "PPM", PDF
_DEEP = "PNG", "TIFF"  # of the formats that are written, these hold 16 bits
_LOSSY = "JPEG", "AVIF", "JPEG2000"
_CONVERT = "convert it to PNG first, as `magick FILE new.png` does"
_LONGEST_SIDE = {"WEBP": 16383, "JPEG": 65500, "GIF": 65535}
# Pillow writes a .dib without the header by which a BMP is told.
WRITTEN = {
    extension: name
    for extension, name in BY_EXTENSION.items()
    if extension != ".dib" and name not in ("AVIF", "JPEG2000")
} | {".txt": GRID, ".pdf": PDF}


class Picture(NamedTuple):
    source: str
    pixels: Pixels
    format: str = "PNG"
    part: int | None = None
    """Its place, from 0, in a file that holds several."""
    dpi: Dpi | None = None
    profile: bytes | None = None
    """The ICC profile that gives its levels their meaning."""
    deep: bool = False
    """Its file holds more than 8 bits of grey."""
    region: tuple[str, ...] = ()
    """The names of its crop and its cell. A lone crop need have none."""
    corner: tuple[int, int] = (0, 0)
    """The x and y of a region in the whole picture."""
    whole: Pixels | None = None
    """What a region was cut from."""
    typed: _Typed | None = None

    @classmethod
    def of(cls, image: Any, in_colour: bool) -> Picture:
        """Load a Pillow image, as a picture without a name."""
        dpi, profile = resolution(image), image.info.get("icc_profile")
        if image.format == "TIFF":
            tiff.load(image)
        return cls("", Pixels.of(image, in_colour), dpi=dpi, profile=profile, deep=is_deep(image))

    @property
    def grey(self) -> Grey:
        return self.pixels.grey

    @property
    def colours(self) -> Array | None:
        """Bytes of RGB, or of RGBA with straight alpha, if the job asked and there are any."""
        return self.pixels.colours

    @property
    def known(self) -> Mask | None:
        """The units of a typed cue that are not 0, if any is."""
        return self.typed.known if self.typed else None

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        return self.pixels.shape

    @property
    def name(self) -> str:
        # Whether more will follow the first picture on standard input cannot be known in time.
        alone = self.part is None or (self.source, self.part) == ("-", 0)
        name = self.source if alone else f"{self.source}[{self.part}]"
        return f"{name}[{']['.join(self.region)}]" if self.region else name


class Page(NamedTuple):
    number: int
    pages: int
    """How many its PDF has."""

    @property
    def part(self) -> int | None:
        return self.number if self.pages > 1 else None


def read_file(path: str) -> bytes:
    """Return a picture file's bytes, having looked at its start and its size first."""
    try:
        with open(path, "rb", buffering=0) as file:
            if len(head := file.read(HEAD)) == HEAD:
                check_length(os.fstat(file.fileno()).st_size, format_of(head))
            return head + file.read()
    except (OSError, ValueError) as error:
        raise FileError(path, error) from None


def check_length(length: int, name: str) -> None:
    if length > (limit := MAX_GRID_BYTES if name == GRID else MAX_BYTES):
        raise NnrecallError(f"the file is larger than the limit of {limit:,} bytes")


def format_of(data: bytes) -> str:
    if name := formats.identify(data):
        return name
    if data[:HEAD].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-"):
        return PDF
    if name := formats.unread_format(data[:HEAD]):
        raise NnrecallError(f"{name} pictures are not read: {_CONVERT}")
    if looks_like_grid(data[:HEAD]):
        return GRID
    if not data:
        raise NnrecallError("the file is empty")
    raise NnrecallError(
        "not a BMP, PNG, PBM, PGM, PPM, GIF, TIFF, JPEG, JPEG 2000, WebP, AVIF, XBM or PDF file, "
        "nor a grid of # and ., 1 and 0, or -1 and 1 (other numbers need --table)"
    )


def decode(
    source: str, data: bytes, first_part: int | None = None, in_colour: bool = False
) -> Iterator[Picture]:
    """Yield every picture in a file: its frames, and any pictures joined to its end.

    `first_part` is for bytes cut from a stream, whose pictures are numbered on from there.
    """
    name = None
    try:
        name, part, start = format_of(data), first_part or 0, 0
        if name == GRID:
            grids = parse_grids(data)
            for part, (grey, typed) in enumerate(grids):
                yield Picture(
                    source, Pixels(grey), GRID, part if len(grids) > 1 else None, typed=typed
                )
            return
        if name == PDF:
            count = pdf.page_count(data)
            yield from (page_of(source, Page(i, count), in_colour, data) for i in range(count))
            return
        while True:
            following = formats.next_picture(name, data, start)
            image = open_repaired(name, encoded := data[start:following])
            check_size(*image.size)
            frames = pages(image)
            alone = len(frames) == 1 and following is None and not start and first_part is None
            for frame in frames:
                image.seek(frame)
                check_size(*image.size)
                picture = Picture.of(undimmed(image, encoded), in_colour)
                if frame == frames[-1]:
                    image.close()  # its colours take four times the memory
                yield picture._replace(source=source, format=name, part=None if alone else part)
                part += 1
            if following is None:
                return
            start = following
            name = format_of(data[start : start + HEAD])
    except FileError:
        raise
    except NnrecallError as error:
        raise FileError(source, error) from None
    except Exception as error:  # Pillow's decoders raise many kinds of error on damaged files
        raise FileError(
            source, f"cannot decode this {name} file: {str(error) or 'it is damaged'}"
        ) from None


def page_of(source: str, page: Page, in_colour: bool, data: bytes | None = None) -> Picture:
    """Return one page of a PDF: of these bytes, or else of the file `source`."""
    try:
        image = pdf.page_image(data or source, page.number)
    except (NnrecallError, OSError) as error:
        raise FileError(source, error) from None
    return Picture.of(image, in_colour)._replace(source=source, format=PDF, part=page.part)


def lossless_extension(picture: Picture) -> str:
    """Return the extension that a copy of this picture should have."""
    if picture.format in (*_LOSSY, PDF):
        return ".png"
    extension = os.path.splitext(picture.source)[1]
    if WRITTEN.get(extension.lower(), GRID) not in (*_LOSSY, GRID, PDF):
        return extension
    return ".txt" if picture.format == GRID else FORMATS[picture.format].extensions[0]


def with_profile(image: Image.Image, picture: Picture) -> Image.Image:
    """Give an image the ICC profile of the picture whose levels it holds, if that fits its mode."""
    space = b"RGB " if image.mode.startswith("RGB") else b"GRAY"
    if picture.profile and picture.profile[16:20] == space:
        image.info["icc_profile"] = picture.profile
    return image


def as_image(pattern: Mask) -> Image.Image:
    return Image.fromarray(pattern)


def check_extension(path: str) -> str:
    extension = os.path.splitext(path)[1].lower()
    if extension not in WRITTEN:
        raise FileError(
            path,
            "the name must end in .png, .bmp, .pbm, .gif, .tif, .jpg, .webp, .xbm, .pdf or .txt",
        )
    return extension


def encode(image: Image.Image, extension: str, dpi: Dpi | None = None) -> bytes:
    """Return the picture in the format that this extension names, with `dpi` if it holds that.

    For a PDF that is one page, which `PdfBook` makes into a file.
    """
    extension = extension.lower()
    name, profile = WRITTEN[extension], image.info.get("icc_profile")
    _check_fits(image, name)
    if name in (GRID, "XBM") or extension == ".pbm":
        light = image_grey(image) >= 128
        if name == GRID:
            check_length(light.size + len(light), GRID)
            return format_grid(light).encode()
        image = as_image(~light if name == "XBM" else light)  # XBM sets the bits of the ink
    elif image.mode == "RGBA" and name in _OPAQUE:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    elif is_deep(image) and name not in _DEEP and extension not in (".pgm", ".pnm"):
        image = Image.fromarray(image_grey(image).round().astype("uint8"))
    if name == PDF:
        return pdf_page(image, dpi)
    if not is_deep(image) and (mode := {".pgm": "L", ".ppm": "RGB"}.get(extension)):
        image = image.convert(mode)
    options = _QUALITY.get(name, {}) | {"dpi": dpi, "icc_profile": profile}
    if name == "TIFF":
        options["compression"] = "group4" if image.mode == "1" else "tiff_lzw"
    buffer = BytesIO()
    buffer.name = f"picture{extension}"  # told the format instead, Pillow imports five plug-ins
    image.save(buffer, **{option: value for option, value in options.items() if value})
    return buffer.getvalue()


def encode_animation(frames: list[Image.Image]) -> bytes:
    """Return a looping GIF that lingers on its first and last frames."""
    _check_fits(frames[0], "GIF")
    pace = min(max(5000 // len(frames), 100), 600)  # milliseconds
    durations = [1500 if i in (0, len(frames) - 1) else pace for i in range(len(frames))]
    buffer = BytesIO()
    frames[0].save(
        buffer, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return buffer.getvalue()


def _check_fits(image: Image.Image, name: str | None) -> None:
    if name in _LONGEST_SIDE and max(image.size) > _LONGEST_SIDE[name]:
        raise NnrecallError(
            f"{image.width}x{image.height} is too large for a {name} file, whose sides are at "
            f"most {_LONGEST_SIDE[name]:,} pixels: write a .png"
        )
