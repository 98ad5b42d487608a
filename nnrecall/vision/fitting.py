"""How well templates account for the pixels under them, whatever the background.

All measures are in grey levels. For a template that may have any ink, they are scaled as if ink and
background were `CONTRAST` apart.
"""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.vision.filters import box_means, local_range
from nnrecall.vision.stacks import CHROMA_WEIGHT, Stack, covariance, laid_over, mean, total

CONTRAST = 160
LEAST_CONTRAST = 24  # a fainter shape is the grain of the background
SOFT, RESAMPLED = 0.06, 0.12  # of an edge's height: by this much, two drawings of it may differ
TURNED = 0.2  # the same for ink on paper, which is all edges
COMPRESSED = np.array([0.03, 0.3, 0.3])  # and each channel by this much more, where there is grain
RESAMPLED_GRAIN = 0.25
FINE_STEP = 12  # levels; a higher step between pixels is an edge, not grain
CHANCE = 200  # squared levels in all: a template that shows little more than this is not sure
TINY = 30  # opaque pixels: amid clutter, a template of so few must fit twice as well
FREEDOM = 3  # about so many pixels can be made to fit by the choice of a pose
HEMMED, BADGE = 0.25, 160  # the least share of its outline, and the most pixels
HIDDEN, ROUGHER = 10, 1.4  # on a canvas, the background may vary so much more than around it

TRACE = 0.01  # as good as nothing
SHARPEST, SOFTEST = -0.3, 1.3  # times a box filter's blur


class Fits(NamedTuple):
    """One entry for each template and pose."""

    usual: Array
    """The mean error in brightness."""
    worst: Array
    """That of the worst few pixels together."""
    tint: Array
    worst_tint: Array
    """The same two for chroma."""
    grain: Array
    """How rough the background is beside the template, which tells of noise and compression."""
    unlikeness: Array
    """The squared error as a share of the template's own variance."""
    error: Array
    """The sum of the squared errors."""
    area: Array


def fits(stack: Stack, seen: Array, around: Array, resampled: bool, searched: bool) -> Fits:
    """Compare templates with the `channels` under and around them, `searched` for or not."""
    seen, around = (each[:, : stack.paint.shape[1]] for each in (seen, around))
    expected, background, ink = laid_over(stack, seen)
    grain = _grain(stack, seen - expected, resampled, searched)
    expected = _softened(expected, seen, stack.weights, resampled)
    contrast = np.linalg.norm(ink - background, axis=1, keepdims=True)
    gain = CONTRAST / np.maximum(contrast, 1) if stack.kind.any_ink else np.float32(1)
    errors, weights = _errors(stack, seen, expected, background, ink, around)
    errors *= weights * gain
    squares, area = total(np.square(errors)), total(stack.own)
    error = squares[:, :1] + CHROMA_WEIGHT * squares[:, 1:].sum(axis=1, keepdims=True)
    clutter = np.abs(seen - expected).max(axis=1, keepdims=True) * stack.ring
    variance, core = covariance(expected, expected, stack.own), stack.own**5
    # A rough background excuses errors, but not that the template fails to show.
    strength = covariance(seen, expected, core) / covariance(expected, expected, core)
    doubted = squares[:, :1] + searched * _by_chance(error, grain, clutter, total(core))
    unlikeness = doubted / (area * variance * gain**2) + np.square(1 - strength)
    unlikeness += resampled * np.square(FREEDOM / area)

    soft = (TURNED if stack.kind.on_paper else RESAMPLED) if resampled else SOFT
    softness = np.full((*seen.shape[:2], 1, 1), soft, dtype=np.float32)
    softness += COMPRESSED[: seen.shape[1], None, None] * grain.clip(0, 1)
    errors = _beyond(errors, softness * local_range(expected) * gain)
    tints = np.linalg.norm(box_means(errors[:, 1:], 5), axis=1, keepdims=True)
    sharp = np.square(errors)  # without grain, chroma is as sharp as brightness
    sharp = sharp[:, :1] + sharp[:, 1:].sum(axis=1, keepdims=True) * (1 - grain).clip(0)
    sharp[searched & _is_badge(stack, clutter)] = CONTRAST**2
    faint = stack.kind.flat & (contrast < LEAST_CONTRAST)
    measures = Fits(
        usual=total(np.abs(errors[:, :1])) / area,
        worst=np.sqrt(box_means(sharp, 3).max(axis=(2, 3))),
        tint=total(tints) / area,
        worst_tint=tints.max(axis=(2, 3)),
        grain=grain * gain,
        unlikeness=np.where(faint, np.inf, unlikeness),
        error=error,
        area=area if stack.kind.on_paper else total(stack.alpha),
    )
    return Fits(*(each.ravel() for each in measures))


