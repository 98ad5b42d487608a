"""The ways in which a picture may hold text: in several inks, on several papers, with a shadow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.image.components import Components, stretches
from nnrecall.image.coverage import ink_layers, stretch
from nnrecall.image.filters import border, closed, flanked, running
from nnrecall.text.underlines import Rule, without_rules

FLAT = 6  # levels within which pixels are of one colour
PAPER = 0.25  # of a picture has one colour, unless it is a photograph
FAINTEST = 16  # levels; nothing fainter is made into full ink
RINGING = 0.2  # of the strongest ink nearby; compression leaves less
PANEL = 0.45  # of its box has a panel's own colour
WIDE = 1.2  # times its height: no glyph is such a box
PANEL_DEPTH = 4  # panels within panels
SAMPLES = 4096
STROKE, TALLEST_GAUGE = 7, 100  # pixels
ENCLOSED = 0.8  # of a panel's border must stand out


class InkLayer(NamedTuple):
    """One guess at how much of each pixel is covered by glyphs, from 0 to 255."""

    ink: Array
    visible: Array | None
    """How far each pixel is from its paper, in any colour. None if the paper is not plain."""
    evened: bool = False
    """Each stroke is at full strength, so the font must be `evened` too."""
    rimmed: bool = False
    """The glyphs may have a shadow or an outline that is left out."""
    rule: Rule | None = None
    """An underline was taken out, so the font must lose those rows too."""


def layers(grey: Grey, colours: Array | None, threshold: int | None) -> Iterator[InkLayer]:
    """Yield the guesses from the plainest on. Each is worked out only when it is asked for."""
    by_brightness = ink_layers(grey, threshold)
    if threshold is not None or (colours is None and grey.dtype != np.uint8):
        yield from (InkLayer(ink, None) for ink in by_brightness)
        return
    planes = grey[None] if colours is None else _on(colours, "white")
    paper = _paper(planes)
    visible = None if paper is None else _apart(planes, paper)
    if (ink := next(by_brightness, None)) is not None:
        yield InkLayer(ink, visible)
        if found := without_rules(ink):
            rest = None if visible is None else visible * (found[0] >= ink)
            yield InkLayer(found[0], rest, rule=found[1])
    yield from _off_changing_paper(grey.astype(np.uint8))
    if paper is not None and visible is not None and visible.max() >= FAINTEST:
        apart = _off_panels(planes, visible, PANEL_DEPTH)
        yield InkLayer(evened(apart), apart, evened=True)
        if colours is not None and colours.shape[2] == 4:  # a light glyph in a dark outline
            on_black = _apart(_on(colours, "black"), np.zeros(3, np.uint8))
            yield InkLayer(stretch(on_black, 0, on_black.max()), visible, rimmed=True)
        yield from (
            InkLayer(each, visible, rimmed=True) for each in _one_of_two(planes, paper, visible)
        )
    yield from (InkLayer(ink, None) for ink in by_brightness)


def evened(ink: Array) -> Array:
    """Divide each pixel by the strongest beside it, so that strokes of all colours are alike."""
    beside, nearby = (running(np.maximum, ink[None], side)[0] for side in (3, 9))
    full = np.maximum(beside, np.maximum(RINGING * nearby.astype(np.float32), FAINTEST))
    return np.asarray((ink * (255 / full)).round().astype(np.uint8) * (beside >= full / 2))


def _off_changing_paper(grey: Grey) -> Iterator[InkLayer]:
    """Yield dark ink and light ink, on paper that changes as that of a gauge does.

    The paper is what is left once every stroke is painted over. Nothing comes if it is all alike.
    """
    for levels in (grey, 255 - grey) if len(grey) <= TALLEST_GAUGE else ():
        paper = closed(levels[None], STROKE)
        if FAINTEST < np.ptp(paper) < np.ptp(levels):
            shares = (paper[0] - levels) / np.maximum(paper[0] - levels.min(), FAINTEST)
            opposite = closed(255 - paper, 2 * STROKE) - (255 - paper)  # text in the other ink
            yield InkLayer(np.rint(255 * shares).astype(np.uint8), opposite[0])


def _on(colours: Array, paper: str) -> Array:
    """Return planes of red, green and blue."""
    image = Image.fromarray(colours)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, paper), image)
    return np.array(image.split()[:3])


def _paper(planes: Array) -> Array | None:
    """Return the commonest colour, if it is common enough."""
    flat = planes.reshape(len(planes), -1)
    some = flat[:, :: 1 + flat.shape[1] // SAMPLES | 1]
    codes = np.sort(256 ** np.arange(len(planes)) @ some)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    code = codes[starts[np.diff(starts, append=len(codes)).argmax()]]
    paper = (code >> 8 * np.arange(len(planes))).astype(np.uint8)
    return paper if np.mean(_apart(some[:, None], paper) <= FLAT) >= PAPER else None


def _apart(planes: Array, colour: Array) -> Array:
    """Return the mean distance over the planes, which grows evenly with the coverage of any ink."""
    colour = colour[:, None, None]
    apart = np.maximum(planes, colour) - np.minimum(planes, colour)
    return (
        apart[0] if len(apart) == 1 else (apart.sum(axis=0, dtype=np.uint16) // 3).astype(np.uint8)
    )


def _off_panels(planes: Array, apart: Array, depth: int) -> Array:
    """Measure what lies on a panel, such as a selected row or a button, from the panel's colour."""
    parts, apart = Components(apart > FLAT / 3), apart.copy()
    boxes = parts.boxes
    filled = (parts.area > PANEL * boxes.width * boxes.height) & (
        boxes.size.min(axis=1, initial=99) > 6
    )
    for box in np.transpose(boxes.take(filled & bool(depth))).tolist():
        rows, columns = _body(apart, *box)
        inner, outer = planes[:, rows, columns], apart[rows, columns]
        if np.mean(border(outer[None]) > FLAT / 3) < ENCLOSED or (paper := _paper(inner)) is None:
            continue
        if np.mean((_apart(inner, paper) <= FLAT) & (outer > FLAT / 3)) < PANEL:
            continue
        within = _off_panels(inner, _apart(inner, paper), depth - 1) * _hull(outer > FLAT / 3)
        within[[0, -1]] = within[:, [0, -1]] = 0  # its frame
        if _is_panel(outer, within):
            outer[:] = within
    return apart


