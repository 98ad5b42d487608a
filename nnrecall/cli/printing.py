"""Records as a table, TSV, CSV or JSON, and the exit code that they add up to."""

import re
import sys
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any, NoReturn, TextIO
lazy import csv
lazy import json

lazy from rich.cells import cell_len

from nnrecall.cli.terminal import as_bytes, complain, escaped, say, styled, with_progress, write
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.running.records import Result

SUCCESSES = frozenset({"match", "stored", "restored", "distorted"})
_PLAIN_NUMBER = r"-|[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


class Printer:
    """Prints rows as they come. A table's columns widen as they must, and it spells out doubts."""

    def __init__(
        self, columns: Sequence[str], form: str | None, stream: TextIO | None = None
    ) -> None:
        self._stream = stream or sys.stdout
        self.form = form or ("table" if self._stream.isatty() else "tsv")
        self._columns, self._widths = list(columns), [0] * len(columns)
        self._needs_header = self.form in ("table", "csv")

    def print(self, records: Sequence[dict[str, Any]]) -> None:
        lacks_doubts = self.form == "table" and "doubt" not in self._columns
        if lacks_doubts and any(record.get("doubt") for record in records):
            self._columns, self._widths = [*self._columns, "doubt"], [*self._widths, 0]
        if self.form == "json":
            text = _as_lines(map(as_json, records))
        else:
            rows = [[cell(record, column) for column in self._columns] for record in records]
            if self._needs_header:
                rows.insert(0, list(self._columns))
            if self.form == "csv":
                text = _as_csv(rows)
            else:
                text = _as_lines(
                    self._table(rows) if self.form == "table" else map("\t".join, rows)
                )
        write(text, self._stream)
        self._needs_header = False

    def _table(self, rows: list[list[str]]) -> list[str]:
        # People read a table, so bytes that are not UTF-8 are spelled out.
        rows = [[as_bytes(text).decode(errors="backslashreplace") for text in row] for row in rows]
        for row in rows:
            self._widths = list(map(max, self._widths, map(_width, row)))
        lines: list[str] = []
        for row in rows:
            cells = [
                text + " " * (width - _width(text))
                for text, width in zip(row, self._widths, strict=True)
            ]
            if self._needs_header and not lines:
                cells = [styled(text, self._stream, bold=True) for text in cells]
            elif "status" in self._columns:
                status = row[place := self._columns.index("status")]
                colour = (
                    "green" if status in SUCCESSES else "red" if status == "error" else "yellow"
                )
                cells[place] = styled(cells[place], self._stream, fg=colour)
            lines.append("  ".join(cells).rstrip())
        return lines


def report(
    batches: Iterable[Sequence[Result]],
    columns: Sequence[str],
    inputs: Inputs,
    form: str | None,
    quiet: bool,
    pictures_on_stdout: bool = False,
) -> NoReturn:
    """Print each batch of records, then exit with the code of the worst."""
    printer = Printer(columns, form, sys.stderr if pictures_on_stdout else sys.stdout)
    code = 0
    for batch in with_progress(map(list, batches), inputs.count, quiet):
        parts = [part for result in batch for part in result.parts()]
        for result in batch:
            say(result.trace)
            if result.error:
                complain(result.error)
        code = max(code, *(exit_code(each.status) for each in batch + parts))
        if parts and not quiet:
            printer.print([part.record() for part in parts])
    sys.exit(code)


def exit_code(status: str) -> int:
    return 0 if status in SUCCESSES else 2 if status == "error" else 1


def as_json(record: dict[str, Any]) -> str:
    return json.dumps(record)


def cell(record: dict[str, Any], column: str) -> str:
    value = record.get(column)
    if column == "label" and "labels" in record:
        value = record["labels"]
    elif column == "top":
        value = [each["label"] for each in value or ()]
    if isinstance(value, list):
        return "|".join(escaped(str(each), also="\\|") for each in value)
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, str):
        return escaped(value, also="\\")
    return "" if value is None else str(value)


def _as_lines(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)


def _as_csv(rows: list[list[str]]) -> str:
    text = StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        # Many spreadsheets also split on semicolons.
        (quoting if ";" in "".join(row) else plain).writerow(map(_without_formulas, row))
    return text.getvalue()


def _without_formulas(text: str) -> str:
    """Put ' before what a spreadsheet would run.

    One that splits on semicolons alone ignores our quotes, and starts a cell after each.
    """
    if text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(_PLAIN_NUMBER, text):
        text = "'" + text
    return re.sub(r""";(?=[\s"]*[-=+@])""", ";'", text) if ";" in text else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return cell_len(text)
