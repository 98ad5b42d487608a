"""Restoring pages of taught glyphs, and pictures that were never stored."""

import numpy as np
import pytest
from conftest import SAMPLES, opened, save
from PIL import Image, ImageDraw, ImageSequence

import nnrecall
from benchmarks.drawn_pages import CHARACTERS, filter_errors, page, scanned, speckled, taught
from nnrecall.compiled import progress
from nnrecall.engines import Patches, patch_recall
from nnrecall.image import windows
from nnrecall.match.pages import layout

SHOWN = page(None, 28, seed=1, width=520, height=220)
CLEAN = SHOWN.light


@pytest.fixture(scope="module")
def font():
    return taught(None, 28)


@pytest.fixture(scope="module")
def memory():
    return nnrecall.train([page(None, 28, seed=2).light], engines="patches")


def restored(model, picture, **options):
    (result,) = model.restore([picture], **options)
    return result, np.asarray(result.image)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.2])
@pytest.mark.parametrize(("model", "most"), [("font", 0.1), ("memory", 0.35)])
def test_a_page_has_far_fewer_wrong_pixels_than_after_any_filter(request, model, most, share):
    noisy = speckled(CLEAN, share)
    _, light = restored(request.getfixturevalue(model), noisy)
    assert np.count_nonzero(light != CLEAN) <= most * filter_errors(noisy, CLEAN)


@pytest.mark.parametrize("model", ["font", "memory"])
def test_a_clean_page_is_unchanged_in_either_polarity(request, model):
    for clean in CLEAN, ~CLEAN:
        assert np.array_equal(restored(request.getfixturevalue(model), clean)[1], clean)


def test_the_objects_spell_the_page_and_are_those_that_find_gives(font):
    result, _ = restored(font, noisy := speckled(CLEAN, 0.03))
    text = "".join(SHOWN.lines).replace(" ", "")
    assert all(letter in each["labels"] for letter, each in zip(text, result.objects, strict=True))
    boxes = {(each["label"], each["x"], each["y"], each["width"]) for each in result.objects}
    assert boxes == {(each.label, each.x, each.y, each.width) for each in font.find([noisy])}


def test_a_large_page_is_searched_in_strips_with_the_same_result(font, monkeypatch):
    whole = restored(font, noisy := speckled(CLEAN, 0.05))[0]
    monkeypatch.setattr(layout, "LARGE", 0)
    assert [each["labels"] for each in restored(font, noisy)[0].objects] == [
        each["labels"] for each in whole.objects
    ]


@pytest.mark.parametrize("share", [0, 0.05])
def test_rules_figures_and_untaught_glyphs_keep_their_own_shape(share):
    model = taught(None, 28, CHARACTERS.replace("8", "").replace("E", ""))
    picture = Image.new("L", (400, 200), 255)
    pen = ImageDraw.Draw(picture)
    pen.text((20, 10), "Total 1875 EUR, paid", 0, font_size=28)
    pen.line((10, 60, 390, 60), 0, 2)
    pen.ellipse((30, 90, 120, 180), 0)
    pen.arc((150, 80, 380, 190), 20, 300, 0, 2)
    clean = np.asarray(picture) >= 128
    result, light = restored(model, speckled(clean, share))
    assert (result.status, result.doubt) == ("unsure", "ink left over")
    assert np.count_nonzero(light != clean) <= share * np.count_nonzero(~clean) / 2
    sure = "".join(each["label"] for each in result.objects if each["status"] == "match")
    assert sure.replace("l", "") == "Tota175UR,paid"
    assert any(
        x <= 75 < x + width and y <= 135 < y + height for x, y, width, height in result.differences
    )


def test_a_glyph_between_two_is_painted_as_neither():
    model = nnrecall.train([SAMPLES / "digits"])
    names = "digits/1.bmp", "ties/3-8.png", "digits/4.bmp"
    clean = np.pad(np.hstack([opened(SAMPLES / name) for name in names]), 20, constant_values=True)
    result, light = restored(model, speckled(clean, 0.02))
    assert result.status == "unsure"
    assert [each["label"] for each in result.objects if not each["doubt"]] == ["1", "4"]
    assert np.count_nonzero(light != clean) < 12


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_a_scan_comes_out_better_than_filtered_and_is_not_sure(font, share):
    noisy = speckled(scan := scanned(SHOWN.grey), share)
    result, light = restored(font, noisy)
    assert result.status == "unsure"
    assert np.count_nonzero(light != scan) < filter_errors(noisy, scan)


@pytest.mark.parametrize("share", [0, 0.1, 0.45])
def test_a_dark_page_is_no_enlarged_hyphen(font, share):
    (result,) = font.restore([dark := speckled(~CLEAN[20:-30, 20:-20], share)])
    assert result.label is None
    assert font.classify([dark])[0].status != "match"
    assert np.mean(result.image) == pytest.approx(
        np.mean(~CLEAN[20:-30, 20:-20] if share < 0.4 else dark), abs=0.01
    )


