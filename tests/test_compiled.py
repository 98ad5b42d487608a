"""Compiled loops give the plain loops' answers, and leave the host program as it was."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_features__

from nnrecall.compiled import cache, jit
from nnrecall.compiled.arithmetic import LANES, block_distances, marked_distances, reaching


def test_numba_keeps_its_blas_for_the_host():
    script = """
import nnrecall.compiled.jit, numba.np.arraymath, sys
sys.exit("scipy.linalg.cython_blas" not in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.skipif(not __cpu_features__.get("AVX2"), reason="the processor lacks AVX2")
def test_bits_are_counted_rightly_without_avx512():
    script = """
import numba, numpy as np, nnrecall.compiled.jit
from nnrecall.compiled.arithmetic import block_distances
compiled = numba.njit(lambda *arrays: block_distances(*arrays))
for words in 1, 31, 70:
    block = np.random.default_rng(0).integers(0, 2**64, (words, 64), dtype=np.uint64)
    query, (start, ours, plain) = ~block[:, 0], np.zeros((3, 64), dtype=np.int64)
    assert compiled(query, block, start, ours) == block_distances(query, block, start, plain)
    assert (ours == plain).all() and ours[0] == 64 * words
"""
    avx2 = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
    assert subprocess.run([sys.executable, "-c", script], env=avx2).returncode == 0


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


def sifted(planes, rows, least, query, block):
    marks, sums = np.zeros(4, np.uint64), np.zeros(256, np.int64)
    count = reaching(planes, rows, least, marks)
    return count, marked_distances(query, block, marks, sums), list(sums)


def test_the_compiled_sieve_passes_what_numpy_s_does():
    compiled, random = numba.njit(sifted), np.random.default_rng(0)
    planes, block = (random.integers(1 << 64, size=x, dtype="u8") for x in [(300, 4), (3, 256)])
    planes[9:12] = 0
    rows = random.integers(12, 300, 208).astype(np.uint16)
    given = [(planes, rows, least, planes[0, :3], block) for least in range(-5, 700, 3)]
    answers = [sifted(*each) for each in given]
    assert answers == [compiled(*each) for each in given]
    assert (answers[0][0], answers[-1][0]) == (256, 0)


@pytest.mark.parametrize("release", [(0, 99), (1, 0)])
def test_an_untested_numba_gets_the_plain_loop(monkeypatch, release):
    monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=release))
    assert jit._block_distances(*[None] * 4) is jit._plain_block_distances


def _increment(counts):
    counts[0] += 1


def was_compiled_anew():
    """Run a loop as a new process would, and check that it ran exactly once."""
    counts = np.zeros(1)
    with numba.core.event.install_recorder("numba:compile") as compilations:
        jit.compile_loop(_increment)(counts)
    assert counts[0] == 1
    return bool(compilations.buffer)


@pytest.fixture
def filled_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    numba.config.reload_config()
    assert [was_compiled_anew(), was_compiled_anew()] == [True, False]
    yield tmp_path / "cache"
    monkeypatch.undo()
    numba.config.reload_config()


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("length", [0, 40])
def test_a_damaged_cache_is_passed_over_and_mends(filled_cache, ending, length):
    (path,) = filled_cache.rglob(f"*.{ending}")
    path.write_bytes(path.read_bytes()[:length])
    assert [was_compiled_anew() for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_cache_that_cannot_be_written_is_passed_over(filled_cache, ending):
    (path,) = filled_cache.rglob(f"*.{ending}")
    path.unlink()
    path.mkdir()  # stops even root
    assert was_compiled_anew()


def test_loops_compile_where_no_folder_is_writable(filled_cache, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert was_compiled_anew()


def test_a_changed_helper_is_compiled_anew(filled_cache, monkeypatch):
    monkeypatch.setattr(cache, "__file__", "cache.py")
    for source, anew in ("old", True), ("old", False), ("new", True):
        Path("bits.py").write_text(source)
        assert was_compiled_anew() == anew
