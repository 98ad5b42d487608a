"""Reading what screens and scanners give: colours, panels, tilt, spaces, flips, and transcripts."""

import string
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import nnrecall
from benchmarks import browser_text
from benchmarks.data import font, outside
from benchmarks.drawn_pages import page, speckled, taught, write
from benchmarks.drawn_terminals import ASCII, CODE, COLOURS, terminal
from nnrecall import NnrecallError
from nnrecall.text.glyphs import Glyph, Text
from nnrecall.text.right_to_left import as_shown, in_logical_order

NUMBER = "0 1 2 3 4 5 6 7 8 9 - ."
MONO = "DejaVuSansMono.ttf"


def line(*parts, paper="white", size=20, name=None, **style):
    """Set texts one after another, each in its own ink."""
    face = font(name, size)
    width = sum(face.getlength(text) for text, _ in parts)
    picture, x = Image.new("RGBA", (int(width) + 2 * size, 2 * size), paper), size
    for text, ink in parts:
        ImageDraw.Draw(picture).text((round(x), size // 3), text, ink, face, **style)
        x += face.getlength(text)
    return picture


def said(model, picture):
    (reading,) = model.read([picture])
    return reading.text, reading.status


@pytest.fixture(scope="module")
def numbers():
    return nnrecall.train([line((NUMBER, "black"))], text=NUMBER)


@pytest.fixture(scope="module")
def prose():
    return taught(None, 24)


@pytest.mark.parametrize("paper", ["white", "#202020", "#808080"])
@pytest.mark.parametrize("ink", ["red", "blue", "#8b0000", "#00a000", "#c0c000"])
def test_a_sign_and_a_point_in_any_colour(numbers, paper, ink):
    plain = "black" if paper == "white" else "white"
    picture = line(("120 ", plain), ("-4.5", ink), paper=paper)
    assert said(numbers, picture) == ("120 -4.5", "match")


@pytest.mark.parametrize(("paper", "ink"), [("#6080a0", "white"), ((0, 0, 0, 0), "white")])
def test_an_outline_is_no_part_of_the_glyphs(numbers, paper, ink):
    picture = line(("-30.75", ink), paper=paper, stroke_width=2, stroke_fill="black")
    assert said(numbers, picture) == ("-30.75", "match")


def test_selected_rows_and_buttons(numbers):
    picture = Image.new("RGB", (160, 130), "white")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 32, 160, 60), "#0050d0")
    pen.rounded_rectangle((6, 94, 120, 124), 6, "#303030")
    for row, (text, ink) in enumerate(
        [("13.5", 0), ("2048", "white"), ("-96", 0), ("707", "yellow")]
    ):
        pen.text((14, 4 + 31 * row), text, ink, font_size=20)
    assert said(numbers, picture) == ("13.5\n2048\n-96\n707", "match")


def test_a_descender_may_touch_the_selected_row():
    text = "g p 1 2 3 4"
    model = nnrecall.train([line((text, "black"))], text=text)
    picture = Image.new("RGB", (160, 60), "white")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, pen.textbbox((14, 4), "g", font_size=20)[3], 160, 58), "#0050d0")
    pen.text((14, 4), "1g2p", "black", font_size=20)
    pen.text((14, 31), "3412", "white", font_size=20)
    assert said(model, picture)[0] == "1g2p\n3412"


@pytest.mark.parametrize("ink", ["#ddd", "#eee"])
def test_a_pale_sign_beside_dark_digits_is_read_or_doubted(numbers, ink):
    text, status = said(numbers, line(("-", ink), ("4", "black"), (".", ink), ("5", "black")))
    assert text == "-4.5" or status != "match"


def test_what_is_visible_is_never_dropped_from_a_sure_reading(numbers):
    for ink in "#e8e8e8", "#ffff80":
        text, status = said(numbers, line(("12", "black"), ("  -7", ink)))
        assert text.replace(" ", "") == "12-7" or status != "match"


@pytest.mark.parametrize("size", [14, 18])
def test_a_terminal_reads_exactly(size):
    model = nnrecall.train([terminal([" ".join(ASCII)], MONO, size)], text=" ".join(ASCII))
    assert said(model, terminal(CODE, MONO, size, COLOURS)) == ("\n".join(CODE), "match")


@pytest.mark.parametrize("degrees", [-10, -2, 1, 6])
def test_a_tilted_paragraph_and_its_boxes(prose, degrees):
    grey, lines = page(None, 24, seed=4, width=420, height=150)
    tilted = Image.fromarray(grey).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
    (reading,) = prose.read([tilted])
    assert reading.text == "\n".join(lines)
    covered = np.zeros(tilted.size[::-1], dtype=bool)
    for x, y, width, height in (each.box for each in reading.glyphs):
        covered[y : y + height, x : x + width] = True
    assert covered[np.asarray(tilted) < 100].mean() > 0.99


