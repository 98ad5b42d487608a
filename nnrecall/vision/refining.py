"""Moving, scaling and turning templates until they fit best."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.vision.filters import box_means
from nnrecall.vision.pose import Pose
from nnrecall.vision.scene import Scene
from nnrecall.vision.stacks import Stack, covariance, laid_over, mean

BLURS = 3, 1, 1, 1  # of each refinement; blurred, edges draw each other from further off
LONGEST_STEP = 1.5  # pixels at the rim


def refined(stack: Stack, scene: Scene, poses: Pose, zoom: int, scales: Array, turn: bool) -> Pose:
    """Improve poses by the steps that help. Each keeps between the two `scales` of its row."""
    free = np.array([True, True, np.ptp(scales[0]) > 0, turn])  # x, y, scale and angle
    middle, weights = np.array(stack.shape[::-1]) / 2, stack.own

    def tried(poses: Pose) -> tuple[Array, ...]:
        seen = scene.views(poses, stack.shape, zoom)[:, : stack.paint.shape[1]]
        expected = laid_over(stack, seen)[0]
        error = mean(np.square(seen - expected), weights).sum(axis=1, keepdims=True)
        error /= covariance(expected, expected, weights)
        return error.ravel(), poses.matrix, seen, expected

    best = tried(poses)
    for blur in BLURS:
        error, matrix, seen, expected = best
        change = gauss_newton(box_means(seen, blur), box_means(expected, blur), weights, free)
        growth = np.clip(1 + change[:, 2], *scales.T / Pose(matrix).scale[:, 0])
        moved = Pose(matrix) @ Pose.upright(middle + change[:, :2], growth[:, None])
        trial = tried(moved @ Pose.turned(np.degrees(change[:, 3])) @ Pose.upright(-middle))
        better = trial[0] < error
        for kept, new in zip(best, trial, strict=True):
            kept[better] = new[better]
    return Pose(best[1])


def gauss_newton(seen: Array, expected: Array, weights: Array, free: Mask) -> Array:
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
