"""What a student types and looks at."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES, opened
from PIL import Image

import nnrecall
from nnrecall.api.restore import Restorer
from nnrecall.io.inputs import Inputs
from nnrecall.running.batches import all_or_nothing, process


def typed(**grids):
    for name, text in grids.items():
        Path(f"{name}.txt").write_text(text)
    return [f"{name}.txt" for name in grids]


def test_a_short_vector_of_one_sign_is_a_pattern(cli):
    cli("train", *typed(a="1 -1 -1", b="1 1 -1"))
    assert cli("classify", stdin="-1 -1 -1").column(2) == ["a"]


def test_a_typed_zero_beside_minus_one_is_unknown(cli):
    cli("train", *typed(a="1 1 1 -1", b="-1 -1 -1 -1"), "--rule", "projection")
    run = cli("restore", stdin="0 0 1 -1")
    assert run.out == "...#\n" and "restored\ta\t-\t2" in run.err
    assert cli("classify", stdin="0 0 1 -1").column(2) == ["a"]
    assert "only restore and classify" in cli("train", *typed(c="0 1 -1"), "--force").err


def test_a_truth_table_typed_as_pictures_is_sent_to_table(cli):
    run = cli("train", *typed(a="0 0", b="0 1", c="1 0", d="1 1"))
    assert run.code == 2 and "--table" in run.err
    assert "--table" in cli("train", *typed(xor="0 0 0\n0 1 1\n1 0 1\n1 1 0")).err


@pytest.mark.parametrize(
    "text", ["* *\n***\n  *", "X.X/XXX/..X", "x-x\nxxx\n--x", "X O X\nX X X\nO O X"]
)
def test_grids_may_be_drawn_with_stars_or_crosses(cli, text):
    assert cli("show", stdin=text).out == "#.#\n###\n..#\n"


@pytest.mark.parametrize(("gain", "status"), [(1, "spurious"), (3, "stored")])
def test_a_continuous_net_has_one_energy_and_may_decay(cli, gain, status):
    cli("train", *typed(a="1 1 1 -1"), "--rule", "continuous", "--gain", gain)
    run = cli("restore", "a.txt", "--trace", "--format", "json")
    traced = float(run.err.rpartition("energy ")[2].partition(",")[0])
    assert run.records[0]["status"] == status
    assert run.records[0]["energy"] == pytest.approx(traced, abs=1e-5)


@pytest.mark.parametrize(("beta", "status"), [(1, "restored"), (1e-5, "spurious")])
def test_a_half_hidden_photograph_is_recalled_or_mixed(beta, status):
    coarse = np.random.default_rng(0).integers(0, 256, (4, 6, 6), dtype=np.uint8)
    photos = [np.asarray(Image.fromarray(each).resize((48, 48), 3)) for each in coarse]
    known = np.indices((48, 48))[0] < 24
    model = nnrecall.train(photos, "abcd", beta=beta)
    (result,) = model.restore(photos[2] * known, mask=known)
    expected = photos[2] if status == "restored" else np.mean(photos, axis=0)
    assert result.status == status and np.abs(np.asarray(result.image) - 1.0 * expected).max() < 3


@pytest.mark.parametrize("rule", ["dense", "projection"])
def test_a_film_goes_unit_by_unit_as_the_energy_falls(rule):
    model, noisy = nnrecall.train(SAMPLES / "digits", rule=rule), SAMPLES / "noisy/digits/6.bmp"
    (result,) = all_or_nothing(process(Inputs(noisy), Restorer(model, animate=True)))
    first, *_, last = result.film.pictures
    assert np.array_equal(first, opened(noisy))
    assert np.array_equal(last, opened(SAMPLES / "digits/6.bmp"))
    assert result.film.steps[-1] >= result.flipped and (np.diff(result.film.energies) < 0).all()


def test_a_film_is_written(cli, digits):
    cli("restore", SAMPLES / "noisy/digits/6.bmp", "-o", "6.png", "--animate", "6.gif")
    assert Image.open("6.gif").n_frames > 40


def test_a_units_weights_look_like_its_class():
    from nnrecall.drawing.weights import _carried_back

    model = nnrecall.train(SAMPLES / "digits", engines="perceptron")
    fields = _carried_back(model, model.network("perceptron").input_weights())
    ((_, pictures),) = model.shapes.pictures(np.arange(10))
    squares = model.shapes.squares(pictures)
    assert np.einsum("cyx,eyx->ce", fields, squares).argmax(axis=1).tolist() == [*range(10)]


def test_capacity_takes_a_size(cli):
    run = cli("evaluate", "--capacity", "--size", 50, "--noise", 0.1, "--format", "json")
    assert (run.records[0]["capacity"]["units"], run.records[0]["capacity"]["flip"]) == (50, 0.1)


def test_models_and_results_show_themselves():
    model, noisy = nnrecall.train(SAMPLES / "digits"), SAMPLES / "noisy/digits/3.bmp"
    assert "10 pictures of 36x36 in 10 classes" in repr(model)
    named, restored = model.classify(noisy), model.restore(noisy)
    assert "status='match', label='3'" in repr(named)
    for each in model, named, named[0], restored[0], model.find(SAMPLES / "digits/3.bmp"):
        assert np.ptp(Image.open(BytesIO(each._repr_png_())).convert("L")) == 255
