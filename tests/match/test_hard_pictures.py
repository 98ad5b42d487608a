"""Pictures that are dirty, unevenly lit, or like an example in only some ways."""

import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import nnrecall
from benchmarks.data import font

DIGITS = list(string.digits)
SANS = "DejaVuSans.ttf"


def glyph(text, side=32, name=None, ink="black", share=0.75):
    picture = Image.new("RGB", (side, side), "white")
    ImageDraw.Draw(picture).text((side / 2,) * 2, text, ink, font(name, int(side * share)), "mm")
    return picture.convert("L") if ink == "black" else picture


def digits(side=32, **options):
    return nnrecall.train([glyph(each, side) for each in DIGITS], DIGITS, **options)


def lit(picture, light):
    return np.uint8((np.asarray(picture) * 0.8 + 30) * light)


def named(model, pictures):
    answers = model.classify(pictures)
    return sum(each.label == truth for each, truth in zip(answers, DIGITS, strict=True))


def sheet(text, side, name):
    page = Image.new("L", (2 * side * len(text), 2 * side), 255)
    for place, each in enumerate(text):
        tilted = glyph(each, side, name).rotate(3, Image.Resampling.BILINEAR, fillcolor=255)
        page.paste(tilted, (2 * side * place + side // 2, side // 2))
    return np.asarray(page) > 127


def from_the_left(finds):
    return [each.label for each in sorted(finds, key=lambda each: each.x)]


def test_a_scanner_s_edge_and_dust_are_no_part_of_a_shape():
    scans = [glyph(each, 128, SANS, share=0.5) for each in DIGITS]
    for draw in map(ImageDraw.Draw, scans):
        draw.rectangle((0, 0, 127, 3), 0)
        for place in (12, 20), (110, 30), (15, 110), (112, 112):
            draw.circle(place, 1.5, 0)
    assert named(digits(), scans) >= 9


def test_nor_is_a_far_stray():
    pictures = [ImageOps.expand(glyph(each, 24, SANS), 18, 255) for each in DIGITS]
    for each in pictures:
        each.paste(0, (1, 1, 3, 2))
    assert named(digits(), pictures) >= 9


@pytest.mark.parametrize("depth", [0.3, 0.6])
def test_a_hard_shadow_is_no_ink(depth):
    light = np.where(np.arange(48) < 19, depth, 1)
    pictures = [Image.fromarray(lit(glyph(each, 48), light)) for each in DIGITS]
    assert (
        named(digits(48), [each.filter(ImageFilter.GaussianBlur(0.5)) for each in pictures]) == 10
    )


def test_unevenly_lit_drawings_are_no_photographs():
    taught = [lit(glyph(each, 48), np.linspace(0.4, 1, 48)) for each in DIGITS]
    assert named(nnrecall.train(taught, DIGITS), [glyph(each, 60, SANS) for each in DIGITS]) == 10


def test_a_size_does_not_enlarge_flips():
    random = np.random.default_rng(0)
    noisy = [(np.asarray(glyph(x)) > 127) ^ (random.random((32, 32)) < 0.15) for x in DIGITS]
    assert named(digits(64, size=(64, 64)), noisy) >= 9


def test_a_box_with_another_tick_is_no_empty_box():
    def box(*tick):
        draw = ImageDraw.Draw(picture := Image.new("L", (40, 40), 255))
        draw.rectangle((4, 4, 35, 35), None, 0, 2)
        if tick:
            draw.line(tick, 0, 3)
        return picture

    model = nnrecall.train([box(), box((10, 20), (17, 29), (30, 10))], ["empty", "ticked"])
    assert model.classify([box((9, 15), (14, 25), (27, 13))])[0].label == "ticked"


def test_a_photograph_is_no_copy_for_having_the_same_frame():
    def framed(seed, top):
        greys = np.random.default_rng(seed).normal(60, 30, (8, 8)).clip(0, 110)
        photograph = Image.fromarray(np.uint8(greys)).resize((40, 40))
        picture = np.pad(np.asarray(photograph).clip(0, 110), 6, constant_values=255)
        picture[: top + 8] = 255
        return picture

    model = nnrecall.train([framed(i, i) for i in range(5)], list("abcde"))
    assert all(each.doubt for each in model.classify([framed(9 + i, i) for i in range(3)]))


def test_colour_names_a_shape_that_is_drawn_anew():
    def pentagon(colour, side, radius, angle):
        picture = Image.new("RGB", (side, side), "white")
        ImageDraw.Draw(picture).regular_polygon((side / 2, side / 2, radius), 5, angle, colour)
        return picture

    colours = ["red", "green"]
    model = nnrecall.train([pentagon(each, 48, 18, 0) for each in colours], colours)
    answers = model.classify([pentagon(each, 64, 22, 9) for each in colours])
    assert [each.label for each in answers] == colours


def test_a_small_gap_within_an_icon_is_no_tear():
    model = nnrecall.train([glyph(each, 32, SANS, "red") for each in "BHE"], list("BHE"))
    (broken := glyph("H", 32, SANS, "red")).paste("white", (15, 14, 17, 18))
    assert model.classify([broken])[0].status == "unsure"


def test_a_sheet_may_have_another_scale():
    assert from_the_left(digits().find([sheet("2345", 96, SANS)])) == list("2345")


def test_parts_are_joined_as_far_apart_as_the_examples_have_them():
    model = nnrecall.train([glyph(each, 48, SANS) for each in "=:%i!2"], list("=:%i!2"))
    assert from_the_left(model.find([sheet("=:%i!2", 48, "DejaVuSerif.ttf")])) == list("=:%i!2")


def test_the_ends_of_a_bar_are_not_rather_like_a_square():
    picture = Image.new("RGB", (200, 80), "white")
    for box in (10, 10, 30, 30), (60, 10, 150, 30), (60, 45, 80, 76):
        picture.paste("red", box)
    finds = nnrecall.train([Image.new("RGB", (20, 20), "red")], ["square"]).find(picture)
    assert [(each.x, each.status) for each in finds] == [(10, "match")]


def test_parts_that_interlock_are_both_reported():
    def bracket(picture, x, y):
        ImageDraw.Draw(picture).line([(x, y), (x, y + 40), (x + 40, y + 40)], "black", 4)
        return picture

    model = nnrecall.train([bracket(Image.new("RGBA", (50, 50)), 4, 4)], ["bracket"])
    assert len(model.find(bracket(bracket(Image.new("L", (120, 120), 255), 30, 40), 40, 30))) == 2
