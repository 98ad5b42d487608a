"""An example as something to lay on any background: its colours, its coverage and its extent."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask, median
from nnrecall.vision import colour
from nnrecall.vision.boxes import Boxes, ink_boxes
from nnrecall.vision.components import Components
from nnrecall.vision.filters import border, dilated, flanked, local_range, running
from nnrecall.vision.pose import Pose

MARGIN = 3  # pixels of background around a template, in which its outline shows
RING = 1 / 20  # of its size: so much of the paper around a shape belongs to it
PURE = 6  # levels from white or black
ONE_COLOUR = 24  # levels by which the ink of a flat shape may vary

CLEAR = 0.02  # opacities: none at all
VISIBLE = 0.1  # and enough to count for the box
COVERED = 0.3  # of a scaled pixel
FULL_INK = 0.9  # of the greatest contrast
FLAT, DARK = 0.15, 0.75  # shares of the ink, which tell a plain shade from an edge
SHADED = 0.03  # of the ink: a flat shape has less in such shades


class Kind(NamedTuple):
    on_paper: bool
    """It was taught on paper, so that the background within its extent must be plain."""
    flat: bool
    """It is one ink, so that its outline is all there is to see."""
    any_ink: bool


class Template(NamedTuple):
    """On a background B it looks like `paint` + (1 - `alpha`) B."""

    paint: Array
    """Of shape (channels, height, width): brightness and chroma, or brightness alone."""
    alpha: Array
    extent: Array
    """1 for its own pixels, its hollows and a ring around it; else 0."""
    canvas: Array
    """1 where the example has pixels, even transparent ones."""
    kind: Kind
    pose: Pose
    """Where it lies in the example."""

    @classmethod
    def of(cls, pixels: Array, in_colour: bool, exact: bool, turns: bool) -> Template:
        """Make one from RGB or RGBA pixels. An `exact` one keeps even its greys.

        Unless it `turns`, all the paper that it was taught with belongs to it.
        """
        colours = colour.channels(pixels[..., :3])[: 3 if in_colour else 1]
        opaque = pixels.shape[2] == 3 or bool(pixels[..., 3].min() == 255)
        if opaque:
            paint, alpha, flat = _lifted_off_paper(colours, turns)
        else:
            alpha = pixels[..., 3].astype(np.float32) / 255
            shown = colours[:, alpha > alpha.max() / 3]
            paint, flat = colours * alpha, bool(np.ptp(shown, axis=1).max() < ONE_COLOUR)
        has_paper = opaque and bool(alpha.min() < 1)
        ink = paint.sum(axis=(1, 2)) / alpha.sum()
        any_ink = (
            flat
            and not exact
            and (has_paper or not opaque)
            and bool(colour.chroma(ink) <= colour.TINTED)
        )
        alpha = alpha / alpha.max() if any_ink else alpha  # a faint ink is only another ink
        left, top, right, bottom = (int(side[0]) for side in ink_boxes(alpha[None] > CLEAR))
        size = max(right - left, bottom - top)
        ring, blank = max(1, round(RING * size)), size // 2
        left, top, margin = max(left - blank, 0), max(top - blank, 0), max(MARGIN, ring + 1)
        kept = np.array([*paint, alpha, np.ones_like(alpha)], dtype=np.float32)
        kept = kept[:, top : bottom + blank, left : right + blank]
        layers = np.pad(kept, [(0, 0), (margin,) * 2, (margin,) * 2])
        paint, alpha, canvas = layers[:-2], layers[-2], layers[-1]
        extent = dilated(_with_hollows(alpha > alpha.max() / 4)[None], ring)[0].astype(np.float32)
        extent = np.maximum(extent, canvas * has_paper * (not turns))
        pose = Pose.upright((left - margin, top - margin))
        return cls(paint, alpha, extent, canvas, Kind(has_paper, flat, any_ink), pose)

    @property
    def size(self) -> int:
        return int(self.box.size.max())

    @property
    def breadth(self) -> float:
        """The side of a square as large as its box."""
        return math.sqrt(self.box.size.prod())

    @property
    def is_plain(self) -> bool:
        filled = self.alpha.sum() == self.box.size.prod()
        return self.kind.flat and not self.kind.on_paper and bool(filled)

    @property
    def box(self) -> Boxes:
        """Around all that is not transparent."""
        return ink_boxes(self.alpha[None] > VISIBLE).take(0)

    def scaled(self, scale: float) -> Template:
        """Return the template as it would be drawn at this scale."""
        if scale == 1:
            return self
        margin = math.ceil(MARGIN / scale) if scale < 1 else 0
        layers = np.pad(
            [*self.paint, self.alpha, self.extent, self.canvas],
            [(0, 0), (margin,) * 2, (margin,) * 2],
        )
        size = int(layers.shape[2] * scale), int(layers.shape[1] * scale)
        box = 0, 0, size[0] / scale - 1e-6, size[1] / scale - 1e-6
        smooth = Image.Resampling.BOX if scale <= 0.5 else Image.Resampling.BILINEAR
        *paint, alpha, extent, canvas = (
            np.asarray(Image.fromarray(x).resize(size, smooth, box)) for x in layers
        )
        pose = self.pose @ Pose.upright((-margin, -margin), 1 / scale)
        extent = (extent > COVERED).astype(np.float32)
        return Template(np.array(paint), alpha, extent, np.ceil(canvas), self.kind, pose)


def _lifted_off_paper(colours: Array, turns: bool) -> tuple[Array, Array, bool]:
    """Take plain white or black paper for background. Any other is a part of the picture.

    The corners of what turns cannot be its own, so there all plain paper is background.
    """
    paper, plain = colour.paper_of(colours)
    off = colours - paper[:, None, None]
    apart = np.abs(off).max(axis=0)
    framed = min(apart.shape) > 2 and median(border(apart[None, 1:-1, 1:-1])) > colour.PLAIN
    pure = colour.chroma(paper) <= PURE and not PURE < paper[0] < 255 - PURE
    if not (plain and (turns or (pure and not framed))) or apart.max() <= 2 * colour.PLAIN:
        return colours, np.ones_like(apart), bool(apart.max() <= colour.PLAIN)
    ink = off[:, apart >= FULL_INK * apart.max()].mean(axis=1)
    share = np.clip(np.tensordot(ink, off, 1) / (ink @ ink), 0, 1)
    on_line = np.abs(off - ink[:, None, None] * share).max() < ONE_COLOUR
    range_ = local_range(share)
    shaded = (range_ < FLAT) & (share > FLAT) & (share < DARK)
    if flat := bool(on_line and shaded.sum() < SHADED * share.sum()):
        alpha = np.where(apart > colour.PLAIN, share, 0)
    else:
        parts = Components(apart <= colour.PLAIN)
        numbered = parts.paint(np.arange(len(parts.area)) + 1)
        outside = np.isin(numbered, border(numbered[None])) & (numbered > 0)
        rim = apart / np.maximum(running(np.maximum, apart[None], 3)[0], 1)
        alpha = np.where(outside, 0, np.where(dilated(outside[None], 1)[0], rim, 1))
    alpha = alpha.astype(np.float32)
    return np.where(alpha > 0, colours - paper[:, None, None] * (1 - alpha), 0), alpha, flat


def _with_hollows(solid: Mask) -> Mask:
    """Add the pixels that have the shape on both sides, across or down."""
    return flanked(solid, 0) | flanked(solid, 1)
