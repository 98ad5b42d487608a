"""Decoding and encoding pictures."""

import os
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image
lazy from PIL.TiffImagePlugin import AppendingTiffWriter

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io import formats
from nnrecall.io.formats import BY_EXTENSION, FORMATS, GRID, HEAD
from nnrecall.io.grey import image_grey
from nnrecall.io.metadata import Dpi, pages, resolution
from nnrecall.io.pixels import Pixels
from nnrecall.io.repairs import open_repaired
lazy from nnrecall.io.grids import Typed, format_grid, looks_like_grid, parse_grids

type _Typed = Typed  # a named tuple evaluates its annotations, which would import it

MAX_PIXELS = 175_000_000  # just under the count at which Pillow refuses
MAX_BYTES = 650_000_000  # 100 megapixels of 16-bit colour, uncompressed
MAX_GRID_BYTES = 16_000_000
_QUALITY: dict[str, Any] = {"WEBP": {"lossless": True, "exact": True}, "JPEG": {"quality": 95}}
_OPAQUE = "BMP", "JPEG", "PPM"
_LONGEST_SIDE = {"WEBP": 16383, "JPEG": 65500, "GIF": 65535}
# Pillow writes a .dib without the header by which a BMP is told.
_WRITTEN = {extension: name for extension, name in BY_EXTENSION.items() if extension != ".dib"}


class Picture(NamedTuple):
    source: str
    pixels: Pixels
    format: str = "PNG"
    part: int | None = None
    """Its place, from 0, in a file that holds several."""
    dpi: Dpi | None = None
    region: tuple[str, ...] = ()
    """The names of its crop and its cell. A lone crop need have none."""
    corner: tuple[int, int] = (0, 0)
    """The x and y of a region in the whole picture."""
    whole: Pixels | None = None
    """What a region was cut from."""
    typed: _Typed | None = None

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
    if looks_like_grid(data[:HEAD]):
        return GRID
    if not data:
        raise NnrecallError("the file is empty")
    raise NnrecallError(
        "not a BMP, PNG, PBM, PGM, PPM, GIF, TIFF, JPEG, WebP or XBM picture, "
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
        while True:
            following = formats.next_picture(name, data, start)
            image = open_repaired(name, data[start:following])
            _check_size(image)
            frames = pages(image)
            alone = len(frames) == 1 and following is None and not start and first_part is None
            for frame in frames:
                image.seek(frame)
                _check_size(image)
                dpi, pixels = resolution(image), Pixels.of(image, in_colour)
                if frame == frames[-1]:
                    image.close()  # its colours take four times the memory
                yield Picture(source, pixels, name, None if alone else part, dpi)
                part += 1
            if following is None:
                return
            start = following
            name = format_of(data[start : start + HEAD])
    except NnrecallError as error:
        raise FileError(source, error) from None
    except Exception as error:  # Pillow's decoders raise many kinds of error on damaged files
        raise FileError(
            source, f"cannot decode this {name} file: {error or 'it is damaged'}"
        ) from None


def _check_size(image: Any) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise NnrecallError(
            f"{image.width}x{image.height} is more than the limit of {MAX_PIXELS:,} pixels"
        )


def lossless_extension(picture: Picture) -> str:
    """Return the extension that a copy of this picture should have."""
    if picture.format == "JPEG":
        return ".png"
    extension = os.path.splitext(picture.source)[1]
    if _WRITTEN.get(extension.lower(), "JPEG") != "JPEG":
        return extension
    return ".txt" if picture.format == GRID else FORMATS[picture.format].extensions[0]


def as_image(pattern: Mask) -> Image.Image:
    return Image.fromarray(pattern)


def check_extension(path: str) -> str:
    extension = os.path.splitext(path)[1].lower()
    if extension not in (*_WRITTEN, ".txt"):
        raise FileError(
            path, "the name must end in .png, .bmp, .pbm, .gif, .tif, .jpg, .webp, .xbm or .txt"
        )
    return extension


def encode(image: Image.Image, extension: str, dpi: Dpi | None = None) -> bytes:
    """Return the picture in the format that this extension names, with `dpi` if it holds that."""
    extension = extension.lower()
    name = BY_EXTENSION.get(extension)
    _check_fits(image, name)
    if name in (None, "XBM") or extension == ".pbm":
        light = image_grey(image) >= 128
        if name is None:
            check_length(light.size + len(light), GRID)
            return format_grid(light).encode()
        image = as_image(~light if name == "XBM" else light)  # XBM sets the bits of the ink
    elif image.mode == "RGBA" and name in _OPAQUE:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if mode := {".pgm": "L", ".ppm": "RGB"}.get(extension):
        image = image.convert(mode)
    buffer = BytesIO()
    buffer.name = f"picture{extension}"  # told the format instead, Pillow imports five plug-ins
    options = _QUALITY.get(name, {}) | ({"dpi": dpi} if dpi else {})
    image.save(buffer, **options)
    return buffer.getvalue()


def bound(pages: list[bytes]) -> bytes:
    """Join TIFF files into one of several pages, each with its own resolution."""
    writer = AppendingTiffWriter(buffer := BytesIO())
    for page in pages:
        writer.write(page)
        writer.newFrame()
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
