"""Compiled loops give the plain loops' answers, and leave the host program as it was."""

import subprocess
import sys

import numba
import numpy as np
import pytest

from nnrecall.compiled import LANES, block_distances, jit


def test_numba_keeps_its_blas_for_the_host():
    script = """
import nnrecall.compiled.jit, numba.np.arraymath, sys
sys.exit("scipy.linalg.cython_blas" not in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def as_chosen(query, block, start, sums):
    return block_distances(query, block, start, sums)


@pytest.mark.parametrize("form", [as_chosen, jit._plain_block_distances])
def test_both_compiled_forms_count_bits_as_numpy_does(form):
    compiled, random = numba.njit(form), np.random.default_rng(0)
    for words, columns in (1, LANES), (21, 3 * LANES):
        query = random.integers(1 << 64, size=words, dtype=np.uint64)
        block = random.integers(1 << 64, size=(words, columns), dtype=np.uint64)
        block[:, 0], block[:, 1] = query, ~query
        start = random.integers(-50, 50, size=columns)
        expected, found = np.empty((2, columns), dtype=np.int64)
        assert compiled(query, block, start, found) == block_distances(
            query, block, start, expected
        )
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("release", [(0, 60), (0, 99), (1, 0)])
def test_an_untested_numba_gets_the_plain_loop(monkeypatch, release):
    monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=release))
    assert jit._block_distances(*[None] * 4) is jit._plain_block_distances
