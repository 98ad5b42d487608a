"""The sure rule. Every job's status is decided here, and nowhere else."""

from math import inf
from typing import Literal, NamedTuple

Status = Literal["match", "unsure", "tie", "unknown"]
STATUSES: tuple[Status, ...] = "match", "unsure", "tie", "unknown"
"""From the best to the worst."""
Ending = Literal["inverted", "spurious", "cycle", "unsettled"]
"""Where a restorer ended, if not on a stored pattern."""


class Evidence(NamedTuple):
    """How well an example accounts for a picture, in the units of the matcher that found it."""

    lead: float = inf
    """Over the best rival account."""
    misfit: float = -inf
    unexplained: float = 0.0
    """How much of the picture is neither the example nor damage."""


class Limits(NamedTuple):
    """The least lead, and the most misfit and unexplained ink, of a sure answer."""

    lead: float = -inf
    misfit: float = inf
    unexplained: float = inf


BEATEN = Evidence(lead=-inf)
TEXTBOOK = Limits()
"""The networks of the textbook are never in doubt."""


def status(winners: int, evidence: Evidence, limits: Limits) -> Status:
    """Say how far an account of a picture can be trusted."""
    if winners != 1:
        return "tie" if winners else "unknown"
    leads = evidence.lead >= limits.lead
    fits = evidence.misfit <= limits.misfit
    complete = evidence.unexplained <= limits.unexplained
    return "match" if leads and fits and complete else "unsure"


def restoration_status(status: Status, ending: Ending | None, changed: bool) -> str:
    """Put a status in the words of `restore`."""
    if ending or status != "match":
        return ending or status
    return "restored" if changed else "stored"
