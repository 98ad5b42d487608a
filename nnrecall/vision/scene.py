"""A picture in which things are looked for, at several sizes."""

from functools import cache, cached_property

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Shape
from nnrecall.vision import colour
from nnrecall.vision.filters import border, dilated
from nnrecall.vision.pose import Pose
from nnrecall.vision.probes import STRONG, Edges

FURTHER_OUT = 1, 3, 6, 9  # pixels; text that runs under a frame is bound to cross one of these
ROWS = 24  # of a picture tell how much it ripples

RANK = 0.6  # of the steps beside edges are smaller than the ripple


class Scene:
    """Holds 8-bit RGB or grey pixels. A `zoom` is a power of two by which they are shrunk."""

    def __init__(self, pixels: Array, reach: int) -> None:
        self.shape: Shape = pixels.shape[0], pixels.shape[1]
        self._pixels, self._reach = {1: np.ascontiguousarray(pixels)}, reach
        self._edges: dict[tuple[int, int | None], Edges] = {}

    def pixels(self, zoom: int) -> Array:
        if zoom not in self._pixels:
            self._pixels[zoom] = np.asarray(Image.fromarray(self.pixels(zoom // 2)).reduce(2))
        return self._pixels[zoom]

    def edges(self, zoom: int, channel: int | None) -> Edges:
        """Return those of one channel of RGB, or of the brightness."""
        pixels = self.pixels(zoom)
        channel = channel if pixels.ndim == 3 else None
        if (zoom, channel) not in self._edges:
            levels = colour.brightness(pixels) if channel is None else pixels[..., channel]
            self._edges[zoom, channel] = Edges(levels, self._reach)
        return self._edges[zoom, channel]

    @cached_property
    def ripple(self) -> float:
        """The usual step between pixels a little way from an edge: 0 in a clean screenshot."""
        rows = colour.brightness(self.pixels(1)[:: -(-self.shape[0] // ROWS)])
        steps = np.abs(np.diff(rows.astype(np.int16)))
        edges = (steps > STRONG)[:, None]
        beside = steps[(dilated(edges, 4) & ~dilated(edges, 1))[:, 0]]
        return float(np.sort(beside)[int(RANK * len(beside))]) if len(beside) else np.inf

    def views(self, poses: Pose, shape: Shape, zoom: int = 1) -> Array:
        """Return the `channels` under a frame in each pose. The border goes on outside."""
        pixels, poses = self.pixels(zoom), Pose.upright(scale=1 / zoom) @ poses
        y, x = (np.arange(side, dtype=np.float32) + 0.5 for side in shape)
        if poses.equals(Pose.upright(poses.corner.round())).all():
            left, top = poses.corner.T[..., None, None]
            seen = colour.gathered(pixels, left + x - 0.5, top + y[:, None] - 0.5)
        else:
            matrix = poses.matrix.astype(np.float32)[..., None, None]
            across, down = (
                row[:, 0] * x + row[:, 1] * y[:, None] + row[:, 2] - 0.5
                for row in matrix.swapaxes(0, 1)[:2]
            )
            left, top = np.floor(across), np.floor(down)
            right, low = (across - left)[..., None], (down - top)[..., None]
            upper, lower = (
                colour.gathered(pixels, left, row) * (1 - right)
                + colour.gathered(pixels, left + 1, row) * right
                for row in (top, top + 1)
            )
            seen = upper * (1 - low) + lower * low
        return colour.channels(seen)

    def surroundings(self, poses: Pose, shape: Shape, zoom: int = 1) -> Array:
        """Return the `channels` of pixels further out around each frame, as one row."""
        points = _outlines(shape) @ poses.matrix[:, :2].swapaxes(1, 2).astype(np.float32) / zoom
        x, y = np.moveaxis(points[:, None], -1, 0)
        return colour.channels(colour.gathered(self.pixels(zoom), x, y))


@cache
def _outlines(shape: Shape) -> Array:
    """Return rows of (x, y, 1) for the pixels of rectangles around a frame."""
    grids = (np.mgrid[-out : shape[1] + out, -out : shape[0] + out] for out in FURTHER_OUT)
    x, y = np.hstack([border(each) for each in grids]) + 0.5
    return np.column_stack([x, y, np.ones_like(x)]).astype(np.float32)
