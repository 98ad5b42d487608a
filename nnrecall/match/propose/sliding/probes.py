"""Choosing the edges of a template that vote for its place."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, repeats
from nnrecall.compiled.arithmetic import PROBES
from nnrecall.image import colour
from nnrecall.image.filters import extended, local_range
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.propose.sliding.votes import DIRECTIONS, EDGE, Posed

PHASES = 0, -0.4, 0.4  # pixels; an edge must keep its direction wherever the pixels' grid falls
STRONG = 24  # levels, which compression does not erase
FEWEST, ENOUGH = 5, 24  # distinct edges
CLEAR = 0.12, 0.2  # of its contrast; and of a bitmap's, whose thin lines run into any background
SPREAD = 4  # probes are taken evenly from so many rows and columns of the template
GREEN = 1
_WAYS = np.arange(len(DIRECTIONS))


class Probes(NamedTuple):
    """Edges of a template, on one kind of background."""

    points: Array
    """Rows of (x, y), in the example."""
    slopes: Array
    channel: int | None
    """Of RGB, or None for brightness. One channel is far cheaper to get."""
    distinct: int
    """How many clear edges there were to choose from."""

    @classmethod
    def of(cls, template: Template, scale: float) -> list[Probes]:
        """Take edges that hold on any background or, unless those are enough, a set for the darker
        backgrounds and one for the lighter."""
        drawn = [template.scaled(scale, shift) for shift in PHASES]
        choices: list[tuple[Array, int | None]]
        if template.any_ink:
            grey = [colour.luma(x.paint) if x.opaque else 255 * x.alpha for x in drawn]
            choices = [(sign * np.array(grey), None) for sign in (1, -1)]
        else:
            choices = [_on(drawn, (0, 255))]
            if not template.opaque and (_strengths(choices[0][0]) > STRONG).any(0).sum() < ENOUGH:
                rim = local_range(drawn[0].alpha)
                level = np.vdot(drawn[0].paint[GREEN], rim) / (np.vdot(drawn[0].alpha, rim) + 1e-6)
                sides = (0, max(level - STRONG, 0)), (min(level + STRONG, 255), 255)
                choices = [_on(drawn, side) for side in sides]
        contrast = float(np.ptp(template.paint + (1 - template.alpha) * 128))
        clear = CLEAR[template.is_bitmap] * contrast
        return [each for choice in choices if (each := cls._strongest(drawn[0], *choice, clear))]

    @classmethod
    def _strongest(
        cls, drawn: Template, views: Array, channel: int | None, clear: float
    ) -> Probes | None:
        """Take strong edges in turn from each direction and each part of the template."""
        strengths = _strengths(views) * drawn.core
        strength = strengths.max(axis=0)
        rows, columns = np.nonzero(strength > max(EDGE, min(strength.max() / 4, STRONG)))
        if len(rows) < FEWEST:
            return None
        order = np.argsort(-strength[rows, columns], kind="stable")
        rows, columns = rows[order], columns[order]
        directions = strengths[:, rows, columns].argmax(axis=0)
        cells = rows * SPREAD // len(strength) * SPREAD + columns * SPREAD // strength.shape[1]
        order = np.argsort(repeats(cells * 8 + directions), kind="stable")
        chosen = np.resize(order[np.argsort(repeats(directions[order]), kind="stable")], PROBES)
        slopes = _steps(views.mean(axis=0))[[0, 2]][:, rows[chosen], columns[chosen]]
        points = drawn.pose.apply(np.column_stack([columns, rows])[chosen] + 0.5)
        return cls(points, slopes.T, channel, int(np.count_nonzero(strength > clear)))

    def posed(self, poses: Pose) -> Posed:
        points = np.floor(poses[:, None].apply(self.points)).astype(np.intp)
        slopes = self.slopes @ poses.matrix[:, :2, :2].swapaxes(1, 2)
        return Posed.of(points, slopes)


def _on(drawn: list[Template], backgrounds: tuple[float, float]) -> tuple[Array, int]:
    """Return one channel's views on these backgrounds: green, unless another shows far more."""
    views = np.array([x.paint + (1 - x.alpha) * level for level in backgrounds for x in drawn])
    contrasts = np.abs(np.diff(views)).sum(axis=(2, 3)).min(axis=0)
    contrasts[GREEN] = 2.5 * contrasts[GREEN] + 1
    return views[:, contrasts.argmax()], int(contrasts.argmax())


def _strengths(views: Array) -> Array:
    """Return by how many levels each pixel has each direction in all views: (8, height, width)."""
    steps = _steps(views).min(axis=1)
    strengths: Array = np.minimum(steps[_WAYS - 1], steps[_WAYS - 7])
    return strengths


def _steps(views: Array) -> Array:
    """Return the rise over two pixels in each of the `DIRECTIONS`, in a new first axis."""
    (height, width), wide = views.shape[-2:], extended(views, 1)
    ahead = np.array([wide[..., y : y + height, x : x + width] for x, y in DIRECTIONS + 1])
    steps: Array = ahead - ahead[_WAYS - 4]
    return steps
