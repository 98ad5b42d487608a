import itertools

import numpy as np
import pytest
from conftest import F4, F
from hypothesis import given
from hypothesis import strategies as st

from nnrecall import NnrecallError
from nnrecall.engines import Hopfield
from nnrecall.engines import hopfield_rules as rules
from nnrecall.engines.hopfield import RULES

SEEDS = st.integers(0, 2**32)


def rows(font):
    return np.where(np.array(list(font.values())), 1.0, -1.0).reshape(len(font), -1)


def matrix(weights):
    return weights.fields(np.eye(len(weights.own)))


def without_diagonal(w):
    return w - np.diag(np.diag(w))


@pytest.mark.parametrize("x", [rows(F), rows(F)[:, :6], rows(F4)])
def test_weights_are_those_of_the_formulas(x):
    assert np.allclose(matrix(rules.hebb(x)), without_diagonal(x.T @ x / x.shape[1]))
    assert np.allclose(matrix(rules.projection(x)), without_diagonal(np.linalg.pinv(x, 1e-9) @ x))


def test_storkey_weights_are_those_of_the_formula():
    n = 7
    patterns, w = np.random.default_rng(0).choice([-1.0, 1.0], (4, n)), np.zeros((n, n))
    for x in patterns:
        old = w.copy()
        for i, j in itertools.permutations(range(n), 2):
            h_ij, h_ji = (
                sum(old[a, k] * x[k] for k in range(n) if k not in (i, j)) for a in (i, j)
            )
            w[i, j] += (x[i] * x[j] - x[i] * h_ji - h_ij * x[j]) / n
    assert np.allclose(matrix(rules.storkey(patterns)), w)


def test_the_worked_example():
    in_turn = Hopfield(rule="hebb", order="index").fit([[1, 1, 1, 1]])
    assert in_turn.restore([[1, 1, -1, -1]]).tolist() == [[-1, -1, -1, -1]]
    at_once = Hopfield(rule="hebb", update="sync").fit([[1, 1, 1, 1]]).settle([[1, 1, -1, -1]])
    assert (at_once.cycled[0], at_once.settled[0], at_once.steps[0]) == (True, False, 2)


@pytest.mark.parametrize("update", ["sync", "async"])
def test_a_unit_keeps_its_state_in_a_field_of_zero(update):
    net = Hopfield(rule="projection", update=update).fit([[1, 1], [1, -1]])
    assert net.restore([[-1, 1], [1, -1]]).tolist() == [[-1, 1], [1, -1]]


@pytest.mark.parametrize(
    ("rule", "held"), [("dense", range(10)), ("projection", range(10)), ("hebb", [8, 9])]
)
def test_which_look_alikes_each_rule_holds(rule, held):
    assert set(range(10)) - set(Hopfield(rule=rule).fit(rows(F4)).unheld()) == set(held)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("update", ["sync", "async"])
def test_every_rule_recalls_a_few_random_patterns(rule, update):
    random = np.random.default_rng(1)
    patterns = random.choice([-1, 1], (5, 200))
    cues = np.where(random.random(patterns.shape) < 0.15, -patterns, patterns)
    assert np.array_equal(Hopfield(rule=rule, update=update).fit(patterns).restore(cues), patterns)


@pytest.mark.parametrize("rule", RULES)
@given(seed=SEEDS)
def test_the_energy_never_rises(rule, seed):
    random = np.random.default_rng(seed)
    net = Hopfield(rule=rule, update="async", gain=5, max_sweeps=8, seed=seed)
    net.fit(random.choice([-1, 1], (6, 24)))
    cue = random.choice([-1, 1], 24)
    energies = net.energy(net.trajectory(cue, by_unit=True))
    assert np.all(np.diff(energies) <= 1e-9)
    ends = net.settle([cue])
    assert energies[-1] == pytest.approx(ends.energies[0]) or not ends.ran[0]


@given(seed=SEEDS)
def test_the_search_ends_where_the_dense_net_does(seed):
    random = np.random.default_rng(seed)
    x, cue = random.choice([-1, 1], (80, 16)), random.choice([-1, 1], (1, 16))
    net = Hopfield().fit(x, random.integers(0, 30, 80))
    searched, path = net.settle(cue), net.trajectory(cue)
    assert searched.energies == pytest.approx(net.energy(searched.states), abs=1e-9)
    if searched.ran[0]:
        assert np.array_equal(searched.states, path[-1:]) and searched.steps == len(path) - 1


@pytest.mark.parametrize("update", ["sync", "async"])
def test_a_tie_repairs_only_what_the_winners_share(update):
    net = Hopfield(update=update).fit([[1, 1, 1, 1, 1], [1, 1, 1, -1, -1]])
    assert net.restore([[-1, 1, 1, 1, -1]]).tolist() == [[1, 1, 1, 1, -1]]


