"""The U-Net that tells ink from stains, and the planes in which it is shown a page."""

from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, median
from nnrecall.image.filters import box_means, closed, running
from nnrecall.nets.convolution import Layer, Net

CELL = 3  # pixels a side, which become the channels of one place
BLOCK = 8 * CELL  # the net halves a page three times
PIXELS = CELL * CELL
WIDEST_STROKE = 15  # cells; a wider mark is at first taken for darker paper
FLARE = 20  # grey levels that are added to the paper's, so that black paper divides nothing by 0
FAINTEST = 0.08  # the least darkness that counts as the page's ink

_HALVED = 2, 2
LAYERS = (
    Layer(32),
    Layer(48, stride=_HALVED),
    Layer(48),
    Layer(64, stride=_HALVED),
    Layer(64),
    Layer(80, stride=_HALVED),
    Layer(80),
    Layer(80),
    Layer(64, rises=True),
    Layer(48, rises=True),
    Layer(32, rises=True),
)
NET = Net("scan", PIXELS + 7, LAYERS, PIXELS + 1)
"""For each cell it gives the log odds that each pixel is ink, and that it lies in a picture."""


class Sheet(NamedTuple):
    """What is measured once on a whole page, so that each tile is seen in the light of all."""

    levels: Array
    """Bytes, with dark ink, padded to whole blocks: (height, width)."""
    colours: Array | None
    """The mean RGB of each cell."""
    paper: Array
    """The level of each cell without its strokes."""
    enclosure: Array
    """That level once the dark areas are filled that do not reach the edge of the page."""
    white: float
    """The level of the cleanest paper."""
    bare: float
    """The usual darkness of the paper, which its grain lifts above 0."""
    ink: float
    """The darkness of the strong ink, as a share of the paper's light."""
    tint: Array
    """The usual chroma."""
    two_level: bool

    @classmethod
    def of(cls, levels: Array, colours: Array | None = None) -> Self:
        """Measure bytes of grey, (height, width), and of RGB if the page has any colour."""
        two_level = not ((levels + np.uint8(1)) > 1).any()
        levels = _padded(levels)
        colours = None if colours is None else cell_means(_padded(colours))
        closing = closed(cell_means(levels)[None], WIDEST_STROKE)[0]
        paper = box_means(closing.astype(np.float32), 5)
        sample = levels[1::CELL, 1::CELL]
        bare = median(_darkness(sample[::2, ::2], paper[::2, ::2]))
        # Beside the edge of a page or a shadow, the darker side is no ink.
        sample = _darkness(sample, running(np.minimum, closing[None], 5)[0].astype(np.float32))
        # A mean weighted by the sixth power finds the ink, however little of the page it covers.
        marks = np.maximum(sample - bare, 0)
        weights = np.square(marks * marks * marks)
        ink = max(float(np.vdot(weights, marks) / (weights.sum() + 1e-12)), FAINTEST)
        tint = np.zeros(2) if colours is None else np.median(_chroma(colours[::4, ::4]), (0, 1))
        ranked = np.sort(paper[::4, ::4], axis=None)
        white = float(ranked[-1 - len(ranked) // 10])
        return cls(levels, colours, paper, _filled(closing), white, bare, ink, tint, two_level)

    def planes(self, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        """Return the net's input for these cells: (rows, columns, inputs)."""
        paper, white = self.paper[rows, columns], self.white + FLARE
        darkness = _darkness(in_cells(self.levels)[rows, columns], paper[..., None, None])
        planes = np.zeros((*paper.shape, NET.inputs), np.float32)
        strokes = (darkness.reshape(*paper.shape, PIXELS) - self.bare) * (2 / self.ink)
        planes[..., :PIXELS] = strokes.clip(-3, 5)
        if self.colours is not None:
            planes[..., -7:-5] = 2 * (_chroma(self.colours[rows, columns]) - self.tint)
        planes[..., -5] = 2 * np.maximum(1 - (paper + FLARE) / white, -0.5)
        planes[..., -4] = 2 * (self.enclosure[rows, columns] - paper) / white
        planes[..., -3:] = np.log(self.ink) / 2, 1 - white / 255, self.two_level
        return planes


def in_cells(pixels: Array) -> Array:
    """View (height, width) as (rows, columns, CELL, CELL)."""
    return pixels.reshape(len(pixels) // CELL, CELL, -1, CELL).swapaxes(1, 2)


def _darkness(levels: Array, paper: Array) -> Array:
    """Ink takes a share of whatever light the paper would give back."""
    darkness: Array = np.subtract(paper, levels, order="C")
    darkness /= paper + FLARE
    return darkness


def _chroma(colours: Array) -> Array:
    """Return red less green and blue less green, as shares of the light."""
    rgb = colours.astype(np.float32)
    light = (rgb[..., :1] + rgb[..., 1:2] + rgb[..., 2:]) / 3
    return (rgb[..., ::2] - rgb[..., 1:2]) / (light + 2 * FLARE)


def _filled(paper: Array) -> Array:
    """Return the least, over the four sides, of the lightest level on the way to that side."""
    filled = np.full_like(paper, 255)
    for turns in range(4):
        view = np.rot90(filled, turns)
        np.minimum(view, np.maximum.accumulate(np.rot90(paper, turns)), out=view)
    return filled


def _padded(pixels: Array) -> Array:
    extra = [(0, -side % BLOCK) for side in pixels.shape[:2]]
    return np.pad(pixels, extra + [(0, 0)] * (pixels.ndim - 2), mode="symmetric")


def cell_means(pixels: Array) -> Array:
    return np.asarray(Image.fromarray(pixels).reduce(CELL))
