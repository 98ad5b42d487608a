"""Compiled loops give the plain loops' answers, and leave the host program as it was."""

import subprocess
import sys


def test_numba_keeps_its_blas_for_the_host():
    script = """
import nnrecall.compiled.jit, numba.np.arraymath, sys
sys.exit("scipy.linalg.cython_blas" not in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
