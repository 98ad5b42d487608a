"""Running a Hopfield net on matched pictures, and naming where it ends."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Mask, Words, pack
from nnrecall.engines.hopfield import Hopfield, Recall, Watcher, repair_shared
from nnrecall.engines.search import distances
from nnrecall.model.index import Gallery
from nnrecall.recognition.candidates import Match
from nnrecall.recognition.recogniser import status_of


class Outcome(NamedTuple):
    status: str
    """That of a classification where all went well; else inverted, spurious, cycle or unsettled."""
    targets: list[int]
    state: Words | None = None
    steps: int = 0


def recall(
    gallery: Gallery,
    net: Hopfield,
    matches: list[Match],
    textbook: bool,
    known: Mask | None = None,
    watch: Watcher | None = None,
) -> list[Outcome]:
    """Settle the pictures that are damaged by flips. Any other becomes its class's pattern."""
    outcomes = [_stored_pattern(gallery, match) for match in matches]
    cued = [i for i, match in enumerate(matches) if match.plain and match.winners]
    if cued:
        ends = net.settle(np.array([matches[i].view for i in cued]), known, watch)
        for i, end in zip(cued, zip(*ends, strict=True), strict=True):
            outcomes[i] = _name_end(gallery, net, outcomes[i], Recall(*end), textbook)
    return outcomes


def _stored_pattern(gallery: Gallery, match: Match) -> Outcome:
    winners = match.ranking[: match.winners]
    if not winners:
        return Outcome("unknown", [])
    examples = [
        _example(gallery, match, rank.target) if rank.example < 0 else rank.example
        for rank in winners
    ]
    patterns = gallery.pixels.patterns[examples]
    cue = np.full_like(patterns[0], 0) if match.view is None else match.view
    if (
        match.view is None and not gallery.dark_paper
    ):  # a redrawn shape leaves disputed pixels blank
        cue = pack(np.ones((1, gallery.units), dtype=bool))[0]
    return Outcome(
        status_of(match), [rank.target for rank in winners], repair_shared(cue, patterns)
    )


def _example(gallery: Gallery, match: Match, target: int) -> int:
    """Return the nearest example of a class that a trained network chose."""
    members = np.flatnonzero(gallery.targets == target)
    query, stored = (
        (match.view, gallery.pixels.patterns) if match.code is None else (match.code, gallery.codes)
    )
    assert query is not None
    return int(members[distances(query[None], stored[members])[0].argmin()])


def _name_end(
    gallery: Gallery, net: Hopfield, nearest: Outcome, end: Recall, textbook: bool
) -> Outcome:
    state, steps = end.states, int(end.steps)
    if end.tied and net.rule == "dense":
        return nearest._replace(steps=steps)
    if not end.settled:
        return Outcome("cycle" if end.cycled else "unsettled", [], state, steps)
    if not end.tied and np.array_equal(state, nearest.state):  # type: ignore[arg-type]
        return nearest._replace(steps=steps)
    if holders := _classes_holding(net, state):
        if end.tied:  # the net broke a tie
            return nearest._replace(steps=steps)
        status = nearest.status if holders == nearest.targets else "match" if textbook else "unsure"
        return Outcome("tie" if len(holders) > 1 else status, holders, state, steps)
    negative = state ^ pack(np.ones((1, gallery.units), dtype=bool))[0]
    holders = _classes_holding(net, negative)
    return Outcome("inverted" if holders else "spurious", holders, state, steps)


def _classes_holding(net: Hopfield, state: Words) -> list[int]:
    found = net.index_.leaders(state[None], within=0)
    return sorted(net.classes_[net.index_.groups[found.index[found.distance == 0]]].tolist())
