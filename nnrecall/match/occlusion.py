"""A colour picture as a copy, in place, of which a part is torn off, covered or masked."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.image import marks
from nnrecall.image.boxes import ink_boxes
from nnrecall.image.filters import border, opened
from nnrecall.image.pose import Pose
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.match.verdict import Evidence, excess
from nnrecall.model.trained import TrainedModel

VISIBLE, WRONG = 24, 64  # levels: a smaller difference is grain, and a greater one no worse
COMPARED = 8  # the nearest examples
MOST_PIXELS = 1 << 24  # of all examples of the picture's size
BLOT = 5  # a flat patch is a blot if it is thicker than this part of the picture
FLAW, MOST_LOST = 0.05, 0.55  # of the example


class _Covered(NamedTuple):
    error: float
    """Outside the tear, in wrong pixels."""
    lost: float
    example: int
    stray: Mask
    intact: Mask


def torn_copy(model: TrainedModel, pixels: Array, known: Mask | None, skip: int) -> Match | None:
    """Take RGB or RGBA. Return None unless most of some example is there as it was stored."""
    examples, index = model.examples, model.index
    sized = np.flatnonzero((examples.shapes == pixels.shape[:2]).all(axis=1))
    sized = sized[sized != skip]
    if not 0 < len(sized) * pixels[..., 0].size <= MOST_PIXELS:
        return None
    known = np.ones(pixels.shape[:2], dtype=bool) if known is None else known
    paper = _commonest(border(np.moveaxis(pixels, 2, 0)).T)
    seen = _over(pixels, paper)
    stored = {each: _over(examples.pixels(each, whole=True), paper) for each in sized.tolist()}
    nearest = sorted(stored, key=lambda each: _apart(seen, stored[each])[known].sum())[:COMPARED]
    accounts = (_account(each, stored[each], seen, _over(paper, paper), known) for each in nearest)
    best, *others = sorted(accounts, key=lambda each: each[:3])
    if best.lost > MOST_LOST:
        return None
    rivals = [each for each in others if index.targets[each.example] != index.targets[best.example]]
    exact = not best.error and not best.lost
    leads = [(each.error + exact * each.lost * 100 - best.error) for each in rivals[:1]]
    lead = min(leads, default=np.inf) / (1 + np.sqrt(best.error))
    stray = float(marks.mark_bits(best.stray[None], best.intact[None], pen=1)[0])
    pose = Pose.upright(-index.corner_of(best.example))
    candidates = tuple(
        Candidate(each.example, int(index.targets[each.example]), int(each.stray.sum()), pose)
        for each in (best, *rivals[:1])
    )
    ranking = Ranking(candidates, 1, round(leads[0], 1) if leads else None)
    return Match(
        "aligned", ranking.with_evidence(Evidence(stray, rival=excess(1, lead))), damaged=True
    )


def _account(example: int, stored: Array, seen: Array, paper: Array, known: Mask) -> _Covered:
    """Compare outside the tear, which has the paper's colour or is as thick as a blot."""
    apart = _apart(seen, stored) * known
    wrong, tear, drawn = apart > VISIBLE, np.zeros_like(known), _apart(stored, paper) > VISIBLE
    if wrong.any():
        fill, side = _commonest(seen[wrong]), max(min(known.shape) // BLOT, 2)
        tear = _apart(seen, fill) <= VISIBLE / 4
        if _apart(fill, paper) > VISIBLE:
            tear = opened(tear, side, side)
        elif not _is_torn(wrong & tear, drawn):
            tear[:] = False
    own = drawn & known
    lost = float(wrong[own].mean()) if own.any() else 1
    intact = known & ~tear
    return _Covered(float(apart[intact].sum() / WRONG), lost, example, wrong & intact, intact)


def _is_torn(lost: Mask, shape: Mask) -> bool:
    """Tell a tear from a flaw: it reaches a side of the shape's box, or takes a good part."""
    sides = np.abs(np.subtract(ink_boxes(lost[None]), ink_boxes(shape[None])))
    return bool((sides <= 1).any() or lost.sum() > FLAW * shape.sum())


def _over(pixels: Array, paper: Array) -> Array:
    """Lay pixels on the paper. If that has transparency too, so has the result."""
    pixels = pixels.astype(np.float32)
    if pixels.shape[-1] == 3:
        pixels = np.concatenate([pixels, np.full_like(pixels[..., :1], 255)], axis=-1)
    alpha = pixels[..., 3:] / 255
    if len(paper) == 4:
        return np.concatenate([pixels[..., :3] * alpha, pixels[..., 3:]], axis=-1)
    return pixels[..., :3] * alpha + (1 - alpha) * paper


def _apart(one: Array, other: Array) -> Array:
    return np.asarray(np.minimum(np.abs(one - other).max(axis=-1), WRONG))


def _commonest(colours: Array) -> Array:
    distinct, counts = np.unique(colours, axis=0, return_counts=True)
    return np.asarray(distinct[counts.argmax()])
