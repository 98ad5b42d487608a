"""How many bits it takes to describe a picture: by itself, or as a damaged copy of another.

Pixels are coded in reading order with probabilities learned along the way (the estimator of
Krichevsky and Trofimov), so a richer account of a picture pays for its own parameters.
"""

import math
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.marks import is_blot

UNUSUAL_DAMAGE = 8  # bits by which one-sided or patchy damage must beat plain flips

# A pixel's context has five bits: its left, upper, upper left and upper right neighbours, and the
# original's pixel. An account of a picture keeps one probability for each of its kinds of context.
_CONTEXT = np.arange(32)
_NEIGHBOURS, _ORIGINAL = _CONTEXT % 16, _CONTEXT // 16
_KINDS = (
    0 * _CONTEXT,  # independent pixels
    _ORIGINAL,  # ink and paper suffer differently
    np.bitwise_count(_NEIGHBOURS),  # the rest: pixels follow their neighbours
    _NEIGHBOURS % 8,
    _NEIGHBOURS,
    _NEIGHBOURS % 8 + 8 * _ORIGINAL,
)
_MERGE = np.concatenate([np.eye(kinds.max() + 1)[kinds] for kinds in _KINDS], axis=1)
_FIRSTS = np.cumsum([0] + [int(kinds.max()) + 1 for kinds in _KINDS[:-1]])


class OwnBits(NamedTuple):
    as_noise: Array
    as_shape: Array


class DamageBits(NamedTuple):
    as_flips: Array
    as_one_sided: Array
    as_patches: Array


def own_bits(ink: Mask, known: Mask | None = None) -> OwnBits:
    """Describe each picture alone: as independent pixels, and as a shape or a blot."""
    bits = _account_bits(_context_counts(ink, None, known))
    blot = _cover_bits(ink, ink, is_blot(ink)) + UNUSUAL_DAMAGE
    return OwnBits(bits[:, 0], np.minimum(bits[:, 2:].min(axis=1), blot))


def damage_bits(ink: Mask, originals: Mask, known: Mask | None = None) -> DamageBits:
    """Describe the `known` pixels in which each picture differs from its supposed original."""
    differences = ink ^ originals if known is None else (ink ^ originals) & known
    counts = _context_counts(differences, originals, known)
    bits = _account_bits(counts)
    (kept_paper, added), (kept_ink, lost) = (
        counts.reshape(-1, 2, 16, 2).sum(axis=2).transpose(1, 2, 0)
    )
    patches = np.minimum(bits[:, 2:].min(axis=1), _cover_bits(ink, differences, added * lost == 0))
    accounts = np.array([bits[:, 0], bits[:, 1] + UNUSUAL_DAMAGE, patches + UNUSUAL_DAMAGE])
    accounts[:, kept_ink * kept_paper <= added * lost] = np.inf  # no more alike than unlike
    accounts[:, added + lost == 0] = [[0], [np.inf], [np.inf]]
    return DamageBits(*accounts)


def _cover_bits(ink: Mask, differences: Mask, one_sided: Mask) -> Array:
    """Describe the differences as one rectangle painted over the original, where that fits."""
    bits, rows = np.full(len(ink), np.inf), np.flatnonzero(one_sided)
    for row, left, top, right, bottom in zip(rows, *ink_boxes(differences[rows]), strict=True):
        covered = ink[row, top:bottom, left:right]
        if covered.all() or not covered.any():
            bits[row] = box_bits(ink.shape[1:])
    return bits


def box_bits(picture: tuple[int, ...]) -> float:
    """Return the bits that name a box in a picture: two corners."""
    return 2 * math.log2(math.prod(picture))


def code_length(zeros: Array, ones: Array) -> Array:
    """Return the bits for a sequence with these counts, whose probability is not known before."""
    nats = _log_gamma(zeros + ones + 1) - _log_gamma(zeros + 0.5) - _log_gamma(ones + 0.5)
    bits: Array = (nats + math.log(math.pi)) / math.log(2)
    return np.where(zeros + ones > 0, bits, 0)


def _account_bits(counts: Array) -> Array:
    zeros, ones = counts[:, :, 0] @ _MERGE, counts[:, :, 1] @ _MERGE
    return np.add.reduceat(code_length(zeros, ones), _FIRSTS, axis=1)


def _context_counts(pictures: Mask, originals: Mask | None, known: Mask | None) -> Array:
    """Count the clear and set pixels in each context, in shape (pictures, 32, 2)."""
    count, height, width = pictures.shape
    padded = np.zeros((count, height + 1, width + 2), dtype=np.uint8)
    padded[:, 1:, 1:-1] = pictures
    above = padded[:, :-1]
    keys = padded[:, 1:, 1:-1] + 2 * padded[:, 1:, :-2]
    keys += 4 * above[:, :, 1:-1] + 8 * above[:, :, :-2] + 16 * above[:, :, 2:]
    if originals is not None:
        keys += 32 * originals.view(np.uint8)
    keys = keys.reshape(count, height * width) if known is None else keys[:, known]
    counts = np.empty((count, 64))
    for span in spans(count, height * width, 1 << 17):
        part = keys[span]
        numbered = part + 64 * np.arange(len(part))[:, None]
        counts[span] = np.bincount(numbered.ravel(), minlength=64 * len(part)).reshape(-1, 64)
    return counts.reshape(count, 32, 2)


def _log_gamma(z: Array) -> Array:
    """Stirling's series, moved up by one: good to 0.001 from z = ½."""
    y = z + 1
    result: Array = (y - 0.5) * np.log(y) - y + math.log(2 * math.pi) / 2 + 1 / (12 * y) - np.log(z)
    return result
