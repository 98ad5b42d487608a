"""Painting an account of a picture without its damage."""

from collections.abc import Sequence

import numpy as np

from nnrecall.arrays import Mask, Shape, Words, pack, unpack
from nnrecall.engines.hopfield import repair_shared
from nnrecall.engines.nearest import distances
from nnrecall.image.alignment import fitted
from nnrecall.image.despeckling import without_specks
from nnrecall.image.filters import dilated
from nnrecall.image.pose import Pose
from nnrecall.match.candidates import Match, Ranking
from nnrecall.model.index import Index
from nnrecall.model.trained import TrainedModel


def with_examples(model: TrainedModel, ranking: Ranking, match: Match, view: Words) -> Ranking:
    """Give each winner that an engine named by itself the nearest example of its class."""
    index, candidates = model.index, list(ranking.candidates)
    query, stored = (
        (view, index.pixels.patterns) if match.code is None else (match.code, model.shapes.codes)
    )
    for place, candidate in enumerate(candidates[: ranking.winners]):
        if candidate.example < 0:
            members = np.flatnonzero(index.targets == candidate.target)
            nearest = members[distances(query[None], stored[members])[0].argmin()]
            candidates[place] = candidate._replace(example=int(nearest))
    return ranking._replace(candidates=tuple(candidates))


def shared_pattern(model: TrainedModel, ranking: Ranking, match: Match, view: Words) -> Words:
    """Return the winner's example. In a tie, a pixel on which the winners differ stays as seen."""
    index, winners = model.index, ranking.candidates[: ranking.winners]
    if len(winners) == 1:
        return np.asarray(index.pixels.patterns[winners[0].example])
    if match.by == "strokes":  # the pixels of a redrawn shape say nothing about any one of theirs
        view = pack(index.to_ink(np.zeros((1, *index.frame), dtype=bool)))[0]
    return repair_shared(view, index.pixels.patterns[[each.example for each in winners]])


def painted(
    index: Index, states: Words, matches: Sequence[Match], seen: Shape, shape: Shape
) -> Mask:
    """Return states in the poses and polarities of pictures of this `shape`, resized to `seen`."""
    poses = Pose.join(each.pose for each in matches)
    poses = poses if seen == shape else fitted(seen, shape) @ poses
    ink = poses.paint(index.to_ink(unpack(states, *index.frame)), shape)
    return index.to_ink(ink, np.array([each.negative for each in matches]))


def with_leftovers(index: Index, restored: Mask, read: Mask, match: Match) -> Mask:
    """Put back the ink that the account leaves over, less its specks."""
    if match.by == "strokes":  # the example would lie across the shape's own strokes
        return read
    ink, drawn = (index.to_ink(each[None], match.negative) for each in (read, restored))
    left_over = without_specks(ink & ~dilated(drawn, 1))[0]
    return np.asarray(index.to_ink(drawn | left_over, match.negative)[0])
