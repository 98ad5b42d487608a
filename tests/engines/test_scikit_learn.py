"""scikit-learn's own checks, and learning in parts."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import check_estimator

from nnrecall import NnrecallError
from nnrecall.engines import Hamming, Hopfield, Kohonen, Lms, Mlp, Perceptron, Rosenblatt

UNMET_BY_ALL = {
    "check_estimators_unfitted": "it wants scikit-learn's own exception, and ours is a ValueError",
    "check_supervised_y_2d": "it wants scikit-learn's own warning; we take a column silently",
    "check_classifiers_regression_target": "any value may be a label, even 0.5",
}
UNMET_BY_MEMORIES = {"check_dict_unchanged": "what a search needs is built on first use"}
UNMET_IN_GREYS = {"check_classifiers_train": "a dot product cannot part blobs at any distance"}
NOT_TWO_LEVEL = "units must be -1 or +1"
"""The reason for all else that `Hamming` and a two-level `Hopfield` fail: the data are real."""

LEARNERS = [Perceptron(epochs=20), Lms(epochs=20), Mlp(hidden=16, epochs=60)]
LEARNERS += [Rosenblatt(hidden=200, epochs=20), Kohonen(lattice="4x4")]


def failures(engine):
    results = check_estimator(engine, on_fail=None, on_skip=None)
    return {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
class TestChecks:
    @pytest.mark.parametrize("engine", LEARNERS, ids=repr)
    def test_learners(self, engine):
        assert failures(engine).keys() == UNMET_BY_ALL.keys()

    def test_a_memory_of_grey_levels(self):
        unmet = UNMET_BY_ALL | UNMET_BY_MEMORIES | UNMET_IN_GREYS
        assert failures(Hopfield(beta=1)).keys() == unmet.keys()

    @pytest.mark.parametrize("engine", [Hopfield(), Hamming()], ids=repr)
    def test_memories_of_two_levels(self, engine):
        for name, error in failures(engine).items():
            assert name in UNMET_BY_ALL or NOT_TWO_LEVEL in f"{error} {error.__cause__}", name


@pytest.mark.parametrize("engine", LEARNERS, ids=repr)
def test_learning_in_parts(engine):
    X, y = make_blobs(600, centers=[(0, 5), (5, -3), (-5, -3)], random_state=0)
    engine = type(engine)(**engine.get_params())
    for part in np.array_split(np.arange(500), 50):
        engine.partial_fit(X[part], y[part], classes=[0, 1, 2])
    assert engine.score(X[500:], y[500:]) > 0.95
    with pytest.raises(NnrecallError, match="new class"):
        engine.partial_fit(X[:1], [7])


def test_a_perceptron_in_parts_makes_the_textbooks_corrections():
    net = Perceptron(average=False)
    for sample in [0, 1, 2, 3] * 3:
        net.partial_fit([divmod(sample, 2)], [1 + sample // 2], classes=[1, 2])
    assert (net.weights_.tolist(), net.corrections_) == ([[-2, 0, 1]], 5)


def test_probabilities_add_up_and_agree_with_predict():
    X, y = make_blobs(60, random_state=0)
    net = Mlp(hidden=8).fit(X, y)
    assert np.allclose(net.predict_proba(X).sum(axis=1), 1)
    assert np.array_equal(net.predict_proba(X).argmax(axis=1), net.predict(X))


@pytest.mark.parametrize("engine", LEARNERS, ids=repr)
@pytest.mark.parametrize("columns", [2, 80])
def test_a_trace_changes_nothing(engine, columns):
    X, y = make_blobs(30, columns, random_state=0)
    traced, plain = (type(engine)(**engine.get_params()) for _ in range(2))
    assert list(traced.trace_fit(X, y))
    assert np.array_equal(traced.class_scores(X), plain.fit(X, y).class_scores(X))
