"""Text files, and tables as spreadsheets save them."""

import csv
import json
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from nnrecall.errors import FileError, NnrecallError

MAX_TABLE_BYTES = 200_000_000
MAX_TEXT_BYTES = 20_000


class Row(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str


def as_text(data: bytes, errors: str = "strict") -> str:
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NnrecallError(f"line {line} is not UTF-8 text: save the file as UTF-8") from None


def read_text(path: str) -> str:
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise NnrecallError(f"a transcript may have at most {MAX_TEXT_BYTES:,} bytes")
        return as_text(Path(path).read_bytes())
    except (OSError, NnrecallError) as error:
        raise FileError(path, error) from None


def read_table(path: str, delimiters: str = "\t;,") -> list[Row]:
    """Return the rows that hold anything, cut at the delimiter that divides the most of them."""
    try:
        if Path(path).stat().st_size > MAX_TABLE_BYTES:
            raise NnrecallError(f"a table may have at most {MAX_TABLE_BYTES:,} bytes")
        text = as_text(Path(path).read_bytes())
        readings = ((_rows(text, delimiter), delimiter) for delimiter in delimiters)
        rows, delimiter = max(readings, key=lambda each: sum(len(row.cells) > 1 for row in each[0]))
        if '"' in text:
            _check_quotes(text, delimiter)
        return rows
    except (OSError, NnrecallError) as error:
        raise FileError(path, error) from None


def _rows(text: str, delimiter: str) -> list[Row]:
    rows = [row for row in _parsed(text, delimiter) if "".join(row.cells).strip()]
    for row in rows:
        while not row.cells[-1]:
            row.cells.pop()
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [
        row._replace(cells=[cell.strip() or cell for cell in row.cells[margin:]]) for row in rows
    ]


def _check_quotes(text: str, delimiter: str) -> None:
    """Refuse a stray quote, which would take the rows after it into its cell."""
    unpadded = re.sub(rf'" +(?=[{delimiter}\r\n]|\Z)', '"', text)
    for line, cells, _ in _parsed(unpadded, delimiter, strict=True):
        later_lines = (later for cell in cells for later in cell.splitlines()[1:])
        if any(0 < later.count(delimiter) >= len(cells) - 1 for later in later_lines):
            raise _stray_quote(line)


def _parsed(text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    """Yield each row, with the line on which it starts."""
    lines, line = StringIO(text, newline=""), 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield Row(line, cells, delimiter)
            line = reader.line_num + 1
    except csv.Error as error:
        raise (
            _stray_quote(line) if '"' in text else NnrecallError(f"line {line}: {error}")
        ) from None


def _stray_quote(line: int) -> NnrecallError:
    return NnrecallError(
        f'line {line} has a quote that does not enclose one cell: write the text " as """"'
    )
