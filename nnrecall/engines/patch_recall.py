"""The inner loop of `patches`: each cue recalls the weighted mean of the patches near it."""

import numpy as np

from nnrecall.arrays import Array, Words, spans
from nnrecall.compiled import Kernel
from nnrecall.compiled.arithmetic import block_distances, least_of

HEIGHT, WIDTH = 12, 10  # of a patch: six rows to a word
UNITS, BITS = HEIGHT * WIDTH, 128
BLOCK = 64  # similar patches, which are searched only if their majority is near
REACH = 7  # bits by which a block's majority may be further off than the nearest one


def _recall_loop(
    cues: Words,
    seen: Array,
    corners: Array,
    heads: Words,
    head_bias: Array,
    blocks: Words,
    bias: Array,
    bits: Array,
    weights: Array,
    decay: Array,
    say: Array,
    chances: Array,
    distances: Array,
) -> None:
    to_heads, near = np.empty_like(head_bias), np.empty(len(blocks) + 1, np.int64)
    costs, least = np.empty_like(bias), np.empty_like(near)
    heavy, mean = np.empty(BLOCK + 1, np.int64), np.empty(BITS, np.float32)
    for i in range(len(cues)):
        cue, count = cues[i], 0
        limit = block_distances(cue, heads, head_bias, to_heads) + REACH
        for b in range(len(blocks)):  # lists are made without a branch, which would be mispredicted
            near[count] = b
            count += to_heads[b] <= limit
        for n in range(count):
            least[n] = block_distances(cue, blocks[near[n]], bias[near[n]], costs[n])
        best, total = least_of(least[:count]), np.float32(0)
        mean[:] = 0
        for n in range(count):
            b, found = near[n], 0
            for j in range(BLOCK if least[n] - best < len(decay) else 0):
                heavy[found] = j
                found += costs[n, j] - best < len(decay)
            for k in range(found):
                j = heavy[k]
                weight = weights[b, j] * decay[costs[n, j] - best]
                for unit in range(BITS):
                    mean[unit] += weight * np.float32(bits[b, j, unit])
                total += weight
                if costs[n, j] == best:
                    distances[i] = best - bias[b, j]
        for unit in range(BITS):  # take back what each pixel has said about itself
            own = decay[1] if seen[i, unit] else np.float32(1) / decay[1]
            paper = max(total - mean[unit], np.float32(0))
            mean[unit] *= say[unit] * own / (mean[unit] * own + paper)
        top, left = np.uint64(corners[i, 0]), np.uint64(corners[i, 1])
        for y in range(HEIGHT):
            for x in range(WIDTH):
                unit = y // 6 * 64 + y % 6 * WIDTH + x
                chances[top + np.uint64(y), left + np.uint64(x)] += mean[unit]


def _recall_twin(
    cues: Words,
    seen: Array,
    corners: Array,
    heads: Words,
    head_bias: Array,
    blocks: Words,
    bias: Array,
    bits: Array,
    weights: Array,
    decay: Array,
    say: Array,
    chances: Array,
    distances: Array,
) -> None:
    def apart(some: Words, stored: Words) -> Array:
        return np.add(*(np.bitwise_count(some[:, i, None] ^ stored[..., i, :]) for i in (0, 1)))

    y, x = np.divmod(np.arange(UNITS), WIDTH)
    for some in spans(len(cues), 1, 256):
        to_heads = apart(cues[some], heads) + head_bias
        near = to_heads <= to_heads.min(axis=1, keepdims=True) + REACH
        cue, block = np.nonzero(near[:, : len(blocks)])
        costs = apart(cues[some][cue], blocks[block]) + bias[block]
        best = np.minimum.reduceat(costs.min(axis=1), np.flatnonzero(np.diff(cue, prepend=-1)))
        pair, j = np.nonzero(costs < best[cue, None] + len(decay))
        cue, block, excess = cue[pair], block[pair], costs[pair, j] - best[cue[pair]]
        distances[some][cue[excess == 0]] = (best[cue] - bias[block, j])[excess == 0]
        used, column = np.unique(block * BLOCK + j, return_inverse=True)
        shares = np.zeros((len(best), len(used)), np.float32)
        shares[cue, column] = weights[block, j] * decay[excess]
        mean = shares @ bits.reshape(-1, BITS)[used].astype(np.float32)
        ink = mean * np.where(seen[some], decay[1], 1 / decay[1])
        votes = say * ink / (ink + (shares.sum(axis=1, keepdims=True) - mean).clip(0))
        places = corners[some, :1] + y, corners[some, 1:] + x
        np.add.at(chances, places, votes[:, y // 6 * 64 + y % 6 * WIDTH + x])


# The forms differ in the last bit of a sum, which is lost once votes are rounded to `LEVELS`.
RECALL = Kernel(_recall_loop, twin=_recall_twin, exact=True)
