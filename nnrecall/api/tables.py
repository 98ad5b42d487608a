"""Training, naming and evaluating with rows of numbers in place of pictures."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nnrecall.api.classify import Classification
from nnrecall.api.inspect import engine_summaries, engine_warnings, reports
from nnrecall.api.plan import Plan, engines_of
from nnrecall.api.scoring import Response, folds_for, joined, method_of, score
from nnrecall.api.showing import ShowsItself
from nnrecall.arrays import Array, spans
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.engines.checks import as_rows
from nnrecall.engines.memory import are_two_level
from nnrecall.engines.training import spelled
from nnrecall.errors import FileError, NnrecallError
from nnrecall.io.files import write_file
from nnrecall.io.numbers import Samples, read_samples
from nnrecall.match.verdict import verdict
from nnrecall.model.storage import table_bytes
from nnrecall.model.table import Rows, TrainedTable
from nnrecall.running.labels import normal_label
from nnrecall.running.records import sole
from nnrecall.settings import DEFAULT_ENGINES, listed
lazy from nnrecall.drawing.traces import row_trace
lazy from nnrecall.model.trained import Trace

BY = "table"
MOST_WEIGHTS_SAID, MANY_CLASSES = 16, 40


class TableModel(TrainedTable, ShowsItself):
    """What `train(table=...)` makes. Its `engines` are fitted, and take arrays."""

    def classify(
        self, table: Any, *, engine: str | None = None, top: int | None = None, trace: bool = False
    ) -> list[Classification]:
        """Name each row of a table file, or of an array."""
        if isinstance(table, str | os.PathLike):
            samples = self._read(table, labelled=None)
            names, values = _names(table, samples), samples.values
        else:
            values = as_rows(table)
            names = [f"<{row}>" for row in range(len(values))]
        network = self.network(engine or self.default_engine)
        results = list(self._named(network, names, values, top))
        if trace:
            for result, row in zip(results, values, strict=True):
                result.trace = tuple(row_trace(network, row, self.classes))
        return results

    def evaluate(self, table: Any = None, *, engines: Sequence[str] = ()) -> dict[str, Any]:
        """Score a labelled table or, given none, each of the model's rows against the others."""
        if not self.classes:
            raise NnrecallError("a map trained without labels cannot be evaluated")
        samples = None if table is None else self._read(table, labelled=True)
        truths = samples.labels if samples else self.rows.labels
        scores = {}
        for name in listed(engines) or [self.default_engine]:
            engine = self.engines.get(name) or engine_class(name)()
            if samples:
                network = engine if hasattr(engine, "classes_") else self.fitted(engine)
                results = list(self._named(network, _names(table, samples), samples.values))
                method = "test rows"
            else:
                folds = folds_for(len(truths))
                results, method = self._left_out(engine, folds), method_of(folds, len(truths))
            answers = [
                Response(r.input, r.status, r.label, None, r.margin, BY, None) for r in results
            ]
            scores[name] = score(truths, answers) | {"engine": name, "method": method}
        return joined(scores, {*truths} - {*self.classes}, errors=[])

    def inspect(self, closest_pairs: bool = False) -> dict[str, Any]:
        counts = np.bincount(self.rows.targets).tolist()
        return {
            "classes": self.classes,
            "examples": len(self.rows.values),
            "examples_by_class": dict(zip(self.classes, counts, strict=True)),
            "columns": self.rows.column_names,
            "kind": "table",
            "format_version": self.format_version,
            "engines": engine_summaries(self.engines),
        }

    def warnings(self, full_names: Mapping[str, str]) -> Iterator[str]:
        if len(self.classes) > max(len(self.rows.values) / 2, MANY_CLASSES):
            yield "most rows have a class of their own: head the column of labels `label`"
        yield from engine_warnings(self.engines, lambda row: f"row {row + 1}")

    def reports(self) -> dict[str, dict[str, Any]]:
        """Return what each engine says of its training, with its weights if they are few."""
        said = reports(self.engines)
        for name, each in said.items():
            weights = getattr(self.engines[name], "weights_", None)
            if isinstance(weights, np.ndarray) and weights.size <= MOST_WEIGHTS_SAID:
                each["weights"] = " ".join(
                    map(spelled, weights.reshape(-1, weights.shape[-1]).round(4))
                )
        return said

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, replacing any writable file there. It holds the training rows."""
        write_file(os.fspath(path), table_bytes(self), replace=True)

    def _read(self, table: Any, labelled: bool | None) -> Samples:
        return _read(table, labelled, self.rows.values.shape[1], self.rows.headings)

    def _left_out(self, engine: Engine, folds: int) -> list[Classification]:
        if len(rows := np.arange(len(self.rows.values))) < 2:
            raise NnrecallError("leaving one out needs at least two rows: name a test table")
        found: dict[int, Classification] = {}
        for fold in range(folds):
            held, network = rows[fold::folds], self.fitted(engine, rows % folds != fold)
            named = self._named(network, [f"row {i + 1}" for i in held], self.rows.values[held])
            found.update(zip(held.tolist(), named, strict=True))
        return [found[row] for row in rows.tolist()]

    def _named(
        self, network: Engine, names: list[str], values: Array, top: int | None = None
    ) -> Iterator[Classification]:
        for span in spans(len(values), len(network.classes_) + values.shape[1]):
            scores, details = network.class_scores(values[span]), network.details(values[span])
            for name, row, more in zip(names[span], scores, details, strict=True):
                yield self._record(name, network, row, more, top)

    def _record(
        self, name: str, network: Engine, scores: Array, details: dict[str, Any], top: int | None
    ) -> Classification:
        order = np.argsort(-scores, kind="stable")
        order = order[np.isfinite(scores[order])]
        ranked = [self.classes[i] for i in network.classes_[order]] if self.classes else []
        labels = sorted(ranked[: np.count_nonzero(scores == scores.max())])
        result = Classification(input=name, status="match", by=BY, details=details)
        result.labels = labels if self.classes else [",".join(map(str, details["unit"]))]
        counts_units = network.stores_patterns and not network.in_greys
        distances = (network.n_features_in_ - scores[order]).tolist() if counts_units else None
        if distances and network.restores and distances[0] and len(labels) == 1:
            result.labels = []  # the net has ended on no stored pattern
        elif distances and not network.restores:
            result.distance = distances[0]
        if len(order) > 1 and result.labels:
            result.margin = float(f"{scores[order[0]] - scores[order[1]]:.6g}")
        if top:
            result.top = [{"label": each, "distance": None} for each in ranked[:top]]
        result.label = sole(result.labels)
        result.status, result.doubt = verdict(len(result.labels))
        return result


def trained_on_table(
    path: Any, plan: Plan, labelled: bool, old: TableModel | None, trace: Trace | None = None
) -> TableModel:
    """Learn a table's rows, after those of an `old` model."""
    if old is None:
        samples = _read(path, labelled)
        rows = Rows.of(samples.values, samples.headings, samples.labels)
    else:
        rows = _extended(old, path, plan.remove)
    bits = are_two_level(rows.values) and not (rows.values.min() < 0 and not rows.values.all())
    usual = ["kohonen"] if not rows.classes else DEFAULT_ENGINES if bits else ["mlp"]
    model = TableModel(rows, engines_of(plan, old.engines if old else {}, usual, trace is not None))
    if trace and len(rows.classes) > 2:
        trace([f"units: {', '.join(f'{i} = {each}' for i, each in enumerate(rows.classes))}"])
    for name, engine in model.engines.items():
        model.engines[name] = model.fitted(engine, trace=trace)
    return model


def _extended(old: TableModel, path: Any, removed: Sequence[str]) -> Rows:
    values, labels = old.rows.values, old.rows.labels
    for label in sorted({*removed} - {*labels}):
        raise NnrecallError(f"the model has no class {label!r} to remove")
    if removed:
        values = values[[label not in removed for label in labels]]
        labels = [label for label in labels if label not in removed]
    if path is not None:
        more = old._read(path, labelled=bool(old.classes))
        values, labels = np.vstack([values, more.values]), labels + more.labels
    if not len(values):
        raise NnrecallError("that would leave no class")
    return Rows.of(values, old.rows.headings, labels)


def _read(table: Any, labelled: bool | None, *known: Any) -> Samples:
    if not isinstance(table, str | os.PathLike):
        raise FileError("table", "it must be a path: arrays go to the engines themselves")
    samples = read_samples(os.fspath(table), labelled, *known)
    return samples._replace(labels=list(map(normal_label, samples.labels)))


def _names(table: Any, samples: Samples) -> list[str]:
    return [f"{os.fspath(table)}:{line}" for line in samples.lines]
