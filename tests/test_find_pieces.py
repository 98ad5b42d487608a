"""`find` with pieces that are cut from a screen or a photograph."""

import numpy as np
import pytest
from conftest import SAMPLES
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

import nnrecall
from benchmarks import real_finds
from nnrecall.image import voting
from nnrecall.image.surroundings import surroundings
from nnrecall.match.propose.sliding import exact, votes

FINE = 4
LINES = ["Fetching the list of parts", "All 318 parts were checked.", "depot $ list --all", "Done"]


def window(caption="Save", shift=(0, 0), ink="#202124", zoom=1):
    """A dialog that is drawn finely and then reduced, so that it can move by fractions."""
    page = Image.new("RGB", (FINE * 300, FINE * 150), "#f4f5f7")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(FINE * 14)
    x, y = np.multiply(shift, FINE)
    for row, line in enumerate(LINES):
        pen.text((x + 8, y + 8 + FINE * 16 * row), line, "#202124", font)
    pen.rounded_rectangle((x + 400, y + 360, x + 700, y + 480), 20, "white", ink, FINE)
    pen.text((x + 550, y + 420), caption, ink, font, "mm")
    pen.ellipse((x + 900, y + 380, x + 980, y + 460), "#d03020")
    return page.resize((round(300 * zoom), round(150 * zoom)), Image.Resampling.BOX)


PAGE = window()
BUTTON = PAGE.crop((97, 87, 179, 124))


def sure(records):
    return [(each.x, each.y) for each in records if each.status == "match"]


def cuts(page, count):
    random = np.random.default_rng(0)
    while count:
        size = random.integers(8, 90, 2)
        x, y = random.integers(-20, page.size - size + 20).clip(0, page.size - size).tolist()
        levels = np.asarray(
            (cut := page.crop((x, y, *np.add(size, (x, y)).tolist()))).convert("L"), int
        )
        if min(np.abs(np.diff(levels, axis=axis)).max() for axis in (0, 1)) > 60:
            count -= 1
            yield cut, (x, y)


@pytest.mark.parametrize("page", [PAGE, Image.open(SAMPLES / "pages/stained.png")])
def test_any_cut_with_an_edge_is_sure_in_its_own_picture(page):
    for cut, corner in cuts(page, 25):
        assert corner in sure(nnrecall.find(page, cut))


@pytest.mark.parametrize("poses", [{"scale": "0.8:1.3"}, {"turn": 5}, {"turn": "any"}])
def test_a_wider_search_never_loses_an_exact_copy(poses):
    for cut, corner in cuts(PAGE, 6):
        assert corner in sure(nnrecall.find(PAGE, cut, **poses))


@pytest.mark.parametrize("shift", [(0.25, 0), (0.5, 0.5), (3.75, 1.25)])
def test_the_centre_is_good_to_a_tenth_of_a_pixel(shift):
    found = nnrecall.locate(window(shift=shift), BUTTON)
    assert found.subpixel == pytest.approx(np.add(shift, (138, 105.5)), abs=0.1)
    assert (found.angle, found.scale, found.width, found.height) == (0, 1, *BUTTON.size)


@pytest.mark.parametrize("zoom", [1.25, 1.5, 2])
def test_a_screen_at_another_scale(zoom):
    assert nnrecall.locate(window(zoom=zoom), BUTTON, scale="1:2").scale == pytest.approx(
        zoom, 0.02
    )
    assert nnrecall.locate(window("Same", zoom=zoom), BUTTON, scale="1:2") is None


@pytest.mark.parametrize("page", [PAGE, window(shift=(0.25, 0)), ImageOps.invert(PAGE)])
def test_a_backdrop_that_takes_a_tenth_of_the_light_is_seen(page):
    button = BUTTON if page.getpixel((0, 0))[0] > 128 else ImageOps.invert(BUTTON)
    behind = page.point(lambda level: round(0.9 * level))
    behind.paste("white", (190, 10, 290, 80))
    assert sure(nnrecall.find(page, button)) == [(97, 87)]
    assert [each.doubt for each in nnrecall.find(behind, button)] == ["other colours"]


def test_a_white_backdrop_is_seen_on_a_dark_page():
    behind = ImageOps.invert(PAGE).point(lambda level: round(0.83 * level + 43))
    assert [x.doubt for x in nnrecall.find(behind, ImageOps.invert(BUTTON))] == ["other colours"]


def test_the_dither_of_a_gradient_is_no_camera_s_grain():
    y, x = np.indices((150, 300))
    levels = np.asarray(PAGE)[..., 1] * 0.8 + y / 20
    page, dimmed = (np.uint8(light * levels + (x + y) % 2) for light in (1, 0.5))
    records = nnrecall.find([dimmed], [page[87:124, 97:179]])
    assert [each.doubt for each in records] == ["other colours"]


