"""Other processes, systems and settings, and text as editors leave it."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import ROOT, SAMPLES
from PIL import Image, ImageDraw, ImageFont

import nnrecall
from nnrecall.cli import options
from nnrecall.running.class_folders import label_of_folder, safe_name


@pytest.mark.parametrize(
    "name",
    sorted(
        each.stem
        for each in ROOT.glob("tests/models/2/*.nnr")
        if each.stem not in ("table", "patches")
    ),
)
def test_a_model_that_was_used_can_be_pickled(name):
    model = nnrecall.load(ROOT / f"tests/models/2/{name}.nnr")

    def answers(model):
        pictures = SAMPLES / "noisy/digits/3.bmp", SAMPLES / "icons/moon.png"
        jobs = model.classify, model.restore, model.find, model.read
        return [
            each.record() for job in jobs[: 4 if model.classes else 1] for each in job(pictures)
        ]

    before = answers(model)
    assert answers(pickle.loads(pickle.dumps(model))) == before


@pytest.mark.parametrize("backend", ["module://matplotlib_inline.backend_inline", "inline"])
def test_a_figure_needs_no_backend_and_heeds_no_matplotlibrc(digits, backend):
    Path("matplotlibrc").write_text("text.usetex: True\n")
    command = ["nnrecall", "inspect", "-o", "model.png"]
    subprocess.run(command, env=os.environ | {"MPLBACKEND": backend}, check=True)
    assert Path("model.png").read_bytes().startswith(b"\x89PNG")


def test_the_count_of_cores_is_pythons():
    code = "from nnrecall.compiled import Threads; print(Threads.limit)"
    variables = os.environ | {"PYTHON_CPU_COUNT": "37"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables).strip() == b"37"


def test_on_windows_paths_are_expanded_and_labels_are_not(cli, monkeypatch):
    monkeypatch.setattr(options, "os", SimpleNamespace(name="nt", path=os.path))
    shutil.copy(SAMPLES / "digits/1.bmp", "g[1].bmp")
    shutil.copy(SAMPLES / "digits/1.bmp", "1.bmp")
    assert cli("train", SAMPLES / "digits/*").code == 0
    assert cli("train", "--add", "g[1].bmp", "--label", "?.bmp").code == 0
    assert nnrecall.load("model.nnr").classes == [*"023456789", "?.bmp"]


@pytest.mark.parametrize("label", ["CONIN$", "con .x", "nul", "LPT1.txt", "COM²"])
def test_names_that_windows_reserves_are_encoded(label):
    assert safe_name(label).startswith("%") and label_of_folder(safe_name(label)) == label


@pytest.mark.parametrize("spelling", ["no\u00a0entry", "\u200eno entry", "no en\u00adtry\u200b"])
def test_a_label_is_one_class_however_it_is_pasted(spelling):
    pictures = [SAMPLES / f"digits/{digit}.bmp" for digit in "12"]
    assert nnrecall.train(pictures, ["no entry", spelling]).classes == ["no entry"]


@pytest.mark.parametrize("unseen", ["\u00ad", "\u200b", "\u200e", "\u200d", "\ufeff"])
@pytest.mark.parametrize("name", ["l.png", "l.raw.png", "l.bin.png"])
def test_invisible_characters_are_no_glyphs(cli, unseen, name):
    line = Image.new("L", (260, 40), 255)
    ImageDraw.Draw(line).text((5, 5), "0123 456789", 0, ImageFont.load_default(28))
    line.save(name)
    Path("l.gt.txt").write_text(f"01{unseen}23 456789\n", "utf-8")
    assert cli("train", name, "--transcripts").code == 0
    assert cli("read", name).out == "0123 456789\n"
    assert "is an input" in cli("train", name, "--transcripts", "-m", "l.gt.txt", "--force").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train {} -e patches --mirror --force", "--mirror has no effect on patches"),
        ("train {} -e patches --turn 10 --force", "--turn has no effect on patches"),
        ("restore {} --match strokes", "--match has no effect on patches"),
        ("find {}", "this patches model was trained without labels, so it cannot find"),
    ],
)
def test_what_patches_cannot_do_is_said(cli, command, message):
    shutil.copy(ROOT / "tests/models/2/patches.nnr", "model.nnr")
    run = cli(*command.format(SAMPLES / "pages/other.png").split())
    assert run.code == 2 and message in run.err
