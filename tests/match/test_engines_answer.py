"""The engine that is named gives the answer, from the picture itself."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import F4, SAMPLES, save, save_all

import nnrecall
from benchmarks import data
from nnrecall.engines import Engine, Perceptron
from nnrecall.engines.hopfield import RULES

CHARACTERS = data.CHARACTERS[:36]
GLYPHS = data.glyphs()[:36]


def noisy(patterns, share=0.2):
    return data.flipped(np.array(patterns), share, np.random.default_rng(0))


@pytest.mark.parametrize("engine", ["perceptron", "mlp", "lms", "rosenblatt", "kohonen"])
def test_trained_networks_name_noisy_glyphs(engine):
    results = nnrecall.train(GLYPHS, CHARACTERS, engines=engine).classify(noisy([*GLYPHS] * 5))
    assert np.mean([r.label == c for r, c in zip(results, CHARACTERS * 5, strict=True)]) >= 0.95


def test_a_network_sees_the_damage_and_its_answer_stands(monkeypatch):
    model, shown = nnrecall.train(GLYPHS[:3], "012", engines="perceptron"), []

    def always_two(_, samples):
        shown.extend(samples)
        return np.tile([0, 0, 1], (len(samples), 1))

    monkeypatch.setattr(Perceptron, "class_scores", always_two)
    results = model.classify(noisy(GLYPHS[[0, 0, 2]]))
    assert [(r.label, r.status) for r in results] == [("2", "unsure")] * 2 + [("2", "match")]
    assert 0.2 < np.mean(shown[0] != shown[1]) < 0.45  # two copies, each with flips of its own


def test_each_engine_has_its_own_noise_curve():
    engines = ["hamming", "perceptron", "kohonen"]
    report = nnrecall.train(GLYPHS, CHARACTERS).evaluate(
        GLYPHS, CHARACTERS, engines=engines, noise=[0.3, 0.35, 0.4]
    )
    curves = {tuple(row["correct"] for row in e["noise"]) for e in report["engines"].values()}
    assert len(curves) == 3


@pytest.mark.parametrize("damage", [{"flip": 0.1}, {"fade": 0.5}, {"erase": True}])
def test_a_net_that_holds_nothing_restores_nothing(damage):
    model = nnrecall.train(GLYPHS, CHARACTERS, rule="hebb")
    results = model.restore(nnrecall.distort(GLYPHS[:10], **damage))
    assert {(each.status, each.by) for each in results} == {("spurious", "hopfield")}


@pytest.mark.parametrize(
    ("engine", "damage", "by", "ran"),
    [
        (None, {"flip": 0.2}, "hopfield", True),
        (None, {"fade": 0.8}, "matching", False),
        ("hamming", {"flip": 0.2}, "hamming", False),
        ("perceptron", {"flip": 0.2}, "perceptron", False),
    ],
)
def test_a_restoration_says_what_made_it(engine, damage, by, ran):
    model = nnrecall.train(GLYPHS[:10], range(10), engines=["hopfield", "perceptron"])
    (result,) = model.restore(nnrecall.distort(GLYPHS[8], **damage), engine=engine)
    assert (result.status, result.label, result.record()["by"]) == ("restored", "8", by)
    assert (result.steps is not None, result.energy is not None) == (ran, ran)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("masked", [False, True])
def test_steps_and_energy_are_those_of_the_trace(cli, rule, masked):
    cli("train", *save_all("font", {c: F4[c] for c in "147"}), "--rule", rule)
    save("cue.png", noisy([F4["4"]], 0.1)[0])
    mask = ["--mask", save("mask.png", np.indices((20, 12))[0] > 3)] * masked
    quiet, traced = (
        cli("restore", "cue.png", "--format", "json", *mask, *more) for more in ([], ["--trace"])
    )
    (record,) = quiet.records
    step, energy = re.findall(r"step (\d+): energy ([^,\s]+)", traced.err)[-1]
    assert traced.records == [record]
    assert (record["steps"], record["energy"]) == (int(step), pytest.approx(float(energy), 1e-5))


@dataclass(kw_only=True, eq=False)
class Echo(Engine):
    """Gives back its cue, with what is not known made dark."""

    def learn(self, samples, targets):
        pass

    def restore(self, samples, known=None):
        return samples if known is None else np.where(known, samples, -1)


@pytest.fixture
def echo(monkeypatch):
    point = type("Point", (), {"load": lambda: Echo})
    monkeypatch.setattr("nnrecall.engines._plug_ins", lambda: {"echo": point})
    return nnrecall.train(GLYPHS[:10], range(10), engines="echo")


def test_a_plug_in_restorer_makes_the_picture(echo):
    (cue,) = noisy(GLYPHS[5:6])
    damaged, clean = echo.restore([cue, GLYPHS[5]])
    assert (damaged.status, damaged.by, damaged.steps) == ("spurious", "echo", None)
    assert np.array_equal(damaged.image, cue)
    assert (clean.status, clean.label) == ("stored", "5")
    assert echo.classify(cue)[0].label == "5"  # by the Hamming net, which any model can serve


def test_a_mask_goes_to_the_named_engine(echo):
    known = np.indices((32, 32))[0] > 12
    (result,) = echo.restore(GLYPHS[5], mask=known)
    assert result.by == "echo" and np.array_equal(result.image, GLYPHS[5] & known)
    model = nnrecall.train(GLYPHS[:10], range(10), engines=["hopfield", "mlp"])
    (result,) = model.restore(GLYPHS[5] & known, mask=known, engine="mlp")
    assert (result.by, result.label, result.status) == ("mlp", "5", "restored")


def test_a_map_without_labels_bears_noise_or_says_so():
    model = nnrecall.train(GLYPHS, engines="kohonen")
    pairs = list(zip(model.classify(GLYPHS), model.classify(noisy(GLYPHS)), strict=True))
    assert sum(clean.label == damaged.label for clean, damaged in pairs) >= 33
    assert all(clean.label == each.label or each.status != "match" for clean, each in pairs)


def test_a_network_is_not_left_to_break_a_tie():
    model = nnrecall.train(SAMPLES / "digits", engines="perceptron")
    assert [each.labels for each in model.classify(SAMPLES / "ties")] == [[*"38"], [*"689"]]


@pytest.mark.parametrize("engine", ["hopfield", "lms"])
def test_strokes_are_not_compared_through_a_mask(engine):
    known = np.indices((32, 32))[0] < 18
    model = nnrecall.train(GLYPHS[:10], range(10), match="strokes", engines=engine)
    assert [each.label for each in model.restore(GLYPHS[:10], mask=known)] == [*"0123456789"]
