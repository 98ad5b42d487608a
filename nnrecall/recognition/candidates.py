"""What a comparison finds."""

from typing import Any, NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask, Words
from nnrecall.engines.search import Nearest
from nnrecall.model.index import Gallery


class Question(NamedTuple):
    """Pictures of one size, and what is asked about them."""

    patterns: Mask
    greys: Grey
    match: str
    top: int
    """How many classes to rank at least. With 0, `pixels` only packs the pictures."""
    skip: Array
    """For each picture, an example to leave out, or -1."""

    def about(self, rows: Array) -> "Question":
        if len(rows) == len(self.skip):
            return self
        return self._replace(
            patterns=self.patterns[rows], greys=self.greys[rows], skip=self.skip[rows]
        )


class Rank(NamedTuple):
    """A class, by its best example."""

    target: int
    example: int
    distance: int | None


class Match(NamedTuple):
    """The classes that account for one picture, best first. With no winners it is unknown."""

    by: str | None = None
    ranking: tuple[Rank, ...] = ()
    winners: int = 0
    margin: float | None = None
    sure: bool = True
    box: Array | None = None
    """Where the model's frame lies in the picture, if it is not the picture itself."""
    negative: bool = False
    view: Words | None = None
    """The picture, brought into the frame and the model's polarity."""
    plain: bool = False
    """The ranking is that of plain Hamming distances from `view`."""
    code: Words | None = None
    """The picture's stroke code, if it was judged on that."""
    details: dict[str, Any] | None = None


UNKNOWN = Match()


def plain_matches(gallery: Gallery, views: Words, found: Nearest) -> list[Match]:
    """Return the Hamming net's verdicts, from its search for the leaders of these views."""
    winners = np.count_nonzero(found.distance == found.distance[:, :1], axis=1).tolist()
    places = np.count_nonzero(found.index >= 0, axis=1).tolist()
    columns = gallery.targets[found.index].tolist(), found.index.tolist(), found.distance.tolist()
    matches = []
    for view, count, filled, *row in zip(views, winners, places, *columns, strict=True):
        ranking = tuple(map(Rank, *row))[:filled]
        margin = row[2][1] - row[2][0] if filled > 1 else None
        matches.append(Match("pixels", ranking, min(count, filled), margin, view=view, plain=True))
    return matches
