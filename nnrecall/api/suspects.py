"""Examples that deserve a second look, found by testing each against the others."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from nnrecall.api.scoring import Response

MOST_LISTED = 20  # of each kind
DUPLICATE = 0.002  # of the pixels


def suspects(truths: Sequence[str], answers: Sequence[Response]) -> list[dict[str, Any]]:
    """Return the mislabelled examples, the surest first, and then the duplicates, a pair once.

    The only example of a class cannot be named rightly, so it is suspect only as a duplicate.
    """
    accompanied = {truth for truth, count in Counter(truths).items() if count > 1}
    mislabelled = []
    duplicates: dict[frozenset[str | None], tuple[float, dict[str, Any]]] = {}
    for truth, answer in zip(truths, answers, strict=True):
        if answer.label is None:
            continue
        row = {"file": answer.name, "label": truth, "like": answer.example, "given": answer.label}
        if answer.by != "strokes" and answer.distance is not None and answer.distance <= DUPLICATE:
            pair = frozenset([answer.name or truth, answer.example])
            duplicates.setdefault(pair, (answer.distance, {"suspect": "duplicate"} | row))
        elif answer.label != truth and truth in accompanied:
            sureness = answer.status != "match", -(answer.margin or 0)
            mislabelled.append((sureness, {"suspect": "mislabelled"} | row))
    return _first(mislabelled) + _first([*duplicates.values()])


def _first(ranked: list[tuple[Any, dict[str, Any]]]) -> list[dict[str, Any]]:
    return [row for _, row in sorted(ranked, key=lambda each: each[0])[:MOST_LISTED]]
