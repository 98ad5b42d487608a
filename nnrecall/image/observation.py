"""What a picture tells of itself, before any example is tried: its ink, its flips, its making."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, median
from nnrecall.image.colour import brightness
from nnrecall.image.flips import NOISY, FlipRate
from nnrecall.image.paper import is_mostly_light
from nnrecall.image.threshold import divided, two_level

FEWEST_FLIPS = 8  # fewer lone pixels may be the dots of small text
STARK = 128  # levels by which a flip differs from all its neighbours
RUN, ROWS, SMOOTH, SATURATED = 16, 32, 8, 252  # pixels; of a picture; levels; a level
DITHER = 6  # steps of one level, up and down, with which a browser smooths a run of a gradient
RENDERED, GRAIN_SEEN = 0.6, 0.02  # of the smooth runs: flat ones on a screen, others on a scan


class Making(NamedTuple):
    """What some runs of a picture's pixels tell of how it was made."""

    rendered: bool
    """It has flat shades, which compression keeps and no camera gives."""
    grainy: bool
    """It may be a camera's or a scanner's."""
    two_level: bool
    lossless: bool
    """It is rendered, and was never compressed or resampled."""
    ripple: float
    """The share of the small steps beside its edges that are not 0, as compression leaves them."""
    level: float
    """The median of its greys."""

    @classmethod
    def of(cls, pixels: Array) -> Making:
        rows = np.atleast_3d(pixels[:: -(-len(pixels) // ROWS), : pixels.shape[1] // RUN * RUN])
        runs = rows[..., rows.shape[2] // 2].reshape(-1, RUN).T.copy()  # a run to a column
        steps, greys = np.diff(runs.astype(np.int16), axis=0), (runs > 0) & (runs < 255)
        sizes = np.abs(steps)
        to_and_fro = sizes.sum(axis=0) - np.abs(steps.sum(axis=0))
        dithered = (sizes.max(axis=0) == 1) & (to_and_fro >= DITHER)
        ranges, most = np.ptp(runs, axis=0) * ~dithered, runs.max(axis=0)
        smooth, shaded = ranges <= SMOOTH, (most <= SATURATED) & (most > 255 - SATURATED)
        flat, few = np.count_nonzero(shaded & (ranges == 0)), len(most) / 100
        rendered = bool(flat > max(RENDERED * np.count_nonzero(shaded & smooth), few))
        grainy = bool(np.count_nonzero(ranges[smooth]) >= GRAIN_SEEN * np.count_nonzero(smooth))
        beside_edges = sizes[(ranges > 3 * SMOOTH) & greys[1:]]
        ripples = beside_edges[beside_edges <= SMOOTH]
        return cls(
            rendered,
            grainy=grainy and not rendered,
            two_level=not greys.any(),
            lossless=rendered and not grainy,
            ripple=np.count_nonzero(ripples) / (len(ripples) + 1),
            level=median(runs[0]) if runs.size else 255,
        )


class Observation:
    """One picture in grey or RGB. Each measure is taken once, when it is first needed.

    `known` says which pixels count, and `threshold` overrides Otsu's.
    """

    def __init__(
        self, pixels: Array, known: Mask | None = None, threshold: int | None = None
    ) -> None:
        self.pixels, self.known, self._threshold = pixels, known, threshold

    @classmethod
    def of_ink(cls, ink: Mask, known: Mask | None = None) -> Self:
        """Take a picture whose paper is already told from its ink."""
        seen = cls(~ink * np.uint8(255), known)
        seen.ink, seen.dark_paper = ink, False
        return seen

    @cached_property
    def grey(self) -> Grey:
        return brightness(self.pixels)

    @property
    def levels(self) -> Array:
        """The greys under even light, as bytes."""
        return self._divided[0]

    @cached_property
    def dark_paper(self) -> bool:
        """Whether most of it is dark. On a page, that tells the paper through any flips."""
        return not is_mostly_light(self._divided[1])

    @cached_property
    def ink(self) -> Mask:
        ink: Mask = self._divided[1] == self.dark_paper
        return ink

    @cached_property
    def flip_rate(self) -> FlipRate:
        return FlipRate.of(self.ink, self.known)

    @cached_property
    def has_flips(self) -> bool:
        """Whether pixels were flipped from ink to paper and back, and are no mere grain."""
        light = self.grey >= STARK
        odd = light[1:-1] != light[:-2]  # a quick look first, since most pictures have none
        odd = (odd & (light[1:-1] != light[2:]))[:, 1:-1]
        odd &= (light[1:-1, 1:-1] != light[1:-1, :-2]) & (light[1:-1, 1:-1] != light[1:-1, 2:])
        if np.count_nonzero(odd) < FEWEST_FLIPS:
            return False
        stark = np.mean(np.abs(np.diff(self.grey.astype(np.float32))) > STARK / 2)
        return bool(NOISY <= self.flip_rate.overall < stark)

    @cached_property
    def making(self) -> Making:
        return Making.of(self.pixels)

    @cached_property
    def _divided(self) -> tuple[Array, Mask]:
        if self._threshold is not None:
            return self.grey, two_level(self.grey[None], self._threshold)[0]
        levels, light = divided(self.grey[None])
        return levels[0], light[0]
