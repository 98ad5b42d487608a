"""Examples laid over a picture, to a fraction of a pixel, and the places where they differ."""

import math
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.colour import luma, perceived
from nnrecall.image.components import Components
from nnrecall.image.filters import box_means, dilated
from nnrecall.image.pose import Pose
from nnrecall.image.templates import ASIDE, Template
from nnrecall.match.judge.compositing import composited, on_seen_paper
from nnrecall.match.judge.net import NET, Pair, mean
from nnrecall.match.judge.registration import bent, slopes
from nnrecall.match.judge.sampling import Window, windows_under

NOTHING = 0.1  # of the example's range: the net never learned to mind less
LIKELY = 0  # the log odds from which a pixel differs
AS_CUT = -1.5  # log odds, the benefit where a screen has drawn all the rest just as it was cut
HINTED = 0.7  # and where it may have drawn all of it otherwise
ROUGH, LEARNED = 1.5, 48**2  # log odds; and the pixels of the pairs that the net has learned
RESAMPLED = 0.14  # of an icon's detail may be lost to aliasing and compression, at no cost
BLURRED = 0.7  # of a 3 x 3 mean: resampling twice blurs no more
AXES = 0.2
ZOOMED, WELL_ALIKE = 0.15, 0.7  # off a scale of 1; and the likeness that needs no bending
FAINT = 10  # levels of detail, which even a plain icon is granted
FREEDOM = 4  # about so many pixels can be made to fit by the choice of a pose
SOFT = 0.05  # of that range: a lower edge counts for little


