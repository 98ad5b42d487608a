"""Disks and hosts that lack something, and files that are not ours to replace."""

import errno
import os
import stat
from pathlib import Path

import pytest
from conftest import F4, SAMPLES, save, save_all

import nnrecall
from nnrecall.io.files import locked
from nnrecall.io.inputs import Inputs

fcntl = pytest.importorskip("fcntl")


def walked(inputs):
    return [source.name for run in inputs.arrivals() for source in run]


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("call", ["fcntl.flock", "os.chmod"])
def test_a_model_is_changed_on_a_host_without(cli, digits, monkeypatch, call):
    def missing(*_, **__):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(call, missing)
    assert cli("train", "--add", SAMPLES / "letters/A.png").code == 0
    assert "A" in nnrecall.load("model.nnr").classes and os.listdir() == ["model.nnr"]


def test_only_the_model_is_locked(cli):
    fcntl.flock(folder := os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
    with locked("other.nnr"):
        assert cli("train", SAMPLES / "digits").code == 0
    os.close(folder)


@pytest.mark.parametrize("how", ["--add", "--force"])
def test_a_read_only_model_stays(cli, digits, how):
    before = Path("model.nnr").read_bytes()
    os.chmod("model.nnr", 0o444)
    run = cli("train", how, SAMPLES / "letters/A.png")
    assert run.code == 2 and "model.nnr: is read-only" in run.err
    assert (os.listdir(), Path("model.nnr").read_bytes()) == (["model.nnr"], before)


def test_a_replaced_file_keeps_its_mode(cli, digits):
    os.chmod("model.nnr", 0o600)
    assert cli("train", "--remove", "1").code == 0
    assert stat.S_IMODE(os.stat("model.nnr").st_mode) == 0o600


def test_a_disk_that_numbers_every_file_0(cli, digits, monkeypatch):
    def unnumbered(*arguments, real=os.stat, **options):
        mode, _, *rest = real(*arguments, **options)
        return os.stat_result((mode, 0, *rest))

    paths = [save(f"in/{folder}/1.png", F4["1"]) for folder in "ab"]
    os.symlink("..", "in/a/loop")
    monkeypatch.setattr(os, "stat", unnumbered)
    for seed in "12":
        run = cli("distort", "in", "-o", "in/out", "--force", "--seed", seed)
        assert (run.code, run.column(0)) == (0, paths)
    assert "never replaced" in cli("distort", paths[0], "-o", paths[0], "--force").err


def test_a_walk_passes_over_pipes_and_reports_broken_links(cli):
    save("in/z.png", F4["1"])
    os.mkfifo("in/f.png")
    os.symlink("f.png", "in/g.png")
    os.symlink("gone", "in/broken.png")
    os.symlink("loop.png", "in/loop.png")
    assert walked(Inputs("in")) == ["in/broken.png", "in/loop.png", "in/z.png"]


def test_only_training_passes_over_what_sorting_could_not_name():
    for folder in ("7", "_unsure", "_tie", "_unknown"):
        save_all(f"sorted/{folder}", {"x": F4["7"]})
    inputs = Inputs(["sorted", "sorted/_tie"])
    assert len(walked(inputs)) == 5
    inputs.pass_over_non_examples()
    assert walked(inputs) == ["sorted/7/x.png", "sorted/_tie/x.png"]