@pytest.mark.parametrize("shade", ["#f2f2f2", "#e5e5e5", "#dddddd"])
def test_a_striped_row_is_no_backdrop(shade):
    table = Image.new("RGB", (300, 150), "white")
    pen = ImageDraw.Draw(table)
    pen.rectangle((0, 60, 300, 89), shade)
    for top in 38, 68:
        pen.text((20, top), "Edit order", "black", ImageFont.load_default(14))
    assert sure(nnrecall.find(table, table.crop((16, 36, 90, 56)))) == [(16, 36), (16, 66)]


def test_a_tick_that_is_only_a_little_paler_is_disabled():
    form = Image.new("RGB", (200, 100), "#f6f5f4")
    pen = ImageDraw.Draw(form)
    for top, box, tick in (20, "#3584e4", "white"), (60, "#3584e4", "#b8d4f5"):
        pen.rounded_rectangle((20, top, 35, top + 15), 3, box)
        pen.line((23, top + 7, 27, top + 11, 33, top + 4), tick, 3)
    records = nnrecall.find(form, form.crop((17, 17, 39, 39)))
    assert [each.doubt for each in records] == [None, "other colours"]


def test_a_greyed_control_is_sure_only_under_grey():
    greyed = window(ink="#909090")
    assert [each.doubt for each in nnrecall.find(greyed, BUTTON)] == ["other colours"]
    assert sure(nnrecall.find(greyed, BUTTON, grey=True)) == [(97, 87)]


def test_a_camera_s_light_may_vary():
    def photo(gain, seed):
        levels = np.asarray(PAGE.convert("L").filter(ImageFilter.GaussianBlur(0.6)))
        grain = np.random.default_rng(seed).normal(0, 2, levels.shape)
        return Image.fromarray((gain * levels + 10 + grain).astype(np.uint8))

    assert sure(nnrecall.find(photo(0.55, 1), photo(0.9, 0).crop((97, 87, 179, 124)))) == [(97, 87)]


def test_what_covers_a_control_is_boxed():
    covered = PAGE.copy()
    covered.paste("black", (160, 110, 190, 130))
    (found,) = nnrecall.find(covered, BUTTON, crop=(50, 70, 200, 80))
    assert found.status == "unsure"
    assert found.differences == [pytest.approx([160, 110, 19, 14], abs=3)]


def test_top_says_why_nothing_was_found(cli):
    window("Discard all").save("other.png")
    BUTTON.save("save.png")
    run = cli("find", "other.png", "--pattern", "save.png", "--top", 2, "--format", "json")
    first, second = run.records
    assert (run.code, second["status"]) == (1, "unknown")
    assert first["centre"] == pytest.approx([138, 105], abs=2)
    assert first["doubt"] and first["differences"] and second["doubt"]
    found = nnrecall.find(PAGE, BUTTON, top=3)
    assert [each.status for each in found] == ["match", "unknown", "unknown"]


def test_locate_gives_one_sure_find_or_none_and_raises_on_a_bad_file():
    model = nnrecall.train([BUTTON, PAGE.crop((220, 90, 250, 120))], ["save", "lamp"])
    assert model.locate(PAGE, label="lamp").centre == [235, 105]
    assert model.locate(window("Send"), label="save") is None
    with pytest.raises(nnrecall.NnrecallError, match="missing"):
        model.locate("missing.png")


def test_grey_needs_a_pattern(cli):
    assert "train the model with --grey" in cli("find", SAMPLES / "screen.png", "--grey").err