@pytest.mark.parametrize("rule", ["hebb", "dense"])
def test_compiled_sweeps_equal_plain_ones(rule, monkeypatch):
    random = np.random.default_rng(2)
    net = Hopfield(rule=rule, update="async").fit(random.choice([-1, 1], (12, 50)))
    cues, ends = random.choice([-1, 1], (20, 50)), []
    kernel = rules.DENSE_SWEEP if rule == "dense" else rules.WEIGHTS_SWEEP
    for form in (kernel.plain, kernel.compiled):
        monkeypatch.setattr(kernel, "choose", lambda seconds, form=form: form)
        ends.append(net.restore(cues))
    assert np.array_equal(*ends)


def test_storkey_states_its_limit():
    with pytest.raises(NnrecallError, match="at most 4096 units"):
        Hopfield(rule="storkey").fit(np.ones((1, 4097)))


def test_energy_takes_plain_rows():
    x = [[1, 1, 1, -1]]
    assert Hopfield(rule="hebb").fit(x).energy(x).tolist() == [-1.5]


@pytest.mark.parametrize("rule", ["dense", "hebb", "projection"])
def test_a_zero_beside_minus_one_is_unknown(rule):
    net = Hopfield(rule=rule).fit([[1, 1, 1, -1]])
    assert net.restore([[0, 0, 1, -1]]).tolist() == [[1, 1, 1, -1]]


def test_score_takes_labels_in_a_column_and_counts_them():
    x, y = [[1, 1, -1], [-1, 1, 1]], np.array([0, 1])
    assert Hopfield().fit(x, y).score(x, y[:, None]) == 1
    with pytest.raises(NnrecallError, match="2 samples"):
        Hopfield().fit(x, y).score(x, [0])


def test_the_matrix_can_be_read_and_replaced_but_not_changed_in_place():
    x = np.random.default_rng(0).choice([-1, 1], (3, 100))
    net, cues = Hopfield(rule="hebb").fit(x), np.where(np.arange(100) < 10, -x, x)
    assert np.allclose(net.weights_, without_diagonal(x.T @ x / 100))
    with pytest.raises(ValueError, match="read-only"):
        net.weights_[0] = 0
    pruned = net.weights_ * (np.random.default_rng(1).random((100, 100)) < 0.5)
    assert np.array_equal(Hopfield.from_weights(pruned).restore(cues), x)
    net.weights_ = 0 * pruned
    assert np.array_equal(net.restore(cues), cues) and not net.weights_.any()
    assert not hasattr(Hopfield().fit(x), "weights_")


def test_a_trajectory_changes_one_unit_at_a_time():
    net = Hopfield(rule="hebb", order="index").fit([[1, 1, 1, 1]])
    path = net.trajectory([1, 1, -1, -1], by_unit=True)
    assert path.tolist() == [[1, 1, -1, -1], [-1, 1, -1, -1], [-1, -1, -1, -1]]
    assert net.overlaps(path).ravel().tolist() == [0, -0.5, -1]
    assert net.energy(path).tolist() == [0.5, 0, -1.5]


def test_grey_states_follow_the_formula_and_mix_at_a_low_beta():
    x = np.random.default_rng(0).normal(size=(4, 200))
    cue = x[:1] * (np.arange(200) < 100)
    shares = np.exp(0.02 * cue @ x.T)
    assert np.allclose(Hopfield(beta=0.02).fit(x).trajectory(cue)[1], shares @ x / shares.sum())
    assert np.allclose(Hopfield(beta=1).fit(x).restore(cue), x[0])
    assert np.allclose(Hopfield(beta=1e-5).fit(x).restore(cue), x.mean(axis=0), atol=0.01)
    with pytest.raises(NnrecallError, match="beta"):
        Hopfield().fit(x)


@pytest.mark.parametrize("rule", ["hebb", "dense"])
def test_states_at_a_temperature_follow_boltzmann(rule):
    net = Hopfield(rule=rule, temperature=0.8, max_sweeps=8).fit([[1, 1, 1], [1, -1, 1]])
    every = np.array(list(itertools.product([-1, 1], repeat=3)))
    expected = np.exp(-net.energy(every) / 0.8)
    ends = net.restore(np.tile(every, (250, 1)))
    seen = (ends[:, None] == every).all(axis=2).mean(axis=0)
    assert np.allclose(seen, expected / expected.sum(), atol=0.04)


def test_a_hot_run_does_not_depend_on_the_other_cues():
    x = np.random.default_rng(0).choice([-1, 1], (3, 40))
    net = Hopfield(rule="hebb", temperature=1, max_sweeps=3).fit(x)
    assert np.array_equal(net.restore(x)[2], net.trajectory(x[2])[-1])


def test_a_continuous_state_that_decays_is_zero():
    x = [[1, 1, 1, -1]]
    assert Hopfield(rule="continuous", gain=1).fit(x).restore(x).tolist() == [[0, 0, 0, 0]]
