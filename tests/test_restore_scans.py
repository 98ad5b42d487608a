"""Restoring pages with no model."""

import os

import numpy as np
import pytest
from conftest import SAMPLES, opened, save
from PIL import Image, ImageDraw, ImageFilter

import nnrecall
from benchmarks import scans
from benchmarks.drawn_pages import page, speckled, taught
from nnrecall.image.threshold import two_level
from nnrecall.scans import scan

SHOWN = page(None, 28, seed=1, width=520, height=220)
CLEAN = SHOWN.light
STAINED = SAMPLES / "pages/stained.png"


def restored(picture, **options):
    (result,) = nnrecall.restore([picture], **options)
    return result, np.asarray(result.image)


def f_measure(light, clean):
    return 200 * (~light & ~clean).sum() / ((~light).sum() + (~clean).sum())


def on_paper(picture, stain=0.0):
    """Blur a drawing, and lay it on grainy paper with a shadow and a round stain."""
    light = np.asarray(Image.fromarray(np.asarray(picture)).filter(ImageFilter.GaussianBlur(0.7)))
    y, x = np.indices(light.shape[:2])
    paper = (0.85 - x / 3000) * (1 - stain * ((90 - np.hypot(x - 300, y - 100)) / 6).clip(0, 1))
    grain = np.random.default_rng(0).normal(0, 3, paper.shape)
    return ((0.9 * light.T + 20) * paper.T + grain.T).T.clip(0, 255).astype(np.uint8)


def test_with_no_model_the_command_says_once_that_it_scans(cli):
    run = cli("restore", STAINED, SAMPLES / "pages/clean.png", "-o", "out/", "--format", "json")
    assert (run.code, run.err) == (0, "there is no model.nnr, so the engine is scan\n")
    assert [(each["status"], each["by"], each["differences"]) for each in run.records] == [
        ("restored", "scan", []),
        ("stored", "scan", []),
    ]


def test_a_model_that_exists_or_is_named_is_never_passed_over(cli, monkeypatch):
    noisy = SAMPLES / "noisy/digits/3.bmp"
    assert cli("restore", noisy, "-o", "a.png", "-m", "model.nnr").code == 2
    assert cli("restore", noisy, "-o", "a.png", "-e", "hopfield").code == 2
    assert cli("train", SAMPLES / "digits").code == 0
    assert cli("restore", noisy, "-o", "a.png").column(2) == ["3"]
    assert cli("restore", STAINED, "-o", "b.png", "-e", "scan")[::2] == (0, "")
    assert "add -e scan" in cli("restore", STAINED, "-o", "c.png", "--tones").err
    assert nnrecall.load("model.nnr").restore(STAINED, engine="scan")[0].by == "scan"
    monkeypatch.setenv("NNRECALL_MODEL", "lost.nnr")
    assert cli("restore", noisy, "-o", "d.png").code == 2


@pytest.mark.parametrize(
    "options",
    ["--match pixels", "--threshold 0", "--trace", "--animate a.gif", "--tones --two-level"],
)
def test_what_scan_cannot_do_is_refused(cli, options):
    assert cli("restore", STAINED, "-o", "out.png", *options.split()).code == 2
    assert not os.listdir()


@pytest.mark.parametrize("negative", [False, True])
def test_a_stain_does_not_bury_the_text(negative):
    stained = on_paper(SHOWN.grey, stain=0.55)
    result, light = restored(~stained if negative else stained)
    assert (result.status, result.negative) == ("restored", negative)
    assert f_measure(light != negative, CLEAN) > 85


@pytest.mark.parametrize("size", [14, 20, 28, 60])
@pytest.mark.parametrize("negative", [False, True])
def test_a_clean_page_passes_unchanged(size, negative):
    clean = page(None, size, seed=3, width=700, height=400).light != negative
    result, light = restored(clean)
    assert result.status == "stored" and np.array_equal(light, clean)


@pytest.mark.parametrize("shape", [(1, 1), (2, 70), (300, 400)])
@pytest.mark.parametrize("tones", [False, True])
def test_a_blank_page_stays_blank(shape, tones):
    white = np.full(shape, 255, np.uint8)
    assert restored(white, tones=tones)[0].status == "stored"
    result, _ = restored(on_paper(white), tones=tones)
    assert result.status == "restored" and np.min(result.image.convert("L")) > 250


@pytest.mark.parametrize("ink", ["#d02020", "#2030b0", "#ffa500", "#a0a0a0"])
def test_other_inks_points_and_thin_rules_survive(ink):
    picture = Image.fromarray(np.pad(SHOWN.grey, ((0, 90), (0, 0)), constant_values=255)).convert(
        "RGB"
    )
    pen = ImageDraw.Draw(picture)
    pen.text((30, 230), "take 2.5 mg, not 0.25", ink, font_size=20)
    pen.line((20, 280, 500, 280), ink)
    drawn = np.asarray(picture.convert("L"))[220:]
    solid = drawn < drawn.min() + 30
    result, light = restored(on_paper(picture))
    lost = light[220:] & solid
    assert lost[:50].sum() < 0.02 * solid[:50].sum()
    # A hairline in pencil may be a notebook's, so it may go, but not under a sure status.
    assert lost[50:].sum() < 10 or (ink == "#a0a0a0" and result.doubt == "faint ink")


