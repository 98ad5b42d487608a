"""A search of large examples: shrunk first, and in full only for what may be a copy of one."""

from collections.abc import Callable

import numpy as np

from nnrecall.image.levels import as_levels
from nnrecall.image.pose import Pose
from nnrecall.match.batch import Pictures
from nnrecall.match.candidates import Match
from nnrecall.match.search import Search
from nnrecall.match.verdict import LEFT_OVER
from nnrecall.model.reduction import Reduction
from nnrecall.model.trained import TrainedModel
lazy from nnrecall.image.coverage import shrink

NEAR_COPY = 200  # the elastic distance of a copy that was moved before it was shrunk


def shrinking_search(
    model: TrainedModel, match: str, top: int
) -> Callable[[Pictures], list[Match]]:
    full, reduction = Search(model, match, top), model.reduction
    if reduction is None or match not in ("auto", "strokes"):
        return full
    reduced = Search(model.reduced(), match, top)

    def search(pictures: Pictures) -> list[Match]:
        if pictures.known is not None:
            return full(pictures)
        factor = reduction.factor_for(pictures.shape)
        matches = [_enlarged(each, reduction, factor) for each in reduced(_small(pictures, factor))]
        rows = [row for row, each in enumerate(matches) if _may_copy(each, reduction, factor)]
        if rows and match == "auto":
            for row, exact in zip(rows, full(pictures.take(np.array(rows))), strict=True):
                if exact.by not in (None, "strokes") or matches[row].by != "strokes":
                    matches[row] = exact
        return matches

    return search


def _small(pictures: Pictures, factor: int) -> Pictures:
    if factor == 1:
        return pictures
    light = np.array([shrink(each * np.uint8(255), factor) > 127 for each in pictures.light])
    greys = np.array([shrink(as_levels(each[None])[0], factor) for each in pictures.greys])
    levels = pictures.levels if pictures.levels is None else greys
    return Pictures(light, greys, pictures.skip, None, levels)


def _enlarged(match: Match, reduction: Reduction, factor: int) -> Match:
    candidates = tuple(
        each._replace(pose=each.pose @ reduction.pose_of(each.example))
        for each in match.ranking.candidates
    )
    posed = match._replace(ranking=match.ranking._replace(candidates=candidates))
    return posed.moved(Pose.upright(scale=factor))


def _may_copy(match: Match, reduction: Reduction, factor: int) -> bool:
    """Say whether a picture may be a copy, and so needs the marks that shrinking has lost."""
    if not match.ranking.winners:
        return factor > 1
    redrawn = match.by == "strokes" and match.elastic >= NEAR_COPY and match.doubt != LEFT_OVER
    was_shrunk = factor > 1 or reduction.factors[match.ranking.best.example] > 1
    return bool(was_shrunk and not redrawn)
