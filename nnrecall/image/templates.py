"""An example as something to lay over a picture: its colours, its opacity and its extent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask, Shape
from nnrecall.image import colour
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.filters import closed, dilated, extended, flanked, local_range
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.image.surroundings import surroundings

ASIDE = 0.5
RING = 2  # pixels around a shape, in which its outline shows
STICKS_OUT = 9  # pixels by which another icon may reach beyond its badge's own square
BEHIND = 11  # pixels around a transparent example, which text that runs behind it must cross
ONE_COLOUR = 24  # levels by which one ink may vary
VISIBLE = 0.1  # opacity
STROKE, PART = 2.5, 40  # pixels: the judge has learned strokes and parts of about these sizes
FINE = 0.02  # of its edges may belong to thinner marks, as the tips of corners do


class Template(NamedTuple):
    """On a background B it looks like `paint` + (1 - `alpha`) B. Arrays may hold a batch."""

    paint: Array
    """RGB, of shape (3, height, width)."""
    alpha: Array
    extent: Array
    """1 where it says what the picture should show, `ASIDE` where it shows its own surroundings,
    and 0 where that is unknown."""
    pose: Pose = IN_PLACE
    """Where it lies in the example."""
    opaque: bool = True
    one_ink: bool = False
    """Its outline is all there is to see."""
    any_ink: bool = False

    @classmethod
    def of(cls, pixels: Array, turns: bool = False) -> Template:
        """Take bytes of grey, RGB or RGBA.

        If it `turns`, its corners cannot be its own, so plain paper counts only near the shape.
        """
        layers = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32)
        paint, everywhere = np.broadcast_to(layers[:3], (3, *pixels.shape[:2])), layers[0] * 0 + 1
        alpha = layers[3] / 255 if len(layers) == 4 else everywhere
        shown = paint[:, alpha >= alpha.max() / 3]
        spread = np.ptp(shown, axis=1).max()
        if alpha.min() == 1 and spread > colour.PLAIN:
            paper, plain = colour.paper_of(paint)
            shape = np.abs(paint - paper[:, None, None]).max(axis=0) > spread / 3
            extent = _with_ring(shape) if turns and plain else everywhere
            return cls(paint, alpha, np.where(surroundings(shape), ASIDE * extent, extent))
        # A plain rectangle, too, shows only against what lies around it.
        box = ink_boxes(alpha[None] > 0).take(0)
        corner = np.maximum(box.corner - box.size.max() // 2, 0)
        (left, top), (right, bottom) = corner, box.end + box.size.max() // 2
        layers = np.array([*paint * alpha, alpha, everywhere])[:, top:bottom, left:right]
        layers = np.pad(layers, [(0, 0), (RING, RING), (RING, RING)])
        extent = np.maximum(layers[4], _with_ring(layers[3] > VISIBLE))
        pose = Pose.upright(corner - RING)
        return cls(layers[:3], layers[3], extent, pose, False, bool(spread < ONE_COLOUR))

    @classmethod
    def whole(cls, levels: Array) -> Template:
        """Take a picture in grey, of which all counts."""
        paint = np.broadcast_to(levels.astype(np.float32), (3, *levels.shape))
        return cls(paint, *np.ones((2, *levels.shape), np.float32))

    @classmethod
    def stack(cls, templates: Sequence[Template], shape: Shape) -> Template:
        """Return templates of one `kind` as a batch, each padded at its right and its foot."""
        layers = np.zeros((len(templates), 5, *shape), np.float32)
        for layer, each in zip(layers, templates, strict=True):
            own = layer[:, : each.shape[0], : each.shape[1]]
            own[:3], own[3], own[4] = each[:3]
        pose = Pose.join(each.pose for each in templates)
        return cls(layers[:, :3], layers[:, 3], layers[:, 4], pose, *templates[0].kind)

    def take(self, rows: Array) -> Template:
        return Template(
            self.paint[rows], self.alpha[rows], self.extent[rows], self.pose[rows], *self.kind
        )

    @property
    def core(self) -> Array:
        """1 on what must be there wherever it lies. Only the judge's net weighs the rest."""
        return np.floor(self.extent)

    @property
    def outline(self) -> Array:
        """1 where a batch's own edges can show, and 0 where only the background's can."""
        own: Array = self.core if self.opaque else self.core * dilated(self.alpha > VISIBLE, 1)
        return own

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        return self.opaque, self.one_ink, self.any_ink

    @property
    def shape(self) -> Shape:
        return self.alpha.shape[-2], self.alpha.shape[-1]

    @property
    def box(self) -> Boxes:
        """Around all that is its own."""
        return ink_boxes((self.alpha * self.extent)[None] > VISIBLE).take(0)

    @property
    def middle(self) -> Array:
        """In the example."""
        return self.pose.apply(np.divide(self.shape[::-1], 2))

    @property
    def edges(self) -> Mask:
        """Its pixels that lie at a step of a good part of its contrast."""
        steps = local_range(np.array([*self.paint, 255 * self.alpha])).max(axis=0) * self.extent
        return np.asarray(steps >= steps.max() / 6)

    @property
    def is_bitmap(self) -> bool:
        """It is a transparent icon in its own several colours."""
        return not any(self.kind)

    @property
    def is_plain(self) -> bool:
        return self.one_ink and bool(self.alpha.sum() == self.box.size.prod())

    def scaled(self, scale: float, shift: float = 0) -> Template:
        """Return it as it would be drawn at this scale, and moved by `shift` of the new pixels."""
        if scale == 1 and not shift:
            return self
        size, extra = np.multiply(self.shape[::-1], scale), math.ceil(2 / scale)
        whole = np.maximum(size.round(), 1).astype(int) + 2 * (scale < 1 and not self.opaque)
        corner = ((size - whole) / 2 - shift) / scale
        box = *corner + extra, *corner + extra + whole / scale
        padded = extended(np.array([*self.paint, self.alpha, self.extent]), extra)
        smooth = Image.Resampling.HAMMING if scale < 1 else Image.Resampling.BILINEAR
        new = np.array([Image.fromarray(x).resize(whole.tolist(), smooth, box) for x in padded])
        pose = self.pose @ Pose.upright(corner, 1 / scale)
        extent = np.where(new[4] > 0.7, 1, np.float32(ASIDE) * (new[4] > 0.3))
        return Template(new[:3], new[3], extent, pose, *self.kind)

    def shrinkable(self) -> float:
        """Return by how much it can be shrunk before its finest marks are too thin to compare."""
        levels = (colour.luma(self.paint) if self.opaque else 255 * self.alpha)[None]
        zoom, most = 1.0, (math.sqrt(self.box.size.prod()) / PART) ** 0.75
        while self.opaque + self.one_ink and zoom < most:
            size = round(STROKE * zoom * 2**0.5)
            thin = np.maximum(closed(levels, size) - levels, levels + closed(-levels, size))
            edges = np.abs(np.diff(levels)).sum() + np.abs(np.diff(levels, axis=1)).sum()
            if np.count_nonzero(thin > np.ptp(levels) / 3) > FINE * size * edges / np.ptp(levels):
                break
            zoom = min(zoom * 2**0.5, most)
        return zoom

    def padded(self, margin: int) -> Template:
        """Return it amid so many pixels of which it says nothing."""
        layers = extended(np.array([*self.paint, self.alpha]), margin)
        pose = self.pose @ Pose.upright((-margin, -margin))
        return Template(layers[:3], layers[3], np.pad(self.extent, margin), pose, *self.kind)


def _with_ring(shape: Mask) -> Array:
    """Add to a shape its hollows, and a ring that grows with its size."""
    solid = flanked(shape, 0) | flanked(shape, 1)
    return dilated(solid[None], max(RING, max(shape.shape) // 20)).astype(np.float32).squeeze(0)
