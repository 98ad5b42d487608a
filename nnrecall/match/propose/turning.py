"""Laying a turned or mirrored example over a shape."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.despeckling import despeckle
from nnrecall.image.filters import box_means
from nnrecall.image.pose import Pose
from nnrecall.image.turns import Moments
from nnrecall.model.index import Index

POINTS = 400  # near the example's edges, on which a pose is judged
STEPS = 4.0, 4.0, 2.0, 2.0, 1.0, 1.0, 0.5, 0.25  # degrees, and as far in place and in size
SAME_SIZE = 0.04


def laid_over(index: Index, examples: Array, turns: Pose, ink: Array) -> Pose:
    """Bring the middles and the sizes together."""
    stored, seen = Moments.of(despeckle(index.ink(examples))[0]), Moments.of(ink)
    scale = (seen.size / stored.size)[:, None]
    return Pose.upright(seen.middle, scale) @ turns @ Pose.upright(-stored.middle)


def refined(index: Index, examples: Array, poses: Pose, ink: Mask) -> Pose:
    """Turn, move and scale each example in ever smaller steps, while its edges agree better."""
    stored = index.ink(examples)
    points, signs = map(np.array, zip(*map(_edge_points, stored), strict=True))
    moments = Moments.of(stored)
    middle, reach = moments.middle, moments.size
    soft = np.pad(box_means(ink.astype(np.float32), 3) + ink, ((0, 0), (1, 1), (1, 1)))
    moves, rows = np.vstack([np.zeros(4), np.eye(4), -np.eye(4)]), np.arange(len(ink))
    matrix = poses.matrix
    for step in STEPS:
        arc = np.radians(step)
        about = Pose.upright(
            middle[:, None] + moves[:, :2] * arc * reach[:, None, None], 1 + arc * moves[:, 2:3]
        )
        tried = (
            Pose(matrix[:, None])
            @ about
            @ Pose.turned(step * moves[:, 3])
            @ Pose.upright(-middle[:, None])
        )
        x, y = np.moveaxis(tried.matrix[..., :2, :] @ points[:, None], 2, 0)
        y, x = (
            (each + 1).clip(0, side - 1).astype(np.intp)
            for each, side in zip((y, x), soft.shape[1:], strict=True)
        )
        agreement = np.vecdot(soft[rows[:, None, None], y, x], signs[:, None])
        matrix = tried.matrix[rows, agreement.argmax(axis=1)]
    scale = (pose := Pose(matrix)).scale[:, :1]
    unscaled = np.where(abs(scale - 1) < SAME_SIZE, 1 / scale, 1)
    return pose @ Pose.upright(middle * (1 - unscaled), unscaled)


def _edge_points(ink: Mask) -> tuple[Array, Array]:
    """Return columns of (x, y, 1) to both sides of the edges, and +1 for ink or -1 for paper."""
    share = box_means(ink.astype(np.float32), 5)
    y, x = np.nonzero(((share > 0) & (share < 0.999)) | (not 0 < ink.mean() < 1))
    some = np.arange(POINTS) * len(x) // POINTS
    x, y = x[some], y[some]
    return np.array([x + 0.5, y + 0.5, np.ones(POINTS)]), 2.0 * ink[y, x] - 1
