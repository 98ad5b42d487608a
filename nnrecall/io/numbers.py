"""Tables of numbers, as spreadsheets save them: samples with their labels, and plain matrices."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.errors import FileError
from nnrecall.io.text import Row, read_table

DELIMITERS = "\t;, "
ROW_HEADINGS = ("", "#", "id", "index", "name", "no", "no.", "nr", "point")
LABEL_HEADINGS = ("label", "class", "category", "target")
_TRUTHS = {"true": 1.0, "false": 0.0}
_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([,.])\d{3}")
_UNIT = re.compile(r"(?<=\w)\s*[(\[].*")
_SUMS = r"(grand )?total:?|sum:?"


class Samples(NamedTuple):
    values: Array
    headings: list[str]
    """Those of the values' columns, if the table has any."""
    labels: list[str]
    """Empty if it has none."""
    lines: list[int]


def read_samples(
    path: str, labelled: bool | None, columns: int | None = None, headings: Sequence[str] = ()
) -> Samples:
    """Read one sample a row. Its label is in the column headed `label`, or else in the last.

    A model's count of `columns` tells whether there is a label, where `labelled` does not.
    Its `headings` put the columns in order.
    """
    header, rows = _header_and_body(path, headings)
    width = max(len(header), len(rows[0].cells))
    header += [""] * (width - len(header)) if header else []
    kept, label = _chosen_columns(path, header, width, headings)
    if label is None and (len(kept) == columns + 1 if columns else labelled):
        label = kept.pop()
    if not kept or len(kept) != (columns or len(kept)):
        wanted = f"the model's {columns}" if columns else "at least one"
        raise FileError(path, f"it has {len(kept)} columns besides the label, not {wanted}")
    if labelled and label is None:
        raise FileError(path, "it has no labels: add them as a last column")
    values = numbers_in(path, rows, kept, width, may_lack=None if labelled else label)
    labels = [_label(path, row, label or 0) for row in rows] if labelled else []
    names = [header[i] for i in kept] if header else []
    return Samples(values, names, labels, [row.line for row in rows])


def _chosen_columns(
    path: str, header: list[str], width: int, headings: Sequence[str]
) -> tuple[list[int], int | None]:
    """Return the columns that may hold values, and that of the label if the headings tell it."""
    if not header:
        return list(range(width)), None
    folded, wanted = ([each.casefold() for each in names] for names in (header, headings))
    if not set(wanted) <= set(folded):  # one of the two tables may give units
        folded, wanted = ([_UNIT.sub("", each) for each in names] for names in (folded, wanted))
    label = next((folded.index(name) for name in LABEL_HEADINGS if name in folded), None)
    kept = [i for i in range(folded[0] in ROW_HEADINGS, width) if i != label]
    if wanted and all(folded.count(each) == wanted.count(each) == 1 for each in wanted):
        others = [i for i in kept if folded[i] not in wanted]
        return [*map(folded.index, wanted)], others[-1] if label is None and others else label
    for place, i in enumerate(kept):
        if folded[i] in wanted and folded[i] not in wanted[place : place + 1]:
            names = ", ".join(headings)
            raise FileError(path, f"{header[i]!r} is out of place: the model's columns are {names}")
    return kept, label


def read_matrix(path: str) -> Array:
    return read_samples(path, labelled=False).values


def numbers_in(
    path: str, rows: list[Row], columns: list[int], width: int, may_lack: int | None = None
) -> Array:
    """Return the numbers in these columns of rows that must be `width` cells wide."""
    values = np.empty((len(rows), len(columns)))
    for numbers, (line, cells, _) in zip(values, rows, strict=True):
        if len(cells) != width and not len(cells) == may_lack == width - 1:
            raise FileError(path, f"line {line} has {len(cells)} cells, not {width}")
        found = [number(cells[column]) for column in columns]
        for column, value in zip(columns, found, strict=True):
            if value is None or not math.isfinite(value):
                fault = (
                    f"{cells[column]!r} is not a plain number"
                    if cells[column]
                    else "a cell is empty"
                )
                raise FileError(path, f"line {line}: {fault}, in column {column + 1}")
        numbers[:] = found
    _refuse_unclear_marks(path, rows, columns)
    return values


def number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell.replace("\u2212", "-").replace(",", "."))
    except ValueError:
        return _TRUTHS.get(cell.casefold())


