"""Drawing a glyph as it was read, for the judge to say whether the picture differs from that."""

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.image.turns import Moments
from nnrecall.match.judge.net import MARGIN
from nnrecall.match.judge.overlay import AS_CUT, Overlay, places, worst
from nnrecall.match.judge.registration import aligned
from nnrecall.match.verdict import Evidence
from nnrecall.text.forms import Form
from nnrecall.text.profiles import SAME_ZOOM


def differences(form: Form, ink: Array, unit: float) -> Evidence:
    """Compare a form with the coverage of one glyph, from a line whose capitals are so high."""
    zoom = unit / form.metrics.unit
    zoom = 1 if abs(zoom - 1) < SAME_ZOOM else zoom
    ink = np.pad(ink, round(zoom * max(form.ink.shape)))
    seen, drawn = (Moments.of(each[None] / 255).middle for each in (ink, form.ink))
    template = Template.whole(~form.ink).scaled(min(zoom, 1)).padded(MARGIN)
    stack = Template.stack([template], template.shape)
    pose = Pose.upright(seen - zoom * drawn, zoom)
    pose = aligned(stack, ~ink, pose, free=(zoom != 1, False))[0]
    pairs, odds = Overlay(stack, ~ink, pose).odds(AS_CUT * (zoom == 1))
    parts = places(odds[0])
    return Evidence.of_places(worst(odds[0], parts), pairs.take(0).lacking(parts))
