"""The commands, their records and their exit codes."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import F4, SAMPLES, F, grid, opened, save, save_all
from PIL import Image

import nnrecall

AWKWARD = [
    "c",
    "C",
    ".",
    "/",
    "..",
    "=1+1",
    "\t",
    "a|b",
    "a\\",
    "\x1b[2J",
    "x\ny",
    "猫",
    "-14.09",
    "_tie",
    "n" * 300,
]


def test_the_demo_draws_the_committed_samples_and_can_be_repeated(cli):
    assert cli("demo").code == cli("demo").code == 0
    samples = list(SAMPLES.rglob("*.*"))
    assert len(samples) == 90
    for path in samples:
        content = (lambda each: each.read_text()) if path.suffix == ".csv" else opened
        assert np.array_equal(content(path), content("nnrecall-demo" / path.relative_to(SAMPLES)))
    assert np.array_equal(opened("nnrecall-demo/restored/7.bmp"), opened(SAMPLES / "digits/7.bmp"))


def test_records_and_exit_codes(cli, digits):
    assert cli("classify", digits / "3.bmp")[:2] == (
        0,
        f"{digits}/3.bmp\tmatch\t3\t0\t96\tpixels\n".encode(),
    )
    run = cli("classify", SAMPLES / "ties", "--format", "json", "--top", 4)
    assert run.code == 1
    assert [(r["label"], r["labels"], len(r["top"])) for r in run.records] == [
        (None, ["3", "8"], 4),
        (None, ["6", "8", "9"], 4),
    ]
    run = cli("classify", "missing.png", digits / "3.bmp", "--format", "json")
    assert (run.code, run.err) == (2, "nnrecall: missing.png: No such file or directory\n")
    assert [r["status"] for r in run.records] == ["error", "match"]
    assert run.records[0]["error"] in run.err


@pytest.mark.parametrize(
    ("options", "cue", "status", "label"),
    [
        (["--rule", "hebb"], ~F4["2"], "inverted", "2"),
        (["--max-sweeps", 1], F4["3"], "unsettled", ""),
        (["--rule", "hebb", "--max-sweeps", 1], F4["3"], "unsettled", ""),
        ([], F4["3"], "restored", "2"),
        ([], F4["2"], "stored", "2"),
    ],
)
def test_outcomes(cli, options, cue, status, label):
    cli("train", save("2.png", F4["2"]), "--match", "pixels", *options)
    run = cli("restore", save("cue.png", cue))
    assert (run.column(1), run.column(2), run.code) == (
        [status],
        [label],
        status not in ("stored", "restored"),
    )


def test_hebb_names_what_it_does_not_hold(cli):
    warning = cli("train", *save_all("font", F4), "--rule", "hebb", "--match", "pixels").err
    assert [f"font/{c}.png" in warning for c in F4] == [True] * 8 + [False] * 2


def test_a_spurious_mixture_can_be_learned(cli):
    patterns = np.random.default_rng(0).random((3, 16, 16)) < 0.5
    cli("train", *save_all("three", dict(enumerate(patterns))), "--rule", "hebb")
    save("mixture.png", patterns.sum(axis=0) > 1)
    assert cli("restore", "mixture.png").column(1) == ["spurious"]
    cli("train", "--add", "mixture.restored.png", "--label", "new")
    assert cli("restore", "mixture.png").column(2) == ["new"]


def test_one_bitmap_under_two_labels_names_both_files(cli):
    run = cli("train", save("a/x.png", F["1"]), save("b/y.png", F["1"]))
    assert "a/x.png" in run.err and "b/y.png" in run.err
    assert cli("classify", "a/x.png").column(2) == ["a|b"]


def test_labels_come_from_names_or_folders(cli):
    def classes(*arguments):
        return cli("train", *arguments, "--format", "json", "--force").records[0]["classes"]

    save_all("set/serif", {"a": F["1"], "b": F["2"]})
    save_all("set/sans", {"a": F["3"], "b": F["4"]})
    assert classes("set/serif") == ["a", "b"]
    assert classes("set") == ["sans", "serif"]
    assert classes("--add", save("more/mono/c.png", F["5"])) == ["mono", "sans", "serif"]
    assert classes("--remove", "sans") == ["mono", "serif"]
    assert "--label-from" in cli("train", "set/serif", "set/sans").err
    assert classes("set/serif", "set/sans", "--label-from", "name") == ["a", "b"]
    Path("labels.csv").write_text("set/sans/a.png,x\nset/serif/b.png,y\n")
    assert classes("--labels", "labels.csv") == ["x", "y"]
    assert "set/sans/b.png: has no label" in cli("train", "set/sans", "--labels", "labels.csv").err


def test_awkward_labels_stay_text(cli):
    paths = sorted(SAMPLES.glob("letters/*"))[: len(AWKWARD)]
    nnrecall.train(paths, AWKWARD).save("model.nnr")
    assert [r["label"] for r in cli("classify", *paths, "--format", "json").records] == AWKWARD
    shown = [
        "c",
        "C",
        ".",
        "/",
        "..",
        "=1+1",
        r"\t",
        r"a\|b",
        "a\\\\",
        r"\x1b[2J",
        r"x\ny",
        *AWKWARD[11:],
    ]
    assert (
        cli("classify", *paths, "--sort-into", "out/sorted", "-o", "out/labelled").column(2)
        == shown
    )
    rows = csv.DictReader(cli("classify", *paths, "--format", "csv").out.splitlines())
    assert [row["label"] for row in rows] == [f"'{s}" if s == "=1+1" else s for s in shown]
    assert (
        len(os.listdir("out/sorted"))
        == len(list(Path("out/sorted").glob("*/*.png")))
        == len(AWKWARD)
    )
    assert sorted(os.listdir("out")) == ["labelled", "sorted"]
    for arguments in (["inspect", "-o", "all.png"], ["evaluate"], ["train", "--add", "-e", "lms"]):
        run = cli(*arguments)
        assert run.code == 0 and "\x1b" not in run.out + run.err


def test_walking_passes_over_strays_but_not_broken_pictures(cli, digits):
    os.mkdir("scans")
    for name in (
        "a b.BMP",
        "no extension",
        "new\nline.bmp",
        "\udcff.bmp",
        ".hidden.bmp",
        "x.restored.bmp",
    ):
        shutil.copy(digits / "1.bmp", f"scans/{name}")
    for name in ("Thumbs.db", "notes.txt", "broken.png"):
        Path("scans", name).write_text("no picture")
    os.symlink(".", "scans/loop")
    run = cli("classify", "scans")
    assert run.column(0) == [
        f"scans/{n}"
        for n in ("a b.BMP", "broken.png", r"new\nline.bmp", "no extension", "\udcff.bmp")
    ]
    assert (run.column(2), run.code) == (["1", "", "1", "1", "1"], 2)
    assert cli(
        "classify", "--files-from", "-", "-0", stdin=b"scans/new\nline.bmp\0scans/\xff.bmp\0"
    ).column(2) == ["1", "1"]
    assert cli(
        "classify", "--files-from", "-", stdin=b'\xef\xbb\xbfscans/a b.BMP\r\n\r\n"scans/a b.BMP"'
    ).column(2) == ["1", "1"]
    assert cli("train", "scans", "-m", "other.nnr").code == 2
    assert not os.path.exists("other.nnr")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("classify 0.png -m 0.png", "0.png: not an nnrecall model"),
        ("classify 0.png -m none.nnr", "none.nnr: there is no such model"),
        ("classify 0.png -e mlp", "no mlp engine"),
        ("classify 0.png --max-distance far", "max-distance must be"),
        ("classify 0.png --threshold 256", "threshold must be"),
        ("train 0.png -e nothing", "no engine is named 'nothing'"),
        ("train 0.png --rule oja", "rule must be dense, hebb"),
        ("train 0.png --epochs 3", "epochs is not an option of hopfield or hamming"),
        ("train 0.png --size 3", "size must be WxH"),
        ("train 0.png -e lms --rate 5", "rate 5"),
        ("train --remove x", "no class 'x'"),
        ("train empty", "empty: the folder holds no pictures"),
        ("restore 0.png -o out.xyz", "out.xyz: the name must end in"),
        ("restore 0.png 1.png -o out.png", "cannot hold several"),
        ("distort 0.png --flip 2", "flip must be from 0 to 1"),
        ("pair 0.png 1.png 2.png", "even"),
    ],
)
def test_bad_usage_gets_one_clear_line(cli, arguments, cause):
    cli("train", *save_all(".", F))
    os.mkdir("empty")
    run = cli(*arguments.split())
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert cause in run.err


def test_distort_flips_an_exact_share_repeatably(cli):
    path = save("8.png", F4["8"])
    one, same, other = (
        cli("distort", path, "--flip", 0.3, "--seed", seed, "-o", "-").data for seed in (1, 1, 2)
    )
    assert one == same != other
    Path("noisy.png").write_bytes(one)
    assert np.count_nonzero(opened("noisy.png") != F4["8"]) == 72
    assert np.array_equal(nnrecall.distort(grid("100/000"), shift=(2, 1))[0], grid("000/001"))


def test_pictures_are_paired(cli):
    paths = save_all(".", {label: F[label] for label in "1783"})
    assert cli("pair", *paths, "--format", "json").records == [
        {"pairs": [["./1.png", "./7.png"], ["./3.png", "./8.png"]], "cost": 13}
    ]


def test_a_map_needs_no_labels_and_lists_its_empty_units(cli):
    model = nnrecall.train([F4[c] for c in "147"], engines="kohonen", lattice="4x4")
    empty = model.inspect()["engines"]["kohonen"]["empty_units"]
    units = [each.record()["unit"] for each in model.classify([F4[c] for c in "147"])]
    assert (model.classes, len(empty)) == ([], 13)
    assert len({tuple(each) for each in empty + units}) == 16


def test_captions_go_below_the_enlarged_picture(cli, digits):
    cli("classify", digits / "1.bmp", "-o", "1.png")
    page = np.asarray(Image.open("1.png"))
    assert np.array_equal(page[:180:5, ::5] > 127, opened(digits / "1.bmp"))
    assert page[180:].min() < 128


def test_training_passes_over_damaged_copies_unless_they_are_named(cli, digits):
    shutil.copytree(digits, "glyphs")
    cli("distort", "glyphs/5.bmp")
    assert cli("train", "glyphs", "-m", "a.nnr", "--format", "csv").out.splitlines() == [
        "model,examples,classes,width,height",
        "a.nnr,10,10,36,36",
    ]
    assert "glyphs/5.distorted.bmp" in cli("classify", "glyphs").column(0)
    cli("train", "--add", "glyphs/5.distorted.bmp", "--label", "5", "-m", "a.nnr")
    assert len(nnrecall.load("a.nnr").examples) == 11


def test_a_trace_says_that_a_trained_network_did_the_ranking(cli, digits):
    cli("train", digits, "-e", "perceptron", "-m", "p.nnr")
    run = cli("classify", digits / "5.bmp", "-m", "p.nnr", "--trace")
    assert run.err.startswith("ranked by the trained network, not by Maxnet: 5, ")


def test_noisy_pictures_smaller_than_the_size_are_named(cli):
    cli("train", SAMPLES / "digits", "--size", "64x64")
    run = cli("classify", SAMPLES / "noisy/digits", SAMPLES / "digits/3.bmp")
    assert (run.column(2), run.column(3)[-1], run.code) == ([*"01234567893"], "0", 0)
    assert cli("restore", SAMPLES / "noisy/digits/7.bmp", "-o", "7.png").code == 0
    assert np.array_equal(opened("7.png"), opened(SAMPLES / "digits/7.bmp"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train 0.png -e hamming --trace --force", "no steps to show for hamming"),
        ("evaluate --capacity 0.png", "a picture has no effect with --capacity"),
        ("evaluate --capacity -e lms", "--engine has no effect"),
        ("evaluate --capacity --noise 0.1,0.2", "noise must be from 0 to 1"),
        ("evaluate --label 3", "--label has no effect without test pictures"),
        ("inspect -e hamming", "no effect without -o"),
        ("read 0.png --font seven-segment -m model.nnr", "--model has no effect"),
        ("pair --points 0.png --threshold 9", "--threshold has no effect"),
    ],
)
def test_no_option_is_silently_ignored(cli, arguments, cause):
    cli("train", *save_all(".", F))
    run = cli(*arguments.split())
    assert run.code == 2 and cause in run.err


def test_capacity_takes_its_noise(cli, monkeypatch):
    monkeypatch.setattr("nnrecall.api.capacity.LOADS", [0.1])
    (report,) = cli("evaluate", "--capacity", "--noise", 0.45, "--format", "json").records
    assert report["capacity"]["flip"] == 0.45 and report["capacity"]["recalled"]["hebb"] == [0]


def test_a_stored_picture_is_relabelled(cli, digits):
    run = cli("train", "--add", digits / "7.bmp", "--label", "seven")
    assert "7.bmp: relabelled from 7 to seven" in run.err
    assert cli("classify", digits / "7.bmp").column(2) == ["seven"]
    shutil.copy(digits / "0.bmp", "O.bmp")  # a twin under a name of its own is a class of its own
    cli("train", "--add", "O.bmp")
    assert cli("classify", "O.bmp").column(2) == ["0|O"]


def test_what_was_sorted_can_be_added(cli, digits):
    cli("classify", SAMPLES / "noisy/digits", SAMPLES / "letters/K.png", "--sort-into", "sorted")
    assert os.path.isdir("sorted/_unsure")
    (model,) = cli("train", "--add", "sorted", "--label-from", "folder", "--format", "json").records
    assert (model["classes"], model["examples"]) == ([*"0123456789"], 20)
