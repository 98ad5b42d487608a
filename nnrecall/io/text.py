"""Text files, and tables as spreadsheets save them."""

import csv
import json
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from nnrecall.errors import FileError, NnrecallError

MAX_TABLE_BYTES = 200_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def as_text(data: bytes, errors: str = "strict") -> str:
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NnrecallError(f"line {line} is not UTF-8 text: save the file as UTF-8") from None


def read_table(path: str, delimiters: str = "\t;,") -> list[Row]:
    """Return the rows that hold anything, cut at the delimiter that divides the most of them."""
    try:
        if Path(path).stat().st_size > MAX_TABLE_BYTES:
            raise NnrecallError(f"a table may have at most {MAX_TABLE_BYTES:,} bytes")
        text = as_text(Path(path).read_bytes())
        readings = (_rows(text, delimiter) for delimiter in delimiters)
        return max(readings, key=lambda rows: sum(len(row.cells) > 1 for row in rows))
    except (OSError, NnrecallError, csv.Error) as error:
        raise FileError(path, error) from None


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    for row in rows:
        while not row.cells[-1]:
            row.cells.pop()
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(line, [cell.strip() or cell for cell in cells[margin:]]) for line, cells in rows]
