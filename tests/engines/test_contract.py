"""What every engine that learns from rows must do."""

import dataclasses

import numpy as np
import pytest
from conftest import F4, save_all
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

import nnrecall
from nnrecall import NnrecallError
from nnrecall.engines import BUILT_IN, engine_class
from nnrecall.engines.options import declared_options


@pytest.fixture(params=[name for name in BUILT_IN if not engine_class(name).any_size])
def name(request):
    return request.param


@pytest.fixture
def engine(name):
    return engine_class(name)()


def clusters(seed=0, units=60):
    random = np.random.default_rng(seed)
    centres = random.choice([-1, 1], (3, units))
    y = np.arange(24) % 3
    X = np.where(random.random((24, units)) < 0.05, -1, 1) * centres[y]
    return X.astype(np.int8), np.array(["ant", "bee", "cat"])[y]


def test_it_learns_its_training_set_and_leaves_it_untouched(engine):
    X, y = clusters()
    X.flags.writeable = False
    assert engine.fit(X, y) is engine
    assert engine.predict(X).tolist() == y.tolist()
    assert engine.winners(X) == [[label] for label in y]
    assert engine.winners(X[:0]) == []


def test_refitting_forgets(engine):
    X, y = clusters(1, units=40)
    fresh = clone(engine).fit(X, y)
    engine.fit(*clusters()).fit(X, y)
    assert np.array_equal(engine.class_scores(X), fresh.class_scores(X))


def test_one_class_is_enough(engine):
    X, _ = clusters()
    assert engine.fit(X[:1], ["only"]).winners(X[:1]) == [["only"]]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([1, -1], [0, 1]),
        ([[1, np.nan]], [0]),
        ([[1, -1]], [0, 1]),
        (np.empty((0, 2)), []),
        ([["a"]], [0]),
    ],
)
def test_bad_training_data_is_refused(engine, X, y):
    with pytest.raises(NnrecallError):
        engine.fit(X, y)


def test_bad_questions_are_refused(engine):
    X, y = clusters()
    with pytest.raises(NnrecallError, match="not fitted"):
        engine.predict(X)
    with pytest.raises(NnrecallError, match="59 features"):
        engine.fit(X, y).predict(X[:, 1:])


def test_every_method_takes_lists(engine):
    X, y = clusters()
    engine.fit(X, y)
    methods = "class_scores decision_function details similarities overlaps energy units"
    methods += " settle" * engine.restores
    for method in filter(None, (getattr(engine, each, None) for each in methods.split())):
        np.testing.assert_equal(method(X.tolist()), method(X))


def test_decision_function_agrees_with_predict(engine):
    X, y = clusters()
    assert (engine.fit(X, y).classes_[engine.decision_function(X).argmax(axis=1)] == y).all()
    X, y = X[y != "cat"], y[y != "cat"]
    assert ((engine.fit(X, y).decision_function(X) > 0) == (y == "bee")).all()


def test_every_option_is_checked_and_has_a_flag(engine, cli):
    usage = cli("train", "--help").out
    for option in declared_options(engine):
        assert f"--{option.name.replace('_', '-')} " in usage
        with pytest.raises(NnrecallError, match=option.name):
            dataclasses.replace(engine, **{option.name: "nonsense"}).fit(*clusters())


def test_it_works_in_scikit_learn(engine):
    X, y = clusters()
    assert cross_val_score(make_pipeline(Binarizer(), engine), X, y, cv=2).min() == 1
    grid = {"seed": [0, 1]} if hasattr(engine, "seed") else {}
    assert GridSearchCV(engine, grid, cv=2, error_score="raise").fit(X, y).best_score_ == 1


@pytest.mark.parametrize("match", ["auto", "pixels"])
def test_a_saved_model_answers_alike_and_ignores_file_order(name, match, cli):
    paths = save_all("font", F4)
    assert cli("train", *paths, "-e", name, "--match", match).code == 0
    trained = nnrecall.train(paths[::-1], engines=[name], match=match)
    trained.save("reversed.nnr")
    with open("model.nnr", "rb") as one, open("reversed.nnr", "rb") as other:
        assert one.read() == other.read()
    records = cli("classify", "font", "--format", "json").records
    assert [each["label"] for each in records] == list(F4)
    assert records == [each.record() for each in trained.classify("font")]
    assert cli("restore", "font", "-o", "out").column(1) == ["stored"] * 10
    assert cli("inspect", "-o", "portrait.png").code == 0


def test_adding_equals_training_at_once(name, cli):
    paths = save_all("font", F4)
    cli("train", *paths, "-e", name, "-m", "whole.nnr")
    cli("train", *paths[4:], "-e", name)
    assert cli("train", "--add", *paths[:6]).code == 0
    with open("model.nnr", "rb") as added, open("whole.nnr", "rb") as whole:
        assert added.read() == whole.read()
