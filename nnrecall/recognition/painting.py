"""Painting an account of a picture without its damage."""

import numpy as np

from nnrecall.arrays import Mask, Shape, Words, pack, unpack
from nnrecall.engines.hopfield import repair_shared
from nnrecall.engines.search import distances
from nnrecall.model.index import Index
from nnrecall.model.trained import TrainedModel
from nnrecall.recognition.candidates import Match, Ranking
from nnrecall.vision.alignment import fitted
from nnrecall.vision.filters import dilated
from nnrecall.vision.ink import without_specks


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
    if match.by == "strokes":  # the pixels of a redrawn shape say nothing about any one of theirs
        view = pack(index.to_ink(np.zeros((1, *index.frame), dtype=bool)))[0]
    return repair_shared(view, index.pixels.patterns[[each.example for each in winners]])


def painted(model: TrainedModel, state: Words, match: Match, seen: Shape, shape: Shape) -> Mask:
    """Return a state in the pose and polarity of a picture of this `shape`, resized to `seen`."""
    index = model.index
    pose = match.pose if seen == shape else fitted(seen, shape) @ match.pose
    ink = pose[None].paint(index.to_ink(unpack(state[None], *index.frame)), shape)
    light: Mask = index.to_ink(ink, match.negative)[0]
    return light


def with_leftovers(index: Index, restored: Mask, read: Mask, match: Match) -> Mask:
    """Put back the ink that the account leaves over, less its specks."""
    if match.by == "strokes":  # the example would lie across the shape's own strokes
        return read
    ink, drawn = (index.to_ink(each[None], match.negative) for each in (read, restored))
    light: Mask = index.to_ink(drawn | without_specks(ink & ~dilated(drawn, 1))[0], match.negative)[
        0
    ]
    return light
