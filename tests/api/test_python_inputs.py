"""What the Python API takes for pictures and labels."""

import multiprocessing
import sys
from io import BytesIO

import numpy as np
import pytest
from conftest import F4, F, save
from PIL import Image

import nnrecall
from nnrecall import NnrecallError

MODEL = nnrecall.train(F4.values(), F4)


def test_every_kind_of_picture(tmp_path):
    pattern = np.pad(F4["4"], 4, constant_values=True)
    palette = Image.fromarray(pattern.astype(np.uint8))
    palette.putpalette([0, 0, 0, 255, 255, 255])
    palette.save("palette.bmp")
    data = (tmp_path / save("4.png", pattern)).read_bytes()
    colour = np.asarray(Image.open("4.png").convert("RGB"))
    for image in (
        tmp_path / "4.png",
        data,
        BytesIO(data),
        Image.open("palette.bmp"),
        colour,
        colour / 255,
        colour.astype(np.float32),
        colour.astype(np.uint16) * 257,
        np.dstack([np.zeros(colour.shape), ~pattern]),
        [pattern.tolist()],
    ):
        assert [(each.label, each.distance) for each in MODEL.classify(image)] == [("4", 0)]


def test_a_stack_of_narrow_pictures_is_not_taken_for_colour():
    assert len(MODEL.classify(np.array(list(F.values())) * np.uint8(255))) == 10


@pytest.mark.parametrize(
    "image", [None, Image.new("L", (0, 0)), np.zeros(5), [[[1], [1, 2]]], b"x"]
)
def test_what_is_no_picture_gets_one_error_result(image):
    assert [each.status for each in MODEL.classify(image)] == ["error"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nnrecall.train([F["1"], F["2"]], ["a"]), "2 images but 1 labels"),
        (lambda: nnrecall.train([F["1"], F["2"]], ["a", None]), "cannot be empty"),
        (
            lambda: nnrecall.train([F["1"]], ["a"], engines="kohonen", lattice="9999x9999"),
            "smaller lattice",
        ),
        (lambda: nnrecall.train([F["1"]], ["a"], engines="mlp", hidden=10**9), "smaller hidden"),
        (
            lambda: nnrecall.train([F["1"]], ["a"], engines="rosenblatt", hidden=10**9),
            "smaller hidden",
        ),
        (lambda: MODEL.classify(F["1"], top="2"), "top must be"),
        (lambda: nnrecall.pair(points=[[0, 0], [1]]), "differ in length"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(NnrecallError, match=cause):
        call()


def test_worker_threads_answer_in_order(monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 2)  # so forking would not be safe
    results = MODEL.classify(list(F4.values()) * 80, jobs=2)
    assert [each.label for each in results] == list(F4) * 80


def labels_on_two_cores():
    return [each.label for each in MODEL.classify(list(F4.values()) * 80, jobs=2)]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_jobs_inside_the_callers_own_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(labels_on_two_cores) == list(F4) * 80


@pytest.mark.parametrize("fault", [OSError(38, "Function not implemented"), ImportError()])
def test_jobs_on_a_host_without_semaphores(monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr("multiprocessing.synchronize.SemLock.__init__", fail)
    assert labels_on_two_cores() == list(F4) * 80


def test_a_closed_image_or_file_costs_only_itself():
    with Image.open(save("4.png", F4["4"])) as left, open("4.png", "rb") as file:
        (closed := Image.open("4.png")).close()
    results = MODEL.classify([left, closed, file, "4.png"])
    assert [each.status for each in results] == ["error", "error", "error", "match"]


def test_a_generator_may_reuse_its_array():
    def frames(buffer):
        for pattern in F4.values():
            buffer[:] = pattern
            yield buffer

    assert [each.label for each in MODEL.classify(frames(F4["0"].copy()))] == list(F4)
