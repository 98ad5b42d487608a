"""`find`, and colour as evidence, on icons and screens that are drawn here."""

from io import BytesIO

import numpy as np
import pytest
from conftest import SAMPLES, opened
from PIL import Image, ImageDraw, ImageFont

import nnrecall
from benchmarks import screens
from benchmarks.finding import found_in, noisy_pages
from nnrecall.match.propose.sliding.votes import Edges

PANELS = ["white", "black", "#2a6fdb", "#f3e9d2", "#808080", "#c0392b"]


def icon(seed, side=24):
    """Overlapping shapes in random colours, with soft edges on a transparent ground."""
    random, big = np.random.default_rng(seed), Image.new("RGBA", (4 * side, 4 * side))
    pen = ImageDraw.Draw(big)
    for draw in pen.ellipse, pen.rectangle, pen.ellipse, pen.rectangle, pen.ellipse:
        corner = random.integers(0, 2 * side, 2)
        box = *corner, *corner + random.integers(side, 2 * side, 2)
        draw(box, tuple(random.integers(0, 256, 3)), "#202020", 4)
    return big.reduce(4)


def place(number):
    return 20 + 70 * (number % 6), 15 + 60 * (number // 6)


def screen(icons):
    page = Image.new("RGB", (420, 60 * -(-len(icons) // 6)))
    for column, colour in enumerate(PANELS):
        page.paste(colour, (70 * column, 0, 70 * column + 70, page.height))
    for number, each in enumerate(icons):
        page.paste(each, place(number), each)
    return page


def as_jpeg(picture):
    picture.save(file := BytesIO(), "JPEG", quality=75)
    return file.getvalue()


def sure(records):
    return [(each.label, each.x, each.y) for each in records if each.status == "match"]


def glyph(name):
    return ~opened(SAMPLES / f"letters/{name}.png")


def inked(mask, ink, paper):
    ink, paper = (Image.new("RGB", mask.shape[::-1], each) for each in (ink, paper))
    return Image.composite(ink, paper, Image.fromarray(mask))


ICONS = [icon(seed) for seed in range(24)]
TAUGHT = [(str(number), *place(number)) for number in range(12)]


@pytest.fixture(scope="module")
def model():
    return nnrecall.train(ICONS[:12], range(12))


@pytest.mark.parametrize("saved", [np.asarray, as_jpeg])
def test_taught_icons_are_found_in_order_on_any_background(model, saved):
    assert sure(model.find([saved(screen(ICONS))])) == TAUGHT


def test_a_saved_model_keeps_colour_and_transparency(model):
    model.save("icons.nnr")
    assert sure(nnrecall.load("icons.nnr").find(screen(ICONS))) == TAUGHT


def test_other_icons_are_not_found(model):
    assert model.find(screen(ICONS[12:])) == []


@pytest.mark.parametrize("scale", [1.25, 1.4, 2])
def test_scaled_copies(model, scale):
    page = screen(ICONS)
    page = page.resize((round(page.width * scale), round(page.height * scale)))
    found = {each.label: each for each in model.find(page, scale="1:2") if each.status == "match"}
    assert len(found) == 12
    for label, x, y in TAUGHT:
        assert found[label].centre == pytest.approx([(x + 12) * scale, (y + 12) * scale], abs=1.5)
        assert found[label].scale == pytest.approx(scale, rel=0.04)


@pytest.mark.parametrize("angle", [0, 17, 90, -133, 180])
def test_a_turned_part_gives_its_angle(angle):
    parts = [inked(glyph(each), "black", "white").resize((72, 72)) for each in "FPG"]
    tray = Image.new("RGB", (200, 160), "white")
    tray.paste(parts[1].rotate(angle, Image.Resampling.BICUBIC, fillcolor="white"), (70, 40))
    (found,) = nnrecall.train(parts, "FPG").find(tray, turn="any")
    assert (found.status, found.label) == ("match", "P")
    assert abs((found.angle - angle + 180) % 360 - 180) <= 2


def test_copies_in_the_corners():
    page = Image.new("RGB", (100, 70), "teal")
    corners = [(0, 0), (76, 0), (0, 46), (76, 46)]
    for corner in corners:
        page.paste(ICONS[0], corner, ICONS[0])
    assert [each[1:] for each in sure(nnrecall.find(page, pattern=ICONS[0]))] == corners


def test_each_icon_is_evaluated_against_the_others(model):
    report = model.evaluate()
    assert (report["total"], report["correct"], report["sure_and_wrong"]) == (12, 0, 0)


def dialog(words, face, ink):
    """Buttons in a row, under a sentence that holds the same words."""
    page, font = Image.new("RGB", (420, 90), "#f0f0f0"), ImageFont.load_default(14)
    pen = ImageDraw.Draw(page)
    pen.text((10, 10), "Press Save to keep it, or Same to quit.", "black", font)
    for number, word in enumerate(words):
        pen.rectangle((20 + 100 * number, 50, 107 + 100 * number, 77), face, "#adadad")
        pen.text((64 + 100 * number, 64), word, ink, font, "mm")
    return page


@pytest.mark.parametrize("margin", [-4, 0, 2, 6])
@pytest.mark.parametrize(("face", "ink"), [("#e1e1e1", "black"), ("#3e3e42", "white")])
def test_a_cut_out_button_is_not_its_word_nor_another_button(margin, face, ink):
    page = dialog(["Same", "Save", "Sale"], face, ink)
    button = page.crop((120 - margin, 50 - margin, 208 + margin, 78 + margin))
    assert sure(nnrecall.find(page, button)) == [("0", 120 - margin, 50 - margin)]
    assert sure(nnrecall.find(dialog(["Same", "Save"], face, "#a0a0a0"), button)) == []


def test_empty_squares_of_a_compressed_board():
    squares = [Image.new("RGB", (36, 36), each) for each in ("#f0d9b5", "#b58863")]
    board = Image.new("RGB", (144, 144))
    for row, column in np.ndindex(4, 4):
        board.paste(squares[(row + column) % 2], (36 * column, 36 * row))
    board.paste(ICONS[0], (42, 6), ICONS[0])
    model = nnrecall.train([*squares, ICONS[0]], ["empty", "empty", "piece"])
    cells = model.classify(as_jpeg(board), grid="4x4")
    assert [each.label for each in cells] == ["empty", "piece"] + ["empty"] * 14
    assert {each.status for each in cells} == {"match"}
    found = sure(model.find(board))
    assert found[0] == ("piece", 42, 6)
    assert all((label, x % 36, y % 36) == ("empty", 0, 0) for label, x, y in found[1:])


def test_twins_tie_in_one_record():
    (found,) = nnrecall.train([ICONS[0], ICONS[0]], ["a", "b"]).find(screen(ICONS[:1]))
    assert (found.status, found.labels) == ("tie", ["a", "b"])


def test_the_fuller_account_wins_a_place():
    badged = ICONS[0].copy()
    ImageDraw.Draw(badged).ellipse((15, 15, 23, 23), "red", "white")
    found = nnrecall.train([ICONS[0], badged], ["plain", "badged"]).find(screen([ICONS[0], badged]))
    assert [(each.status, each.label) for each in found] == [
        ("match", "plain"),
        ("match", "badged"),
    ]


@pytest.mark.parametrize("panel", PANELS[2:])
def test_a_bar_that_sticks_out_of_the_canvas_is_not_taken_for_background(panel):
    rewind = Image.new("RGBA", (32, 32))
    for left in 5, 17:
        ImageDraw.Draw(rewind).polygon(
            [(left, 16), (left + 11, 7), (left + 11, 25)], "white", "black"
        )
    page = Image.new("RGB", (160, 70), panel)
    for left in 20, 100:
        page.paste(rewind, (left, 20), rewind)
    ImageDraw.Draw(page).rectangle((98, 27, 103, 45), "white", "black")
    assert [each[1:] for each in sure(nnrecall.find(page, pattern=rewind))] == [(20, 20)]


def test_a_minus_is_not_found_among_other_bars_of_its_ink():
    minus, page = Image.new("RGBA", (24, 24)), Image.new("RGB", (160, 60), "white")
    minus.paste("#222222", (4, 11, 20, 14))
    page.paste(minus, (10, 18), minus)
    for top, width in (11, 22), (17, 20), (23, 22), (29, 16), (35, 22), (41, 20), (47, 22):
        page.paste("#222222", (100, top, 100 + width, top + 3))
    assert [each[1:] for each in sure(nnrecall.find(page, pattern=minus))] == [(10, 18)]


def test_glyphs_among_flips_and_redrawn_ones():
    letters = nnrecall.train(SAMPLES / "letters")
    page = np.zeros((120, 300), dtype=bool)
    for number, name in enumerate("KWR"):
        page[20 + 10 * number :, 30 + 90 * number :][:36, :36] = glyph(name)
    flipped = page ^ (np.random.default_rng(0).random(page.shape) < 0.1)
    assert [each[0] for each in sure(letters.find(~flipped))] == [*"KWR"]
    leant = Image.fromarray(~page).convert("L").rotate(-3, fillcolor=255)
    assert [each.label for each in letters.find(leant)] == [*"KWR"]


def test_glyphs_among_flips_need_not_stand_in_rows():
    things, found, false = found_in(noisy_pages([None]))
    assert (found >= 0.97 * things, false) == (True, 0)


@pytest.mark.parametrize("side", [1, 2])
@pytest.mark.parametrize("poses", [{"scale": "0.25:4"}, {"turn": "any"}])
def test_a_speck_is_not_found_in_noise(side, poses):
    random = np.random.default_rng(0)
    speck, noise = (random.integers(0, 256, (n, n, 3), dtype=np.uint8) for n in (side, 120))
    assert sure(nnrecall.find([noise], [speck], **poses)) == []


def test_nothing_is_found_where_nothing_can_be():
    plain = Image.new("RGB", (400, 300), "white")
    assert nnrecall.find(plain, pattern=plain.crop((0, 0, 20, 20))) == []
    assert nnrecall.find(ICONS[0], pattern=screen(ICONS)) == []


@pytest.mark.parametrize("level", [0, 128, 250, 255])
def test_a_plain_picture_has_no_edges(level):
    assert not Edges(np.full((40, 40), level, dtype=np.uint8), reach=8).planes.any()


class TestCommand:
    @pytest.fixture(autouse=True)
    def files(self):
        screen(ICONS).save("screen.png")
        screen(ICONS[12:]).save("other.png")
        ICONS[7].save("save.png")
        ICONS[2].save("open.png")

    def test_records_and_exit_codes(self, cli):
        run = cli("find", "screen.png", "--pattern", "save.png")
        assert (run.code, run.out) == (0, "screen.png\tmatch\tsave\t90\t75\t24\t24\n")
        run = cli("find", "other.png", "--pattern", "save.png")
        assert (run.code, run.out) == (1, "")

    def test_label_and_named_crops(self, cli):
        cli("train", "save.png", "open.png")
        crops = "--crop", "top=0,0,420,60", "--crop", "rest=50,60,300,100"
        records = cli("find", "screen.png", *crops, "--format", "json").records
        assert [(each["input"], each["centre"]) for each in records] == [
            ("screen.png[top]", [172, 27]),
            ("screen.png[rest]", [102, 87]),
        ]
        assert cli("find", "screen.png", "--label", "open").out.count("\n") == 1
        assert "no class 'shut'" in cli("find", "screen.png", "--label", "shut").err

    def test_boxes_are_drawn_only_near_what_was_found(self, cli):
        cli("find", "screen.png", "--pattern", "save.png", "-o", "boxes.png")
        with Image.open("boxes.png") as drawn:
            rows, columns = np.nonzero((np.asarray(drawn) != np.asarray(screen(ICONS))).any(axis=2))
        assert 80 < columns.min() <= 90 and rows.min() > 45 and 98 <= rows.max() < 125


class TestColour:
    COLOURS = "#d02020", "#20a020", "#2040e0", "#e0a000"

    def lamp(self, colour, paper=(0, 0, 0, 0)):
        lamp = Image.new("RGBA", (24, 24), paper)
        ImageDraw.Draw(lamp).ellipse((4, 4, 19, 19), colour, "#303030")
        return lamp

    @pytest.mark.parametrize("paper", ["white", "#f3e9d2", "#2a6fdb"])
    def test_colour_decides_between_one_shape(self, paper):
        model = nnrecall.train([*map(self.lamp, self.COLOURS[:3])], self.COLOURS[:3])
        *taught, other = model.classify([self.lamp(each, paper) for each in self.COLOURS])
        assert [(each.status, each.label) for each in taught] == [
            ("match", each) for each in self.COLOURS[:3]
        ]
        assert other.status != "match"

    def test_grey_makes_it_no_evidence(self):
        red, green = (inked(glyph("A"), each, "white") for each in self.COLOURS[:2])
        taught = [red, inked(glyph("B"), "blue", "white")]
        assert nnrecall.train(taught, "AB").classify(green)[0].status == "unsure"
        assert nnrecall.train(taught, "AB", grey=True).classify(green)[0].status == "match"

    @pytest.mark.parametrize(("ink", "paper"), [("red", "white"), ("yellow", "navy")])
    def test_black_glyphs_match_in_any_colour(self, ink, paper):
        letters, page = nnrecall.train(SAMPLES / "letters"), inked(glyph("R"), ink, paper)
        assert [(each.status, each.label) for each in letters.classify(page)] == [("match", "R")]
        assert [(x.label, x.doubt) for x in letters.find(page)] == [("R", "other colours")]
        assert sure(nnrecall.find(page, SAMPLES / "letters", grey=True)) == [("R", 0, 0)]


def test_an_icon_with_a_thin_rim_keeps_its_scale():
    rimmed = Image.new("RGBA", (32, 32))
    pen = ImageDraw.Draw(rimmed)
    pen.rounded_rectangle((2, 2, 29, 29), 3, "#4a7bb5", "#204a87")
    pen.rounded_rectangle((3, 3, 28, 28), 2, outline="#dde8f5")
    pen.ellipse((10, 10, 21, 21), outline="white", width=2)
    page = screen([rimmed] * 6)
    found = nnrecall.find([page.resize((525, 75), Image.BILINEAR)], [rimmed], scale="1:2")
    assert [(x.status, x.scale) for x in found] == [("match", pytest.approx(1.25, abs=0.03))] * 6


@pytest.mark.parametrize("colour", [(95, 160, 225), (105, 165, 215)])
def test_a_panel_in_an_icon_s_own_colour_is_not_that_icon(colour):
    if not (letter := screens.ICONS / "silk/16x16/font.png").exists():
        pytest.skip("the silk icons are not installed")
    screen = Image.new("RGB", (200, 150), (230, 225, 245))
    ImageDraw.Draw(screen).rectangle((30, 30, 110, 90), colour, (110, 120, 150))
    enlarged = screen.resize((250, 187), Image.Resampling.BILINEAR)
    assert nnrecall.locate(enlarged, pattern=letter, scale="1:2") is None


@pytest.mark.parametrize("zoom", [1, 1.25])
def test_a_badge_within_another_icon_is_no_sure_find(zoom):
    badge, book = Image.new("RGBA", (64, 64)), Image.new("RGBA", (64, 64))
    pen = ImageDraw.Draw(badge)
    pen.ellipse((16, 16, 47, 47), "#70b050", "#306020", 4)
    pen.line([(24, 31), (39, 31), (31, 31), (31, 24), (31, 39)], "white", 5)
    ImageDraw.Draw(book).rectangle((0, 0, 51, 59), "#80b0e0", "#305090", 4)
    badge, page = badge.reduce(4), Image.new("RGB", (200, 120), "#dcd2f0")
    for icon, corner in (book.reduce(4), (60, 40)), (badge, (64, 44)), (badge, (120, 44)):
        page.paste(icon, corner, icon)
    page = page.resize((round(200 * zoom), round(120 * zoom)), Image.Resampling.BICUBIC)
    records = nnrecall.find(page, badge, scale=f"1:{zoom}")
    assert [round(each.centre[0] / zoom) for each in records if each.status == "match"] == [128]


@pytest.mark.parametrize("zoom", [1.25, 1.5])
def test_an_icon_in_another_tint_is_no_sure_find(zoom):
    def play(colour):
        pen = ImageDraw.Draw(picture := Image.new("RGBA", (64, 64)))
        pen.ellipse((2, 2, 61, 61), "#f0f0f0", "#909090", 4)
        pen.polygon([(22, 14), (50, 32), (22, 50)], colour)
        return picture.reduce(4)

    grey, blue, page = play("#777777"), play("#70788c"), Image.new("RGB", (200, 120), "#dcd2f0")
    page.paste(grey, (30, 40), grey)
    page.paste(blue, (130, 40), blue)
    ImageDraw.Draw(page).text((10, 70), "Now playing: the second of nine\n" * 3, "black")
    page = page.resize((round(200 * zoom), round(120 * zoom)), Image.Resampling.BICUBIC)
    finds = nnrecall.find(page, pattern=grey, scale="1:2")
    assert [each.x < 100 for each in finds if each.status == "match"] == [True]
