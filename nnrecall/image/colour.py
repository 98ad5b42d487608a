"""Colour: brightness and chroma, and what a picture's paper looks like."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Mask
from nnrecall.image.filters import border, box_means, local_range

# As in JPEG, which keeps the first channel sharp and blurs the other two.
_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], dtype=np.float32
)
_RGB = np.linalg.inv(_YCC)
_HUES = np.array([[1, 0], [0.707, 0.707], [0, 1], [-0.707, 0.707]], dtype=np.float32)
_SHARES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
TINTED = 16  # chroma; paper and pencil have less
PLAIN = 10  # levels by which plain paper may vary
PURE = 6  # levels from white or black
FLAT, DARK = 0.15, 0.75  # shares of the ink, which tell a plain shade from an edge
SHADED = 0.03  # of the ink: a drawing has less in such shades
MOSTLY = 0.7  # of the border


def channels(rgb: Array) -> Array:
    """Turn (..., height, width, 3) into brightness and chroma: (..., 3, height, width)."""
    *batch, height, width, _ = rgb.shape
    flat = rgb.reshape(*batch, height * width, 3).astype(np.float32)
    return np.asarray(_YCC @ flat.swapaxes(-1, -2)).reshape(*batch, 3, height, width)


def luma(rgb: Array) -> Array:
    """Turn (..., 3, height, width) into brightness."""
    red, green, blue = np.moveaxis(rgb, -3, 0)
    levels: Array = _YCC[0, 0] * red + _YCC[0, 1] * green + _YCC[0, 2] * blue
    return levels


def to_ycc(planes: Array, back: bool = False) -> Array:
    """Turn (pictures, 3, ...) from RGB into brightness and chroma, or `back`. Grey stays."""
    if planes.shape[1] == 1:
        return planes
    mixed: Array = (_RGB if back else _YCC) @ planes.reshape(len(planes), 3, -1)
    return mixed.reshape(planes.shape)


def perceived(rgb: Array) -> Array:
    """Turn (pictures, 3, height, width) into brightness and blurred chroma, as JPEG keeps them."""
    planes = to_ycc(rgb)
    planes[..., 1:, :, :] = box_means(planes[..., 1:, :, :], 3)
    return planes


def brightness(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def chroma(colours: Array) -> Array:
    """Return how far `channels`, in the first axis, are from grey."""
    return np.sqrt(np.square(colours[1:]).sum(axis=0))


def has_colour(pixels: Array) -> bool:
    """Say whether more than a trace of an RGB or RGBA picture is coloured."""
    some = pixels[:: -(-len(pixels) // 256), :: -(-pixels.shape[1] // 256)]
    tinted: Mask = chroma(channels(some[..., :3])) > TINTED
    shown = tinted if some.shape[2] == 3 else tinted & (some[..., 3] > 127)
    return bool(np.count_nonzero(shown) > 2)


def on_paper(pixels: Array) -> Array:
    """Return RGB. A picture with transparency is laid on white, unless it is all but white."""
    if pixels.shape[2] == 3:
        return pixels
    shown = pixels[pixels[..., 3] > 0, :3]
    page = Image.new("RGBA", pixels.shape[1::-1], "black" if (shown > 252).all() else "white")
    return np.asarray(Image.alpha_composite(page, Image.fromarray(pixels)).convert("RGB"))


def paper_of(colours: Array) -> tuple[Array, bool]:
    """Return the usual colour of a picture's border, and whether most of that is plain."""
    edge = border(colours)
    paper = np.sort(edge, axis=1)[:, edge.shape[1] // 2]
    return paper, bool(np.mean(np.abs(edge - paper[:, None]).max(axis=0) <= PLAIN) > MOSTLY)


def is_ink_on_paper(pixels: Array) -> bool:
    """Say whether RGB or RGBA pixels are one ink, with no shades, on plain white or black."""
    if pixels.shape[2] == 4 and pixels[..., 3].min() < 255:
        return False
    colours = channels(pixels[..., :3])
    paper, plain = paper_of(colours)
    apart = np.abs(colours - paper[:, None, None]).max(axis=0)
    if (
        not plain
        or chroma(paper) > PURE
        or PURE < paper[0] < 255 - PURE
        or apart.max() <= 2 * PLAIN
    ):
        return False
    share = apart / apart.max()
    shaded = (local_range(share) < FLAT) & (share > FLAT) & (share < DARK)
    return bool(shaded.sum() < SHADED * share.sum())


class Palette(NamedTuple):
    """The colours of a picture, wherever they lie: quantiles of its chroma along four hues."""

    of_ink: Array
    of_all: Array
    tinted_paper: bool

    @classmethod
    def of(cls, rgb: Array, known: Mask | None = None) -> Palette:
        some = np.s_[:: -(-len(rgb) // 64), :: -(-rgb.shape[1] // 64)]
        colours = channels(rgb[some])
        paper, plain = paper_of(colours)
        seen = colours.reshape(3, -1) if known is None else colours[:, known[some]]
        seen = seen if seen.size else paper[:, None]
        apart = np.abs(seen - paper[:, None]).max(axis=0)
        along = _HUES @ seen[1:]
        ink = along[:, apart >= np.quantile(apart, 0.98) / 3]  # not its soft edge
        ranked = (np.sort(each)[:, (_SHARES * each.shape[1]).astype(int)] for each in (ink, along))
        return cls(next(ranked), next(ranked), bool(chroma(paper) > TINTED) or not plain)

    def distance(self, seen: Palette) -> float:
        """Colourless paper is only background, but coloured paper is a part of the picture."""
        apart = self.of_all - seen.of_all if self.tinted_paper else self.of_ink - seen.of_ink
        return float(np.abs(apart).mean(axis=1).max())


def background_range(near: Array, far: Array, black: Array | float) -> tuple[Array, Array]:
    """Return the least and the most that may lie behind icons, from the pixels around each.

    All are (icons, channels, pixels), as `to_ycc` gives them. Text can end anywhere, so what is
    `near` tells the brightness. A colour must go on `far`, or it may be a larger icon's.
    """
    ends = []
    for extreme in np.minimum, np.maximum:
        ends.append(extreme(extreme.reduce(far, axis=2, keepdims=True), black))
        ends[-1][:, 0] = extreme.reduce(near[:, 0], axis=1, keepdims=True)
    return ends[0], ends[1]
