"""A few of a template's pixels, by which most places that pass its probes are ruled out."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.vision import colour
from nnrecall.vision.filters import box_means
from nnrecall.vision.pose import Pose
from nnrecall.vision.templates import Template

SAMPLES = 48
FEW, MANY, LEEWAY = 10, 64, 1.25  # samples; poses; times the limit
GOLDEN = 0.618034  # steps of this share spread evenly over any length
UNLIKE = 48  # levels of mean error
LEAST_UNLIKE = 22  # for a template without contrast
BLEEDING = 100  # levels more for a thin line, into which scaling mixes the background
LEAST_COSINE = 0.45
NOISE = 15  # squared levels

OPAQUE = 0.8  # of the greatest opacity
CHROMA = 0.6  # its weight beside brightness
LEAST_STRENGTH = 0.6  # of a template's contrast must show


class Samples(NamedTuple):
    points: Array
    values: Array
    """Of shape (channels, points). For a shape of one ink, its coverage."""
    weights: Array | None = None
    """Of the channels. None for a shape of one ink."""
    limit: float = UNLIKE
    least_strength: float = 0
    """The share of its contrast that must show."""

    @classmethod
    def of(cls, template: Template, resampled: bool) -> Samples:
        alpha, outlined = template.alpha, template.kind.flat
        rows, columns = np.nonzero(template.extent if outlined else alpha > OPAQUE * alpha.max())
        some = (np.arange(SAMPLES) * GOLDEN % 1 * len(rows)).astype(np.intp)
        rows, columns = rows[some], columns[some]
        points = template.pose.apply(np.column_stack([columns, rows]) + 0.5)
        if outlined:
            return cls(points, alpha[None, rows, columns])
        values = template.paint[:, rows, columns] / alpha[rows, columns]
        # Compression blurs chroma, and so a thin line's takes on that of the background.
        opacity, solid = alpha[rows, columns].mean(), box_means(alpha, 5)[rows, columns].mean()
        weights = np.array([1, *[solid**2 * CHROMA] * (len(values) - 1)])
        limit = min(LEAST_UNLIKE + values[0].std() / 2, UNLIKE)
        limit += 255 * (1 - opacity) + resampled * BLEEDING * (1 - solid)
        return cls(points, values, weights, limit, 0 if resampled else LEAST_STRENGTH * opacity**3)

    def hopeful(self, pixels: Array, poses: Pose) -> Array:
        """Return the poses that a few of the samples do not rule out, if there are many."""
        if len(poses) < MANY or self.weights is None:
            return np.arange(len(poses))
        few = self._replace(
            points=self.points[:FEW], values=self.values[:, :FEW], least_strength=-1e9
        )
        return np.flatnonzero(few.errors(pixels, poses) <= LEEWAY * self.limit)

    def errors(self, pixels: Array, poses: Pose) -> Array:
        """Return about the mean error, in levels, at each pose."""
        points = np.vstack([self.points.T, np.ones(len(self.points))]).astype(np.float32)
        x, y = (poses.matrix[:, row].astype(np.float32) @ points for row in (0, 1))
        seen = colour.channels(colour.gathered(pixels, x, y))[: len(self.values)]
        drawn = self.values[0] - self.values[0].mean()
        if self.weights is not None:
            shows = seen[0] @ drawn >= self.least_strength * (drawn @ drawn) - SAMPLES * NOISE
            each = np.full(len(drawn), 1 / len(drawn), dtype=np.float32)  # faster than a mean
            errors = self.weights @ (np.abs(seen - self.values[:, None]) @ each)
            return np.where(shows, errors, np.inf)
        seen = seen[0] - seen[0].mean(axis=1, keepdims=True)
        cosine = np.abs(seen @ drawn) / np.sqrt(np.vecdot(seen, seen) * (drawn @ drawn) + 1e-6)
        return np.asarray(UNLIKE * (1 - cosine) / (1 - LEAST_COSINE))
