from itertools import pairwise

import numpy as np
import pytest

from nnrecall.engines.mlp import Mlp, gradients
from nnrecall.errors import NnrecallError
from tests.engines.small_sets import DIGITS, SQUARE, XOR


def outputs(layers, signal, theta0):
    for layer in layers:
        signal = 1 / (1 + np.exp(-(signal @ layer[:, :-1].T + layer[:, -1]) / theta0))
    return signal


def random_layers(*widths):
    random = np.random.default_rng(0)
    return [random.normal(size=(units, inputs + 1)) for inputs, units in pairwise(widths)]


@pytest.mark.parametrize("theta0", [1, 0.7])
@pytest.mark.parametrize("hidden", [(), (5,), (5, 4, 2)])
def test_gradients_match_finite_differences(hidden, theta0):
    layers, desired = random_layers(2, *hidden, 3), np.eye(3)[[0, 2, 1, 0]]

    def cross_entropy():
        output = outputs(layers, SQUARE, theta0)
        return -np.log(np.where(desired, output, 1 - output)).sum()

    for layer, slope in zip(layers, gradients(layers, SQUARE, desired, theta0), strict=True):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-5
            above = cross_entropy()
            layer[place] -= 2e-5
            below = cross_entropy()
            layer[place] += 1e-5
            assert slope[place] == pytest.approx((above - below) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_xor_is_learned_from_every_seed(seed):
    assert Mlp(seed=seed).fit(SQUARE, XOR).winners(SQUARE) == [[0], [1], [1], [0]]


@pytest.mark.parametrize("hidden", [4, "8,8", (16, 16, 16)])
@pytest.mark.parametrize("rows", [2 * SQUARE - 1, SQUARE * 255, SQUARE / 1000 + 7])
def test_xor_is_learned_at_any_depth_and_scale(rows, hidden):
    assert Mlp(hidden=hidden).fit(rows, XOR).predict(rows).tolist() == XOR


def test_the_learned_weights_give_the_scores_by_the_textbook_formula():
    net = Mlp(hidden="6,5", temperature=2, epochs=50).fit(DIGITS, range(10))
    assert net.report()["layers"] == [15, 6, 5, 10]
    squashed = 1 / (1 + np.exp(-net.class_scores(DIGITS)))
    assert np.allclose(squashed, outputs(net.weights_, DIGITS, 2), atol=1e-5)


def test_training_starts_from_the_given_weights():
    layers = random_layers(2, 3, 2)
    net = Mlp(initial_weights=layers, rate=1e-9, epochs=1).fit(SQUARE, XOR)
    for learned, given in zip(net.weights_, layers, strict=True):
        assert np.allclose(learned, given, atol=1e-5)


def test_weights_of_the_wrong_shape_are_refused():
    with pytest.raises(NnrecallError, match=r"shape \(4, 3\)"):
        Mlp(hidden=4, initial_weights=random_layers(2, 3, 2)).fit(SQUARE, XOR)


def test_a_net_too_small_for_its_task_says_so():
    assert "did not converge" in Mlp(hidden=1).fit(SQUARE, XOR).report()["warning"]


def test_divergence_names_the_rate():
    with pytest.raises(NnrecallError, match=r"rate 1e\+30"):
        Mlp(rate=1e30, epochs=20).fit(SQUARE, XOR)
