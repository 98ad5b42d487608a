"""From answers and true labels to the figures of an evaluation."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

FOLDS = 10  # a trained network learns again for each
WORST_CONFUSIONS = 10
FILES_SHOWN = 5
KEPT_SHARE = 0.99  # of the right answers, that the suggested --max-distance lets through


class Response(NamedTuple):
    name: str
    status: str
    label: str | None
    distance: float | None
    """As a share of the bits compared."""
    margin: float | None
    by: str | None
    example: str | None


def folds_for(examples: int) -> int:
    return min(examples, FOLDS)


def method_of(folds: int, examples: int) -> str:
    return "leave-one-out" if folds in (1, examples) else f"{folds} folds"


def score(truths: Sequence[str], answers: Sequence[Response]) -> dict[str, Any]:
    """An unsure label counts as given; a tie or an unknown counts as wrong."""
    statuses = Counter(answer.status for answer in answers)
    files: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    right: list[Response] = []
    wrong: list[Response] = []
    for truth, answer in zip(truths, answers, strict=True):
        if answer.label is not None:
            files[truth, answer.label].append(answer.name)
            (right if answer.label == truth else wrong).append(answer)
    confusion: dict[str, dict[str, int]] = {truth: {} for truth in sorted(set(truths))}
    for (truth, given), names in sorted(files.items()):
        confusion[truth][given] = len(names)
    mistakes = sorted(
        (key for key in files if key[0] != key[1]), key=lambda key: (-len(files[key]), key)
    )
    return {
        "total": len(answers),
        "correct": len(right),
        "unsure": statuses["unsure"],
        "ties": statuses["tie"],
        "unknown": statuses["unknown"],
        "accuracy": len(right) / len(answers),
        "confusion": confusion,
        "sure_and_wrong": sum(answer.status == "match" for answer in wrong),
        "worst_confusions": [
            {
                "label": key[0],
                "given": key[1],
                "count": len(files[key]),
                "files": files[key][:FILES_SHOWN],
            }
            for key in mistakes[:WORST_CONFUSIONS]
        ],
        "max_distance": _suggested_limit(right, wrong),
    }


def joined(
    reports: dict[str, dict[str, Any]], untrained_labels: set[str], errors: list[str]
) -> dict[str, Any]:
    """Return the first engine's report, with those of several under `engines`."""
    report = next(iter(reports.values())) | ({"engines": reports} if len(reports) > 1 else {})
    return report | {"untrained_labels": sorted(untrained_labels), "errors": errors}


def score_strangers(answers: Sequence[Response]) -> dict[str, Any]:
    """Count the pictures of no taught class that are sure, and so wrong."""
    sure = [each for each in answers if each.status == "match"]
    files = [{"file": each.name, "given": each.label} for each in sure[:WORST_CONFUSIONS]]
    share = len(sure) / len(answers)
    return {"total": len(answers), "sure": len(sure), "share": share, "files": files}


def _suggested_limit(right: list[Response], wrong: list[Response]) -> dict[str, Any] | None:
    good, bad = (
        sorted(each.distance for each in answers if each.distance is not None)
        for answers in (right, wrong)
    )
    if not good:
        return None
    limit = math.ceil(good[math.ceil(KEPT_SHARE * len(good)) - 1] * 1000) / 1000
    return {
        "suggested": f"{100 * limit:g}%",
        "refuses_right": sum(distance > limit for distance in good),
        "refuses_wrong": sum(distance > limit for distance in bad),
    }
