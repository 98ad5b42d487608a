"""Training sets small enough to work by hand."""

import numpy as np

SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
LEFT_RIGHT, AND, XOR = [1, 1, 2, 2], [0, 0, 0, 1], [0, 1, 1, 0]

_GLYPHS = """
    111/101/101/101/111 010/110/010/010/111 111/001/111/100/111 111/001/111/001/111
    101/101/111/001/001 111/100/111/001/111 111/100/111/101/111 111/001/001/001/001
    111/101/111/101/111 111/101/111/001/111
"""
DIGITS = np.array(
    [[-1 if dot == "1" else 1 for dot in glyph if dot != "/"] for glyph in _GLYPHS.split()],
    dtype=np.int8,
)


def random_rows(count, units, seed=0):
    return np.random.default_rng(seed).choice(np.int8([-1, 1]), (count, units))


def look_alikes(count, units, *, flipped=0.03):
    """Return copies of one pattern, each with a few units flipped."""
    flips = np.random.default_rng(1).random((count, units)) < flipped
    return np.where(flips, np.int8(-1), np.int8(1)) * random_rows(1, units)


def fit_in_both_forms(monkeypatch, kernel, fit):
    """Return what `fit` gives with the kernel's loop as plain Python, then compiled."""
    results = []
    for form in kernel.plain, kernel.compiled:
        monkeypatch.setattr(kernel, "choose", lambda seconds, form=form: form)
        results.append(fit())
    return results
