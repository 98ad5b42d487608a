"""Moving, scaling, turning and bending a picture until it lies under its example."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.colour import luma
from nnrecall.image.filters import box_means
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.judge.compositing import composited
from nnrecall.match.judge.net import Pair
from nnrecall.match.judge.sampling import windows_under

STEPS = 4
SETTLED = 0.06  # pixels
ASTRAY = 1.05  # times the least error so far: such steps are taken back
LONGEST_STEP = 1.5  # pixels at the rim
COVERED = 0.25  # of the example's range: a pixel that is off by so much has half a say
DAMPING = 1e-2  # squared slopes; a move that shows in less than this is not made
WINDOW, SLIDE = 15, 1.5  # pixels: the parts that move as one, and how far
STIFF = 1e-3  # a mean squared slope; where there is less, nothing shows how a part has moved
BENDS = 3


def aligned(
    templates: Template,
    picture: Array,
    poses: Pose,
    known: Mask | None = None,
    free: tuple[bool, bool] = (True, True),
) -> tuple[Pose, Array]:
    """Refine poses that are good to about a pixel of the templates. Also return their errors.

    It takes what an `Overlay` takes. `free` says whether the scale and the angle may change.
    """
    frames = (poses @ templates.pose).matrix
    windows, weights = windows_under(templates, picture, Pose(frames), known)
    moving, least, best = np.arange(len(frames)), np.full(len(frames), np.inf), frames.copy()
    for _ in range(STEPS):
        seen = np.array([windows[row].levels(frames[row]) for row in moving.tolist()], np.float32)
        pair = _in_grey(templates.take(moving), seen, weights[moving])
        step, length, errors = _gauss_newton(pair, *free)
        worse, better = errors > ASTRAY * least[moving], moving[errors < least[moving]]
        best[better], least[moving] = frames[better], np.minimum(least[moving], errors)
        frames[moving] @= step.matrix
        frames[moving[worse]] = best[moving[worse]]
        if not len(moving := moving[(length > SETTLED) & ~worse]):
            break
    return Pose(frames) @ templates.pose.inverse, least


def _in_grey(templates: Template, seen: Array, weights: Array) -> Pair:
    levels = luma(templates.paint)
    if templates.opaque:
        return Pair.of(levels, seen, weights * templates.core)
    expected, seen = composited(templates, levels[:, None], seen[:, None], weights)
    # Anything may lie behind, so their own pixels guide them. An icon's light is known.
    pair = Pair.of(expected[:, 0], seen[:, 0], weights.clip(0) * box_means(templates.alpha, 3))
    return pair._replace(seen=pair.seen * pair.gain) if templates.is_bitmap else pair


def _gauss_newton(pair: Pair, scales: bool, turns: bool) -> tuple[Pose, Array, Array]:
    """Return for each of a batch the step that lessens its squared error, with misfits heeded
    less, by how many pixels that moves its rim, and the error before it."""
    count, height, width = pair.seen.shape
    middle, radius = np.array([width, height]) / 2, max(width, height) / 2
    y, x = ((np.arange(n, dtype=np.float32) + (1 - n) / 2) / radius for n in (height, width))
    across, down = slopes(smooth := box_means(pair.expected, 3)) / 2
    moves = [across, down, across * x + down * y[:, None], across * y[:, None] - down * x]
    # Blur is fitted too, or a blurred rim would pass for a smaller one.
    blur = box_means(smooth, 3) - smooth
    flat = np.stack([*moves, blur], axis=1).reshape(count, 5, -1)
    flat[:, 2:4] *= np.array([[scales], [turns]])
    errors = box_means((pair.expected - pair.seen) * (pair.own > 0), 3)
    weighted = flat * (pair.own / (1 + np.square(errors / COVERED))).reshape(count, 1, -1)
    normal = weighted @ flat.swapaxes(1, 2)
    normal += np.eye(5) * (DAMPING + 1e-3 * normal)
    pull = weighted @ errors.reshape(count, -1, 1)
    change = np.linalg.solve(normal, pull)[:, :4, 0].clip(-LONGEST_STEP, LONGEST_STEP)
    moved = Pose.upright(middle + change[:, :2], 1 + change[:, 2:3] / radius)
    step = moved @ Pose.turned(np.degrees(change[:, 3] / radius)) @ Pose.upright(-middle)
    losses = np.log1p(np.square((pair.expected - pair.seen) / COVERED)) * pair.own
    loss = losses.sum(axis=(1, 2)) / (pair.own.sum(axis=(1, 2)) + 1)
    return step, np.abs(change).max(axis=1), loss


def slopes(levels: Array) -> Array:
    """Return the rise over two pixels, across and down, in a new first axis."""
    both = np.zeros((2, *levels.shape), np.float32)
    np.subtract(levels[..., 2:], levels[..., :-2], out=both[0, ..., 1:-1])
    np.subtract(levels[..., 2:, :], levels[..., :-2, :], out=both[1, ..., 1:-1, :])
    return both


def bent(pair: Pair) -> Pair:
    """Let each part of the picture slide a little, as the words of a caption do at another scale.

    This is Lucas and Kanade's flow, along each axis in turn.
    """
    expected, seen, weights, gain = pair
    for axis, slope in zip((-2, -1), slopes(box_means(expected, 3))[::-1] / 2, strict=True):
        slope, slide, unbent = slope * pair.own, 0 * seen, seen
        stiffness = box_means(slope**2, WINDOW) + STIFF
        for _ in range(BENDS):
            pull = box_means(slope * box_means(expected - seen, 3), WINDOW)
            slide = np.clip(slide + box_means(pull / stiffness, WINDOW // 2), -SLIDE, SLIDE)
            seen = _slid(unbent, slide, axis)
    return Pair(expected, seen, weights, gain)


def _slid(levels: Array, slide: Array, axis: int) -> Array:
    whole, stride = np.floor(slide), 1 if axis == -1 else levels.shape[-1]
    before = np.arange(levels.size).reshape(levels.shape) + stride * whole.astype(np.intp)
    first, second = (levels.take(before + i, mode="clip") for i in (0, stride))
    slid: Array = first + (slide - whole) * (second - first)
    return slid