@pytest.mark.parametrize("share", [0.01, 0.1, 0.2])
def test_a_speckled_page_is_read_or_doubted(prose, share):
    shown = page(None, 24, seed=5, width=420, height=150)
    text, status = said(prose, speckled(shown.light, share))
    truth = "\n".join(shown.lines)
    assert text == truth or (status != "match" and share > 0.1)
    assert abs(len(text) - len(truth)) <= 3


def test_a_gap_that_may_or_may_not_be_a_space_is_doubted(numbers):
    outcomes = []
    for gap in range(9):
        picture = Image.new("L", (120, 40), 255)
        for x, text in (10, "40"), (10 + round(font(None, 20).getlength("40")) + gap, "80"):
            write(ImageDraw.Draw(picture), (x, 6), text, font(None, 20))
        outcomes.append(said(numbers, picture))
    assert (outcomes[0], outcomes[-1]) == (("4080", "match"), ("40 80", "match"))
    assert "unsure" in {status for _, status in outcomes}


@pytest.mark.parametrize("shown", ["1234567890", "0123756489", "9876543210"])
def test_a_text_in_the_wrong_order_is_refused(shown):
    with pytest.raises(NnrecallError, match=r"another order.*looks like"):
        nnrecall.train([line((" ".join(shown), "black"), name=MONO)], text=string.digits)


def test_marks_in_each_others_places_are_refused():
    with pytest.raises(NnrecallError, match=r"'-' looks like '\.'"):
        nnrecall.train([line(("0 1 2 3 . -", "black"))], text="0 1 2 3 - .")


def test_a_tight_sheet_that_is_mostly_light_ink():
    face = font("OpenSans-ExtraBold.ttf", 24)
    digits = [Image.frombytes("L", (m := face.getmask(each)).size, bytes(m)) for each in "0235689"]
    sheet = np.hstack([each.resize((13, 17)) for each in digits])
    model = nnrecall.train([sheet], text="0235689", grid=(7, 1))
    assert said(model, line(("9052", "white"), paper="black", size=24, name=face.path))[0] == "9052"


class TestTranscripts:
    LINES = "4096 1875", "23 5071 68", "990 3248", "765 1023", "8 4 6 2 0", "31579"

    @pytest.fixture(autouse=True)
    def lines(self):
        Path("lines").mkdir()
        for number, text in enumerate(self.LINES):
            blurred = line((text, "black"), size=26 + number).filter(ImageFilter.GaussianBlur(0.5))
            blurred.convert("L").save(f"lines/{number}.png")
            Path(f"lines/{number}.gt.txt").write_text(text + "\r\n", "utf-8-sig")

    def test_every_glyph_of_every_line_is_learned(self, cli):
        run = cli("train", *Path("lines").iterdir(), "--transcripts", "--format", "json")
        assert (run.err, run.records[0]["classes"]) == ("", [*string.digits])
        assert run.records[0]["examples"] > 30
        assert said(nnrecall.load("model.nnr"), line(("60 1729", "black"), size=28))[0] == "60 1729"

    @pytest.mark.parametrize("text", ["23 507", "23 5071 681111", "23 5471 68", "", None])
    def test_a_line_that_does_not_fit_is_named_and_passed_over(self, cli, text):
        transcript = Path("lines/1.gt.txt")
        transcript.unlink() if text is None else transcript.write_text(text)
        run = cli("train", "lines", "--transcripts")
        assert run.code == 0
        assert [each.split(" is ")[0] for each in run.err.splitlines()] == ["warning: lines/1.png"]
        assert "1.png" not in nnrecall.load("model.nnr").examples.names

    def test_other_labels_are_refused(self, cli):
        for more in ["--text", "1"], ["--label", "x"], ["--size", "9x9"]:
            assert cli("train", "lines", "--transcripts", *more).code == 2


def test_cheque_lines():
    folder = outside("data/cheque-lines")
    rows = [each.split("\t") for each in (folder / "truth.tsv").read_text().splitlines()[1:]]
    for name, text in rows[::6]:
        Path(name).write_bytes((folder / name).read_bytes())
        Path(name).with_suffix(".gt.txt").write_text(text)
    others = [row for place, row in enumerate(rows) if place % 6]
    readings = nnrecall.train(".", transcripts=True).read([folder / name for name, _ in others])
    wrong = [each for each, (_, text) in zip(readings, others, strict=True) if each.text != text]
    assert len(wrong) <= 4
    assert "match" not in {each.status for each in wrong}


def in_a_browser(text, offset=0.0):
    """Draw each glyph at its own fraction of a pixel, from a finer picture."""
    face = ImageFont.load_default(8 * 14)
    picture = Image.new("L", (int(face.getlength(text)) + 160, 240), 255)
    ImageDraw.Draw(picture).text((80 + 8 * offset, 160), text, 0, face, "ls")
    return picture.reduce(8)


