"""Colours, for the jobs that ask for them."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from nnrecall.io.inputs import Inputs
from nnrecall.running.batches import all_or_nothing, process
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Result

RGBA = np.random.default_rng(0).integers(0, 256, (20, 30, 4), dtype=np.uint8)
RGB = RGBA[..., :3].copy()


class Keeper:
    def __init__(self, in_colour):
        self.in_colour, self.pictures = in_colour, []

    def __call__(self, items):
        self.pictures += [item.picture for item in items]
        return [Result(input=item.picture.name, status="match") for item in items]


def seen(images, in_colour=True):
    all_or_nothing(process(Inputs(images), keeper := Keeper(in_colour)))
    return keeper.pictures[0]


def saved(image, form="PNG", **options):
    image.save(file := BytesIO(), form, **options)
    return file.getvalue()


def in_mode(mode):
    return Image.fromarray(RGBA if "A" in mode else RGB).convert(mode)


@pytest.mark.parametrize(
    ("picture", "channels"),
    [
        (saved(in_mode("RGB")), 3),
        (saved(in_mode("P")), 3),
        (saved(in_mode("CMYK"), "TIFF"), 3),
        (saved(in_mode("RGBA")), 4),
        (saved(in_mode("LA")), 4),
        (saved(in_mode("P"), transparency=int(np.asarray(in_mode("P"))[0, 0])), 4),
        (saved(Image.fromarray(RGB[..., 0] * np.uint16(250)), transparency=250), 4),
        (saved(in_mode("RGB").convert("RGBA")), 3),
        (RGBA * np.uint8([1, 1, 1, 0]), 3),
        (RGBA / 255, 4),
        (saved(in_mode("L")), None),
        (saved(in_mode("L"), "BMP"), None),
        (saved(in_mode("L").convert("LA")), None),
        (RGB[..., 0], None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_colours_are_kept_on_request_and_grey_is_the_same(picture, channels):
    asked, plain = seen(picture), seen(picture, in_colour=False)
    assert plain.colours is None
    assert asked.shape == plain.shape == (20, 30)
    assert np.array_equal(asked.grey, plain.grey)
    if channels:
        assert (asked.colours.shape, asked.colours.dtype) == ((20, 30, channels), np.uint8)
    else:
        assert asked.colours is None


def test_colours_are_upright():
    (exif := Image.Exif())[274] = 6
    assert np.array_equal(seen(saved(in_mode("RGBA"), exif=exif)).colours, np.rot90(RGBA, -1))


def test_an_array_is_neither_copied_nor_made_grey(monkeypatch):
    monkeypatch.delattr("nnrecall.io.pixels.array_grey")
    list(Outputs(Inputs(RGB)).run(keeper := Keeper(True), Result))
    assert keeper.pictures[0].colours is RGB


def test_an_iterator_of_images_gives_colours_only_on_request():
    assert np.array_equal(seen(iter([in_mode("RGB")])).colours, RGB)
    assert seen(iter([in_mode("RGB")]), in_colour=False).colours is None
