"""The search alone: which candidates it finds, in which pose, and on what evidence."""

import numpy as np
import pytest

import nnrecall
from benchmarks import data
from nnrecall.match.batch import Pictures
from nnrecall.match.search import Search

DIGITS = data.glyphs()[:10]
MODEL = nnrecall.train(DIGITS, range(10))


def searched(light, match="auto", top=1, **more):
    pictures = Pictures.of(light[None] * np.uint8(255), MODEL.settings, **more)
    return pictures, Search(MODEL, match, top)(pictures)[0]


def noisy(light, share):
    return data.flipped(light[None], share, np.random.default_rng(0))[0]


def test_it_yields_a_candidate_for_each_class_nearest_first():
    cue = noisy(DIGITS[3], 0.1)
    candidates = searched(cue, top=10)[1].ranking.candidates
    apart = (cue != DIGITS).sum(axis=(1, 2))
    assert [each.distance for each in candidates] == sorted(apart)
    assert [each.distance for each in candidates] == [apart[each.target] for each in candidates]
    assert [each.evidence.rival < 0 for each in candidates] == [True] + [False] * 9


@pytest.mark.parametrize(("left", "top", "zoom"), [(0, 0, 1), (17, 5, 1), (6, 20, 2)])
@pytest.mark.parametrize("negative", [False, True])
def test_a_candidate_says_where_its_example_lies(left, top, zoom, negative):
    page = np.ones((90, 80), dtype=bool)
    page[top : top + 32 * zoom, left : left + 32 * zoom] = DIGITS[4].repeat(zoom, 0).repeat(zoom, 1)
    match = searched(page ^ negative)[1]
    best = match.ranking.best
    assert (best.target, best.distance, match.negative, match.damaged) == (4, 0, negative, False)
    assert (best.pose.corner.tolist(), best.pose.scale.tolist()) == ([left, top], [zoom, zoom])


def test_more_damage_is_weaker_evidence():
    light, heavy = (searched(noisy(DIGITS[5], p))[1].ranking.evidence for p in (0.05, 0.3))
    assert light.rival < heavy.rival and light.misfit < heavy.misfit


def test_a_view_is_aligned_but_keeps_its_damage():
    damaged = noisy(DIGITS[7], 0.15)
    pictures, match = searched(np.pad(damaged, ((3, 0), (0, 6)), constant_values=True))
    (view,) = pictures.views(MODEL.index, [match], [0]).pixels
    assert np.array_equal(nnrecall.arrays.unpack(view[None], 32, 32)[0], damaged)


def test_hidden_pixels_are_no_evidence():
    known = np.arange(32)[:, None].repeat(32, axis=1) >= 14
    truthful, lying = (
        searched(noisy(np.where(known, DIGITS[2], top), 0.1), known=known)[1].ranking
        for top in (DIGITS[2], DIGITS[8])
    )
    assert truthful.best.target == 2 and truthful.evidence == lying.evidence


def test_a_skipped_example_is_no_candidate():
    ranking = searched(DIGITS[8], top=10, skip=np.array([8]))[1].ranking
    assert ranking.winners == 1 and 8 not in [each.example for each in ranking.candidates]
