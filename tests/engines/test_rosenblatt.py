from itertools import product

import numpy as np
import pytest

from nnrecall.engines.rosenblatt import Rosenblatt
from nnrecall.errors import NnrecallError
from tests.engines.small_sets import DIGITS, SQUARE, XOR


@pytest.mark.parametrize("rows", [SQUARE, 2 * SQUARE - 1, SQUARE / 1000 + 7, SQUARE > 0])
def test_xor_is_learned_from_every_seed_at_any_scale(rows):
    for seed in range(20):
        assert Rosenblatt(seed=seed).fit(rows, XOR).winners(rows) == [[0], [1], [1], [0]]


def test_parity_of_four_bits_is_learned():
    rows = np.array(list(product([0, 1], repeat=4)))
    assert Rosenblatt().fit(rows, rows.sum(axis=1) % 2).report()["converged"]


def test_an_association_unit_thresholds_a_few_pixels():
    net = Rosenblatt(hidden="50").fit(DIGITS, range(10))
    sums = (DIGITS[:, net.wires_] * net.signs_).sum(axis=2)
    assert np.array_equal(net.associations(DIGITS), np.where(sums > net.thresholds_, 1, -1))
    assert net.weights_.shape == (10, 51)


def test_the_association_layer_depends_on_the_seed_and_not_on_the_labels():
    def layer(labels, seed):
        return Rosenblatt(seed=seed).fit(SQUARE, labels).associations(SQUARE).tolist()

    assert layer(XOR, 0) == layer([0, 1, 2, 3], 0) != layer(XOR, 1)


def test_one_telling_pixel_in_a_large_picture_is_found():
    rows = np.ones((2, 100_000), dtype=np.int8)
    rows[1, 777] = -1
    net = Rosenblatt().fit(rows, ["a", "b"])
    assert net.winners(rows) == [["a"], ["b"]]
    assert np.flatnonzero(net.input_weights()).tolist() == [777]


def test_two_association_layers_are_refused():
    with pytest.raises(NnrecallError, match="hidden must be one number"):
        Rosenblatt(hidden="64,32").fit(SQUARE, XOR)
