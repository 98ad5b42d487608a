"""How well templates account for the pixels under them, whatever the background.

All measures are in grey levels. For a template that may have any ink, they are scaled as if ink and
background were `CONTRAST` apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, Shape
from nnrecall.vision.filters import box_means, local_range
from nnrecall.vision.pose import Pose
from nnrecall.vision.scene import Scene
from nnrecall.vision.templates import Kind, Template

CONTRAST = 160
LEAST_CONTRAST = 24  # a fainter shape is the grain of the background
SOFT, RESAMPLED = 0.06, 0.12  # of an edge's height: by this much, two drawings of it may differ
COMPRESSED = np.array([0.03, 0.3, 0.3])  # and each channel by this much more, where there is grain
RESAMPLED_GRAIN = 0.25
FINE_STEP = 12  # levels; a higher step between pixels is an edge, not grain
CHROMA_WEIGHT = 0.25
CHANCE = 200  # squared levels in all: a template that shows little more than this is not sure
HIDDEN, ROUGHER = 10, 1.2  # on a canvas, the background may vary so much more than around it
LEAST_VARIANCE = 25  # so that a plain pattern may be off by a level or two
BLURS = 3, 1, 1, 1  # of each refinement; blurred, edges draw each other from further off
LONGEST_STEP = 1.5  # pixels at the rim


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


class Stack(NamedTuple):
    """Templates of one kind in arrays of (templates, channels, height, width)."""

    paint: Array
    alpha: Array
    extent: Array
    canvas: Array
    kind: Kind

    @classmethod
    def of(cls, templates: Sequence[Template], shape: Shape) -> "Stack":
        layers = np.zeros((len(templates), len(templates[0].paint) + 3, *shape), dtype=np.float32)
        for layer, each in zip(layers, templates, strict=True):
            own = layer[:, : len(each.alpha), : each.alpha.shape[1]]
            own[:-3], own[-3:] = each.paint, (each.alpha, each.extent, each.canvas)
        return cls(layers[:, :-3], layers[:, -3:-2], layers[:, -2:-1], layers[:, -1:], each.kind)

    @property
    def shape(self) -> Shape:
        return self.alpha.shape[2], self.alpha.shape[3]

    @property
    def ring(self) -> Array:
        """1 for the background within the extent."""
        return np.asarray(self.extent * (self.alpha < 0.02))

    @property
    def weights(self) -> Array:
        """How much each pixel counts. A transparent one matches anything."""
        return self.extent if self.kind.on_paper else self.alpha

    @property
    def own(self) -> Array:
        """The pixels that show what it is. For one ink, those around it do too."""
        return self.extent if self.kind.flat else self.weights


def refined(stack: Stack, scene: Scene, poses: Pose, zoom: int, scales: Array, turn: bool) -> Pose:
    """Improve poses by the steps that help. Each keeps between the two `scales` of its row."""
    free = np.array([True, True, np.ptp(scales[0]) > 0, turn])  # x, y, scale and angle
    middle, weights = np.array(stack.shape[::-1]) / 2, stack.own

    def tried(poses: Pose) -> tuple[Array, ...]:
        seen = scene.views(poses, stack.shape, zoom)[:, : stack.paint.shape[1]]
        expected = _expected(stack, seen)[0]
        error = _mean(np.square(seen - expected), weights).sum(axis=1, keepdims=True)
        error /= _covariance(expected, expected, weights)
        return error.ravel(), poses.matrix, seen, expected

    best = tried(poses)
    for blur in BLURS:
        error, matrix, seen, expected = best
        change = _gauss_newton(box_means(seen, blur), box_means(expected, blur), weights, free)
        growth = np.clip(1 + change[:, 2], *scales.T / Pose(matrix).scale[:, 0])
        moved = Pose(matrix) @ Pose.upright(middle + change[:, :2], growth[:, None])
        trial = tried(moved @ Pose.turned(np.degrees(change[:, 3])) @ Pose.upright(-middle))
        better = trial[0] < error
        for kept, new in zip(best, trial, strict=True):
            kept[better] = new[better]
    return Pose(best[1])


def _gauss_newton(seen: Array, expected: Array, weights: Array, free: Mask) -> Array:
    """Return rows of changes in x, y, scale and angle, about the middle."""
    middle = np.array(seen.shape[2:]) / 2
    y, x = np.indices(seen.shape[2:], dtype=np.float32) + 0.5 - middle[:, None, None]
    down, across = np.gradient(expected, axis=(2, 3))
    moves = np.stack([across, down, across * x + down * y, across * y - down * x], axis=1)
    moves = moves[:, free].reshape(len(seen), free.sum(), -1).astype(np.float32)
    weighted = moves * np.broadcast_to(weights, seen.shape).reshape(len(seen), 1, -1)
    normal = weighted @ moves.swapaxes(1, 2)
    normal += np.eye(free.sum()) * (1 + 1e-3 * normal)
    change = np.zeros((len(seen), 4))
    pull = weighted @ (expected - seen).reshape(len(seen), -1, 1)
    change[:, free] = np.linalg.solve(normal, pull)[..., 0]
    limits = np.array([1, 1, 1 / middle.max(), 1 / middle.max()]) * LONGEST_STEP
    return change.clip(-limits, limits)


def fits(stack: Stack, seen: Array, resampled: bool, searched: bool) -> Fits:
    """Compare templates with the `channels` under them, in a picture that was `searched` or not."""
    seen = seen[:, : stack.paint.shape[1]]
    expected, background, ink = _expected(stack, seen)
    grain = _grain(stack, seen - expected, resampled, searched)
    expected = _softened(expected, seen, stack.weights, resampled)
    contrast = np.linalg.norm(ink - background, axis=1, keepdims=True)
    gain = CONTRAST / np.maximum(contrast, 1) if stack.kind.any_ink else np.float32(1)
    errors, weights = _errors(stack, seen, expected, background, ink)
    errors *= weights * gain
    squares, area = _sum(np.square(errors)), _sum(stack.own)
    error = squares[:, :1] + CHROMA_WEIGHT * squares[:, 1:].sum(axis=1, keepdims=True)
    # Somewhere in a large picture, a small and faint template fits by chance.
    doubted = squares[:, :1] + searched * CHANCE * (1 + np.square(grain))
    unlikeness = doubted / area / (_covariance(expected, expected, stack.own) * gain**2)
    # A rough background excuses errors, but not that the template fails to show.
    core = stack.own**5
    strength = _covariance(seen, expected, core) / _covariance(expected, expected, core)

    softness = np.full((*seen.shape[:2], 1, 1), RESAMPLED if resampled else SOFT, dtype=np.float32)
    softness += COMPRESSED[: seen.shape[1], None, None] * grain.clip(0, 1)
    errors = _beyond(errors, softness * local_range(expected) * gain)
    tints = np.linalg.norm(box_means(errors[:, 1:], 5), axis=1, keepdims=True)
    faint = stack.kind.flat & (contrast < LEAST_CONTRAST)
    measures = Fits(
        usual=_sum(np.abs(errors[:, :1])) / area,
        worst=np.sqrt(box_means(np.square(errors[:, :1]), 3).max(axis=(2, 3))),
        tint=_sum(tints) / area,
        worst_tint=tints.max(axis=(2, 3)),
        grain=grain * gain,
        unlikeness=np.where(faint, np.inf, unlikeness + np.square(1 - strength)),
        error=error,
        area=area if stack.kind.on_paper else _sum(stack.alpha),
    )
    return Fits(*(each.ravel() for each in measures))


def _grain(stack: Stack, errors: Array, resampled: bool, searched: bool) -> Array:
    """Return the mean small step where the template is plain, most of all near its edges."""
    ranges, outline = local_range(stack.paint[:, :1]), local_range(stack.alpha)
    if resampled:  # which gives every edge a halo
        plain = (box_means(ranges + outline, 3) < 0.01).astype(np.float32)
    else:
        nearness = box_means(ranges * (outline == 0), 5) / FINE_STEP
        plain = stack.ring + nearness * (stack.alpha == 1) * (ranges == 0)
    if not searched:  # around the canvas lies only padding
        plain = plain * (stack.canvas + 0.01) + stack.canvas * (stack.alpha == 0)
    grains = []
    for axis in 2, 3:
        levels, where = errors[:, :1].swapaxes(axis, 3), plain.swapaxes(axis, 3)
        steps = np.abs(np.diff(levels))
        grains.append(_mean(steps * (steps <= FINE_STEP), where[..., 1:] * where[..., :-1]))
    return np.asarray(np.mean(grains, axis=0) + resampled * RESAMPLED_GRAIN)


def _softened(expected: Array, seen: Array, weights: Array, resampled: bool) -> Array:
    """Blur as much as the picture seems to be: its chroma by compression, and all by scaling."""
    softer = np.zeros_like(expected)
    softer[:, 1:] = box_means(expected[:, 1:], 5) - expected[:, 1:]
    if resampled:
        softer[:, :1] = box_means(expected[:, :1], 3) - expected[:, :1]
    share = _sum((seen - expected) * softer * weights) / (_sum(softer**2 * weights) + 1)
    return np.asarray(expected + softer * share.clip(-0.3, 1.3))


def _errors(
    stack: Stack, seen: Array, expected: Array, background: Array, ink: Array
) -> tuple[Array, Array]:
    """Return the errors that the background does not explain, and how much each counts."""
    errors, ring = seen - expected, stack.ring
    if stack.kind.on_paper:
        return errors, stack.weights
    # The background is taken to be as rough on the canvas as around it. More is a badge or a bar.
    rough = (np.abs(errors) * (1 - stack.canvas)).max(axis=(2, 3), keepdims=True)
    slack = (1 - stack.alpha) * (HIDDEN + ROUGHER * rough)
    errors = _beyond(errors, slack)
    weights = stack.canvas
    if not stack.kind.flat:
        return errors, weights
    # Anything may lie beside a flat shape but its own ink, which would carry it on.
    contrast = np.linalg.norm(ink - background, axis=1, keepdims=True)
    like_ink = (1 - 3 * np.linalg.norm(seen - ink, axis=1, keepdims=True) / (contrast + 1)).clip(0)
    errors[:, :1] = np.where(ring, like_ink * contrast, errors[:, :1])
    return errors, np.maximum(weights, ring)


def _beyond(errors: Array, slack: Array) -> Array:
    return np.asarray(errors - np.minimum(np.maximum(errors, -slack), slack))


def _expected(stack: Stack, seen: Array) -> tuple[Array, Array, Array]:
    """Return what the templates would look like here, with the background and the ink."""
    alpha, ring = stack.alpha, stack.ring
    background = _mean(seen, ring)
    # A second, robust mean follows the background that most of the ring has.
    background = _mean(seen, ring / (4 + np.square(seen - background).sum(axis=1, keepdims=True)))
    if not stack.kind.any_ink:
        ink = _sum(stack.paint) / _sum(alpha)
        return stack.paint + (1 - alpha) * background, background, ink
    core = alpha**3
    ink = background + _sum((seen - background) * core) / _sum(alpha * core)
    return alpha * ink + (1 - alpha) * background, background, ink


def _covariance(first: Array, second: Array, weights: Array) -> Array:
    each = _mean(first * (second - _mean(second, weights)), weights)
    each[:, 1:] *= CHROMA_WEIGHT
    return np.asarray(each.sum(axis=1, keepdims=True) + LEAST_VARIANCE)


def _sum(values: Array) -> Array:
    return np.asarray(values.sum(axis=(2, 3), keepdims=True))


def _mean(values: Array, weights: Array) -> Array:
    sums = np.einsum("ncyx,nyx->nc", values, weights[:, 0])[..., None, None]
    return np.asarray(sums / (_sum(weights) + np.float32(1e-9)))
