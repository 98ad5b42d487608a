"""The two-level patterns that the engines see."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nnrecall.arrays import Array, Mask, bipolar
from nnrecall.image.threshold import two_level
from nnrecall.io.inputs import Inputs
from nnrecall.running.batches import Failure, Item, all_or_nothing, greys_of, process
from nnrecall.settings import parse_threshold


class Pattern(NamedTuple):
    name: str
    light: Mask


def patterns(images: Any, *, threshold: int | str | None = None) -> list[Array]:
    """Return each picture as a 2-D array of +1 (light) and -1 (dark)."""
    found = all_or_nothing(pattern_batches(Inputs(images), threshold))
    return [bipolar(pattern.light) for pattern in found]


def pattern_batches(
    inputs: Inputs, threshold: int | str | None, jobs: int | None = 1
) -> Iterator[list[Pattern | Failure]]:
    level = parse_threshold(threshold)

    def work(items: list[Item]) -> list[Pattern]:
        names = [item.picture.name for item in items]
        return list(map(Pattern, names, two_level(greys_of(items), level)))

    return process(inputs, work, jobs)
