"""A sure answer leads, fits, and leaves nothing over."""

import numpy as np
import pytest
from conftest import SAMPLES, save, save_all
from PIL import Image, ImageDraw, ImageFilter

import nnrecall
from benchmarks import data, strangers

DIGITS = [data.glyph(each) for each in "0123456789"]
MODEL = nnrecall.train(DIGITS, range(10))


def noisy(pictures, share):
    return data.flipped(np.array(pictures) > 127, share, np.random.default_rng(0))


def drawn_on(picture, shape, *place, **style):
    page = Image.fromarray(picture)
    getattr(ImageDraw.Draw(page), shape)(*place, **style)
    return np.asarray(page)


def verdicts(results):
    return {(each.status, each.doubt) for each in results}


@pytest.mark.parametrize("text", ["10", "71", "-5", "4.", "305"])
@pytest.mark.parametrize("size", [24, 17, 60])
def test_a_number_is_no_digit(text, size):
    picture = strangers.written(text, None, size)
    assert "match" not in {each.status for each in MODEL.classify([picture, 255 - picture])}


@pytest.mark.parametrize("share", [0, 0.1])
def test_restoring_keeps_a_second_shape_and_says_so(share):
    clean = np.hstack([DIGITS[1], data.glyph("X")]) > 127
    (result,) = MODEL.restore(noisy([clean * 255], share))
    assert (result.status, result.doubt) == ("unsure", "ink left over")
    assert np.mean(np.asarray(result.image)[~clean] == 0) > 0.75


@pytest.mark.parametrize("box", [(17, 6, 21, 10), (16, 5, 22, 11)])
@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
def test_a_blot_is_damage(box, shape):
    results = MODEL.restore([drawn_on(each, shape, box, fill=0) for each in DIGITS])
    assert sum(r.status == "restored" and r.label == str(i) for i, r in enumerate(results)) >= 8


BOX = drawn_on(np.full((48, 48), 255, np.uint8), "rectangle", (4, 4, 43, 43), outline=0, width=2)
TICK = [(14, 24), (22, 33), (35, 12)]


@pytest.mark.parametrize(
    "marked",
    [
        drawn_on(BOX, "line", TICK, fill=0, width=2),
        drawn_on(BOX, "line", [*TICK, (44, 2)], fill=0, width=5),
        drawn_on(BOX, "line", TICK, fill=190, width=2),
        drawn_on(BOX, "ellipse", (19, 19, 28, 28), fill=0),
    ],
    ids=["pen", "marker", "pencil", "dot"],
)
def test_a_marked_box_is_not_empty(marked):
    model = nnrecall.train([BOX], ["empty"])
    assert verdicts(model.classify([marked, 255 - marked])) == {("unsure", "ink left over")}


def test_blur_grain_and_jpeg_are_no_marks(tmp_path):
    random, pictures = np.random.default_rng(0), []
    for digit in "0123456789":
        page = Image.fromarray(data.glyph(digit, zoom=3)).filter(ImageFilter.GaussianBlur(1.5))
        grainy = np.asarray(page) * 0.7 + 40 + random.normal(0, 8, (96, 96))
        Image.fromarray(grainy.astype(np.uint8)).save(tmp_path / "photo.jpg", quality=60)
        pictures.append((tmp_path / "photo.jpg").read_bytes())
    assert verdicts(MODEL.classify(pictures)) == {("match", None)}


def test_each_doubt_has_its_words(cli, digits):
    save("two.png", np.hstack(nnrecall.patterns([digits / "1.bmp", digits / "0.bmp"])) > 0)
    asked = digits / "3.bmp", SAMPLES / "ties/3-8.png", SAMPLES / "letters/K.png", "two.png"
    records = cli("classify", *asked, "--format", "json").records
    doubts = [None, "close rival", "poor fit", "ink left over"]
    assert [each["doubt"] for each in records] == doubts
    assert [each["example"] for each in records[:2]] == ["3.bmp", None]
    rows = cli("classify", *asked, "--format", "table").out.splitlines()
    assert all(map(str.endswith, rows, ["doubt", "pixels", *doubts[1:]]))


def test_examples_that_agree_closely_ask_for_a_close_fit(cli):
    def limit(*fonts):
        pictures = [data.glyph(c, font, zoom) for c in "01" for font in fonts for zoom in (1, 2, 3)]
        model = nnrecall.train(pictures, sorted("01" * 3 * len(fonts)))
        model.save("model.nnr")
        assert nnrecall.load("model.nnr").inspect()["limits"] == model.inspect()["limits"]
        return model.inspect()["limits"]["distance"]["0"]

    assert (learned := limit(None)) < MODEL.inspect()["limits"]["distance"]["0"]
    assert f"0: {learned}" in cli("inspect").out


@pytest.mark.parametrize("engine", ["hamming", "perceptron"])
def test_untaught_handwriting_is_doubted(engine):
    mnist = data.data_set("mnist/mnist")
    images, labels = mnist["train_x"], mnist["train_y"]
    known = np.flatnonzero(labels < 5)[:500]
    results = nnrecall.train(images[known], labels[known], engines=engine).classify(images[-600:])
    sure = np.array([each.status == "match" for each in results])
    assert sure[labels[-600:] < 5].mean() >= 0.88 and sure[labels[-600:] >= 5].mean() <= 0.02


