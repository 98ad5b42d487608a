import numpy as np
import pytest

from nnrecall.engines.lms import WIDROW_HOFF, Lms
from nnrecall.errors import NnrecallError
from tests.engines.small_sets import LEFT_RIGHT, SQUARE, fit_in_both_forms, random_rows


@pytest.mark.parametrize("rate", [None, 0.1, 1, 1.9])
def test_worked_example(rate):
    net = Lms(rate=rate, order="index").fit(SQUARE, LEFT_RIGHT)
    assert net.weights_[0] == pytest.approx([-2, 0, 1], abs=1e-3)
    assert net.report()["converged"]


@pytest.mark.parametrize("rate", [0.25, 1, 1.5])
def test_a_step_changes_the_error_by_minus_rate_times_itself(rate):
    first, y = np.array([0.5, -1, 2]), np.array([3, 4, 1])
    net = Lms(rate=rate, epochs=1, initial_weights=first).fit([y[:2]], ["only"])
    assert 1 - net.weights_[0] @ y == pytest.approx((1 - rate) * (1 - first @ y))


def test_weights_tend_to_least_squares_where_no_exact_fit_exists():
    rows, labels = random_rows(50, 6), np.arange(50) % 2
    best, [residual], *_ = np.linalg.lstsq(np.c_[rows, np.ones(50)], 1 - 2 * labels)
    net = Lms().fit(rows, labels)
    assert net.weights_[0] == pytest.approx(best, abs=0.01)
    assert net.report()["mean_squared_error"] == pytest.approx(residual / 50, rel=0.01)


def test_separable_classes_may_stay_mixed_and_the_report_says_so():
    rows, labels = [[-1]] * 9 + [[0.8], [0.9]] + [[1]] * 9, [0] * 10 + [1] * 10
    net = Lms().fit(rows, labels)
    assert net.predict([[0.8]]) == [1]
    assert "did not converge" in net.report()["warning"]


def test_few_long_rows_learn_as_the_plain_rule_does():
    rows = random_rows(5, 1024)
    quick = Lms(rate=0.5, epochs=3).fit(rows, range(5))
    plain = Lms(rate=0.5, epochs=3, initial_weights=np.zeros((5, 1025))).fit(rows, range(5))
    assert np.allclose(quick.weights_, plain.weights_, atol=1e-12)


def test_an_unstable_rate_is_refused_by_name():
    with pytest.raises(NnrecallError, match=r"rate 2\.5"):
        Lms(rate=2.5).fit(SQUARE, LEFT_RIGHT)


def test_compiled_and_plain_agree(monkeypatch):
    rows, labels = random_rows(200, 70), np.arange(200) % 3
    plain, compiled = fit_in_both_forms(
        monkeypatch, WIDROW_HOFF, lambda: Lms(epochs=5).fit(rows, labels)
    )
    assert np.allclose(plain.weights_, compiled.weights_, atol=1e-12)
