"""The benefit of the doubt that a picture's making earns it, in log odds."""

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image.filters import dilated
from nnrecall.image.surroundings import wires
from nnrecall.match.judge.net import mean
from nnrecall.match.judge.overlay import AS_CUT, HINTED, Overlay

SAME_SIZE, SAME_LOOK = 0.05, 0.9
EXACT, MOSTLY = 0.98, 0.6  # an edge's agreement; and the share of such edges that no press gives
BITMAP = -4.5  # in a bitmap font, a few pixels make another letter
LOOK_ALIKES = 0.5  # less than in an inspection, since a search meets many
STARK = 0.5  # of the example's range


def benefits(overlay: Overlay, rough: Mask, lossless: bool) -> Array:
    """Return more for the `rough` pairs, as from a press or a camera, and less where a screen
    has drawn the rest just as it was cut."""
    alike, edges = overlay.agreement
    same_size = abs(overlay.poses.scale[:, 0] - 1) < SAME_SIZE
    as_cut = lossless & same_size & (overlay.likeness > SAME_LOOK)
    exact = mean(1.0 * (alike > EXACT), edges).ravel() > MOSTLY
    given = np.select(
        [exact, rough, as_cut], [AS_CUT, overlay.roughness - LOOK_ALIKES, AS_CUT], HINTED
    )
    for row in np.flatnonzero(exact):
        expected, seen = overlay.pair.take(row)[:2]
        if np.isin(expected, (expected.min(), expected.max())).all():
            differs = overlay.templates.core[row] * abs(expected - seen) > STARK
            wired = dilated(wires(abs(seen) > STARK)[None], 2)[0]  # the levels are centred
            given[row] = BITMAP * (differs > wired).any()
    return given
