"""Printing what is one object rather than a stream of records."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnrecall.cli.printing import Printer
from nnrecall.cli.terminal import write


def facts(values: Mapping[str, Any]) -> str:
    """Return settings or figures as a phrase.

    >>> facts({"converged": True, "mean_error": 0.123456789, "rate": None})
    'converged yes, mean error 0.123457, rate auto'
    """
    return ", ".join(f"{name.replace('_', ' ')} {_plain(value)}" for name, value in values.items())


def section(rows: Sequence[dict[str, Any]], title: str = "", form: str = "table") -> None:
    """Print rows that have the same keys, under a title."""
    if rows:
        write(f"\n{title}\n" if title else "")
        Printer(list(rows[0]), form).print(rows)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        items = (
            f"({','.join(map(str, each))})" if isinstance(each, list) else _plain(each)
            for each in value
        )
        return " ".join(items) or "none"
    return f"{value:.6g}" if isinstance(value, float) else "auto" if value is None else str(value)
