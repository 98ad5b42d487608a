"""How far one long piece of work has come, for whoever wants to show that."""

from collections.abc import Callable

listeners: list[Callable[[float], object]] = []


def report(done: int, total: int) -> None:
    for listener in listeners:
        listener(done / total)
