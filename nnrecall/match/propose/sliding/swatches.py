"""A few of a template's pixels, whose colours add to what its edges say of a place."""

from collections.abc import Iterable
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
    """Of one template or, once joined, of several of one kind."""

    points: Array
    """Of shape (2, points)."""
    values: Array
    """RGB, of shape (3, points). For a shape in any ink, one row of its coverage."""
    tolerances: Array
    """In levels: a sample that is off by so much counts half."""

    @classmethod
    def of(cls, template: Template) -> Swatches:
        alpha, bare = template.alpha, template.any_ink and not template.opaque
        colours = 255 * alpha[None] if bare else template.paint / np.maximum(alpha, 1e-3)
        colours = luma(colours)[None] if template.any_ink and not bare else colours
        rows, columns = np.nonzero(template.core * (bare or alpha > OPAQUE * alpha.max()))
        some = (np.arange(SAMPLES) * GOLDEN % 1 * len(rows)).astype(np.intp)
        values, ranges = (x[:, rows[some], columns[some]] for x in (colours, local_range(colours)))
        spread = max(float(values.std(axis=1).max()), LEAST_SPREAD)
        points = template.pose.apply(np.column_stack([columns, rows])[some] + 0.5)
        return cls(
            points.T.astype(np.float32), values, SPREAD * spread + SLIDE * ranges.mean(axis=0)
        )

    @classmethod
    def join(cls, swatches: Iterable[Swatches]) -> Swatches:
        return cls(*map(np.array, zip(*swatches, strict=True)))

    def likeness(self, pixels: Array, which: Array, poses: Pose) -> Array:
        """Return for each template and pose about the share of its samples that the picture has."""
        alike = np.empty(len(which), np.float32)
        for rows in spans(len(which), SAMPLES, 1 << 14):
            some = Swatches._make(each[which[rows]] for each in self)
            alike[rows] = some._alike(pixels, poses.matrix[rows, :2].astype(np.float32))
        return alike

    def _alike(self, pixels: Array, poses: Array) -> Array:
        height, width = pixels.shape[:2]
        x, y = (poses[..., :2] @ self.points + poses[..., 2:]).astype(np.int32).swapaxes(0, 1)
        places = y.clip(0, height - 1) * width + x.clip(0, width - 1)
        seen = pixels.reshape(height * width, -1).take(places, axis=0)
        seen, drawn = np.moveaxis(seen, 2, 0).astype(np.float32, "C"), self.values.swapaxes(0, 1)
        if len(drawn) == 1:
            seen = seen.mean(axis=0, keepdims=True)
            seen, drawn = (each - each.mean(axis=2, keepdims=True) for each in (seen, drawn))
            spreads = [each.std(axis=2, keepdims=True) + 1 for each in (seen, drawn)]
            seen /= np.copysign(np.divide(*spreads), (seen * drawn).sum(axis=2, keepdims=True))
        errors = seen - drawn
        errors -= errors.mean(axis=(0, 2), keepdims=True).clip(-LIGHT, LIGHT)
        alike: Array = (1 / (1 + np.square(errors).mean(axis=0) / self.tolerances**2)).mean(axis=1)
        return alike