def test_the_kernels_equal_their_twins(monkeypatch):
    def answers(form):
        for kernel in votes._planes, voting.ELECT, votes._agree, exact._pairs:
            monkeypatch.setattr(kernel, "choose", lambda _, kernel=kernel: getattr(kernel, form))
        random, levels = np.random.default_rng(0), np.asarray(PAGE)[..., 1]
        probes = votes.Posed.of(random.integers(0, 9, (3, 32, 2)), random.normal(0, 50, (3, 32, 2)))
        places = votes.Edges(levels, 9).places(probes, 9, -1)
        return *places, sure(nnrecall.find(PAGE, BUTTON))

    compiled, plain = answers("compiled"), answers("plain")
    assert len(plain[0]) > 100
    for one, other in zip(compiled, plain, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("shot", ["dx50", "otheraa_subpx", "absent"])
def test_a_browser_s_controls(shot):
    own, others = real_finds.statuses("base", shot, one_model=True)
    assert (own == "match").tolist() == [shot != "absent"] * 16
    assert "match" not in others and len(others) <= 4


def test_real_parts_marks_and_notes():
    rows = [row for row in real_finds.scenes(with_peer=False) if row["Scene"] != "coins"]
    assert sum(row["Sure"] for row in rows) >= 0.9 * 180
    assert not any(row["False and sure"] for row in rows)


def test_a_note_is_found_on_a_line_or_in_a_space():
    pen = ImageDraw.Draw(score := Image.new("L", (1600, 640), 255))
    for y in range(200, 441, 60):
        pen.line((0, y, 1600, y), 0, 6)
    heads = [(150 + 200 * i, 230 + 30 * i) for i in range(7)]
    for x, y in heads:
        pen.ellipse((x - 40, y - 30, x + 40, y + 30), 0)
        pen.line((x - 37, y, x - 37, y + 190), 0, 6)
    score = score.reduce(4)
    found = nnrecall.find(score, score.crop((22, 45, 53, 70)))
    assert sorted(x.centre[0] for x in found if x.status == "match") == [x // 4 for x, _ in heads]


def test_a_sliver_of_a_highlighted_row_in_the_cut_does_not_hide_the_other_rows():
    pen = ImageDraw.Draw(menu := Image.new("RGB", (120, 100), "#e5e5e5"))
    pen.rectangle((0, 5, 120, 21), "blue")
    for y in 22, 47, 72:
        pen.text((20, y), "[ok]", "black", font_size=13)
    found = nnrecall.find(menu, menu.crop((16, 18, 48, 41)))
    assert [x.y for x in found if x.status == "match"] == [18, 43, 68]


def test_a_word_s_first_letter_is_no_neighbour_where_the_cut_begins_on_it():
    ink = np.zeros((13, 48), bool)
    ink[2:11, [0, 4]] = ink[[2, 6, 10], :5] = ink[5:11, 12:44:3] = True
    assert not surroundings(ink).any()


@pytest.mark.parametrize("margin", [0, 3])
@pytest.mark.parametrize("caption", ["{} errors", "code {}"])
def test_another_digit_at_the_end_of_a_cut_in_a_bitmap_font_is_not_sure(caption, margin):
    pen, font = (
        ImageDraw.Draw(log := Image.new("L", (90, 270), 255)),
        ImageFont.load_default_imagefont(),
    )
    for digit in range(10):
        pen.text((15, 10 + 25 * digit), caption.format(digit), 0, font)
    for digit in 0, 3, 7:
        row = log.crop((0, 25 * digit, 90, 25 * digit + 25))
        left, top, right, bottom = ImageOps.invert(row).getbbox()
        cut = row.crop((left - margin, top - margin, right + margin, bottom + margin))
        found = nnrecall.find(log, cut)
        assert [x.y // 25 for x in found if x.status == "match"] == [digit]


def tray(*radii):
    pen = ImageDraw.Draw(fine := Image.new("L", (FINE * 80 * len(radii), FINE * 80), 200))
    for place, radius in enumerate(radii):
        pen.circle((FINE * (80 * place + 40), FINE * 40), FINE * radius, 70)
    grain = np.random.default_rng(len(radii)).normal(0, 3, (80, 80 * len(radii)))
    return np.uint8(fine.reduce(FINE).filter(ImageFilter.GaussianBlur(0.6)) + grain)


def test_a_part_that_is_a_tenth_smaller_is_sure_only_with_a_scale():
    coin, picture = tray(25)[11:69, 11:69], tray(25, 25.4, 22.6)
    assert len(sure(nnrecall.find(picture, coin))) == 2
    assert len(sure(nnrecall.find(picture, coin, scale="0.85:1"))) == 3


@pytest.mark.parametrize("angle", range(0, 90, 15))
def test_a_round_part_cannot_be_turned_until_its_crack_is_a_wire(angle):
    pen = ImageDraw.Draw(washer := Image.new("L", (232, 232), 255))
    pen.circle((116, 116), 100, 0)
    pen.circle((116, 116), 45, 255)
    (cracked := washer.copy()).paste(255, (116, 111, 232, 122))
    both = np.hstack([washer, cracked.rotate(angle, fillcolor=255)])
    both = (
        Image.fromarray(np.pad(both, 60, "edge")).reduce(FINE).filter(ImageFilter.GaussianBlur(0.7))
    )
    photograph = (
        70 + 0.5 * np.asarray(both) + np.random.default_rng(0).normal(0, 3, both.size[::-1])
    )
    finds = nnrecall.find(np.uint8(photograph), washer.reduce(FINE), turn="any")
    assert [each.status for each in sorted(finds, key=lambda each: each.x)] == ["match", "unsure"]


@pytest.mark.parametrize("light", [0.45, 1])
def test_the_part_that_fits_best_wins_in_any_light(light):
    def photograph(sides, radius, light, angle=0):
        pen = ImageDraw.Draw(fine := Image.new("L", (FINE * 90, FINE * 90), 200))
        pen.regular_polygon((FINE * 45, FINE * 45, FINE * radius), sides, angle, 70)
        pen.circle((FINE * 45, FINE * 45), FINE * 11, 200)
        levels = light * np.asarray(fine.reduce(FINE).filter(ImageFilter.GaussianBlur(1.2)))
        return np.uint8(levels + np.random.default_rng(angle).normal(0, 2, levels.shape))

    parts = {"nut": (6, 26), "washer": (90, 25)}
    model = nnrecall.train([photograph(*x, 1)[14:76, 14:76] for x in parts.values()], list(parts))
    for label, part in parts.items():
        finds = model.find(photograph(*part, light, angle=20), turn="any")
        assert [(each.label, each.status) for each in finds] == [(label, "match")]
