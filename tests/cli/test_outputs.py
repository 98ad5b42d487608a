"""Nothing is lost."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES, opened, save
from PIL import Image

NOISY = SAMPLES / "noisy/digits"


def test_default_names_and_formats(cli, digits):
    shutil.copy(NOISY / "7.bmp", "seven.BMP")
    Image.open(NOISY / "7.bmp").convert("L").save("photo.jpg", quality=95)
    assert cli("restore", "seven.BMP", "photo.jpg").column(3) == [
        "seven.restored.BMP",
        "photo.restored.png",
    ]
    assert Image.open("seven.restored.BMP").format == "BMP"
    assert np.array_equal(opened("photo.restored.png"), opened(digits / "7.bmp"))


def test_other_content_is_replaced_only_by_force(cli, digits):
    assert [
        cli("restore", NOISY / name, "-o", "out.png").code for name in ("7.bmp", "7.bmp", "8.bmp")
    ] == [0, 0, 2]
    assert np.array_equal(opened("out.png"), opened(digits / "7.bmp"))
    assert cli("restore", NOISY / "8.bmp", "-o", "out.png", "--force").code == 0
    assert np.array_equal(opened("out.png"), opened(digits / "8.bmp"))
    assert [cli("train", *extra).code for extra in ([digits], [NOISY], [NOISY, "--force"])] == [
        0,
        2,
        0,
    ]
    assert sorted(os.listdir()) == ["model.nnr", "out.png"]


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ("restore in/a.bmp -o in/a.bmp", None),
        ("restore in -o in", None),
        ("restore in/a.bmp -o link.bmp", None),
        ("restore in/a.bmp in/a.restored.bmp", None),
        ("restore --files-from -", "in/a.bmp\nin/a.restored.bmp\n"),
        ("restore in/a.bmp --mask in/a.restored.bmp --match pixels", None),
        ("classify in/a.bmp -o in", None),
        ("distort in/a.bmp -o in/a.bmp", None),
        ("train in -m in/a.bmp", None),
        ("evaluate in --label 1 --plot link.png", None),
    ],
)
def test_an_input_is_never_replaced(cli, digits, arguments, stdin):
    os.mkdir("in")
    for name in ("in/a.bmp", "in/a.restored.bmp"):
        shutil.copy(NOISY / "1.bmp", name)
    os.symlink("in/a.bmp", "link.bmp")
    os.link("in/a.bmp", "link.png")
    run = cli(*arguments.split(), "--force", stdin=stdin)
    assert run.code == 2 and "inputs are never replaced" in run.err
    assert (
        Path("in/a.bmp").read_bytes()
        == Path("in/a.restored.bmp").read_bytes()
        == (NOISY / "1.bmp").read_bytes()
    )


def test_two_inputs_never_share_an_output(cli, digits):
    paths = [
        save(path, opened(NOISY / f"{i}.bmp"))
        for i, path in enumerate(["a/x.png", "b/x.png", "b/X.png", "b/x-2.png"])
    ]
    outputs = cli("restore", *paths, "-o", "out", "--force").column(3)
    assert len({each.lower() for each in outputs}) == 4
    for i, output in enumerate(outputs):
        assert np.array_equal(opened(output), opened(digits / f"{i}.bmp"))


def test_a_film_and_a_picture_cannot_share_a_name(cli, digits):
    assert cli("restore", NOISY / "1.bmp", "-o", "1.gif", "--animate", "1.gif").code == 2


def test_distorting_a_folder_again_changes_nothing(cli):
    shutil.copytree(SAMPLES / "digits", "digits")
    assert cli("distort", "digits") == cli("distort", "digits")


def test_an_output_folder_keeps_subfolders_and_is_not_walked(cli, digits):
    save("scans/day/1.png", opened(NOISY / "1.bmp"))
    for _ in range(2):
        assert cli("restore", "scans", "-o", "scans/out").column(3) == ["scans/out/day/1.png"]


def test_standard_output_carries_one_picture_as_it_came_and_several_as_a_stream(cli, digits):
    one = cli("restore", stdin=(NOISY / "2.bmp").read_bytes())
    assert one.data == (digits / "2.bmp").read_bytes() and "\trestored\t2\t" in one.err
    stream = cli("restore", stdin=cli("distort", digits, "-o", "-").data).data
    assert stream.count(b"P4\n") == 10
    assert cli("classify", stdin=stream).column(2) == list("0123456789")


@pytest.mark.parametrize("step", ["replace", "fsync"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_leaves_the_old_file(cli, digits, monkeypatch, step, fault):
    def fail(*_):
        raise fault

    before = Path("model.nnr").read_bytes()
    monkeypatch.setattr(os, step, fail)
    assert cli("train", "--add", SAMPLES / "letters").code == (
        2 if isinstance(fault, OSError) else 130
    )
    assert (os.listdir(), Path("model.nnr").read_bytes()) == (["model.nnr"], before)


@pytest.mark.parametrize(
    ("label", "written"),
    [("-1.5", "-1.5"), ("=A1", "'=A1"), ('a,"b"', 'a,"b"'), ("a;b", "a;b"), ("a;=A1", "a;'=A1")],
)
def test_a_csv_cell_stays_whole_and_starts_no_formula(cli, label, written):
    cli("train", NOISY / "1.bmp", "--label", label)
    row = cli("classify", NOISY / "1.bmp", "--format", "csv").out.splitlines()[1]
    assert next(csv.reader([row]))[2] == written
    assert (f',"{written}",' in row) == (";" in label)
    assert not any(cell.startswith("=") for cell in next(csv.reader([row], delimiter=";")))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("x.dib", "must end in .png"), *((f"x.{e}", "too large") for e in ("webp", "jpg", "gif"))],
)
def test_a_format_that_cannot_hold_the_picture_is_refused(cli, name, cause):
    run = cli("distort", save("long.png", np.ones((1, 70_000), bool)), "-o", name)
    assert run.code == 2 and cause in run.err and os.listdir() == ["long.png"]


def test_the_copy_of_a_dib_can_be_read(cli, digits):
    shutil.copy(NOISY / "7.bmp", "7.dib")
    assert cli("classify", *cli("restore", "7.dib").column(3)).column(2) == ["7"]
