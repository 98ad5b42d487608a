"""What training on a table gives: its rows, and engines that have learned them as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.io.model_file import FORMAT_VERSION
from nnrecall.model.trained import Trace, default_classifier, served_engine


class Rows(NamedTuple):
    values: Array
    headings: list[str]
    """Empty if the table had none."""
    classes: list[str]
    targets: Array
    """Both are empty without labels."""

    @classmethod
    def of(cls, values: Array, headings: list[str], labels: Sequence[str]) -> Rows:
        """Of two classes, `1` comes first: a lone unit is positive for it, as in the textbooks."""
        classes = sorted(set(labels))
        if len(classes) == 2:
            classes.sort(key=lambda label: label != "1")
        places = {label: place for place, label in enumerate(classes)}
        return cls(values, headings, classes, np.array([places[each] for each in labels], np.int32))

    @property
    def labels(self) -> list[str]:
        return [self.classes[target] for target in self.targets]

    @property
    def column_names(self) -> list[str]:
        return self.headings or [f"x{column + 1}" for column in range(self.values.shape[1])]


class TrainedTable:
    format_version = FORMAT_VERSION

    def __init__(self, rows: Rows, engines: dict[str, Engine]) -> None:
        self.rows, self.engines = rows, engines
        self._memories: dict[str, Engine] = {}

    @property
    def classes(self) -> list[str]:
        return self.rows.classes

    @property
    def default_engine(self) -> str:
        return default_classifier(self.engines)

    def network(self, name: str) -> Engine:
        """Return a fitted engine."""
        engine = served_engine(name, self.engines)
        if not hasattr(engine, "classes_") and name not in self._memories:
            self._memories[name] = self.fitted(engine)
        return self._memories.get(name, engine)

    def fitted(
        self, engine: Engine, which: Array | slice = slice(None), trace: Trace | None = None
    ) -> Engine:
        """Return an engine like this one that has learned some rows."""
        if engine.any_size or not engine.classifies:
            raise NnrecallError(f"{type(engine).__name__.lower()} cannot learn from a table")
        if not (self.classes or engine.clusters):
            raise NnrecallError("only -e kohonen can learn a table without labels")
        engine, targets = replace(engine), self.rows.targets[which] if self.classes else None
        if trace is None:
            return engine.fit(self.rows.values[which], targets)
        trace(engine.trace_fit(self.rows.values[which], targets))
        return engine
