"""A picture in which things are looked for, at several sizes."""

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Shape
from nnrecall.image import colour
from nnrecall.match.propose.sliding.votes import Edges


class Scene:
    """Holds bytes of RGB or grey. A `zoom` is a power of two by which they are shrunk."""

    def __init__(self, pixels: Array, reach: int, lossless: bool = False) -> None:
        self.pixels, self._reach, self.lossless = pixels, reach, lossless
        self.shape: Shape = pixels.shape[0], pixels.shape[1]
        self._levels: dict[tuple[int, int | None], Array] = {}
        self._edges: dict[tuple[int, int | None], Edges] = {}

    def levels(self, zoom: int, channel: int | None) -> Array:
        """Return one channel of RGB, or the brightness."""
        key = zoom, channel if self.pixels.ndim == 3 else None
        if key not in self._levels:
            if zoom > 1:
                levels = np.asarray(Image.fromarray(self.levels(zoom // 2, channel)).reduce(2))
            else:
                levels = (
                    colour.brightness(self.pixels) if key[1] is None else self.pixels[..., key[1]]
                )
            self._levels[key] = np.ascontiguousarray(levels)
        return self._levels[key]

    def edges(self, zoom: int, channel: int | None) -> Edges:
        key = zoom, channel if self.pixels.ndim == 3 else None
        if key not in self._edges:
            self._edges[key] = Edges(self.levels(*key), self._reach)
        return self._edges[key]
