"""Patterns typed as text: `#` and `.`, 1 and 0, or -1 and 1 (dark first in each pair).

Among -1 and 1, a 0 is unknown. A drawing may also use `*` or `X` for dark, on a blank ground.
"""

import re
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Mask
from nnrecall.errors import NnrecallError
from nnrecall.io.text import as_text

_PUNCTUATION = r"""\s,;()\[\]"'/"""
_CELL = r"[-+]?1|[0#.]"


class Typed(NamedTuple):
    """What a grid says besides its pixels."""

    cells: frozenset[str]
    """Those of its file."""
    dark: str
    known: Mask | None


def looks_like_grid(head: bytes) -> bool:
    """Say whether most lines are rows of a grid, so that a slip in one is reported as such."""
    text = _plain(as_text(head, errors="ignore")).replace("/", "\n")
    lines = [line for line in text.splitlines() if line.strip()]
    rows = [line for line in lines if re.fullmatch(rf"[-+01#.{_PUNCTUATION}]+", line)]
    widths = [len(re.findall(_CELL, row)) for row in rows]
    return any(widths) and (len(rows) == len(lines) or sum(w > 1 for w in widths) >= len(lines) / 2)


def parse_grids(data: bytes) -> list[tuple[Grey, Typed]]:
    """Return the grids in a text. A row ends at a line's end or at `/`, a grid at a blank line."""
    text = _plain(as_text(data))
    grids: list[list[list[str]]] = [[]]
    for number, line in enumerate(text.splitlines(), start=1):
        if stray := re.sub(rf"{_CELL}|[{_PUNCTUATION}]", "", line):
            raise NnrecallError(
                f"line {number} of the grid holds {stray[0]!r} (a table needs --table)"
            )
        rows = [cells for part in line.split("/") if (cells := re.findall(_CELL, part))]
        if not rows and grids[-1]:
            grids.append([])
        for cells in rows:
            if grids[-1] and len(cells) != len(grids[-1][0]):
                raise NnrecallError(
                    f"line {number}: row {len(grids[-1]) + 1} of the grid is {len(cells)} wide, "
                    f"not {len(grids[-1][0])}"
                )
            grids[-1].append(cells)
    grids = [rows for rows in grids if rows]
    heights, widths = ({len(rows) for rows in grids}, {len(rows[0]) for rows in grids})
    if len(grids) > 1 and len(widths) == 1 and (len(heights) > 1 or heights == {1}):
        raise NnrecallError("is this one grid or several? Remove the blank lines inside a grid")
    used = frozenset(re.findall(_CELL, text))
    return [_grid(np.array(rows), used, _dark_cell(used, text)) for rows in grids]


def _grid(cells: Array, used: frozenset[str], dark: str) -> tuple[Grey, Typed]:
    known = (cells != "0") | (dark != "-1")
    if not known.any():
        raise NnrecallError("a grid of zeros among grids of -1 and 1 has no known unit")
    grey = np.where(cells == dark, 0, 255).astype(np.uint8)
    return grey, Typed(used, dark, None if known.all() else known)


def format_grid(pattern: Mask) -> str:
    return "".join("".join(row) + "\n" for row in np.where(pattern, ".", "#"))


def format_vector(pattern: Mask) -> str:
    return pattern.tobytes().replace(b"\0", b"-1 ").replace(b"\1", b"1 ")[:-1].decode() + "\n"


def _plain(text: str) -> str:
    """Undo what word processors, spreadsheets and NumPy do to dashes, dots and whole numbers."""
    text = re.sub("[\u2212\u2013]", "-", text).replace("\u2026", "...")
    text = re.sub(r"\Asep=.|(?<=[01])\.0*([eE]\+?0+)?(?![\d#.])", "", text)
    drawn = re.search("[*Xx]", text) and not re.search(r"[\d#]", text) and len(text.strip()) > 1
    return _as_hashes(text) if drawn else text


def _as_hashes(drawing: str) -> str:
    """Where nothing else stands for light, spaces do, and each row is filled up with them."""
    drawing = re.sub("[-_oO]", ".", re.sub("[*Xx]", "#", drawing))
    if "." in drawing:
        return drawing
    rows = [row.rstrip().expandtabs() for row in drawing.replace("/", "\n").splitlines()]
    width = max(map(len, rows))
    return "\n".join(row and row.ljust(width).replace(" ", ".") for row in rows)


def _dark_cell(cells: frozenset[str], text: str) -> str:
    if cells <= {"#", "."}:
        return "#"
    # Ones alone could be either: set apart they are a vector, run together a bitmap.
    if cells <= {"1", "+1", "-1"} and (cells != {"1"} or "11" not in text):
        return "-1"
    if "-1" in cells and cells <= {"1", "+1", "-1", "0"}:
        return "-1"
    if cells <= {"1", "0"}:
        return "1"
    raise NnrecallError(
        f"the grid mixes {' '.join(sorted(cells))}: use # and ., or 1 and 0, or -1 and 1"
    )
