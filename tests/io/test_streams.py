"""Frames on standard input."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from nnrecall.io.pictures import decode
from nnrecall.io.streams import frames

IMAGES = [
    Image.fromarray(each)
    for each in np.random.default_rng(0).integers(0, 256, (4, 20, 30, 3), dtype=np.uint8)
]


def saved(form, place=0, **options):
    IMAGES[place].save(file := BytesIO(), form, **options)
    return file.getvalue()


def cut(data, step=7, **options):
    blocks = (data[start : start + step] for start in range(0, len(data), step))
    return [frame for arrived in frames(blocks, **options) for frame in arrived]


@pytest.mark.parametrize(
    ("form", "options"),
    [("PNG", {}), ("JPEG", {}), ("JPEG", {"progressive": True}), ("PPM", {}), ("BMP", {})],
)
def test_each_frame_comes_with_its_last_byte(form, options):
    files = [saved(form, place, **options) for place in range(3)]
    arrivals = frames(bytes([byte]) for byte in b"".join(files))
    for file in files:
        *before, (frame,) = (next(arrivals) for _ in file)
        assert (any(before), frame.data) == (False, file)


def test_marks_inside_a_frame_do_not_end_it():
    (info := PngImagePlugin.PngInfo()).add(b"prVt", saved("PNG") * 2)
    files = [saved("PNG", pnginfo=info), saved("JPEG", comment=saved("JPEG") * 2), saved("PNG")]
    assert [frame.data for frame in cut(b"\n\0".join(files))] == files
    assert [len(list(decode("-", file))) for file in files] == [1, 1, 1]


@pytest.mark.parametrize("look_ahead", [False, True])
@pytest.mark.parametrize("trailer", [b"", b"\n", b"made by a phone" + saved("JPEG")])
@pytest.mark.parametrize("form", ["PNG", "MPO"])
def test_a_file_of_several_images_stays_whole(form, trailer, look_ahead):
    file = saved(form, save_all=True, append_images=IMAGES[1:])
    assert cut(file + trailer, look_ahead=look_ahead) == [(file, None)]


def test_numbers_go_on_after_an_animation():
    data = saved("PNG", save_all=True, append_images=IMAGES[1:]) + saved("PNG")
    assert [frame.part for frame in cut(data, look_ahead=True)] == [0, 4]


@pytest.mark.parametrize("place", [1, 2])
@pytest.mark.parametrize("form", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-200], lambda data: data[:30], lambda data: b"xx" + data[2:]],
    ids=["short", "stump", "start"],
)
def test_a_damaged_frame_costs_one_record(cli, digits, form, damage, place):
    files = [saved(form, each) for each in range(4)]
    files[place] = damage(files[place])
    run = cli("classify", stdin=b"".join(files))
    assert run.column(0) == ["-", "-[1]", "-[2]", "-[3]"]
    assert [status == "error" for status in run.column(1)] == [i == place for i in range(4)]
    assert f"-[{place}]: " in run.err
