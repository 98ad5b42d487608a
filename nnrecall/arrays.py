"""Names for the kinds of array that the layers hand to each other."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
lazy import numpy.typing as npt

type Array = npt.NDArray[Any]
type ArrayLike = npt.ArrayLike
type Mask = npt.NDArray[np.bool]
"""In a pattern True is light; in an array named `ink` it is the drawn shape."""
type Grey = npt.NDArray[np.uint8 | np.float32]
"""Levels from 0 (black) to 255 (white). Only a picture of more than 8 bits needs fractions."""
type Words = npt.NDArray[np.uint64]
"""Rows of bits, packed and padded with zeros."""
type Shape = tuple[int, int]
"""Height and width."""


def pack(bits: Mask) -> Words:
    """Pack each item of a batch into one row of words."""
    flat = bits.reshape(len(bits), int(np.prod(bits.shape[1:])))
    octets = np.zeros((len(flat), -(-flat.shape[1] // 64) * 8), dtype=np.uint8)
    octets[:, : -(-flat.shape[1] // 8)] = np.packbits(flat, axis=1)
    return octets.view(np.uint64)


def unpack(words: Words, *shape: int) -> Mask:
    """Undo `pack`, giving each item the shape named."""
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=int(np.prod(shape)))
    return bits.view(np.bool_).reshape(len(words), *shape)


def bipolar(bits: Mask) -> Array:
    """Return +1 for True and -1 for False, as int8."""
    return bits.astype(np.int8) * np.int8(2) - np.int8(1)


def has_layout(array: Array, kind: type, *shape: int) -> bool:
    return array.dtype == kind and array.shape == shape


def spans(count: int, item_size: int, budget: int = 1 << 21) -> list[slice]:
    """Cut `count` items into runs of about `budget` elements, to bound temporary arrays."""
    step = max(1, budget // max(1, item_size))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def grouped(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the places of equal keys, in order of first appearance.

    >>> grouped("abab")
    [[0, 2], [1, 3]]
    """
    groups: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        groups.setdefault(key, []).append(place)
    return list(groups.values())


def repeats(keys: Array) -> Array:
    """Return for each key how often it has come before.

    >>> repeats(np.array([7, 3, 7, 7]))
    array([0, 0, 1, 2])
    """
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys), dtype=np.intp)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def in_groups[T](keys: Iterable[Hashable], work: Callable[[Array], Iterable[T]]) -> list[T]:
    """Call `work` on the places of each key, and return its results in the keys' order."""
    results: dict[int, T] = {}
    for places in grouped(keys):
        results.update(zip(places, work(np.array(places)), strict=True))
    return [results[place] for place in range(len(results))]


def size_text(shape: Any) -> str:
    return f"{shape[1]}x{shape[0]}"


def softmax(z: Array) -> Array:
    shares: Array = np.exp(z - z.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def median(values: Array) -> float:
    """NumPy's own imports `numpy.ma`, which would add a twentieth to a small job's time."""
    ranked = np.sort(values, axis=None)
    return (float(ranked[len(ranked) // 2]) + float(ranked[(len(ranked) - 1) // 2])) / 2
