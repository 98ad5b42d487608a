"""Whether a picture shows its examples in about their own colours and contrast."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.colour import luma, to_ycc
from nnrecall.image.filters import box_means, local_range
from nnrecall.image.observation import SMOOTH, Making
from nnrecall.match.judge.net import mean
from nnrecall.match.judge.overlay import Overlay
from nnrecall.match.judge.registration import slopes

# What is allowed on a screen, and under a lamp. Other hinting and other scales move the contrast
# by up to a sixth; a disabled control has two thirds of its own, or less.
CONTRAST = np.log([1.3, 2.6])
LOCAL_CONTRAST = np.log([1.6, 8])
SHADE = np.array([30, 255])  # levels
AS_DRAWN = np.log(1.15)  # the local contrast where a screen has drawn the very same pixels
VEILS = {0: 1.08, 255: 1.18}  # a bare dialog takes a tenth of the light; a hovered row adds as much
RESAMPLING = 1.1  # by so much it can make a striped row fit better than a veil
REDRAWN = 0.004  # one less the mean cosine between two pictures' slopes: other hinting has more
TINT = 30  # levels, and twice that under a lamp, or where `spots` has a closer look
GRAINY = 0.3  # of the small steps
WORD = 15  # pixels
MARKED = 0.6  # of the busiest such window's slopes: a thin border may be drawn otherwise
NOTICED, EDGE = (4, 12), 20  # levels: beside an exact copy, and any other
TINT_NOTICED = 0.38  # of that, for a tint, which is measured over more pixels
INEXACT = 0.01  # of its edges, by which a copy is off once it has been resampled
RIPPLED, DULLED = (0.5, 0.62), (0, 8)  # after resampling and after JPEG; levels of tint then
BLEEDS = 33  # levels of an edge in colour, beside which twice that tint is allowed
SOFTEST, UNEVEN = 0.07, 4.5


def is_grainy(overlay: Overlay) -> Mask:
    """Tell the places where few of the small steps, across and down, are 0."""
    levels = luma(overlay.seen)
    steps = [np.abs(np.diff(levels, axis=axis)) for axis in (1, 2)]
    shares: Array = np.min([mean(1.0 * (x > 0.75), 1.0 * (x <= SMOOTH)).ravel() for x in steps], 0)
    return shares > GRAINY


def change(overlay: Overlay, by_lamp: Mask, making: Making) -> Array:
    """Return how far each one's colours have changed, as a share of what is allowed."""
    pair, kind = overlay.pair, by_lamp.astype(int)
    core = overlay.templates.core
    own, trust = pair.own * overlay.templates.alpha * core, pair.trust * core
    expected, seen = (box_means(luma(each), 3) for each in (overlay.shaded, overlay.seen))
    x, y = (each - mean(each, trust) for each in (expected, seen))
    gain = np.sqrt((mean(y * y, trust) + 1) / (mean(x * x, trust) + 1)) * np.sign(pair.gain)
    drawn, shown = (box_means(np.abs(slopes(each)).sum(axis=0) * own, WORD) for each in (x, y))
    marked = drawn > MARKED * drawn.max(axis=(1, 2), keepdims=True)
    faded = np.where(marked, drawn / (shown + 0.1), 1).max(axis=(1, 2))
    same = making.lossless and _turned(overlay) < REDRAWN
    hues = [
        box_means((x - luma(x)[:, None]) * own[:, None], 5) for x in (overlay.shaded, overlay.seen)
    ]
    # A colour's edge may slide by a pixel, and compression blurs it.
    tint = np.abs(hues[0] - hues[1]) - np.maximum(*map(local_range, hues)) / 2
    shares = (
        np.abs(np.log(np.maximum(gain.ravel(), 1e-3))) / CONTRAST[kind],
        np.log(np.maximum(faded, 1)) / np.where(same, AS_DRAWN, LOCAL_CONTRAST[kind]),
        _veil(overlay, making.level) * ~by_lamp,
        np.abs(mean(seen - expected, trust * own)).ravel() / SHADE[kind],
        tint.max(axis=(1, 2, 3)) / (TINT * (1 + (by_lamp | overlay.templates.is_bitmap))),
    )
    # On a screen, grey means disabled. Elsewhere, an opaque glyph is a silhouette to go by.
    exempt = overlay.templates.any_ink & (by_lamp | (not overlay.templates.opaque))
    worst: Array = np.max(shares, axis=0) * ~exempt
    return worst


def _turned(overlay: Overlay) -> Array:
    """Return how far the edges' directions differ, which no change of contrast moves."""
    drawn, shown = slopes(overlay.pair.expected), slopes(overlay.pair.seen)
    lengths = np.hypot(*drawn) * np.hypot(*shown) + 1e-6
    return mean(1 - (drawn * shown).sum(axis=0) / lengths, overlay.agreement[1]).ravel()


def _veil(overlay: Overlay, level: float) -> Array:
    """Return how far a black or a white backdrop has dimmed each, as a share of what is allowed.

    Unlike a striped row, that dims ink and paper alike, and most of the picture with them.
    """
    greys = [luma(each) for each in (overlay.expected, overlay.shaded, overlay.seen)]
    own = overlay.pair.own * overlay.templates.core
    flat, dimmed = own / (1 + local_range(greys[0])) ** 2, np.zeros(len(own))
    for veil, allowed in VEILS.items():
        expected, shaded, seen = (abs(each - veil) for each in greys)
        share = (mean(seen, flat) + 0.5) / (mean(expected, flat) + 0.5)
        veiled, striped = (mean((seen - x) ** 2, own) ** 0.5 for x in (share * expected, shaded))
        is_veiled = (veiled < RESAMPLING * striped + 1) & (abs(level - veil) <= 255 * share + 2)
        dimmed = np.maximum(dimmed, -(np.log(share) * is_veiled).ravel() / np.log(allowed))
    return dimmed


def spots(overlay: Overlay, ripple: float) -> Array:
    """Return how far each pixel is off, as a share of what resampling and compression explain.

    An icon of several colours is a bitmap. A screen does not draw it anew, so its copy is off
    evenly, in step with its edges, and a spot that is off by far more is another icon's.
    """
    own, apart = overlay.pair.own, to_ycc(overlay.seen - overlay.expected)
    solid, off = own * overlay.templates.alpha**2, np.abs(apart[:, 0])
    edges = local_range(overlay.expected).max(axis=1) + EDGE
    usual = np.minimum(mean(off, solid) / mean(edges, solid), SOFTEST)
    noticed = np.interp(usual, (0, INEXACT), NOTICED)
    allowed = noticed + UNEVEN * usual * box_means(edges, 3)
    # A blur moves colour only across an edge in colour, however sharp the greys are there.
    tint = np.linalg.norm(box_means(apart[:, 1:] * own[:, None], 5), axis=1)
    bleeding = np.linalg.norm(box_means(local_range(to_ycc(overlay.expected)[:, 1:]), 7), axis=1)
    tint /= (TINT_NOTICED * noticed + np.interp(ripple, RIPPLED, DULLED)) * (1 + bleeding / BLEEDS)
    shares: Array = np.maximum(box_means(off * own, 3) / allowed, tint)
    return shares