def _body(apart: Array, left: int, top: int, right: int, bottom: int) -> tuple[slice, slice]:
    """Leave out of a wide box what only touches it, as a descender from the row above does."""
    starts, stops = stretches(np.mean(apart[top:bottom, left:right] > FLAT / 3, axis=1) >= PANEL)
    if len(starts) and right - left > WIDE * (bottom - top):
        longest = (stops - starts).argmax()
        top, bottom = top + starts[longest], top + stops[longest]
    return slice(top, bottom), slice(left, right)


def _hull(pixels: Mask) -> Mask:
    """Return what lies between set pixels in its row and in its column, less a soft rim."""
    inside = flanked(pixels, 0) & flanked(pixels, 1)
    return np.asarray(running(np.minimum, inside[None], 3)[0])


def _is_panel(outer: Array, within: Array) -> bool:
    """Tell a panel from a square 0, which is narrow and has mere paper in its hole."""
    written = within > max(within.max() // 2, FAINTEST)
    if not written.any():
        return bool(outer.max() < 4 * FAINTEST)
    return outer.shape[1] > WIDE * len(outer) or bool(outer[written].min() > FAINTEST)


def _one_of_two(planes: Array, paper: Array, apart: Array) -> Iterator[Array]:
    """Where there are two inks, yield each by itself: the other may be its shadow or outline."""
    offsets = planes.astype(np.float32) - paper[:, None, None]
    first = offsets.reshape(len(planes), -1)[:, apart.argmax()]
    along = np.tensordot(first / (first @ first), offsets, 1)
    rest = np.abs(offsets - along.clip(0) * first[:, None, None]).mean(axis=0)
    if rest.max() >= FAINTEST / 2:
        second = offsets.reshape(len(planes), -1)[:, rest.argmax()]
        for ink in first, second:
            shares = np.tensordot(ink / (ink @ ink), offsets, 1)
            yield (255 * shares.clip(0, 1)).round().astype(np.uint8)
