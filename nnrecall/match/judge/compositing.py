"""What templates with transparency would look like on the backgrounds under them."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.colour import PLAIN, background_range, to_ycc
from nnrecall.image.filters import dilated, running
from nnrecall.image.templates import RING, STICKS_OUT, VISIBLE, Template
from nnrecall.match.judge.net import mean

SHADE = 45  # levels by which paper may be another


def composited(
    templates: Template, paint: Array, seen: Array, weights: Array
) -> tuple[Array, Array]:
    """Return transparent templates on plain backgrounds, and what is seen less the rest of those.

    All are (templates, channels, height, width), and the weights are those of a `Pair`.

    Text and panels may show through, if their colours go on around the template. Beside a
    shape of one ink, nothing counts as background that could be more of that ink.
    """
    alpha, around = templates.alpha[:, None], weights[:, None] < 0
    bare = np.float32(1) * (around | (alpha < VISIBLE / 4) & (weights[:, None] > 0))
    ground = _commonest(seen, bare)
    if templates.any_ink:
        paint = alpha * (ground + mean(seen - ground, alpha**3) / mean(alpha, alpha**3))
    expected = paint + (1 - alpha) * ground
    near, far = (~dilated(weights > 0, x)[:, None] for x in (RING, STICKS_OUT))
    outside = to_ycc(seen - ground).reshape(*seen.shape[:2], -1)
    near, far = (outside * x.reshape(len(x), 1, -1) for x in (near, far))
    least, most = background_range(near, far, to_ycc(-ground)[..., 0])
    limits = ((1 - alpha) * each[..., None] for each in (least, most))
    behind = to_ycc(np.clip(to_ycc(seen - expected), *limits), back=True)
    if templates.one_ink:
        behind *= (behind * mean(expected - ground, alpha)).sum(axis=1, keepdims=True) <= 0
    return expected, seen - behind


def on_seen_paper(expected: Array, seen: Array, weights: Array) -> Array:
    """Return the templates with their paper in the shade that is seen, as on a striped row."""
    paper = _commonest(expected, np.float32(1) * (weights[:, None] < 0))  # its border, repeated
    apart = np.abs(expected - paper).max(axis=1)
    bare = (1 - apart / (running(np.maximum, apart, 3) + PLAIN))[:, None]
    shade = _commonest(seen - expected, bare**4 * (weights[:, None] > 0))
    shaded: Array = expected + bare * shade.clip(-SHADE, SHADE)
    return shaded


def _commonest(colours: Array, weights: Array) -> Array:
    """Return a robust mean, which follows the colour that most pixels have."""
    usual = mean(colours, weights)
    for _ in range(2):
        usual = mean(colours, weights / (4 + np.square(colours - usual).sum(axis=1, keepdims=True)))
    return usual
