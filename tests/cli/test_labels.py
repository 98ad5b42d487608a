"""A label is one class however it is typed, and keeps a folder of its own."""

import os
from pathlib import Path

import pytest
from conftest import F4, save

import nnrecall
from nnrecall.drawing.figures import figure_bytes
from nnrecall.drawing.plots import plot

ONE, TWO = "\u00e9", "e\u0301"


@pytest.mark.parametrize(
    "way",
    [["--label", TWO], ["--labels", "t.csv"], ["--label-from", "name"], ["--label-from", "folder"]],
)
def test_an_accent_typed_in_two_ways_is_one_class(cli, way):
    cli("train", save("first.png", F4["1"]), "--label", ONE)
    path = save(f"{TWO}/{TWO}.png", F4["2"])
    Path("t.csv").write_text(f"{path},{TWO}", "utf-8")
    assert cli("train", "--add", path, *way).code == 0
    assert nnrecall.load("model.nnr").classes == [ONE]


def test_so_it_is_in_python():
    assert nnrecall.train([F4["1"], F4["2"]], [ONE, TWO]).classes == [ONE]


def sort(cli, labels):
    paths = [save(f"{i}.png", F4[str(i)]) for i in range(len(labels))]
    nnrecall.train(paths, labels).save("model.nnr")
    assert cli("classify", *paths, "--sort-into", "sorted").code == 0
    return paths, sorted(path.as_posix() for path in Path("sorted").glob("*/*"))


def test_sorted_folders_teach_the_labels_that_they_were_made_for(cli):
    labels = [".", "50%", "A", "_tie", "a", "a/b"]
    sort(cli, labels)
    assert nnrecall.train("sorted").classes == labels


def test_labels_that_differ_in_case_get_two_folders_on_a_disk_that_ignores_it(cli, monkeypatch):
    def mkdir(path, *rest, real=os.mkdir):
        parent, name = os.path.split(path)
        if name.lower() not in map(str.lower, os.listdir(parent or ".")):
            real(path, *rest)

    monkeypatch.setattr(os, "mkdir", mkdir)
    paths, copies = sort(cli, ["a", "A"])
    assert copies == ["sorted/%41/1.png", "sorted/a/0.png"]
    again = cli("classify", paths[1], "--sort-into", "sorted", "--format", "json")
    assert again.records[0]["output"] == copies[0]
    assert nnrecall.train("sorted").classes == ["A", "a"]


@pytest.mark.filterwarnings("error")
def test_long_labels_fit_a_plot_and_stay_apart():
    labels = ["\u732b" * 120, "\x1b" * 120, "W" * 119 + "1", "W" * 119 + "2"]
    confusion = {label: {label: 1} for label in labels}
    drawn = figure_bytes(
        plot({"engine": "e", "correct": 4, "total": 4, "confusion": confusion}), "x.svg"
    )
    assert b"WW1" in drawn and b"WW2" in drawn
