"""From pictures to ink, and from ink to views in the model's frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Shape, Words, bipolar, pack, size_text, spans, unpack
from nnrecall.errors import NnrecallError
from nnrecall.image.despeckling import despeckle
from nnrecall.image.paper import has_dark_paper, surrounds
from nnrecall.image.pose import Pose
from nnrecall.image.threshold import divided, two_level
from nnrecall.match.candidates import Match
from nnrecall.model.index import Index
from nnrecall.model.trained import Settings


class Aligned(NamedTuple):
    """Pictures in the model's frame and polarity: aligned, and otherwise as they came."""

    pixels: Words
    known: Mask | None
    """Of shape (views, units). None if all are."""

    @classmethod
    def of(
        cls, index: Index, ink: Mask, which: Array, poses: Pose, known: Mask | None = None
    ) -> Aligned:
        parts = spans(len(which), max(index.units, index.frame[0] * ink.shape[2]))
        seen = (poses[part].view(ink, which[part], index.frame) for part in parts)
        pixels = np.concatenate([pack(index.to_ink(each)) for each in seen])
        if known is None:
            return cls(pixels, None)
        hidden = poses.view(~known[None], np.zeros_like(which), index.frame)
        return cls(pixels, ~hidden.reshape(len(which), -1))

    def samples(self, index: Index) -> Array:
        return bipolar(unpack(self.pixels, index.units))

    def take(self, row: int) -> Aligned:
        return Aligned(
            self.pixels[row, None], None if self.known is None else self.known[row, None]
        )

    @property
    def window(self) -> Words | None:
        return None if self.known is None else pack(self.known)


class Pictures(NamedTuple):
    """Pictures of one size."""

    light: Mask
    greys: Grey
    skip: Array
    """For each, an example that it must not be matched with, or -1."""
    known: Mask | None = None
    """The pixels that count, which are the same in all. None if all do."""
    levels: Array | None = None
    """What `light` was divided from, unless the user chose the threshold."""

    @classmethod
    def of(
        cls, greys: Grey, settings: Settings, skip: Array | None = None, known: Mask | None = None
    ) -> Pictures:
        if keep_their_size(greys, settings).all():
            settings = settings._replace(size=None)
        if known is not None:
            check_mask(known, greys.shape[1:])
            # What lies under the mask must not even sway the threshold.
            usual = np.median(greys[:, known], axis=1).astype(greys.dtype)
            greys = np.where(known, greys, usual[:, None, None])
            known = settings.sized(known[None] * np.uint8(255))[0] > 127
        greys = settings.sized(greys)
        skip = np.full(len(greys), -1) if skip is None else skip
        if settings.threshold is not None:
            return cls(two_level(greys, settings.threshold), greys, skip, known)
        levels, light = divided(greys)
        return cls(light, greys, skip, known, levels)

    @property
    def shape(self) -> Shape:
        return self.light.shape[1], self.light.shape[2]

    def take(self, rows: Array) -> Pictures:
        if len(rows) == len(self.skip):
            return self
        levels = None if self.levels is None else self.levels[rows]
        return Pictures(self.light[rows], self.greys[rows], self.skip[rows], self.known, levels)

    def ink(self, index: Index, negative: Mask | bool = False) -> Mask:
        """Return the ink. What is not known counts as paper."""
        ink = index.to_ink(self.light, negative)
        return ink if self.known is None else ink & self.known

    def views(self, index: Index, matches: Sequence[Match], rows: Sequence[int]) -> Aligned:
        """Return some of the pictures, aligned as their matches say."""
        ink = self.ink(index, np.array([match.negative for match in matches]))
        poses = Pose.join(matches[row].pose for row in rows)
        return Aligned.of(index, ink, np.array(rows), poses, self.known)


def check_mask(known: Mask | None, shape: tuple[int, ...]) -> None:
    if known is not None and known.shape != shape:
        sizes = size_text(shape), size_text(known.shape)
        raise NnrecallError(f"the picture is {sizes[0]} but the mask is {sizes[1]}")


def keep_their_size(greys: Grey, settings: Settings) -> Mask:
    """Tell the noisy pictures that `--size` would enlarge, and so turn their flips into patches.

    A pose brings those to scale instead. They cannot share their `Pictures` with the others.
    """
    size = settings.size
    if not size or settings.match == "pixels" or not np.less(greys.shape[1:], size).all():
        return np.zeros(len(greys), dtype=bool)
    light = two_level(greys, settings.threshold)
    return despeckle(light == has_dark_paper(light)[:, None, None])[1]


class Inks(NamedTuple):
    """Every picture in the model's polarity, then the doubtful ones as their negatives."""

    picture: Array
    negative: Mask
    skip: Array
    known: Mask | None
    ink: Mask
    clean: Mask
    speckled: Mask

    @classmethod
    def of(cls, index: Index, pictures: Pictures) -> Inks:
        count = len(pictures.light)
        doubtful = np.flatnonzero(~surrounds(~index.to_ink(pictures.light)) | index.has_tight_crops)
        picture = np.concatenate([np.arange(count), doubtful])
        ink = np.concatenate([pictures.ink(index), pictures.take(doubtful).ink(index, True)])
        negative = np.arange(len(picture)) >= count
        return cls(picture, negative, pictures.skip[picture], pictures.known, ink, *despeckle(ink))

    @property
    def shape(self) -> Shape:
        return self.ink.shape[1], self.ink.shape[2]
