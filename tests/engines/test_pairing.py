import networkx as nx
import numpy as np
import pytest

from nnrecall.engines import pairing
from nnrecall.engines.pairing import MOST_POINTS, pair_up
from nnrecall.errors import NnrecallError


def between(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def scattered(count, seed=0):
    return between(np.random.default_rng(seed).random((count, 2)))


def cost(distances, pairs):
    assert sorted(point for pair in pairs for point in pair) == list(range(len(distances)))
    return sum(distances[pair] for pair in pairs)


def least_cost(distances):
    return cost(distances, nx.min_weight_matching(nx.from_numpy_array(distances + 1)))


@pytest.mark.parametrize("count", [10, 20, 40])
def test_random_points_are_paired_within_two_percent_of_the_best(count):
    tables = [scattered(count, seed) for seed in range(5)]
    assert np.mean([cost(each, pair_up(each)) / least_cost(each) for each in tables]) < 1.02


def test_two_far_triangles_are_joined_by_their_shortest_bridge():
    points = np.array([[0, 0], [0, 2], [2, 1], [100, 1], [102, 0], [102, 2]])
    assert pair_up(between(points)) == [(0, 1), (2, 3), (4, 5)]


def test_the_nearest_two_are_parted_where_that_costs_less():
    assert pair_up(between(np.array([[0], [2], [3], [5]]))) == [(0, 1), (2, 3)]


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1000), (1, -5)])
def test_the_unit_and_origin_of_distance_do_not_matter(scale, offset):
    assert pair_up(scattered(10) * scale + offset) == pair_up(scattered(10))


@pytest.mark.parametrize("count", [2, 4, 20])
@pytest.mark.parametrize("distance", [0, 7])
def test_equal_distances_give_a_valid_matching(count, distance):
    table = distance * (1 - np.eye(count, dtype=np.int64))
    assert cost(table, pair_up(table)) == distance * count / 2


def test_odd_heaps_of_identical_points_are_paired_well():
    table = between(np.random.default_rng(0).random((4, 2)).repeat([3, 5, 7, 5], axis=0))
    assert cost(table, pair_up(table)) == pytest.approx(least_cost(table))


def test_the_seed_decides_between_equal_matchings():
    table = np.zeros((10, 10))
    assert pair_up(table, seed=1) == pair_up(table, seed=1) != pair_up(table, seed=2)


def test_a_net_that_does_not_settle_gives_no_matching(monkeypatch):
    monkeypatch.setattr(pairing, "STEPS", 1)
    assert pair_up(scattered(20)) is None


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        (np.zeros((5, 5)), "even count"),
        (np.zeros((0, 0)), "2 or more"),
        (np.zeros((MOST_POINTS + 2,) * 2), f"at most {MOST_POINTS}"),
        (np.zeros((4, 2)), "square"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
        ([[0, 1], [2, 0]], "both directions"),
    ],
)
def test_bad_tables_are_refused(distances, message):
    with pytest.raises(NnrecallError, match=message):
        pair_up(distances)