@pytest.mark.parametrize("model", ["font", "memory"])
def test_a_clean_margin_and_a_scratch_do_little_harm(request, model):
    noisy, known = speckled(CLEAN, 0.1), np.ones_like(CLEAN)
    known[:, ::41] = False
    padded, mask = (np.pad(each, 150, constant_values=True) for each in (noisy, known))
    _, light = restored(request.getfixturevalue(model), padded, mask=mask)
    assert np.count_nonzero(light[150:-150, 150:-150] != CLEAN) < filter_errors(noisy, CLEAN) / 2


def test_dithering_is_no_noise(memory):
    dithered = Image.linear_gradient("L").convert("1")
    (result,) = memory.restore([dithered])
    assert (result.status, result.flipped) == ("unsure", 0)


def test_patches_doubt_what_is_unlike_their_training(memory):
    random = np.random.default_rng(0)
    squares = (random.random((30, 30)) < 0.4).repeat(6, 0).repeat(6, 1)
    noise = random.random((80, 80)) < 0.5
    results = memory.restore([speckled(CLEAN, 0.1), speckled(squares, 0.05), noise])
    assert [each.status for each in results] == ["restored", "unsure", "unsure"]
    assert results[2].flipped == 0


def test_patches_fill_a_scratch(memory):
    known = np.ones_like(CLEAN)
    known[:, ::17] = known[::23] = False
    _, light = restored(memory, CLEAN | ~known, mask=known)
    assert np.count_nonzero(light != CLEAN) < np.count_nonzero(~CLEAN & ~known) / 4


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (7, 3)])
def test_patches_take_any_size(memory, shape):
    assert restored(memory, np.ones(shape, dtype=bool))[1].all()


@pytest.mark.parametrize("pictures", [[], [[1, -1]], [[[0.5, 1]]], [np.ones((0, 4))]])
def test_patches_refuse_what_is_no_picture(pictures):
    with pytest.raises(nnrecall.NnrecallError):
        Patches().fit(pictures)


def test_patches_need_no_labels_and_name_nothing(cli):
    assert cli("train", SAMPLES / "pages/other.png", "-e", "patches").code == 0
    run = cli("restore", SAMPLES / "pages/noisy.png", "-o", "out.png", "--format", "json")
    assert (run.code, run.records[0]["by"], run.records[0]["label"]) == (0, "patches", None)
    assert np.mean(opened("out.png") != opened(SAMPLES / "pages/clean.png")) < 0.01
    assert cli("inspect").code == 0
    for command in "classify", "find", "evaluate":
        assert cli(command, "out.png").code == 2


def test_pages_of_a_tiff_go_into_one_file_with_their_resolution(cli, font):
    font.save("model.nnr")
    first, *rest = (Image.fromarray(speckled(CLEAN[: 220 - 41 * i], 0.02)) for i in range(3))
    first.save("scan.tif", save_all=True, append_images=rest, dpi=(300, 300))
    assert cli("restore", "scan.tif", "-o", "clean.tif").column(3) == ["clean.tif"] * 3
    with Image.open("clean.tif") as book:
        pages = [(each.height, each.info["dpi"]) for each in ImageSequence.Iterator(book)]
    assert pages == [(220 - 41 * i, (300, 300)) for i in range(3)]
    assert cli("restore", "scan.tif", save("other.png", CLEAN), "-o", "both.tif").code == 2


def test_the_work_on_one_page_is_reported(font, monkeypatch):
    monkeypatch.setattr(progress, "listeners", [(shares := []).append])
    font.restore([speckled(np.tile(CLEAN, (3, 2)), 0.05)])
    assert 0 < min(shares) < max(shares) == 1


def test_both_forms_of_the_gains_agree(monkeypatch):
    random = np.random.default_rng(0)
    ink, stencils = random.random((40, 50)) < 0.5, random.random((5, 16, 8)) < 0.3
    x, y = random.integers(20, size=(2, 30))
    seen = np.lib.stride_tricks.sliding_window_view(2 * ink - 1, (16, 8))[y, x]
    expected = np.einsum("wyx,syx->ws", seen, stencils)
    for form in windows.GAINS.plain, windows.GAINS.compiled:
        monkeypatch.setattr(windows.GAINS, "choose", lambda _, form=form: form)
        each, packed = windows.Windows(ink), windows.packed(stencils)
        assert np.array_equal(each.gains(packed, x, y)[:, :5], expected)
        best = each.best_gains(packed, np.arange(5), x, y)
        assert np.array_equal(best, (expected - np.arange(5)).max(axis=1).clip(0))


def test_both_forms_of_recall_mend_alike(monkeypatch):
    memory, results = Patches().fit([CLEAN[:110]]), []
    for form in patch_recall.RECALL.plain, patch_recall.RECALL.compiled:
        monkeypatch.setattr(patch_recall.RECALL, "choose", lambda _, form=form: form)
        results.append(memory.mend(speckled(CLEAN[110:], 0.1)))
    assert np.array_equal(results[0].light, results[1].light)
    assert (
        results[0].misfit == results[1].misfit and np.mean(results[0].light != CLEAN[110:]) < 0.02
    )
