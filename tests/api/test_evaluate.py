import numpy as np
import pytest
from conftest import F4, SAMPLES, F, grid, save, save_all
from PIL import Image

import nnrecall
from benchmarks import data


def test_every_kind_of_answer_is_counted(cli):
    cli("train", *save_all("font", F))
    save_all("test/0", {"right": F["0"], "wrong": F["1"], "tie": grid("111/100/101/101/111")})
    save_all("test/7", {"a": F["7"], "blank": np.ones((5, 3), dtype=bool)})
    (report,) = cli("evaluate", "test", "--format", "json").records
    figures = [report[key] for key in ("total", "correct", "unsure", "ties", "unknown", "accuracy")]
    assert figures == [5, 2, 0, 1, 1, 0.4]
    assert report["confusion"] == {"0": {"0": 1, "1": 1}, "7": {"7": 1}}
    assert report["worst_confusions"] == [
        {"label": "0", "given": "1", "count": 1, "files": ["test/0/wrong.png"]}
    ]
    assert cli("evaluate", "test/7", "--format", "json").records[0]["correct"] == 1


def test_leaving_one_out_equals_brute_force():
    random = np.random.default_rng(0)
    truths = np.arange(150) % 5
    patterns = data.flipped((random.random((5, 8, 8)) < 0.5)[truths], 0.33, random)
    apart = (patterns[:, None] != patterns).sum(axis=(2, 3)) + 99 * np.eye(150)
    winners = [set(truths[row == row.min()]) for row in apart]
    report = nnrecall.train(patterns, truths, match="pixels").evaluate()
    assert report["correct"] == sum(w == {t} for w, t in zip(winners, truths, strict=True)) < 150
    assert report["ties"] == sum(len(each) > 1 for each in winners) > 0


@pytest.mark.parametrize(
    "options", [{}, {"engines": "lms"}, {"engines": "hopfield", "rule": "projection"}]
)
def test_a_left_out_example_is_really_left_out(options):
    pictures = [data.glyph(c, None, 1, (m, 0, 2 - m, 0)) for c in "AX" for m in (0, 1, 2)] + [
        data.glyph("o", None, 1, (2, 0, 0, 0))
    ]
    report = nnrecall.train(pictures, "AAAXXXo", **options).evaluate()
    assert (report["method"], report["correct"], report["total"]) == ("leave-one-out", 6, 7)


def test_engines_side_by_side_under_noise_with_a_plot(cli, digits):
    run = cli(
        "evaluate",
        "-e",
        "hamming",
        "-e",
        "lms",
        "--match",
        "pixels",
        "--plot",
        "noise.png",
        "--format",
        "json",
        "--noise",
        digits,
    )
    for engine in run.records[0]["engines"].values():
        curve = {row["flip"]: row["accuracy"] for row in engine["noise"]}
        assert curve[0] == 1 and curve[0.5] < 0.5
    assert Image.open("noise.png").width > 500


def test_the_suggested_limit_does_what_it_says(cli, digits):
    save("test/8.png", nnrecall.patterns(SAMPLES / "letters/W.png")[0] > 0)
    arguments = "evaluate", digits, "test/8.png", "--match", "pixels", "--format", "json"
    limit = cli(*arguments).records[0]["max_distance"]
    assert (limit["refuses_right"], limit["refuses_wrong"]) == (0, 1)
    assert cli(*arguments, "--max-distance", limit["suggested"]).records[0]["unknown"] == 1


def test_awkward_labels_can_be_plotted(cli):
    nnrecall.train([F4["0"], F4["1"]], ["$\\frac$", "猫\n"]).save("model.nnr")
    assert cli("evaluate", "--plot", "confusion.svg").code == 0
