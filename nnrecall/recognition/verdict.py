"""The sure rule. Every job's status is decided here, and nowhere else."""

from math import inf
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
    """How well an example accounts for a picture, in the units of the matcher that found it."""

    lead: float = inf
    """Over the best rival account."""
    misfit: float = -inf
    unexplained: float = 0.0
    """How much of the picture is neither the example nor damage."""
    faint: float = 0.0
    """How much was taken for damage, but may be ink."""
    added: int = 0
    missing: int = 0
    """The places where the judge saw more ink than the example has, and less. None is allowed."""
    recoloured: float = 0.0
    """How far its colours and contrast are from the example's, as a share of what is allowed."""


class Limits(NamedTuple):
    """The least lead, and the most misfit, unexplained ink and faint ink, of a sure answer."""

    lead: float = -inf
    misfit: float = inf
    unexplained: float = inf
    faint: float = inf


BEATEN = Evidence(lead=-inf)
TEXTBOOK = Limits()
"""The networks of the textbook are never in doubt."""


class Verdict(NamedTuple):
    status: Status
    doubt: Doubt | None = None


def verdict(winners: int, evidence: Evidence, limits: Limits) -> Verdict:
    """Say how far an account of a picture can be trusted, and if not wholly, why."""
    if winners != 1:
        return Verdict("tie", RIVAL) if winners else Verdict("unknown", POOR_FIT)
    if evidence.unexplained > limits.unexplained or evidence.added:
        return Verdict("unsure", LEFT_OVER)
    if evidence.missing:
        return Verdict("unsure", MISSING)
    if evidence.recoloured > 1:
        return Verdict("unsure", OTHER_COLOURS)
    if evidence.faint > limits.faint:
        return Verdict("unsure", FAINT)
    if evidence.misfit > limits.misfit:
        return Verdict("unsure", POOR_FIT)
    if evidence.lead < limits.lead:
        return Verdict("unsure", RIVAL)
    return Verdict("match")


def restoration_status(status: Status, ending: Ending | None, changed: bool) -> str:
    """Put a status in the words of `restore`."""
    if ending or status != "match":
        return ending or status
    return "restored" if changed else "stored"