class Overlay:
    """Takes a batch of templates, each with a `MARGIN`, and bytes of grey or RGB.

    The poses are the examples' in the picture, and are `aligned`. The two are compared at the
    templates' size. `known` says which of the picture's pixels count.
    """

    def __init__(
        self, templates: Template, picture: Array, poses: Pose, known: Mask | None = None
    ) -> None:
        self.templates, self.poses, self._frames = templates, poses, poses @ templates.pose
        self._size = picture.shape[:2]
        windows, self._weights = windows_under(templates, picture, self._frames, known)
        seen = np.array(list(map(Window.colours, windows, self._frames.matrix)), np.float32)
        self.expected, self.seen = templates.paint, seen
        """RGB, of shape (templates, 3, height, width)."""
        if not templates.opaque:
            self.expected, self.seen = composited(templates, templates.paint, seen, self._weights)
            left, top, right, bottom = (int(x[0]) for x in ink_boxes(templates.extent.any(0)[None]))
            self._crop(left, top, part := np.s_[..., top:bottom, left:right])
            self._with_background = seen[part]

    @cached_property
    def pair(self) -> Pair:
        return Pair.of(luma(self.expected), luma(self.seen), self._weights)

    @cached_property
    def shaded(self) -> Array:
        """What is `expected`, on the paper that is seen."""
        if self.templates.opaque:
            return on_seen_paper(self.expected, self.seen, self._weights)
        return self.expected

    @property
    def apart(self) -> Array:
        """By how many levels each pixel differs, as `perceived`. Any ink has no chroma."""
        if self.templates.any_ink:
            return np.expand_dims(self.pair.apart, 1)
        return perceived(self.seen - self.shaded)

    @cached_property
    def agreement(self) -> tuple[Array, Array]:
        """How alike each pixel's two slopes are, up to 1; and its weight as an example's edge."""
        return _agreement(self.pair, self.templates.outline)

    @cached_property
    def likeness(self) -> Array:
        """The share of each example's edges that the picture has, whatever else it may have."""
        likeness = _likeness(self.pair, *self.agreement)
        # At another scale a program rounds anew, and a thin border may move by its own width.
        redrawn = (abs(self.poses.scale[:, 0] - 1) > ZOOMED) & (likeness < WELL_ALIKE)
        if self.templates.opaque and redrawn.any():
            pair, outline = bent(self.pair.take(redrawn)), self.templates.outline[redrawn]
            likeness[redrawn] = _likeness(pair, *_agreement(pair, outline))
        shown = self.pair.own if self.templates.opaque else self.templates.outline
        likeness -= FREEDOM / (shown.sum(axis=(1, 2)) + 1)
        if self.templates.is_bitmap:
            likeness -= np.maximum(self._unshown() - RESAMPLED, 0)
        return likeness

    def _unshown(self) -> Array:
        """Return the error of each icon's solid pixels, as a share of their detail.

        Among text, some background always lets an outline fit.
        """
        solid = (self.pair.own * self.templates.alpha**4)[:, None]
        drawn, shown = perceived(self.expected), perceived(self._with_background)
        blur = box_means(drawn, 3) - drawn
        blurred = mean((shown - drawn) * blur, solid) / (mean(blur * blur, solid) + 1)
        error, detail = (
            np.sqrt(mean(np.square(each), solid).sum(axis=1).ravel())
            for each in (
                shown - drawn - blurred.clip(0, BLURRED) * blur,
                drawn - mean(drawn, solid),
            )
        )
        shares: Array = error / (detail + FAINT)
        return shares

    def odds(
        self, benefits: Array | float = HINTED, plain: Array | None = None
    ) -> tuple[Pair, Array]:
        """Return the pairs, bent to fit, and each pixel's log odds of a difference that matters.

        The net is spared the pairs that hardly differ, and those with `plain` odds above 0.
        `benefits` are taken off the net's odds: at least `ROUGH` on an example's surroundings,
        and `AS_CUT` away from its edges, where the picture's own may reach in.
        """
        pairs = self.pair._replace(seen=self.pair.seen.copy())
        odds = np.full(pairs.seen.shape, -np.inf, np.float32) if plain is None else plain
        errors = np.abs(box_means((pairs.seen - pairs.expected) * pairs.own, 3)).max(axis=(1, 2))
        if not len(open_ := np.flatnonzero((errors > NOTHING) & (odds.max(axis=(1, 2)) <= LIKELY))):
            return pairs, odds
        own = pairs._replace(weights=pairs.weights * self.templates.core)  # no neighbour may pull
        pairs.seen[open_] = bent(own.take(open_)).seen
        benefits = np.reshape(benefits, (-1, 1, 1))
        least = np.where(dilated(self.agreement[1] > 0, 1), -np.inf, AS_CUT)
        benefits = np.maximum(benefits, np.where(self.templates.extent == ASIDE, ROUGH, least))
        for row in open_.tolist():
            pair = pairs.take(row)
            height, width = pair.seen.shape
            seen = NET(pair.planes())[:height, :width, 0] - benefits[row]
            np.copyto(odds[row], seen, where=pair.weights > 0)
        return pairs, odds

    @property
    def roughness(self) -> float:
        """The benefit of the doubt for a press or a camera. A large picture has more errors."""
        return ROUGH + 2 / 3 * max(math.log(math.prod(self.templates.shape) / LEARNED), 0)

    def take(self, rows: Array) -> Overlay:
        part = copy(self)
        part.templates, part.poses = self.templates.take(rows), self.poses[rows]
        part._frames = self._frames[rows]
        part.expected = self.expected[rows]
        part.seen = self.seen[rows]
        part.pair = self.pair.take(rows)
        part.likeness, part.shaded = self.likeness[rows], self.shaded[rows]
        part.agreement = self.agreement[0][rows], self.agreement[1][rows]
        return part

    def in_picture(self, row: int, boxes: Boxes) -> Boxes:
        """Return where boxes of one template lie in the picture."""
        left, top, right, bottom = self._frames[row].around(boxes)
        return Boxes(left, top, right.clip(max=self._size[1]), bottom.clip(max=self._size[0]))

    def _crop(self, left: int, top: int, part: Any) -> None:
        shift = Pose.upright((left, top))
        paint, alpha, extent = (each[part] for each in self.templates[:3])
        self.templates = Template(
            paint, alpha, extent, self.templates.pose @ shift, *self.templates.kind
        )
        self.expected = self.expected[part]
        self.seen = self.seen[part]
        self._frames = self._frames @ shift
        self._weights = self._weights[part].clip(0)


def _agreement(pair: Pair, outline: Array) -> tuple[Array, Array]:
    expected, seen = slopes(pair.expected), slopes(pair.seen)
    power = np.square(expected).sum(axis=0)
    alike = 2 * (expected * seen).sum(axis=0) / (power + np.square(seen).sum(axis=0) + 1e-6)
    return alike * pair.own, (np.sqrt(power) - SOFT).clip(0, 4 * SOFT) * outline


def _likeness(pair: Pair, alike: Array, edges: Array) -> Array:
    """A dash must have its ends, so neither axis may be far behind."""
    powers = np.square(slopes(pair.expected))
    shares = powers / (powers.sum(axis=0) + 1e-6) * edges
    axes = ((alike * shares).sum(axis=(2, 3)) + SOFT) / (shares.sum(axis=(2, 3)) + SOFT)
    return np.asarray(np.minimum(mean(alike, edges).ravel(), axes.min(axis=0) + AXES))


def places(odds: Array) -> Components:
    """Return the parts of one pair that differ, each with a pixel's margin."""
    return Components(dilated(odds[None] > LIKELY, 1)[0])


def worst(odds: Array, parts: Components) -> Array:
    """Return the highest log odds in each of the `places`, in bits."""
    bits = np.full(len(parts.area) + 1, -np.inf)
    np.maximum.at(bits, parts.paint(np.arange(1, len(bits))).ravel(), odds.ravel() / math.log(2))
    return bits[1:]