def test_what_is_no_text_is_not_read():
    strip = " ".join(data.CHARACTERS)
    model = nnrecall.train([strangers.written(strip, None, 16)], text=strip)
    readings = model.read(strangers.no_text(np.random.default_rng(0), count=4))
    assert "match" not in {each.status for each in readings}


def test_evaluate_counts_sure_strangers(cli, digits):
    save_all("others", {"K": nnrecall.patterns(SAMPLES / "letters/K.png")[0] > 0})
    others = "--strangers", "others", "--strangers", digits / "3.bmp"
    (report,) = cli("evaluate", digits, *others, "--format", "json").records
    files = [{"file": f"{digits}/3.bmp", "given": "3"}]
    assert report["strangers"] == {"total": 2, "sure": 1, "share": 0.5, "files": files}
    assert "strangers_sure" in cli("evaluate", *others).out


def test_leaving_one_out_lists_mislabelled_and_duplicate_examples_first(cli):
    for digit in "14":
        save_all(f"set/{digit}", {z: data.glyph(digit, zoom=z) for z in (1, 1.4, 1.9)})
    save("set/1/four.png", data.glyph("4", zoom=1.2))
    save("set/4/moved.png", np.roll(data.glyph("4"), 2, axis=1))
    cli("train", "set")
    suspects = cli("evaluate", "--format", "json").records[0]["suspects"]
    assert (suspects[0]["suspect"], suspects[0]["file"]) == ("mislabelled", "1/four.png")
    duplicates = [
        {each["file"], each["like"]} for each in suspects if each["suspect"] == "duplicate"
    ]
    assert duplicates.count({"4/1.png", "4/moved.png"}) == 1
    assert cli("evaluate").out.splitlines()[1].startswith("mislabelled  1/four.png")


@pytest.mark.parametrize("side", [16, 24])
@pytest.mark.parametrize("level", [0, 150])
def test_a_hairline_tick_in_a_small_box_is_a_mark(side, level):
    page = np.full((side, side), 255, np.uint8)
    box = drawn_on(page, "rectangle", (1, 1, side - 2, side - 2), outline=0)
    ticked = drawn_on(box, "line", [(x * side // 48, y * side // 48) for x, y in TICK], fill=level)
    results = nnrecall.train([box], ["empty"]).restore(ticked)
    assert verdicts(results) == {("unsure", "ink left over")}


@pytest.mark.parametrize("size", [14, 16])
def test_a_sign_or_a_point_beside_a_small_digit_is_not_dropped(size):
    model = nnrecall.train([strangers.written(d, None, size) for d in "0123456789"], range(10))
    numbers = [strangers.written(text, None, size) for text in ("-3", "7.", "-8", "0.")]
    assert {each.status for each in model.restore(numbers)} == {"unsure"}


def test_a_filled_box_is_no_empty_one():
    filled = drawn_on(BOX, "rectangle", (4, 4, 43, 43), fill=0)
    tilted = Image.fromarray(filled).rotate(4, Image.Resampling.BILINEAR, fillcolor=255)
    blurred = Image.fromarray(BOX).filter(ImageFilter.GaussianBlur(1.2))
    results = nnrecall.train([BOX, filled], ["empty", "filled"]).classify([blurred, tilted])
    assert all(r.label == c or r.doubt for r, c in zip(results, ["empty", "filled"], strict=True))


@pytest.mark.parametrize(("flips", "most"), [(0, 10), (0.03, 2)])
def test_a_filled_box_is_seldom_a_dash_or_a_stem(flips, most):
    random, labels = np.random.default_rng(0), [*"HIT1l-"]
    model = nnrecall.train([data.glyph(each) for each in labels], labels)
    boxes = [np.zeros(random.integers(2, 60, 2), bool) for _ in range(50)]
    boxes = [np.pad(x, random.integers(0, 30, (2, 2)), constant_values=True) for x in boxes]
    results = model.classify([x ^ (random.random(x.shape) < flips) for x in boxes])
    sure = [each.by for each in results if each.status == "match"]
    assert len(sure) <= most and "strokes" not in sure  # some are enlarged copies


def test_a_large_shape_is_restored_in_place_under_a_mask():
    disc = np.pad(np.hypot(*np.indices((120, 120)) - 59.5) > 60, 40, constant_values=True)
    moved, known = np.roll(disc, (-12, 17), (0, 1)), np.indices(disc.shape)[0] // 50 != 2
    model = nnrecall.train([disc, data.glyph("X", None, 6.25)], ["disc", "X"])
    (result,) = model.restore(noisy([moved * 255], 0.1), mask=known)
    assert result.status == "restored" and np.array_equal(result.image, moved)


def test_struck_out_text_is_not_sure():
    strip = "0 1 2 3 4 5 6 7 8 9"
    model, number = (
        nnrecall.train([strangers.written(strip, None)], text=strip),
        strangers.written("2507", None),
    )
    struck = drawn_on(number, "line", (2, len(number) // 2, 99, len(number) // 2), fill=0)
    assert [each.status == "match" for each in model.read([number, struck])] == [True, False]
