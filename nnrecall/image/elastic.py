"""The elastic comparison of two shapes' fine direction planes.

Every cell, with the 5 x 5 cells around it, may move by one cell to find its best match in the
other shape. What still differs is summed over all cells, in both directions.
"""

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.compiled import Kernel
from nnrecall.image.strokes import DIRECTIONS, FINE

_MARGIN = 3  # one cell of movement and two of context
_WIDTH = FINE + 2 * _MARGIN
_FIRST = _MARGIN * (_WIDTH + 1)  # the first real cell, with the padded rows laid end to end
_CELLS = (FINE - 1) * _WIDTH + FINE  # from there to the last real cell
_RING = _WIDTH + 1


def elastic_distances(first: Array, second: Array, pairs: Array) -> Array:
    """Return the distance from `first[i]` to `second[j]` for each row (i, j) of `pairs`."""
    sums = np.empty((len(pairs), 2), dtype=np.int64)
    first, second = (np.ascontiguousarray(each).view() for each in (first, second))
    first.flags.writeable = second.flags.writeable = False  # so one compiled form serves all
    ELASTIC.choose(len(pairs) * 6e-5)(first, second, np.ascontiguousarray(pairs), sums)
    distances: Array = np.sqrt(sums).sum(axis=1) / 1000
    return distances


def _elastic_loop(first: Array, second: Array, pairs: Array, sums: Array) -> None:
    size, span = _WIDTH**2, _CELLS + 2 * _RING
    both = np.zeros((2, DIRECTIONS * size), np.int16)
    unlike, rows = np.zeros(size + 2 * _WIDTH + 4, np.int32), np.zeros(size + 2 * _WIDTH, np.int32)
    context, best = np.zeros(span, np.int32), np.zeros((2, _CELLS), np.int32)
    inner = unlike[_FIRST : _FIRST + span]  # the real cells and one ring around them
    for pair in range(len(pairs)):
        for side in range(2):
            if pair and pairs[pair, side] == pairs[pair - 1, side]:
                continue
            planes, padded = (second if side else first)[pairs[pair, side]].ravel(), both[side]
            for row in range(DIRECTIONS * FINE):
                source = planes[row * FINE :]
                target = padded[row // FINE * size + _FIRST + row % FINE * _WIDTH :]
                for x in range(FINE):
                    target[x] = source[x]
        best[:] = 1 << 30
        for move in range(9):
            offset = (move // 3 - 1) * _WIDTH + move % 3 - 1
            here, there = both[0, _FIRST - _RING :], both[1, _FIRST - _RING + offset :]
            for i in range(span):
                squares = np.int32(0)
                for c in range(DIRECTIONS):
                    step = np.int16(here[c * size + i] - there[c * size + i])
                    squares = np.int32(squares + step * step)
                inner[i] = squares
            window = unlike[_RING:]
            for i in range(span + 4 * _WIDTH):
                rows[i] = window[i] + window[i + 1] + window[i + 2] + window[i + 3] + window[i + 4]
            for i in range(span):
                context[i] = (
                    rows[i]
                    + rows[i + _WIDTH]
                    + rows[i + 2 * _WIDTH]
                    + rows[i + 3 * _WIDTH]
                    + rows[i + 4 * _WIDTH]
                )
            for side in range(2):
                found, least = context[_RING - side * offset :], best[side]
                for i in range(_CELLS):
                    least[i] = min(least[i], found[i])
        for side in range(2):
            total = np.int64(0)
            for y in range(FINE):
                for x in range(FINE):
                    total += np.int64(best[side, y * _WIDTH + x]) ** 2
            sums[pair, side] = total


def _elastic_twin(first: Array, second: Array, pairs: Array, sums: Array) -> None:
    window = np.abs(np.arange(_WIDTH) - np.arange(2, FINE + 4)[:, None]) <= 2
    for span in spans(len(pairs), 1, 8):
        # Every sum stays below 2²⁴, so float32 holds it exactly.
        a, b = np.zeros((2, len(pairs[span]), DIRECTIONS, _WIDTH + 2, _WIDTH + 2), np.float32)
        a[:, :, 4:-4, 4:-4], b[:, :, 4:-4, 4:-4] = first[pairs[span, 0]], second[pairs[span, 1]]
        found = []
        for y, x in np.ndindex(3, 3):
            step = a[:, :, 1:-1, 1:-1] - b[:, :, y : y + _WIDTH, x : x + _WIDTH]
            context = window @ np.einsum("ncyx,ncyx->nyx", step, step) @ window.T
            found.append([context[:, 1:-1, 1:-1], context[:, 2 - y :, 2 - x :][:, :FINE, :FINE]])
        sums[span] = np.square(np.min(found, axis=0).astype(np.int64)).sum(axis=(2, 3)).T


ELASTIC = Kernel(_elastic_loop, twin=_elastic_twin, exact=True)
