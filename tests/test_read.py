"""Teaching a font and reading lines with it."""

import string
import tracemalloc

import numpy as np
import pytest
from conftest import F, enlarged, grid
from PIL import Image, ImageDraw, ImageFont

import nnrecall
from nnrecall.errors import NnrecallError

NUMBER = "0123456789.-"
CODE = string.digits + string.ascii_uppercase + ".-"
MARKS = {".": grid("0/0/0/0/1"), "-": grid("000/000/111/000/000"), " ": np.ones((5, 3), dtype=bool)}
BARS = F | MARKS | {"1": grid("1/1/1/1/1")}


def blocks(text, font=BARS, zoom=4, margin=2):
    """Set text in a 3 x 5 font, one pixel between glyphs."""
    glyphs = [np.pad(font[each], ((0, 0), (0, 1)), constant_values=True) for each in text]
    line = np.pad(np.hstack(glyphs)[:, :-1], margin, constant_values=True)
    return enlarged(line, zoom) * np.uint8(255)


def typed(text, size=18, smooth=True, squeeze=0.0, fine=1, offset=0):
    """Set text in Pillow's font, glyph by glyph, `squeeze` pixels tighter than it should be."""
    font, rows = ImageFont.load_default(size * fine), text.split("\n")
    width = max(map(font.getlength, rows)) + 2 * size * fine
    picture = Image.new("L", (int(width), size * fine * (len(rows) + 1) * 5 // 4), 255)
    pen = ImageDraw.Draw(picture)
    pen.fontmode = "L" if smooth else "1"
    for row, characters in enumerate(rows):
        x = size * fine + offset
        for each in characters:
            pen.text((round(x), (row * 1.2 + 0.4) * size * fine + offset), each, 0, font)
            x += font.getlength(each) - squeeze
    return np.asarray(picture.reduce(fine))


def said(model, picture, **options):
    (reading,) = model.read([picture], **options)
    return reading.text, reading.status


@pytest.fixture(scope="module")
def bars():
    return nnrecall.train([blocks(NUMBER)], text=NUMBER)


@pytest.fixture(scope="module")
def codes():
    return nnrecall.train([typed(CODE)], text=CODE)


@pytest.mark.parametrize("text", ["1.111", "-1.1", "1", "10 01", "11  1"])
@pytest.mark.parametrize("zoom", [1, 4, 7])
def test_height_and_baseline_tell_punctuation_from_digits(bars, text, zoom):
    read, status = said(bars, blocks(text, zoom=zoom))
    assert (read.split(), status) == (text.split(), "match")


def test_a_speck_is_passed_over_wherever_it_lies(bars):
    clean, specked = blocks("1469"), []
    for y, x in np.argwhere(clean)[::11]:
        specked.append(clean.copy())
        specked[-1][y, x] = 0
    assert {(each.text, each.status) for each in bars.read(specked)} == {("1469", "match")}


@pytest.mark.parametrize("degrees", [10, -10])
@pytest.mark.parametrize("resampling", [Image.Resampling.NEAREST, Image.Resampling.BILINEAR])
def test_slanted_digits_keep_their_point(bars, degrees, resampling):
    upright, shear = Image.fromarray(blocks("19.7")), np.tan(np.radians(degrees))
    matrix = 1, shear, -shear * upright.height / 2, 0, 1, 0
    slanted = upright.transform(
        upright.size, Image.Transform.AFFINE, matrix, resampling, fillcolor=255
    )
    assert said(bars, slanted) == ("19.7", "match")


def test_either_polarity_even_in_a_tight_crop(bars):
    assert said(bars, 255 - blocks("-1.5") // 2) == ("-1.5", "match")
    for text in "8", "808":
        assert said(bars, blocks(text, margin=0)) == (text, "match")
    negative = nnrecall.train([255 - blocks(NUMBER)], text=NUMBER)
    assert said(negative, blocks("-2.5")) == ("-2.5", "match")


@pytest.mark.parametrize("spaced", [False, True])
@pytest.mark.parametrize(
    "style",
    [{"size": 14}, {"size": 15, "smooth": False}, {"size": 32}, {"size": 16, "fine": 4}],
    ids=str,
)
def test_random_codes(style, spaced):
    strip = " ".join(CODE) if spaced else CODE
    model, random = nnrecall.train([typed(strip, **style)], text=strip), np.random.default_rng(0)
    texts = ["".join(random.choice(list(CODE), 10)) for _ in range(30)]
    readings = model.read([typed(text, offset=i % 4, **style) for i, text in enumerate(texts)])
    assert [each.text for each in readings] == texts
    assert sum(each.status == "match" for each in readings) >= 28


def test_touching_glyphs_are_cut_apart_in_reading_and_in_teaching(codes):
    assert said(codes, typed("AXYZ47", squeeze=1.2))[0] == "AXYZ47"
    squeezed = nnrecall.train([typed(CODE, squeeze=1.2)], text=CODE)
    assert any(example.metrics[-1] for example in squeezed.examples), "no glyphs touched"
    assert said(squeezed, typed(CODE[::-1]))[0] == CODE[::-1]


def test_lines_spaces_and_glyphs_in_several_parts():
    strip = 'abcdefghijkmnopqrstuvwxyz\n0123456789%:;="!?'
    text = 'just 10% = "nine"\nwhy? 12:45; quick!\nminimum'
    assert said(nnrecall.train([typed(strip, 20)], text=strip), typed(text, 20)) == (text, "match")


def test_a_narrow_one_in_a_wide_cell_makes_no_space():
    cells = F | MARKS | {"1": grid("001/001/001/001/001"), ".": grid("000/000/000/000/010")}
    model = nnrecall.train([blocks(NUMBER, cells)], text=NUMBER)
    for text in "8118.1", "11 1.1", "1  1":
        assert said(model, blocks(text, cells)) == (text, "match")


def test_a_frame_uneven_light_and_another_zoom(codes):
    page = Image.fromarray(typed("AB-14.09\n77 X", 90))
    ImageDraw.Draw(page).rectangle((3, 3, page.width - 4, page.height - 4), outline=0, width=2)
    light = np.linspace(0.5, 0.9, page.width)
    grain = np.random.default_rng(0).normal(0, 3, page.size[::-1])
    photo = ((np.asarray(page) * 0.8 + 40) * light + grain).clip(0, 255).astype(np.uint8)
    assert said(codes, photo)[0] == "AB-14.09\n77 X"


def test_what_was_not_taught_is_never_a_match():
    model = nnrecall.train([typed(string.digits)], text=string.digits)
    assert said(model, typed("19.7")) == ("19\ufffd7", "unknown")
    letters = model.read([typed(f"12{letter}34") for letter in "ABCEFGHKMNPRSUVWXYZ"])
    assert "match" not in {each.status for each in letters}


def test_a_tie_is_not_guessed():
    twins = BARS | {"O": F["0"], "o": F["0"], "D": F["0"], "Q": F["0"]}
    model = nnrecall.train([blocks("0127OoDQ", twins)], text="0127OoDQ")
    (reading,) = model.read([blocks("207")])
    assert (reading.text, reading.status) == ("2\ufffd7", "tie")
    assert reading.glyphs[1][:3] == (None, ["0", "D", "O", "Q", "o"], "tie")


def test_blanks_blots_and_noise_say_nothing(codes):
    noise = np.random.default_rng(0).integers(0, 256, (120, 160), dtype=np.uint8)
    blot = np.pad(np.zeros((30, 30), dtype=np.uint8), 9, constant_values=255)
    pictures = [
        np.full((9, 9), 255, dtype=np.uint8),
        np.array([[0, 255]], dtype=np.uint8),
        blot,
        noise,
    ]
    assert "match" not in {each.status for each in codes.read(pictures)}


@pytest.mark.parametrize(
    ("shown", "text", "message"),
    [
        (
            NUMBER,
            NUMBER[:-1],
            r"found 12 glyphs, but the text has 11: no character fits .* at \d+,",
        ),
        (NUMBER[1:], NUMBER, "found 11 glyphs, but the text has 12: nothing looks like '0'"),
        ("8", "88", "found 1 glyphs?, but the text has 2"),
        (" ", "1", "found no glyphs"),
        ("1", " ", "the text is empty"),
    ],
)
def test_a_text_that_does_not_fit_the_strip_is_refused(shown, text, message):
    with pytest.raises(NnrecallError, match=message):
        nnrecall.train([typed(shown)], text=text)


@pytest.mark.parametrize("size", [18, 36])
def test_single_characters_can_be_added_at_any_zoom(size):
    model = nnrecall.train([typed("012345689")], text="012345689")
    for each in "7.:":
        model = nnrecall.train([typed(each, size)], text=each, add_to=model)
    assert said(model, typed("17.75:70"))[0] == "17.75:70"


def test_another_form_of_a_character_can_be_added(bars):
    hooked = BARS | {"7": grid("111/101/001/010/010")}
    assert said(bars, blocks("272", hooked))[1] != "match"
    model = nnrecall.train([blocks("7", hooked, zoom=6)], text="7", add_to=bars)
    assert said(model, blocks("272", hooked)) == said(model, blocks("272")) == ("272", "match")


def test_a_sprite_sheet():
    cells = [np.pad(F[digit], 1, constant_values=True) for digit in string.digits]
    blank = np.ones_like(cells[0])
    sheet = np.block([[*cells[:5], blank], [*cells[5:], blank]])
    model = nnrecall.train([sheet], text="01234 56789", grid="6x2")
    assert said(model, blocks("9052", F)) == ("9052", "match")
    with pytest.raises(NnrecallError, match=r"'x' \(row 1, column 6\) is blank"):
        nnrecall.train([sheet], text="01234x", grid="6x2")
    with pytest.raises(NnrecallError, match="do not divide into 7x2"):
        nnrecall.train([sheet], text="0", grid="7x2")


def test_strips_and_single_pictures_serve_each_other(codes):
    assert [each.label for each in codes.classify([typed(each) for each in "A7Q"])] == [*"A7Q"]
    from_files = nnrecall.train([typed(each, 24) for each in NUMBER], list(NUMBER))
    assert said(from_files, typed("-14.09", 24)) == ("-14.09", "match")


def test_the_models_own_engine_names_the_glyphs(monkeypatch):
    nnrecall.train([blocks(NUMBER)], text=NUMBER, engines="perceptron").save("font.nnr")
    monkeypatch.delattr(nnrecall.engines.Perceptron, "_train")  # reading trains nothing
    model = nnrecall.load("font.nnr")
    assert said(model, blocks("-86.0")) == ("-86.0", "match")
    eight = [model.classes.index("8")]
    monkeypatch.setattr(nnrecall.engines.Perceptron, "winners", lambda _, rows: [eight] * len(rows))
    assert said(model, blocks("86")) == ("88", "unsure")


def test_a_picture_reads_the_same_alone_and_in_a_batch(codes):
    pictures = [typed("K7-\nQ", 26), typed("AXYZ", squeeze=1.2), blocks("12"), 255 - typed("A 1")]
    together = [each.text for each in codes.read(pictures)]
    assert together == [said(codes, each)[0] for each in pictures]


def test_memory_grows_no_faster_than_the_page(codes):
    def peak(rows):
        page = np.tile(typed(CODE), (rows, 1))
        tracemalloc.start()
        assert said(codes, page) == ("\n".join([CODE] * rows), "match")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(100) < 10 * peak(10)


class TestCommand:
    @pytest.fixture(autouse=True)
    def taught(self, cli):
        for name, text in ("strip", NUMBER), ("a", "-14.09"), ("b", "7 7"):
            Image.fromarray(blocks(text)).save(f"{name}.png")
        assert cli("train", "strip.png", "--text", NUMBER).code == 0

    def test_prints_bare_text(self, cli):
        run = cli("read", "a.png", "b.png")
        assert (run.code, run.out, run.err) == (0, "-14.09\n7 7\n", "")

    def test_boxes_are_in_the_whole_picture_despite_a_crop(self, cli):
        (record,) = cli("read", "a.png", "--crop", "22,4,26,30", "--format", "json").records
        assert record["text"] == "14"
        assert record["glyphs"][1] == {
            "label": "4",
            "labels": ["4"],
            "status": "match",
            "box": [32, 8, 12, 20],
            "doubt": None,
        }

    def test_a_crop_outside_one_picture_fails_only_that_one(self, cli):
        run = cli("read", "b.png", "a.png", "--crop", "0,0,70,36", "--format", "tsv")
        assert (run.code, run.column(1)[0]) == (2, "error")
        assert run.column(1)[1] != "error"
        assert "b.png: the crop reaches outside" in run.err

    def test_another_length_is_refused(self, cli):
        assert cli("read", "a.png", "--length", 6).code == 0
        run = cli("read", "a.png", "--length", 5)
        assert run.code == 1
        assert "a.png: unknown" in run.err

    def test_draws_labelled_boxes(self, cli):
        assert cli("read", "a.png", "-o", "boxes.png").out == "-14.09\n"
        with Image.open("boxes.png") as boxes:
            red, green, _ = np.asarray(boxes.convert("RGB")).T.astype(int)
        assert (green - red > 50).any()


@pytest.mark.parametrize("pale", [40, 76])
def test_a_sign_in_a_dimmer_colour_is_not_lost(pale):
    model = nnrecall.train([typed(NUMBER)], text=NUMBER)
    picture, sign = 255 - typed("-14.09"), typed("-").shape[1] - 18
    picture[:, :sign] = picture[:, :sign] * (pale / 255)
    assert said(model, picture)[0] == "-14.09"


def test_stacked_marks_alone_make_one_line():
    model = nnrecall.train([typed("0 1 2 = : _ .")], text="0 1 2 = : _ .")
    assert [said(model, typed(text))[0] for text in ("=", ":", "12\n==\n20")] == [
        "=",
        ":",
        "12\n==\n20",
    ]


def test_the_lines_of_a_sheet_are_no_part_of_its_glyphs():
    cells = [np.pad(blocks(digit, F), ((1, 0), (1, 0))) for digit in "0123456789"]
    model = nnrecall.train([np.block([cells[:5], cells[5:]])], text="0123456789", grid="5x2")
    assert said(model, blocks("2048")) == ("2048", "match")
