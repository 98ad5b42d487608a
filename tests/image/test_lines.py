"""The array-level steps of line reading."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from nnrecall.image.components import Components
from nnrecall.image.filters import opened
from nnrecall.image.pose import IN_PLACE
from nnrecall.text.lines import Line, split_lines
from nnrecall.text.paths import cheapest_path
from nnrecall.text.pieces import Pieces
from nnrecall.text.slant import slant_of


def flooded(ink):
    """Return the connected parts as sets of pixels, the slow way."""
    left, parts = set(map(tuple, np.argwhere(ink).tolist())), set()
    while left:
        part = [left.pop()]
        for y, x in part:
            near = left & {(y + down, x + across) for down in (-1, 0, 1) for across in (-1, 0, 1)}
            left -= near
            part += near
        parts.add(frozenset(part))
    return parts


@pytest.mark.parametrize("density", [0, 0.2, 0.42, 0.7, 1])
def test_components_agree_with_flood_fill(density):
    ink = np.random.default_rng(0).random((30, 40)) < density
    parts = Components(ink)
    numbers = parts.paint(np.arange(1, len(parts.area) + 1))
    found = [np.argwhere(numbers == number + 1) for number in range(len(parts.area))]
    assert {frozenset(map(tuple, each.tolist())) for each in found} == flooded(ink)
    assert parts.boxes.right.tolist() == [each[:, 1].max() + 1 for each in found]


def test_opening_keeps_only_what_holds_the_box():
    marks = np.zeros((9, 9), dtype=bool)
    marks[:2, :3] = True
    kept = marks.copy()
    marks[5] = marks[:, 7] = True
    assert (opened(marks, 2, 3) == kept).all()


def test_dots_stay_with_their_line_and_rules_are_dropped():
    page = np.zeros((60, 200), dtype=np.uint8)
    for top in 8, 30:
        for left in range(10, 100, 10):
            page[top : top + 10, left : left + 6] = 255
            page[top + 2 : top + 8, left + 1 : left + 5] = 0
        page[top - 4 : top - 2, 10:12] = 255
    letters = page.sum()
    page[50] = 255
    assert [line.ink.sum() for line in split_lines(page)] == [letters / 2] * 2


@pytest.mark.parametrize("slant", [-0.25, 0, 0.1])
def test_slant_is_measured(slant):
    y, x = np.mgrid[:40, :90]
    bars = (255 * (2.5 - abs((x - slant * y) % 22 - 11)).clip(0, 1)).astype(np.uint8)
    assert slant_of(bars) == pytest.approx(slant, abs=0.02)


def test_a_glyph_gives_the_same_frame_at_any_whole_zoom():
    glyph = np.array([[1, 1, 1], [0, 0, 1], [0, 1, 0], [0, 1, 0]], dtype=np.uint8) * 255
    pieces = Pieces.of([Line(glyph.repeat(zoom, 0).repeat(zoom, 1), IN_PLACE) for zoom in (1, 5)])
    cell = np.array([0.4, 2.0])
    small, large = pieces.frames(pieces.singles(), cell, cell, (12, 10))
    assert small.max() > 0.7
    assert np.allclose(small, large, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_cheapest_path_is_the_cheapest_of_all(seed):
    runs = list(combinations(range(7), 2))
    first, stop = np.array(runs).T
    costs = np.random.default_rng(seed).random(len(runs)) * (stop - first)
    path, _ = cheapest_path(first, stop, (first + stop) / 2, costs, first, rivalry=0)
    ways = ([0, *cuts, 6] for count in range(6) for cuts in combinations(range(1, 6), count))
    least = min(sum(costs[runs.index(run)] for run in pairwise(way)) for way in ways)
    assert costs[path].sum() == pytest.approx(least)


@pytest.mark.parametrize(("price", "contested"), [(12.0, True), (30.0, False)])
def test_a_close_rival_with_another_name_contests_a_glyph(price, contested):
    first, stop, names = np.array([[0, 0, 1], [2, 1, 2], [0, 1, 2]])  # m, or r and n
    costs = np.array([10, price / 2, price / 2])
    path, flags = cheapest_path(first, stop, (first + stop) / 2, costs, names, rivalry=5)
    assert (path.tolist(), flags.tolist()) == ([0], [contested])
