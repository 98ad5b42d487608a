"""What lies under a template in a picture, at the template's own size."""

import math

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask, Shape
from nnrecall.image.filters import dilated
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.judge.net import AROUND, MARGIN

SLACK = 3  # of the template's pixels, by which alignment may move it
ALIASED = 1.1  # pixels of the picture to one of the template, from which one sample is too few


class Window:
    """The part of a picture around one place. It takes bytes of grey or RGB, and the pose there
    of a frame with this shape. Beyond the picture its border goes on, but is not `shown`."""

    def __init__(self, picture: Array, known: Mask | None, pose: Array, shape: Shape) -> None:
        (xx, xy, x), (yx, yy, y), _ = pose.tolist()
        (height, width), self._size = shape, shape[::-1]
        step = min(math.hypot(xx, yx), math.hypot(xy, yy))
        x, y = x + (xx * width + xy * height) / 2, y + (yx * width + yy * height) / 2
        across = (abs(xx) * width + abs(xy) * height) / 2 + SLACK * step
        down = (abs(yx) * width + abs(yy) * height) / 2 + SLACK * step
        left, top = math.floor(x - across), math.floor(y - down)
        right, bottom = math.ceil(x + across), math.ceil(y + down)
        if left >= 0 <= top and bottom <= len(picture) and right <= picture.shape[1]:
            part = picture[top:bottom, left:right]
            shown = None if known is None else known[top:bottom, left:right]
        else:
            rows, columns = np.arange(top, bottom), np.arange(left, right)
            part = picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
            shown = np.outer(
                *(
                    x.clip(0, n - 1) == x
                    for x, n in zip((rows, columns), picture.shape, strict=False)
                )
            )
            if known is not None:
                shown &= known.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        self._pixels, self._shown = Image.fromarray(part), None
        if shown is not None:
            self._shown = Image.fromarray(shown * np.uint8(255))
        self._fine = 2 if step > ALIASED else 1
        if step > self._fine * ALIASED:
            size = [max(round(side * self._fine / step), 1) for side in self._pixels.size]
            self._pixels = self._pixels.resize(size, Image.Resampling.HAMMING)
            self._shown = self._shown and self._shown.resize(size, Image.Resampling.BOX)
        across, down = self._pixels.width / (right - left), self._pixels.height / (bottom - top)
        self._inward = np.array([[across, 0, -left * across], [0, down, -top * down]])
        self._grey = self._pixels.convert("L")

    def levels(self, pose: Array) -> Array:
        return self._view(self._grey, pose, Image.Resampling.BILINEAR)

    def colours(self, pose: Array) -> Array:
        """Return (3, height, width)."""
        seen = self._view(self._pixels, pose, Image.Resampling.BICUBIC)
        return seen.transpose(2, 0, 1) if seen.ndim == 3 else np.array([seen] * 3)

    def shown(self, pose: Array) -> Array | bool:
        return not self._shown or self._view(self._shown, pose, Image.Resampling.NEAREST) > 230

    def _view(self, image: Image.Image, pose: Array, smooth: Image.Resampling) -> Array:
        """Where the picture is finer, take the mean over each pixel's area, as a renderer does."""
        matrix = (self._inward @ pose / (self._fine, self._fine, 1)).ravel().tolist()
        if matrix[:2] == matrix[4:2:-1] == [1, 0] and not (matrix[2] % 1 or matrix[5] % 1):
            smooth = Image.Resampling.NEAREST  # which is the same, and far faster
        size = self._fine * self._size[0], self._fine * self._size[1]
        seen = image.transform(size, Image.Transform.AFFINE, matrix, smooth)
        return np.asarray(seen.reduce(2) if self._fine > 1 else seen)


def windows_under(
    templates: Template, picture: Array, frames: Pose, known: Mask | None
) -> tuple[list[Window], Array]:
    """Return a window for each of a batch of templates, and the weights of their `Pair`."""
    windows = [Window(picture, known, each, templates.shape) for each in frames.matrix]
    own = templates.extent > 0
    weights = np.where(own, np.float32(1), np.float32(AROUND) * dilated(own, MARGIN))
    for row, window, frame in zip(weights, windows, frames.matrix, strict=True):
        row *= window.shown(frame)
    return windows, weights
