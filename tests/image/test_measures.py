import math

import numpy as np
import pytest

from benchmarks import data
from nnrecall.image import strokes
from nnrecall.image.description_length import code_length
from nnrecall.image.elastic import ELASTIC

SQUARES = strokes.standard_drawings(~data.glyphs())


def test_the_compiled_elastic_comparison_equals_its_twin():
    random = np.random.default_rng(0)
    planes = np.concatenate(
        [strokes.planes(SQUARES), random.integers(0, 256, (9, 8, 16, 16), np.uint8)]
    )
    pairs, sums = random.integers(0, len(planes), (100, 2)), np.zeros((2, 100, 2), dtype=np.int64)
    ELASTIC.plain(planes, planes, pairs, sums[0])
    ELASTIC.compiled(planes, planes, pairs, sums[1])
    assert sums.any() and np.array_equal(*sums)


def test_a_stroke_code_does_not_depend_on_its_batch():
    alone = [strokes.codes(strokes.standard_drawings(~each[None]))[0] for each in data.glyphs()]
    assert np.array_equal(alone, strokes.codes(SQUARES))


@pytest.mark.parametrize("sequence", ["0", "0110", "0" * 500 + "1" * 7])
def test_code_length_is_that_of_coding_bit_by_bit(sequence):
    chances = [(sequence[:i].count(bit) + 0.5) / (i + 1) for i, bit in enumerate(sequence)]
    bits = code_length(np.array(sequence.count("0")), np.array(sequence.count("1")))
    assert bits == pytest.approx(-sum(map(math.log2, chances)), abs=0.01)
