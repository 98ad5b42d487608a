"""Reading seven-segment displays with the built-in font."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import nnrecall
from benchmarks.data import font, outside
from benchmarks.drawn_displays import draw_segments, photograph, random_number


def read(pictures):
    return [(each.text, each.status) for each in nnrecall.read(pictures, font="seven-segment")]


def drawn(text, seed=0):
    lit, _ = draw_segments(text, np.random.default_rng(seed))
    return ImageOps.expand(lit.crop(lit.getbbox()), 25)


@pytest.mark.parametrize("seed", range(3))
def test_every_digit_in_its_usual_forms(seed):
    led = drawn("-0123456.789", seed)
    assert read([led if seed else ImageOps.invert(led)]) == [("-0123456.789", "match")]


def test_only_a_blank_digit_makes_a_space():
    assert read([drawn("7111.1"), drawn("12 34")]) == [("7111.1", "match"), ("12 34", "match")]


@pytest.mark.parametrize("size", [20, 60])
@pytest.mark.parametrize("text", ["12:45", "-1.1", "0.48"])
def test_marks_are_not_lost_in_a_display_font(text, size):
    picture = Image.new("L", (5 * size, 3 * size // 2), 255)
    ImageDraw.Draw(picture).text((8, size // 4), text, 0, font("DSEG7Classic-Regular.ttf", size))
    ((said, status),) = read([picture])
    assert said == text or (status != "match" and size == 20)


def test_a_letter_is_not_taken_for_the_nearest_digit():
    assert read([drawn("E52")]) == [("\ufffd52", "unknown")]


def test_degraded_photos_are_read_or_refused():
    random = np.random.default_rng(1)
    numbers = [random_number(random) for _ in range(10)]
    photos = [photograph(*draw_segments(each, random), random, slant=0.15) for each in numbers]
    sure = [
        (text, number)
        for (text, status), number in zip(read(photos), numbers, strict=True)
        if status == "match"
    ]
    assert len(sure) >= 8
    assert all(text == number for text, number in sure)


def test_blanks_and_noise_say_nothing():
    noise = np.random.default_rng(0).integers(0, 256, (150, 200), dtype=np.uint8)
    assert read([np.zeros((40, 90), dtype=np.uint8)]) == [("", "unknown")]
    assert read([noise])[0][1] == "unknown"


def test_rows_are_read_from_the_top_with_their_boxes():
    rows = [drawn("120"), drawn("8.5", seed=1)]
    picture = Image.new("L", (max(each.width for each in rows), sum(each.height for each in rows)))
    picture.paste(rows[0]), picture.paste(rows[1], (0, rows[0].height))
    (reading,) = nnrecall.read([picture], font="seven-segment")
    assert (reading.text, reading.status) == ("120\n8.5", "match")
    covered = np.zeros(picture.size[::-1], dtype=bool)
    for x, y, width, height in (each.box for each in reading.glyphs):
        covered[y : y + height, x : x + width] = True
    assert covered[np.asarray(picture) > 0].mean() > 0.8
    assert covered.mean() < 0.5


def test_no_row_of_a_tall_display_is_lost():
    rows, picture = ["120", "80", "72", "36"], Image.new("L", (200, 330), 200)
    for place, text in enumerate(rows):
        face = font("DSEG7Classic-Regular.ttf", 50)
        ImageDraw.Draw(picture).text((180, 20 + 78 * place), text, 20, face, "ra")
    assert read([picture])[0][0] == "\n".join(rows)


@pytest.mark.parametrize("degrees", [-10, 0, 10])
def test_small_digits_at_a_tilt(degrees):
    number = drawn("-47.06")
    picture = ImageOps.expand(number, (60, 155)).rotate(degrees, Image.Resampling.BICUBIC)
    assert read([picture]) == [("-47.06", "match")]


def test_digits_twice_as_wide_as_tall():
    assert read([drawn("358.9").resize((260, 31))]) == [("358.9", "match")]


@pytest.mark.parametrize("text", ["374", "25.0", "1908.6"])
def test_upside_down_is_never_sure(text):
    assert read([drawn(text).rotate(180)])[0][1] != "match"


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_pictures_of_any_shape(shape):
    assert read([np.zeros(shape, dtype=np.uint8)]) == [("", "unknown")]


def test_real_photos():
    folder = outside("data/displays")
    truth = [line.split("\t")[:2] for line in (folder / "truth.tsv").read_text().splitlines()[1:]]
    readings = read([folder / name for name, _ in truth])
    sure = [
        (text, true)
        for (text, status), (_, true) in zip(readings, truth, strict=True)
        if status == "match"
    ]
    assert len(sure) >= 7
    assert all(text == true for text, true in sure)
