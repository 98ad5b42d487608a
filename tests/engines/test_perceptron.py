import numpy as np
import pytest

from nnrecall.engines.perceptron import FIXED_INCREMENT, Perceptron
from nnrecall.errors import NnrecallError
from tests.engines.small_sets import (
    AND,
    DIGITS,
    LEFT_RIGHT,
    SQUARE,
    XOR,
    fit_in_both_forms,
    random_rows,
)


def test_worked_example():
    net = Perceptron(order="index", average=False)
    assert list(net.trace_fit(SQUARE, LEFT_RIGHT)) == [
        "step 1: sample 1, w = (0, 0, 1)",
        "step 3: sample 3, w = (-1, 0, 0)",
        "step 5: sample 1, w = (-1, 0, 1)",
        "step 7: sample 3, w = (-2, 0, 0)",
        "step 9: sample 1, w = (-2, 0, 1)",
    ]
    assert net.weights_.tolist() == [[-2, 0, 1]]
    # M = 3 and δ = 1/√5
    assert net.report() == {"converged": True, "epochs": 4, "corrections": 5, "bound": 15}


def test_an_output_of_zero_is_a_tie():
    net = Perceptron(order="index", average=False, rate=0.1).fit(SQUARE, LEFT_RIGHT)
    assert net.winners([[0.5, 1], [0.4, 1]]) == [[1, 2], [1]]


def test_equal_best_outputs_are_a_tie():
    weights = [[2, 0, 0, -1], [0, 2, 0, -1], [0, 0, 2, -1]]
    net = Perceptron(initial_weights=weights).fit(np.eye(3), list("abc"))
    assert net.winners([[1, 0, 1], [0, 0, 0]]) == [["a", "c"], ["a", "b", "c"]]


def test_a_run_from_given_weights_claims_no_bound():
    net = Perceptron(order="index", rate=0.5, average=False, initial_weights=[-2, 0, 0])
    assert list(net.trace_fit(SQUARE, LEFT_RIGHT)) == ["step 1: sample 1, w = (-2, 0, 0.5)"]
    assert "bound" not in net.report()


def test_the_default_weights_are_the_mean_over_all_steps():
    rows, labels = random_rows(30, 4), np.arange(30) % 2
    w, history = np.zeros(5), []
    for row, label in [*zip(rows, labels, strict=True)] * 3:
        y, r = np.append(row, 1), 1 - 2 * label
        w = w + 0.5 * r * y if r * w @ y <= 0 else w
        history.append(w)
    net = Perceptron(order="index", epochs=3, rate=0.5).fit(rows, labels)
    assert net.weights_[0] == pytest.approx(np.mean(history, axis=0))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("rows", "labels"), [(SQUARE, AND), (DIGITS, list(range(10)))])
def test_a_converged_run_is_right_and_within_its_bound(rows, labels, seed):
    net = Perceptron(seed=seed).fit(rows, labels)
    assert net.winners(rows) == [[label] for label in labels]
    assert net.report()["corrections"] <= net.report()["bound"]


def test_xor_stops_and_says_that_it_did_not_converge():
    report = Perceptron().fit(SQUARE, XOR).report()
    assert not report["converged"]
    assert "did not converge" in report["warning"]
    assert "bound" not in report


def test_a_trace_names_units_shortens_vectors_and_changes_nothing():
    rows, traced = random_rows(3, 100), Perceptron()
    lines = list(traced.trace_fit(rows, list("abc")))
    assert len(lines) == traced.report()["corrections"]
    assert "w[a] = " in lines[0] and "..." in lines[0]
    assert np.array_equal(traced.weights_, Perceptron().fit(rows, list("abc")).weights_)


def test_large_int8_values_do_not_overflow():
    rows = random_rows(4, 200_000) * np.int8(127)
    whole, floating = (Perceptron().fit(each, range(4)) for each in (rows, rows.astype(float)))
    assert np.array_equal(whole.weights_, floating.weights_)


def test_divergence_names_the_rate():
    with pytest.raises(NnrecallError, match=r"rate 1e\+308"):
        Perceptron(rate=1e308).fit(SQUARE * 100, AND)


def test_compiled_and_plain_agree_exactly(monkeypatch):
    rows, labels = random_rows(200, 70), np.arange(200) % 3
    plain, compiled = fit_in_both_forms(
        monkeypatch, FIXED_INCREMENT, lambda: Perceptron(epochs=5).fit(rows, labels)
    )
    assert np.array_equal(plain.weights_, compiled.weights_)
    assert plain.report() == compiled.report()
