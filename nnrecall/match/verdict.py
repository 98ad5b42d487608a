"""The sure rule. Every job's status is decided here, and nowhere else."""

from collections.abc import Iterable
from functools import reduce
from math import inf, log2
from operator import or_
from typing import Literal, NamedTuple

type Status = Literal["match", "unsure", "tie", "unknown"]
STATUSES: tuple[Status, ...] = "match", "unsure", "tie", "unknown"
"""From the best to the worst."""

type Doubt = Literal[
    "close rival", "poor fit", "ink left over", "part missing", "other colours", "faint ink"
]
RIVAL: Doubt = "close rival"
POOR_FIT: Doubt = "poor fit"
LEFT_OVER: Doubt = "ink left over"
MISSING: Doubt = "part missing"
OTHER_COLOURS: Doubt = "other colours"
FAINT: Doubt = "faint ink"

type Ending = Literal["inverted", "spurious", "cycle", "unsettled"]
"""Where a restorer ended, if not on a stored pattern."""


class Evidence(NamedTuple):
    """What speaks against an account of a picture, in bits beyond what a sure one may have.

    Anything over 0 is a doubt, and the first such field names it.
    """

    left_over: float = -inf
    """Of ink that is neither the example nor damage."""
    missing: float = -inf
    recoloured: float = -inf
    faint: float = -inf
    """Of what was taken for damage, but may be ink."""
    misfit: float = -inf
    rival: float = -inf
    """Of all other accounts together."""

    @classmethod
    def of_places(cls, bits: Iterable[float], lacks_ink: Iterable[bool]) -> Evidence:
        """Take the places where a picture differs from its example."""
        each = (
            cls(missing=x) if lacks else cls(left_over=x)
            for x, lacks in zip(bits, lacks_ink, strict=True)
        )
        return reduce(or_, each, cls())

    def __or__(self, other: Evidence) -> Evidence:
        """Return the worse of each."""
        return Evidence(*map(max, self, other))


_DOUBTS = LEFT_OVER, MISSING, OTHER_COLOURS, FAINT, POOR_FIT, RIVAL
CLEAR, BEATEN, UNMEASURED = Evidence(), Evidence(rival=inf), Evidence(misfit=inf)
"""Nothing against it; another account is better; nothing shows that it fits."""


def excess(measured: float, allowed: float) -> float:
    """Return a measure as evidence: a bit for each doubling of what is allowed.

    >>> excess(8, 2), excess(1, 2), excess(1, 0)
    (2.0, -1.0, inf)
    """
    if measured <= 0 or allowed == inf:
        return -inf
    return log2(measured / allowed) if allowed > 0 else inf


class Verdict(NamedTuple):
    status: Status
    doubt: Doubt | None = None


def verdict(winners: int, evidence: Evidence = CLEAR) -> Verdict:
    """Say how far an account with so many winners can be trusted, and if not wholly, why."""
    if winners != 1:
        return Verdict("tie", RIVAL) if winners else Verdict("unknown", POOR_FIT)
    for doubt, bits in zip(_DOUBTS, evidence, strict=True):
        if bits > 0:
            return Verdict("unsure", doubt)
    return Verdict("match")


def restoration_status(status: Status, ending: Ending | None, changed: bool) -> str:
    """Put a status in the words of `restore`."""
    if ending or status != "match":
        return ending or status
    return "restored" if changed else "stored"
