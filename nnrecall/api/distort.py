"""Damaging pictures, repeatably."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from nnrecall.arrays import Mask
from nnrecall.errors import NnrecallError
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.paper import has_dark_paper
from nnrecall.image.pose import Pose
from nnrecall.image.threshold import two_level
from nnrecall.io.inputs import Inputs
from nnrecall.io.pictures import as_image
from nnrecall.running.batches import Item, all_or_nothing, greys_of, process
from nnrecall.running.records import Result
from nnrecall.settings import parse_numbers, parse_share, parse_threshold

DEFAULT_FLIP = 0.1


@dataclass(kw_only=True, eq=False, repr=False)
class Distortion(Result):
    COLUMNS = ("input", "status", "output", "flipped")

    flipped: int | None = None


class Distorter:
    """Shifts, then erases, then fades, then flips. Asked for none of them, it flips a tenth."""

    def __init__(
        self,
        *,
        flip: float | str | None = None,
        fade: float | str | None = None,
        erase: bool = False,
        shift: Any = None,
        seed: int = 0,
        threshold: int | str | None = None,
    ) -> None:
        if seed < 0:
            raise NnrecallError(f"seed must be 0 or more, not {seed}")
        if flip is None and fade is None and shift is None and not erase:
            flip = DEFAULT_FLIP
        self._flip, self._fade = parse_share("flip", flip or 0), parse_share("fade", fade or 0)
        self._shift = (0, 0) if shift is None else parse_numbers("shift", "DX,DY", shift)
        self._erase, self._seed, self._threshold = erase, seed, parse_threshold(threshold)

    def __call__(self, items: list[Item]) -> list[Distortion]:
        results = []
        for item, pattern in zip(items, two_level(greys_of(items), self._threshold), strict=True):
            damaged = self.damage(pattern)
            result = Distortion(
                input=item.picture.name, status="distorted", image=as_image(damaged)
            )
            result.flipped = int(np.count_nonzero(damaged != pattern))
            results.append(result)
        return results

    def damage(self, pattern: Mask) -> Mask:
        # Seeded by the content too: pictures get different damage, whatever their order.
        random = np.random.default_rng([self._seed, zlib.crc32(np.packbits(pattern).tobytes())])
        light_paper = ~has_dark_paper(pattern[None])[0]
        ink = Pose.upright([self._shift]).paint((pattern ^ light_paper)[None], pattern.shape)[0]
        if self._erase:
            box = ink_boxes(ink[None])
            width, height = half = -(-box.size[0] // 2)
            left, top = box.corner[0] + random.integers(0, 2, size=2)[::-1] * (box.size[0] - half)
            ink[top : top + height, left : left + width] = False
        inked = np.flatnonzero(ink)
        ink.flat[random.choice(inked, round(self._fade * len(inked)), replace=False)] = False
        ink.flat[random.choice(ink.size, round(self._flip * ink.size), replace=False)] ^= True
        damaged: Mask = ink ^ light_paper
        return damaged


def distort(images: Any, **options: Any) -> list[Image]:
    """Return damaged copies. Options: `flip`, `fade`, `erase`, `shift`, `seed`, `threshold`."""
    results = all_or_nothing(process(Inputs(images), Distorter(**options)))
    return [result.image for result in results if result.image is not None]
