"""Photographed and scanned drawings: uneven light, specks and borders."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

import nnrecall
from benchmarks import data

CHARACTERS = "247AIZ"
LIGHT = {"gradient": np.linspace(0.35, 1, 256), "shadow": np.where(np.arange(256) < 110, 0.5, 1)}


@pytest.fixture(scope="module")
def model():
    return nnrecall.train([data.glyph(c) for c in data.CHARACTERS[:36]], data.CHARACTERS[:36])


def photographed(character, light, ink=0.25):
    grain = np.random.default_rng(0).normal(0, 4, (256, 256))
    levels = (data.glyph(character, None, 8) / 255 * (1 - ink) + ink) * light * 230 + grain
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8)).filter(ImageFilter.GaussianBlur(1))


def labels(results):
    return "".join(each.label or "?" for each in results)


@pytest.mark.parametrize("light", LIGHT)
def test_uneven_light(model, light):
    photos = [photographed(c, LIGHT[light]) for c in CHARACTERS]
    assert labels(model.classify(photos)) == CHARACTERS
    assert nnrecall.train(photos, CHARACTERS).inspect()["kind"] == "drawings"


def test_a_wide_shape_at_the_border_is_not_taken_for_a_shadow():
    y, x = np.indices((120, 120))
    disc = np.clip((np.hypot(y - 60, x - 30) - 50) * 128 + 128, 0, 255).astype(np.uint8)
    assert np.mean((nnrecall.patterns(disc)[0] > 0) == (disc > 127)) > 0.99


@pytest.mark.parametrize("dirt", ["specks", "frame", "strip"])
def test_dirt(model, dirt):
    random, pages = np.random.default_rng(0), []
    for character in CHARACTERS:
        page = data.glyph(character, None, 4, (90, 60, 80, 110)).copy()
        if dirt == "specks":
            for y, x in random.integers(0, 296, (200, 2)):
                page[y : y + 2, x : x + 2] = 0
        pages.append(
            page if dirt == "specks" else np.pad(page, 2 if dirt == "frame" else [(0, 0), (4, 0)])
        )
    assert labels(model.classify(pages)) == CHARACTERS


def test_dirt_alone_is_never_a_sure_letter(model):
    pages = np.full((4, 200, 200), 255, dtype=np.uint8)
    pages[0, 50:56, 50:52] = pages[1, :, :11] = pages[2, :, :80] = 0
    for y, x in np.random.default_rng(0).integers(0, 198, (20, 2)):
        pages[3, y : y + 2, x : x + 2] = 0
    statuses = [each.status for each in model.classify(pages)]
    assert "match" not in statuses and statuses[3] == "unknown"
