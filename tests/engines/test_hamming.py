import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrecall import NnrecallError
from nnrecall.arrays import pack
from nnrecall.engines import Hamming, nearest
from nnrecall.engines.hamming import run_network
from nnrecall.engines.nearest import FAR, PatternIndex


def test_the_worked_example():
    steps = [
        (layers.activity.tolist(), layers.counters, layers.latch.astype(int).tolist())
        for layers in run_network([7, 7, 5, 2])
    ]
    assert steps == [
        ([7, 7, 5, 2], (0, 0, 0, 0), [0, 0, 0, 0]),
        ([3.5, 3.5, 1, 0], (0, 0, 0, 1), [1, 1, 1, 0]),
        ([2.375, 2.375, 0, 0], (0, 0, 1, 0), [1, 1, 0, 0]),
    ]


def test_the_layers_find_every_tie_and_latch_up_to_three():
    for similarities in itertools.product(range(5), repeat=5):
        *_, last = run_network(similarities)
        best = np.equal(similarities, max(similarities))
        assert last.winners.tolist() == best.tolist()
        assert last.latch.any() == (best.sum() <= 3 and max(similarities) > 0)


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(1, 9), st.integers(1, 40))
def test_ties_match_brute_force_and_the_real_network_in_any_order(seed, count, units, classes):
    random = np.random.default_rng(seed)
    X, y = random.choice([-1, 1], (count, units)), random.integers(0, classes, count)
    cues, order = random.choice([-1, 1], (6, units)), random.permutation(count)
    net = Hamming().fit(X[order], y[order])
    for cue, winners, scores in zip(cues, net.winners(cues), net.class_scores(cues), strict=True):
        apart = (cue != X).sum(axis=1)
        assert winners == sorted(set(y[apart == apart.min()]))
        *_, last = run_network(scores)
        assert net.classes_[last.winners].tolist() == winners


@pytest.mark.parametrize("units", [7, 64, 300, 1100])
@pytest.mark.parametrize("grouping", ["each", "mixed", "sorted"])
@pytest.mark.parametrize("sieved", [False, True])
def test_the_compiled_search_equals_its_twin(units, grouping, sieved, monkeypatch):
    monkeypatch.setattr(nearest, "FEWEST_PATTERNS", 900 if sieved else 901)
    random = np.random.default_rng(units)
    patterns, queries = (
        pack(random.random((n, units)) < random.random((n, 1))) for n in (900, 300)
    )
    groups = random.integers(0, 3 if grouping == "sorted" else 20, 900)
    index = PatternIndex(
        patterns, {"each": None, "mixed": groups, "sorted": np.sort(groups)}[grouping]
    )
    extras = {"bias": random.integers(-9, 9, 900), "skip": random.integers(-1, 900, 300)}
    for options in ({}, extras, {"within": 0}, extras | {"within": 3}):
        found = []
        for form in (nearest.SEARCH.plain, nearest.SEARCH.compiled):
            monkeypatch.setattr(nearest.SEARCH, "choose", lambda seconds, form=form: form)
            found.append(index.nearest(queries, 5, **options))
        assert np.array_equal(*found)


def test_a_skipped_pattern_leaves_its_place_empty():
    patterns = pack(np.eye(2, dtype=bool))
    found = PatternIndex(patterns).nearest(patterns[:1], 2, skip=np.array([0]))
    assert (found.distance.tolist(), found.index.tolist()) == ([[2, FAR]], [[1, -1]])


@pytest.mark.parametrize("X", [[[0, 255]], [[0.5, 1]], [[-2, 1]]])
def test_grey_levels_are_not_taken_for_bits(X):
    with pytest.raises(NnrecallError, match="threshold"):
        Hamming().fit(X, ["a"])