def _by_chance(error: Array, grain: Array, clutter: Array, opaque: Array) -> Array:
    """Return a further error, since somewhere a faint template or a tiny one is bound to fit."""
    cluttered = (clutter.max(axis=(2, 3), keepdims=True) / CONTRAST).clip(0, 1)
    return np.asarray(CHANCE * (1 + grain) + cluttered * (TINY / (opaque + 1)) ** 2 * error)


def _is_badge(stack: Stack, clutter: Array) -> Mask:
    """Tell a small template that lies on something else, of which it may be a part."""
    hemmed = mean(np.float32(1) * (clutter > LEAST_CONTRAST), stack.ring * stack.canvas)
    return np.asarray(hemmed > np.maximum(HEMMED, (total(stack.extent) / BADGE) ** 2)).ravel()


def _grain(stack: Stack, errors: Array, resampled: bool, searched: bool) -> Array:
    """Return the mean small step where the template is plain, most of all near its edges."""
    ranges, outline = local_range(stack.paint[:, :1]), local_range(stack.alpha)
    if resampled:  # which gives every edge a halo
        plain = (box_means(ranges + outline, 3) < TRACE).astype(np.float32)
    else:
        nearness = box_means(ranges * (outline == 0), 5) / FINE_STEP
        plain = stack.ring + nearness * (stack.alpha == 1) * (ranges == 0)
    if not searched:  # around the canvas lies only padding
        plain = plain * (stack.canvas + TRACE) + stack.canvas * (stack.alpha == 0)
    grains = []
    for axis in 2, 3:
        levels, where = errors[:, :1].swapaxes(axis, 3), plain.swapaxes(axis, 3)
        steps = np.abs(np.diff(levels))
        grains.append(mean(steps * (steps <= FINE_STEP), where[..., 1:] * where[..., :-1]))
    return np.mean(grains, axis=0) + resampled * RESAMPLED_GRAIN


def _softened(expected: Array, seen: Array, weights: Array, resampled: bool) -> Array:
    """Blur as much as the picture seems to be: its chroma by compression, and all by scaling."""
    softer = np.zeros_like(expected)
    softer[:, 1:] = box_means(expected[:, 1:], 5) - expected[:, 1:]
    if resampled:
        softer[:, :1] = box_means(expected[:, :1], 3) - expected[:, :1]
    share = total((seen - expected) * softer * weights) / (total(softer**2 * weights) + 1)
    return np.asarray(expected + softer * share.clip(SHARPEST, SOFTEST))


def _errors(
    stack: Stack, seen: Array, expected: Array, background: Array, ink: Array, around: Array
) -> tuple[Array, Array]:
    """Return the errors that the background does not explain, and how much each counts."""
    errors, ring = seen - expected, stack.ring
    if stack.kind.on_paper:
        return errors, stack.weights
    # Text and panels show at the canvas's edge and go on further out. A badge or a bar does not.
    at_edge = (np.abs(errors) * (1 - stack.canvas)).max(axis=(2, 3), keepdims=True)
    further = (
        side.max(axis=3, keepdims=True) for side in (background - around, around - background)
    )
    sinks, rises = (
        (1 - stack.alpha) * (HIDDEN + ROUGHER * each.clip(0, at_edge)) for each in further
    )
    errors = errors - np.minimum(np.maximum(errors, -sinks), rises)
    if not stack.kind.flat:
        return errors, stack.canvas
    # Anything may lie beside a flat shape but its own ink, which would make it another shape.
    contrast = np.linalg.norm(ink - background, axis=1, keepdims=True)
    like_ink = (1 - 3 * np.linalg.norm(seen - ink, axis=1, keepdims=True) / (contrast + 1)).clip(0)
    more_ink = stack.canvas * (stack.alpha == 0) * like_ink * contrast
    errors[:, :1] = np.where(
        ring,
        like_ink * contrast,
        np.where(more_ink > np.abs(errors[:, :1]), more_ink, errors[:, :1]),
    )
    return errors, np.maximum(stack.canvas, ring)


def _beyond(errors: Array, slack: Array) -> Array:
    return errors - np.minimum(np.maximum(errors, -slack), slack)
