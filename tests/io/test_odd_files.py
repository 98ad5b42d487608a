"""Files with odd or damaged details, which viewers show all the same. Each holds a 7."""

import numpy as np
import pytest
from conftest import ROOT, opened
from PIL import Image, ImageOps, ImageSequence

import nnrecall
from nnrecall.io.pictures import as_image, decode, encode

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