@pytest.mark.parametrize("offset", [0, 0.25, 0.5, 0.75])
def test_no_offset_makes_a_sure_wrong_stem(offset):
    strip = " ".join("ITabdefgilnost")
    model = nnrecall.train([in_a_browser(strip)], text=strip)
    texts = "Install failed", "Total is Illegal", "Idle still"
    readings = model.read([in_a_browser(each, offset) for each in texts])
    assert all(x.doubt or x.text == text for text, x in zip(texts, readings, strict=True))
    assert any(x.text == text for text, x in zip(texts, readings, strict=True))


def test_train_names_glyphs_that_are_one_picture():
    model = nnrecall.train([in_a_browser("l l a b e")], text="l I a b e")
    assert any("never sure: I and l" in each for each in model.warnings({}))
    assert model.read([in_a_browser("label", 0.4)])[0].status != "match"


def test_real_browser_text():
    numbers, words = browser_text.accuracy()
    assert numbers["Sure and wrong"] == words["Sure and wrong"] == 0
    assert float(words["Right and sure"][:-1]) > 90 and float(numbers["Right and sure"][:-1]) > 99


def test_digits_keep_their_order_in_a_line_that_runs_leftwards():
    shown = as_shown([*"אב (12) ג"])
    assert "".join(shown) == "ג (12) בא"
    glyphs = [Glyph(x, [x], "match", (i, 0, 1, 1), None) for i, x in enumerate(shown) if x != " "]
    text = in_logical_order(Text("".join(shown), glyphs))
    assert (text.text, text.doubt) == ("אב (12) ג", None)
    assert [each.box[0] for each in text.glyphs] == [8, 7, 5, 3, 4, 2, 0]


def test_a_script_whose_letters_join_is_refused():
    with pytest.raises(nnrecall.NnrecallError, match="Arabic letters join"):
        nnrecall.train([in_a_browser("a b")], text="ب ت")


@pytest.mark.parametrize("drop", [1, 3, 5])
def test_wide_look_alikes_are_told_by_shape_at_any_height(drop):
    face = font("JetBrainsMono-Regular.ttf", 8 * 16)

    def drawn(text, drop):
        picture = Image.new("L", (2400, 320), 255)
        ImageDraw.Draw(picture).text((80, 200 + drop), text, 0, face, "ls")
        return picture.reduce(8)

    model = nnrecall.train([drawn("058BDOSX7", 0)], text="058BDOSX7")
    (reading,) = model.read([drawn("5SX8B70DO", drop)])
    assert (reading.text, reading.status) == ("5SX8B70DO", "match")


def test_a_point_in_tiny_text_is_never_lost_in_silence():
    def drawn(text):
        picture = Image.new("L", (300, 28), 255)
        ImageDraw.Draw(picture).text((6, 4), text, 0, font("Roboto-Regular.ttf", 10))
        return picture

    strip = "0 1 2 3 4 5 6 7 8 9 A B C D E F . , - _ ' +"
    text, status = said(nnrecall.train([drawn(strip)], text=strip), drawn("926.12"))
    assert text == "926.12" or status != "match"


@pytest.mark.parametrize(
    ("name", "text"), [(MONO, "Ref 4? 25"), ("NotoSerif-Regular.ttf", "Ref złoty 25")]
)
def test_the_judge_sees_an_untaught_glyph_that_is_near_a_taught_one(name, text):
    def drawn(line):
        picture = Image.new("L", (60 * len(line) + 112, 112), 255)
        ImageDraw.Draw(picture).text((56 + (line != strip), 18), line, 0, font(name, 56))
        return picture.reduce(4)

    strip = " ".join(string.ascii_letters + string.digits + ".,-:")
    model = nnrecall.train([drawn(strip)], text=strip)
    assert said(model, drawn("Ref 47 zloty")) == ("Ref 47 zloty", "match")
    assert said(model, drawn(text))[1] == "unsure"


@pytest.mark.parametrize(("name", "text"), [(MONO, "---"), (MONO, "="), (None, "=")])
def test_the_paper_around_a_lone_mark_is_no_glyph(name, text):
    strip = " ".join(string.ascii_letters + "-=*#")
    model = nnrecall.train([line((strip, "black"), name=name)], text=strip)
    assert said(model, line((text, "black"), name=name)) == (text, "match")


def test_a_descender_may_touch_the_selected_row_below():
    strip, face = " ".join(string.ascii_lowercase), font("DejaVuSans.ttf", 18)
    draw = ImageDraw.Draw(picture := Image.new("RGB", (120, 56), "white"))
    draw.text((8, 2), "jumpy", "black", face)
    draw.rectangle((3, 22, 110, 45), "#3060c0")
    draw.text((8, 23), "rows", "white", face)
    model = nnrecall.train([line((strip, "black"), size=18, name="DejaVuSans.ttf")], text=strip)
    assert said(model, picture) == ("jumpy\nrows", "match")


def test_an_italic_strip_without_spaces_is_taught():
    strip, name = string.ascii_letters + string.digits, "LiberationSerif-Italic.ttf"
    model = nnrecall.train([line((strip, "black"), size=28, name=name)], text=strip)
    assert said(model, line(("Rome 1960", "black"), size=28, name=name))[0] == "Rome 1960"