def _header_and_body(path: str, known: Sequence[str]) -> tuple[list[str], list[Row]]:
    """Pass over titles above the headings, and notes and sums below the numbers."""
    rows = read_table(path, DELIMITERS)
    width = len(rows[len(rows) // 2].cells) if rows else 0
    start = len([*takewhile(lambda row: not _holds_sample(row, width), rows)])
    if start < len(rows) - 1 and _heads_with_numbers(path, rows[start], rows[start + 1 :], known):
        start += 1
    if start == len(rows):
        raise FileError(path, "no row holds numbers: each needs a sample, such as 0.5,2,label")
    body = rows[start:]
    while len(body) > 1 and _is_note(body[-1], body):
        body.pop()
    return _header(path, rows[:start][-2:], len(body[0].cells), known), body


def _header(path: str, above: list[Row], width: int, known: Sequence[str]) -> list[str]:
    """Choose the headings from the rows above the numbers, of which one may be a title or units."""

    def likelihood(row: Row) -> tuple[int, ...]:
        names = {cell.casefold() for cell in row.cells if any(map(str.isalnum, cell))}
        names -= {each for each in names if each.endswith(":") or each[0] in "(["}
        familiar = names & {*LABEL_HEADINGS, *map(str.casefold, known)}
        return len(familiar), min(len(names), width)

    wide = [row for row in above if len(row.cells) >= max(width - 1, 2)]
    if len(wide) == 2 and likelihood(wide[0]) == likelihood(wide[1]):
        lines = f"line {wide[0].line} or line {wide[1].line}"
        raise FileError(path, f"are the headings in {lines}? Delete the other")
    return [each.strip() for each in max(wide, key=likelihood).cells] if wide else []


def _heads_with_numbers(path: str, row: Row, below: list[Row], known: Sequence[str]) -> bool:
    """Say whether a row of numbers, such as wavelengths or years, holds the headings."""
    if known and set(known) <= set(row.cells):
        return True
    words = [(i, cell) for i, cell in enumerate(row.cells) if number(cell) is None]
    if not words or any(len(each.cells) != len(row.cells) for each in below):
        return False
    column, word = words[-1]
    labels = [each.cells[column] for each in below]
    if word in labels:
        return False
    repeated = len(set(labels)) < len(labels)  # or every row may have a label of its own
    if word.casefold() in LABEL_HEADINGS and (repeated or word.casefold() != "target"):
        return True
    values = [[number(cell) or 0.0 for cell in each.cells] for each in (row, *below)]
    first, *rest = np.delete(values, [i for i, _ in words], axis=1)
    outside = (first < np.min(rest, axis=0)) | (first > np.max(rest, axis=0))
    if repeated and len(first) > 2 and outside.all() and (np.diff(first) > 0).all():
        cure = "head the labels 'label', or if it is a sample, add headings above it"
        raise FileError(path, f"line {row.line} looks like headings that are numbers: {cure}")
    return False


def _holds_sample(row: Row, width: int = 0) -> bool:
    """Tell a sample, even a faulty one of this `width`, from a title, a note or the headings."""
    numbers = [value for value in map(number, row.cells) if value is not None]
    numbered = not row.cells[0] and numbers == [*range(len(numbers))]  # as pandas heads columns
    if numbered or not numbers or any(cell.casefold() == "label" for cell in row.cells):
        return False
    return len(row.cells) == width or len(numbers) >= len(row.cells) / 2


def _is_note(row: Row, body: list[Row]) -> bool:
    if re.fullmatch(_SUMS, start := row.cells[0], re.IGNORECASE):
        return sum(each.cells[0] == start for each in body) == 1  # or it is a label
    is_text = len(row.cells) != len(body[0].cells) and number(start) is None
    return is_text and not _holds_sample(row)


def _label(path: str, row: Row, column: int) -> str:
    """A whole number is one label however it is spelled: 1, +1 or 1.0. But 01 is text."""
    if not (text := row.cells[column].strip()):
        raise FileError(path, f"line {row.line} has no label")
    if re.fullmatch(r"[-+\u2212]?(0|[1-9]\d{0,14})([.,]0{1,2}|[.,]\d+[eE]\+\d\d)?", text):
        value = number(text) or 0.0
        return str(int(value)) if value.is_integer() else text
    return text


def _refuse_unclear_marks(table: str, rows: list[Row], columns: list[int]) -> None:
    """Refuse a number like 2,400 or 2.400, unless the table shows that to be its decimal mark."""
    decimal: set[str] = set()
    unclear: dict[str, tuple[int, str]] = {}
    for line, cells, _ in rows:
        for cell in (cells[i] for i in columns):
            if found := _THOUSANDS.fullmatch(cell):
                unclear.setdefault(found[1], (line, cell))
            else:
                decimal.update(mark for mark in ",." if mark in cell)
    # Semicolons go with decimal commas. So may tabs, unless the points are there as a format's.
    mixed = any(cells[i].isdigit() for _, cells, _ in rows for i in columns)
    if not decimal and rows[0].delimiter not in (";\t" if mixed else ";"):
        decimal = {"."}
    for mark, (line, cell) in unclear.items():
        if decimal != {mark}:
            name, whole = "comma" if mark == "," else "point", cell.replace(mark, "")
            raise FileError(
                table,
                f"line {line}: is the {name} in {cell} a decimal mark? Write {whole} or {cell}0",
            )
