"""Files with odd or damaged details, which viewers show all the same. Each holds a 7."""

import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, opened
from PIL import Image, ImageOps, ImageSequence

import nnrecall
from nnrecall.io.pictures import as_image, decode, encode
from nnrecall.io.streams import frames

FILES = ROOT / "tests/files"
SEVEN = opened(FILES / "plain.jpg")


def seen(images):
    return [pattern > 0 for pattern in nnrecall.patterns(images, threshold=128)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("given_as", [str, Image.open])
@pytest.mark.parametrize(
    "name",
    [
        "mp_attr.jpg",
        "badexif.jpg",
        "shortexif.png",
        "ori6_asciires.jpg",
        "rawprofile.png",
        "g12.tif",
        "g32.tif",
        "thumb.tif",
    ],
)
def test_it_is_one_upright_picture(name, given_as):
    assert np.array_equal(seen(given_as(FILES / name)), [SEVEN])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["turned.png", "turned.tif"])
def test_every_orientation_turns_the_pixels_and_the_resolution(name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    as_image(SEVEN).save(name, exif=exif, dpi=(200, 100))
    with open(name, "rb") as file:
        (picture,) = decode(name, file.read())
    assert np.array_equal(picture.grey > 127, ImageOps.exif_transpose(Image.open(name)))
    assert np.round(picture.dpi).tolist() == ([200, 100] if orientation < 5 else [100, 200])


@pytest.mark.parametrize("name", ["gifnl.gif", "size0_twice.bmp"])
def test_a_joined_picture_is_not_dropped(name):
    first, second = seen(FILES / name)
    assert np.array_equal(first, SEVEN) and second.shape == SEVEN.shape


@pytest.mark.parametrize("padding", [b"\r\n", bytes(5)])
@pytest.mark.parametrize("extension", [".png", ".bmp", ".gif", ".jpg", ".webp", ".pbm", ".tif"])
def test_padding_may_part_joined_pictures(extension, padding):
    parts = [encode(as_image(pattern), extension) for pattern in (SEVEN, ~SEVEN)]
    assert np.array_equal(seen(padding.join(parts)), [SEVEN, ~SEVEN])


def test_each_frame_of_an_iterator_is_its_own_picture():
    with Image.open(FILES / "anim.gif") as film:
        seven, three = seen(ImageSequence.Iterator(film))
    assert np.array_equal([seven, three], seen(FILES / "anim.gif"))
    assert not np.array_equal(seven, three)


@pytest.mark.parametrize("command", ["restore", "distort"])
@pytest.mark.parametrize("output", ["out.tif", "out.png", "out.bmp", "out.jpg", "folder/"])
def test_the_resolution_is_kept(cli, digits, command, output):
    (record,) = cli(command, FILES / "dpi.tif", "-o", output, "--format", "json").records
    assert np.round(np.array(Image.open(record["output"]).info["dpi"], float)).tolist() == [
        300,
        300,
    ]


@pytest.mark.parametrize("name", ["comment.tif", "thumbnail_in_tag.tif", "seven.avif"])
def test_bytes_in_a_tag_are_no_second_picture(cli, name):
    assert len(seen(FILES / name)) == 1
    assert len(seen((FILES / name).read_bytes())) == 1


@pytest.mark.parametrize("extension", [".avif", ".jp2"])
def test_newer_formats_are_read_and_copied_as_png(cli, digits, extension):
    Image.open(digits / "7.bmp").convert("L").save(f"seven{extension}")
    assert cli("classify", ".").column(2) == ["7"]
    assert cli("restore", f"seven{extension}").column(3) == ["seven.restored.png"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("seven.heic", (FILES / "seven.heic").read_bytes(), "HEIC pictures are not read: convert"),
        ("nameless", (FILES / "seven.heic").read_bytes(), "HEIC"),
        ("logo.svg", b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        ("icon.ico", b"\0\0\1\0\1\0\x10\x10", "ICO"),
        ("old.tga", bytes(30), "not a BMP"),
    ],
)
def test_a_picture_that_cannot_be_read_is_not_passed_over(cli, name, content, cause):
    for folder in "a", "b":
        Path("taught", folder).mkdir(parents=True)
    shutil.copy(FILES / "plain.jpg", "taught/a")
    Path("taught/b", name).write_bytes(content)
    run = cli("train", "taught")
    assert run.code == 2 and f"{name}: {cause}" in run.err


def deep_png(levels, colour_type):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in levels)
    header = struct.pack(">IIBBBBB", levels.shape[1], len(levels), 16, colour_type, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


def deep_tiff(levels, compressed):
    pixels = levels.astype("<u2").tobytes()
    pixels = zlib.compress(pixels) if compressed else pixels
    tags = {256: levels.shape[1], 257: len(levels), 258: 16, 259: 8 if compressed else 1, 262: 2}
    tags |= {273: 110, 277: 3, 279: len(pixels)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0\x08\0\0\0\x08\0" + entries + bytes(4) + pixels


@pytest.mark.parametrize("given_as", [str, Image.open])
@pytest.mark.parametrize("white", [200, 4095, 65535])
@pytest.mark.parametrize("kind", ["RGB", "RGBA", "LA", "PPM", "TIFF", "deflated TIFF"])
def test_dim_colours_of_16_bits_are_seen(kind, white, given_as):
    grey, opaque = SEVEN * white, np.full(SEVEN.shape, 65535)
    rgb = np.dstack([grey] * 3)
    files = {
        "RGB": deep_png(rgb, 2),
        "RGBA": deep_png(np.dstack([rgb, opaque]), 6),
        "LA": deep_png(np.dstack([grey, opaque]), 4),
        "PPM": b"P6 %d %d 65535 " % SEVEN.shape[::-1] + rgb.astype(">u2").tobytes(),
        "TIFF": deep_tiff(rgb, False),
        "deflated TIFF": deep_tiff(rgb, True),
    }
    Path("deep").write_bytes(files[kind])
    assert np.array_equal(seen(given_as("deep")), [SEVEN])


def test_two_levels_are_written_as_group_4(cli):
    assert cli("distort", FILES / "fax.tif", "--flip", 0, "-o", "out.tif").code == 0
    assert Image.open("out.tif").info["compression"] == "group4"
    assert np.array_equal(opened("out.tif"), opened(FILES / "fax.tif"))


def test_a_damaged_fax_is_an_error_and_libtiff_prints_nothing(cli, capfd):
    data = bytearray((FILES / "fax.tif").read_bytes())
    start = Image.open(FILES / "fax.tif").tag_v2[273][0] + 200
    data[start : start + 60] = np.random.default_rng(0).bytes(60)
    Path("bad.tif").write_bytes(data)
    run = cli("show", "bad.tif")
    assert run.code == 2 and "rows are damaged" in run.err
    assert capfd.readouterr().err == ""


def test_a_run_length_bmp_is_cut_from_a_stream_as_it_arrives():
    runs = b"\x10\x00\x10\x01\0\0" * 8 + b"\0\1"
    sizes = 62 + len(runs), 62, 40, 32, 8, 1, 8, 1, len(runs), 2
    bmp = struct.pack("<2sI4xIIiiHHII8xI4x", b"BM", *sizes) + b"\0\0\0\0\xff\xff\xff\0" + runs
    assert [frame.data for frame in next(frames([bmp, bmp]))] == [bmp]
    assert seen(bmp)[0].sum() == 128


@pytest.mark.parametrize("first", [".avif", ".jp2", ".bmp"])
@pytest.mark.parametrize("second", [".avif", ".jp2", ".png"])
def test_newer_formats_may_be_joined(first, second):
    for name, pattern in (f"a{first}", SEVEN), (f"b{second}", ~SEVEN):
        as_image(pattern).convert("L").save(name)
    joined = Path(f"a{first}").read_bytes() + Path(f"b{second}").read_bytes()
    assert np.array_equal(seen(joined), [SEVEN, ~SEVEN])
