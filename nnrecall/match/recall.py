"""A restorer runs on the aligned pictures, and the states on which it ends are named."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Words, pack
from nnrecall.engines.base import Engine
from nnrecall.match.batch import Aligned, Pictures
from nnrecall.match.candidates import Candidate, Match, Ranking
from nnrecall.match.verdict import Ending
from nnrecall.model.index import Index


class Run(NamedTuple):
    """What a restorer made of one picture."""

    state: Words
    ranking: Ranking
    """The classes that hold the state, or its negative."""
    ending: Ending | None
    """None if it came to rest on a stored pattern."""
    steps: int | None
    energy: float | None
    cue: Aligned


def recall(
    index: Index, restorer: Engine, pictures: Pictures, matches: Sequence[Match]
) -> dict[int, Run]:
    """Run the restorer on every picture that has a match.

    A net that only finds the nearest pattern is left out where matching has done better than
    that, and any net where it would break a tie.
    """
    rows = [
        row
        for row, match in enumerate(matches)
        if match.ranking.winners and (match.nearest or not restorer.finds_nearest)
    ]
    if not rows:
        return {}
    views, runs = pictures.views(index, matches, rows), {}
    ends = restorer.settle(views.samples(index), views.known)
    decayed = np.count_nonzero(ends.states, axis=1) == 0
    states = np.where(decayed[:, None], views.pixels, pack(ends.states > 0))
    for i in np.flatnonzero(ends.ran).tolist():
        match, ranking = matches[row := rows[i]], Ranking()
        ending: Ending | None = "spurious"
        if not ends.settled[i]:
            ending = "cycle" if ends.cycled[i] else "unsettled"
        elif not decayed[i]:
            ranking, ending = _named(index, states[i], match, int(pictures.skip[row]))
        if ending or match.ranking.winners == 1:
            steps = None if ends.steps is None else int(ends.steps[i])
            energy = None if ends.energies is None else float(ends.energies[i])
            runs[row] = Run(states[i], ranking, ending, steps, energy, views.take(i))
    return runs


def _named(index: Index, state: Words, match: Match, skip: int) -> tuple[Ranking, Ending | None]:
    if np.array_equal(state, index.pixels.patterns[match.ranking.best.example]):
        return match.ranking, None
    if (holders := _holders(index, state, match, skip)).winners:
        return holders, None
    negative = state ^ pack(np.ones((1, index.units), dtype=bool))[0]
    holders = _holders(index, negative, match, skip)
    return holders, "inverted" if holders.winners else "spurious"


def _holders(index: Index, state: Words, match: Match, skip: int) -> Ranking:
    """Rank the classes that hold a state. Only the search's own winner keeps its evidence."""
    found = index.pixels.leaders(state[None], skip=np.array([skip]), within=0)
    examples = found.index[found.distance == 0].tolist()
    holders = tuple(
        Candidate(each, int(index.targets[each]), None, match.pose) for each in examples
    )
    ranking = Ranking(holders, len(holders))
    if ranking.targets != match.ranking.targets:
        return ranking
    return ranking.with_evidence(match.ranking.evidence)._replace(margin=match.ranking.margin)
