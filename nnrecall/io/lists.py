"""The two tables that users bring: labels of pictures, and points to pair."""

import os

from nnrecall.arrays import Array
from nnrecall.errors import FileError
from nnrecall.io.formats import BY_EXTENSION
from nnrecall.io.numbers import DELIMITERS, LABEL_HEADINGS, ROW_HEADINGS, number, numbers_in
from nnrecall.io.text import Row, read_table


def read_labels(table: str) -> dict[str, str]:
    """Return the label of each path. Paths start from the table's folder, else from here."""
    rows = read_table(table)
    first = next((i for i, row in enumerate(rows) if _path_column(table, row) is not None), None)
    if first is None:
        raise FileError(table, "no row names a picture: each needs a path and a label")
    path_column = _path_column(table, rows[first]) or 0
    header = [cell.lower() for cell in rows[first - 1].cells] if first else []
    named = [i for i, heading in enumerate(header) if heading in LABEL_HEADINGS]
    label_column = named[0] if named and named[0] != path_column else int(path_column == 0)
    width = max(len(header), 2) if named else 2
    labels: dict[str, str] = {}
    for line, cells, _ in rows[first:]:
        if len(cells) > width:
            raise FileError(
                table,
                f"line {line} has {len(cells)} cells: quote a label that holds the separator, "
                "or give the columns headings, one of them 'label'",
            )
        if len(cells) <= max(path_column, label_column) or not cells[label_column]:
            raise FileError(table, f"line {line} needs both a path and a label")
        if (path := _locate(table, cells[path_column])) is None:
            raise FileError(table, f"line {line}: there is no file {cells[path_column]!r}")
        if labels.setdefault(path, cells[label_column]) != cells[label_column]:
            raise FileError(table, f"line {line} gives {cells[path_column]!r} a second label")
    return labels


def _locate(table: str, cell: str) -> str | None:
    for name in (cell, cell.replace("\\", "/")):
        for path in (os.path.join(os.path.dirname(table), name), name):
            if os.path.isfile(path):
                return os.path.normpath(path)
    return None


def _path_column(table: str, row: Row) -> int | None:
    for column, cell in enumerate(row.cells):
        if os.path.splitext(cell)[1].lower() in (*BY_EXTENSION, ".pdf") or _locate(table, cell):
            return column
    return None


def read_points(table: str) -> tuple[Array, list[str] | None]:
    """Return one point a row, and the rows' names if the first column holds text.

    Where the headings name x and y (and z), other columns are no coordinates, and any may hold
    the names.
    """
    rows = read_table(table, DELIMITERS)
    first = next((i for i, row in enumerate(rows) if _holds_point(row, rows)), None)
    if first is None:
        raise FileError(table, "no row holds a point: each needs its coordinates, such as 0.5,2")
    header = [cell.lower() for cell in rows[first - 1].cells] if first else []
    rows, width = rows[first:], len(rows[first].cells)
    name_column = 0 if _holds_names(rows, 0) else None
    columns = [column for column in range(width) if column != name_column]
    if {"x", "y"} <= set(header):
        width, columns = len(header), [header.index(axis) for axis in "xyz" if axis in header]
        others = (column for column in range(width) if column not in columns)
        name_column = next((column for column in others if _holds_names(rows, column)), None)
    elif len(header) == width and header[0] in ROW_HEADINGS:
        columns = list(range(1, width))
    points = numbers_in(table, rows, columns, width)
    names = [] if name_column is None else [row.cells[name_column] for row in rows]
    return points, names if any(names) else None


def _holds_names(rows: list[Row], column: int) -> bool:
    return all(column < len(cells) and number(cells[column]) is None for _, cells, _ in rows)


def _holds_point(row: Row, rows: list[Row]) -> bool:
    """Tell a point, even a faulty one, from a title or the headings."""
    numeric = [number(cell) is not None for cell in row.cells]
    return all(numeric) or (any(numeric) and len(row.cells) == len(rows[-1].cells))