def test_a_vivid_figure_is_boxed_and_a_highlighter_s_band_goes():
    sheet = np.dstack([np.pad(SHOWN.grey, ((0, 160), (0, 0)), constant_values=255)] * 3)
    sheet[66:106, 20:300, 2] = 0
    result, light = restored(on_paper(sheet))
    assert result.status == "restored" and f_measure(light[:220], CLEAN) > 85
    sheet[240:360, 100:220] = 255, 127, 14
    assert restored(on_paper(sheet))[0].differences == [pytest.approx([100, 240, 120, 120], abs=9)]


def test_dust_and_flips_go_and_a_black_frame_stays():
    framed = np.pad(CLEAN, 40)
    result, light = restored(noisy := speckled(framed, 0.01))
    assert result.status == "restored"
    assert (light != framed).sum() < (noisy != framed).sum() / 6


@pytest.mark.parametrize("tones", [False, True])
def test_a_photograph_is_kept_and_boxed(tones):
    from sklearn.datasets import load_sample_image

    photo = Image.fromarray(load_sample_image("china.jpg")).resize((300, 200))
    sheet = Image.fromarray(page(None, 22, 4, 600, 500).grey).convert("RGB")
    sheet.paste(photo, (150, 150))
    result, _ = restored(on_paper(sheet), tones=tones)
    assert result.status == "unsure"
    assert any(x < 300 < x + w and y < 250 < y + h for x, y, w, h in result.differences)
    shown = [
        each.convert("L").reduce(10) for each in (result.image.crop((150, 150, 450, 350)), photo)
    ]
    assert np.corrcoef(*map(np.ravel, shown))[0, 1] > 0.9


def test_ink_that_fades_away_is_kept_or_boxed():
    fading = 255 - (255 - SHOWN.grey) * np.geomspace(1, 0.015, SHOWN.grey.shape[1])
    result, light = restored(on_paper(fading.astype(np.uint8)))
    assert (result.status, result.doubt) == ("unsure", "faint ink")
    assert all(x + width > 200 for x, _, width, _ in result.differences)
    assert f_measure(light[:, :200], CLEAN[:, :200]) > 85


def test_tones_keep_the_ink_s_colour_on_white_paper():
    red = np.dstack([SHOWN.grey // 5 + 204, SHOWN.grey, SHOWN.grey])
    result, rgb = restored(on_paper(red, stain=0.3), tones=True)
    near = np.asarray(Image.fromarray(SHOWN.grey).filter(ImageFilter.MinFilter(7))) < 255
    assert result.image.mode == "RGB" and (rgb[~near] == 255).mean() > 0.995
    ink = rgb[SHOWN.grey == 0].mean(axis=0)
    assert ink[0] > 180 and ink[1] < 100
    assert restored(SHOWN.grey, tones=True)[0].status == "stored"


def test_tiles_leave_no_seams(monkeypatch):
    _, whole = restored(stained := on_paper(SHOWN.grey, stain=0.5))
    monkeypatch.setattr(scan, "TILE", 50)
    assert (restored(stained)[1] != whole).mean() < 0.002


def test_a_deep_scan_is_restored_as_a_shallow_one():
    stained = on_paper(SHOWN.grey, stain=0.5)
    deep = Image.fromarray(stained.astype(np.uint16) * 16)
    assert f_measure(restored(deep)[1], restored(stained)[1]) > 98


def test_models_start_from_what_scan_makes_of_a_grey_page():
    memory = nnrecall.train([page(None, 28, seed=2).light], engines="patches")
    font = taught(None, 28)
    for model in memory, font:
        (result,) = model.restore([on_paper(SHOWN.grey, stain=0.55)])
        assert result.status != "stored" and f_measure(np.asarray(result.image), CLEAN) > 80
    (result,) = font.restore([SHOWN.grey])
    thresholded = two_level(SHOWN.grey[None])[0]
    assert result.status == "restored" and np.array_equal(result.image, thresholded)


def test_the_pages_of_a_book_are_the_same_on_any_number_of_cores(cli):
    pages = [save(f"{i}.png", on_paper(SHOWN.grey, stain=i / 8)) for i in range(4)]
    for jobs in 1, 2:
        assert cli("restore", *pages, "-o", f"{jobs}/", "-j", jobs).code == 0
    assert all(np.array_equal(opened(f"1/{name}"), opened(f"2/{name}")) for name in pages)


def test_real_scans():
    paths = scans._pages("2011")
    results = nnrecall.restore(paths)
    scores = np.array(
        [
            f_measure(np.asarray(r.image), ~scans._truth(p))
            for r, p in zip(results, paths, strict=True)
        ]
    )
    sure = np.array([not each.doubt for each in results])
    assert scores.mean() > 89 and sure.mean() >= 0.6 and scores[sure].min() > 70
