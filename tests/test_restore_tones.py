"""Restoring photographs and colour pictures."""

import numpy as np
import pytest
from conftest import SAMPLES
from PIL import Image, ImageCms, ImageFilter

import nnrecall

ICONS = sorted((SAMPLES / "icons").iterdir())


def photo(seed):
    blots = np.random.default_rng(seed).integers(256, size=(8, 7), dtype=np.uint8)
    large = Image.fromarray(blots).resize((56, 64), Image.Resampling.BICUBIC)
    return np.asarray(large.filter(ImageFilter.GaussianBlur(1)))


PHOTOS = [photo(seed) for seed in range(6)]
KNOWN = np.indices((64, 56))[0] < 32


@pytest.fixture(scope="module")
def photos():
    return nnrecall.train(PHOTOS, list("abcdef"))


@pytest.fixture(scope="module")
def icons():
    return nnrecall.train(ICONS)


def test_a_photograph_comes_back_in_grey_unless_two_levels_are_asked_for(photos):
    specked = np.where(np.random.default_rng(0).random((64, 56)) < 0.1, 255, PHOTOS[2])
    (result,) = photos.restore([specked.astype(np.uint8)])
    assert (result.status, result.label) == ("restored", "c")
    assert np.array_equal(result.image, PHOTOS[2])
    assert photos.restore([PHOTOS[2]], two_level=True)[0].image.mode == "1"
    assert photos.restore([PHOTOS[2]])[0].status == "stored"


def test_a_mask_is_filled_and_the_known_pixels_stay(photos):
    results = photos.restore([each * KNOWN for each in PHOTOS], mask=KNOWN)
    assert [(each.status, each.label) for each in results] == [("restored", x) for x in "abcdef"]
    assert all(map(np.array_equal, (each.image for each in results), PHOTOS))
    other = np.roll(PHOTOS[1] // 2 + 40, 1, axis=1)
    (result,) = photos.restore([other * KNOWN], mask=KNOWN)
    assert result.label == "b"
    assert np.array_equal(np.asarray(result.image)[KNOWN], other[KNOWN])


@pytest.mark.parametrize("fill", [0, 255, (0, 0, 0, 255), (200, 0, 200, 255)], ids=str)
def test_a_torn_icon_is_restored_exactly(icons, fill):
    for path in ICONS:
        torn = np.array(whole := Image.open(path))
        torn[16:, :16] = fill
        (result,) = icons.restore([Image.fromarray(torn)])
        assert (result.status, result.label) == ("restored", path.stem)
        assert np.array_equal(result.image, whole)


def test_a_badge_is_no_tear(icons):
    badged = np.array(Image.open(ICONS[0]))
    badged[18:, 18:] = np.asarray(Image.open(ICONS[3]))[9:23, 9:23]
    (result,) = icons.restore([Image.fromarray(badged)])
    assert result.status == "unsure"


def test_icons_that_differ_only_in_the_torn_part_are_in_doubt():
    plain = np.array(Image.open(ICONS[0]))
    marked = plain.copy()
    marked[18:24, 18:24] = 200, 0, 0, 255
    model = nnrecall.train(list(map(Image.fromarray, (plain, marked))), ["plain", "marked"])
    marked[16:, 16:] = 0
    assert model.restore([Image.fromarray(marked)])[0].status in ("unsure", "tie")


@pytest.mark.parametrize(
    "name", ["out.png", "out.webp", "out.tif", "out.bmp", "out.jpg", "out.gif"]
)
def test_every_format_takes_a_colour_picture(cli, icons, name):
    icons.save("model.nnr")
    assert cli("restore", SAMPLES / "torn/sun.png", "-o", name).code == 0
    assert cli("classify", name).column(2) == ["sun"]


def test_a_stream_keeps_its_colours(cli, icons):
    icons.save("model.nnr")
    stream = cli("restore", SAMPLES / "torn", "-o", "-").data
    assert cli("restore", "-o", "out", stdin=stream).column(1) == ["stored"] * 4


@pytest.mark.parametrize("name", ["out.png", "out.tif", "out.pgm"])
def test_under_a_mask_deep_pixels_keep_their_values(cli, photos, name):
    photos.save("model.nnr")
    deep = PHOTOS[3].astype(np.uint16) * 16 + 7
    Image.fromarray(deep * KNOWN).save("deep.png")
    Image.fromarray(KNOWN).save("mask.png")
    assert cli("restore", "deep.png", "--mask", "mask.png", "-o", name).column(1) == ["restored"]
    restored = np.asarray(Image.open(name)).astype(int)
    assert np.array_equal(restored[KNOWN], deep[KNOWN])
    assert np.abs(restored - deep).mean() < 80


def test_under_a_mask_the_profile_stays(cli, photos):
    photos.save("model.nnr")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(PHOTOS[3] * KNOWN).convert("RGB").save("in.png", icc_profile=profile)
    Image.fromarray(KNOWN).save("mask.png")
    assert cli("restore", "in.png", "--mask", "mask.png", "-o", "out.png").code == 0
    assert Image.open("out.png").info["icc_profile"] == profile
