"""Records as a table, TSV, CSV or JSON, and the exit code that they add up to."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from nnrecall.cli.terminal import as_bytes, complain, escaped, say, styled, with_progress, write

if TYPE_CHECKING:
    from nnrecall.io.inputs import Inputs
    from nnrecall.running.records import Result

SUCCESSES = frozenset({"match", "stored", "restored", "distorted"})
_PLAIN_NUMBER = r"-|[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


class Printer:
    """Prints rows as they come. A table's columns widen as they must."""

    def __init__(
        self, columns: Sequence[str], form: str | None, stream: TextIO | None = None
    ) -> None:
        self._stream = stream or sys.stdout
        self.form = form or ("table" if self._stream.isatty() else "tsv")
        self._columns, self._widths = columns, [0] * len(columns)
        self._needs_header = self.form in ("table", "csv")

    def print(self, records: Sequence[dict[str, Any]]) -> None:
        if self.form == "json":
            lines = list(map(as_json, records))
        else:
            rows = [[cell(record, column) for column in self._columns] for record in records]
            if self._needs_header:
                rows.insert(0, list(self._columns))
            lines = self._table(rows) if self.form == "table" else list(map(self._joined, rows))
        write("".join(line + "\n" for line in lines), self._stream)
        self._needs_header = False

    def _joined(self, row: list[str]) -> str:
        return "\t".join(row) if self.form == "tsv" else ",".join(map(_csv_cell, row))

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
        for result in batch:
            say(result.trace)
            if result.error:
                complain(result.error)
            code = max(code, exit_code(result.status))
        if not quiet:
            printer.print([result.record() for result in batch])
    sys.exit(code)


def exit_code(status: str) -> int:
    return 0 if status in SUCCESSES else 2 if status == "error" else 1


def as_json(record: dict[str, Any]) -> str:
    import json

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


def _csv_cell(text: str) -> str:
    if text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(_PLAIN_NUMBER, text):
        text = "'" + text  # a spreadsheet would run it as a formula
    # Where the semicolon is the separator, it would start a new cell, and perhaps a formula.
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"]', text) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
