import numpy as np
import pytest

from nnrecall.engines.kohonen import SELF_ORGANISE, Kohonen
from nnrecall.engines.lattice import NEIGHBOURHOODS
from nnrecall.errors import NnrecallError
from tests.engines.small_sets import DIGITS, fit_in_both_forms, random_rows

POINTS = np.random.default_rng(0).uniform(-1, 1, (2000, 2))


def test_worked_example():
    x, first = [[0.52, 0.12]], [[0.27, 0.81], [0.42, 0.70], [0.43, 0.21]]
    net = Kohonen(lattice="1x3", radius=0, rate=0.1, steps=0, initial_weights=first).fit(x)
    assert (-net.class_scores(np.array(x))).round(3).tolist() == [[0.734, 0.589, 0.127]]
    assert net.details(np.array(x)) == [{"unit": [0, 2]}]
    net.set_params(steps=1).fit(x)
    assert np.allclose(net.weights_, [[*first[:2], [0.439, 0.201]]])


@pytest.mark.parametrize(
    ("name", "h"),
    [
        ("rectangular", [1, 1, 0, 0]),
        ("gaussian", [1, 0.6065, 0.1353, 0.0111]),
        ("mexican-hat", [1, 0.3033, -0.0135, -0.0039]),
    ],
)
@pytest.mark.parametrize("lattice", ["1x4", "4x1"])
def test_one_step_moves_each_unit_by_its_neighbourhood(name, h, lattice):
    first = np.array([1.0, 2, 3, 4])
    net = Kohonen(lattice=lattice, neighbourhood=name, radius=1, rate=0.5, steps=1)
    moved = net.set_params(initial_weights=first[:, None]).fit([[0]]).weights_.ravel()
    assert (moved - first) / (0.5 * (0 - first)) == pytest.approx(h, abs=1e-4)


def is_ordered(weights):
    """Tell whether every cell of the grid turns the same way, so that none is folded over."""
    down, across = np.diff(weights, axis=0)[:, :-1], np.diff(weights, axis=1)[:-1]
    turns = down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0]
    return abs(np.sign(turns).sum()) == turns.size


@pytest.mark.parametrize("seed", range(3))
def test_a_map_unfolds_over_the_square(seed):
    maps = [Kohonen(steps=steps, seed=seed).fit(POINTS) for steps in (0, 100, 1000, 10_000)]
    assert not is_ordered(maps[0].weights_) and is_ordered(maps[-1].weights_)
    assert maps[0].topographic_error_ > 0.8 and maps[-1].topographic_error_ < 0.05
    assert maps[1].quantisation_error_ > maps[2].quantisation_error_ > maps[3].quantisation_error_
    assert maps[-1].quantisation_error_ < 0.08  # a perfect grid has 0.0765


@pytest.mark.parametrize("name", NEIGHBOURHOODS)
def test_every_neighbourhood_uses_the_whole_map(name):
    net = Kohonen(lattice="5x5", neighbourhood=name).fit(random_rows(500, 40))
    assert len(net.report()["empty_units"]) <= 2


def test_the_report_agrees_with_a_hand_count():
    net = Kohonen(lattice="1x4", steps=0, initial_weights=[[0], [10], [2], [50]])
    assert net.fit([[0.5], [9], [8.5]]).report() == {
        "steps": 0,
        "quantisation_error": 1,
        "topographic_error": pytest.approx(1 / 3),
        "empty_units": [[0, 2], [0, 3]],
    }


def test_without_labels_the_answer_is_the_nearest_unit():
    net = Kohonen(lattice=(3, 4)).fit(POINTS)
    nearest = np.linalg.norm(POINTS[:, None] - net.input_weights(), axis=2).argmin(axis=1)
    assert net.weights_.shape == (3, 4, 2)
    assert net.predict(POINTS).tolist() == net.units(POINTS).tolist() == nearest.tolist()
    assert net.class_scores(POINTS).shape == (2000, 12)


def test_empty_units_are_listed_and_never_answer():
    net = Kohonen(lattice="4x4").fit(DIGITS[:3], list("012"))
    empty = net.report()["empty_units"]
    assert len(empty) == 13
    assert not any(each["unit"] in empty for each in net.details(net.input_weights()))
    assert net.predict(DIGITS[:3]).tolist() == list("012")


def test_a_map_with_one_unit_a_sample_learns_them_all():
    for seed in range(10):
        assert (
            Kohonen(lattice="2x5", seed=seed).fit(DIGITS, range(10)).score(DIGITS, range(10)) == 1
        )


def test_a_unit_shared_equally_is_a_tie_and_an_outvoted_class_cannot_answer():
    net = Kohonen(lattice="1x1").fit([[0], [1], [2], [3], [4]], list("aabbc"))
    assert net.winners([[4]]) == [["a", "b"]]
    assert net.class_scores(np.array([[4]]))[0, 2] == -np.inf
    assert "3 of 3 classes" in net.report()["warning"]


def test_few_long_rows_learn_as_the_plain_rule_does():
    rows = np.random.default_rng(0).normal(size=(9, 50))
    first = Kohonen(lattice="3x3", steps=0).fit(rows).weights_
    quick = Kohonen(lattice="3x3", steps=100).fit(rows)
    plain = Kohonen(lattice="3x3", steps=100, initial_weights=first).fit(rows)
    assert np.allclose(quick.weights_, plain.weights_)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"lattice": "10"}, "rows by columns"), ({"radius": -1}, "radius"), ({"rate": 3}, "rate 3")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(NnrecallError, match=message):
        Kohonen(**options).fit(POINTS)


def test_compiled_and_plain_agree(monkeypatch):
    net = {"lattice": "4x5", "neighbourhood": "mexican-hat", "steps": 500}
    plain, compiled = fit_in_both_forms(
        monkeypatch, SELF_ORGANISE, lambda: Kohonen(**net).fit(POINTS)
    )
    assert np.allclose(plain.weights_, compiled.weights_)
