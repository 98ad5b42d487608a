"""A few of a template's pixels, whose colours add to what its edges say of a place."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.image.colour import luma
from nnrecall.image.filters import local_range
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template

SAMPLES = 32
GOLDEN = 0.618034  # steps of this share spread evenly over any length
OPAQUE = 0.8  # of the greatest opacity
SPREAD, SLIDE = 0.35, 0.25  # of the template's spread, and of the step beside a sample
LEAST_SPREAD, LIGHT = 40, 30  # levels. By the second, all samples may be off together


class Swatches(NamedTuple):
    points: Array
    values: Array
    """RGB, of shape (3, points). For a shape in any ink, one row of its coverage."""
    tolerances: Array
    """In levels: a sample that is off by so much counts half."""

    @classmethod
    def of(cls, template: Template) -> Swatches:
        alpha, bare = template.alpha, template.any_ink and not template.opaque
        colours = 255 * alpha[None] if bare else template.paint / np.maximum(alpha, 1e-3)
        colours = luma(colours)[None] if template.any_ink and not bare else colours
        rows, columns = np.nonzero(template.extent * (bare or alpha > OPAQUE * alpha.max()))
        some = (np.arange(SAMPLES) * GOLDEN % 1 * len(rows)).astype(np.intp)
        values, ranges = (x[:, rows[some], columns[some]] for x in (colours, local_range(colours)))
        spread = max(float(values.std(axis=1).max()), LEAST_SPREAD)
        points = template.pose.apply(np.column_stack([columns, rows])[some] + 0.5)
        return cls(points, values, SPREAD * spread + SLIDE * ranges.mean(axis=0))

    def likeness(self, pixels: Array, poses: Pose) -> Array:
        """Return for each pose about the share of the samples that the picture has."""
        return np.hstack(
            [self._alike(pixels, poses[x]) for x in spans(len(poses), SAMPLES, 1 << 15)]
        )

    def _alike(self, pixels: Array, poses: Pose) -> Array:
        height, width = pixels.shape[:2]
        x, y = (poses.matrix[:, :2, :2] @ self.points.T + poses.corner[..., None]).swapaxes(0, 1)
        places = y.astype(int).clip(0, height - 1) * width + x.astype(int).clip(0, width - 1)
        seen = np.moveaxis(pixels.reshape(height * width, -1).take(places, axis=0), 2, 0).astype(
            np.float32, order="C"
        )
        drawn = self.values[:, None]
        if len(drawn) == 1:
            seen = seen.mean(axis=0, keepdims=True)
            seen, drawn = (each - each.mean(axis=2, keepdims=True) for each in (seen, drawn))
            gain = (seen.std(axis=2, keepdims=True) + 1) / (drawn.std() + 1)
            seen = seen / np.copysign(gain, (seen * drawn).sum(axis=2, keepdims=True))
        errors = seen - drawn
        errors -= errors.mean(axis=(0, 2), keepdims=True).clip(-LIGHT, LIGHT)
        alike: Array = (1 / (1 + np.square(errors).mean(axis=0) / self.tolerances**2)).mean(axis=1)
        return alike
