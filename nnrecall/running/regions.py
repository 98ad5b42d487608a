"""Cutting each picture into the crops and grid cells that a job sees as its inputs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nnrecall.errors import NnrecallError
from nnrecall.io.pictures import Picture
from nnrecall.io.pixels import Box, Pixels
from nnrecall.settings import parse_numbers
lazy from nnrecall.image.grid import cell_spans

type Names = tuple[str, ...]


class Regions:
    """The parts of each picture that are inputs of their own.

    `crop` is a box (left, top, width, height) or its text `[NAME=]X,Y,W,H`, a list of those, or
    a dict of name to box. `grid` is (columns, rows) or `COLSxROWS`, and divides each crop.
    """

    def __init__(self, crop: Any = None, grid: Any = None) -> None:
        self._crops = {} if crop is None else _parse_crops(crop)
        self._grid = None if grid is None else parse_numbers("grid", "COLSxROWS", grid, least=1)
        self.copied = False
        """Set if regions are copied to files, for which `Picture.whole` must keep its colours."""
        for box in self._crops.values():
            self._check_grid(box)

    def __bool__(self) -> bool:
        return bool(self._crops or self._grid)

    @property
    def several(self) -> bool:
        return len(self._crops) > 1 or self._grid not in (None, (1, 1))

    def of(
        self, picture: Picture, in_colour: bool
    ) -> Iterator[Picture | tuple[str, NnrecallError]]:
        """Yield each region, or the name and error of a crop that does not fit this picture."""
        height, width = picture.shape
        pixels = picture.pixels if in_colour else Pixels(picture.grey)
        for names, box in (self._crops or {(): (0, 0, width, height)}).items():
            try:
                _check_inside(box, width, height)
                self._check_grid(box)
            except NnrecallError as error:
                yield picture._replace(region=names).name, error
                continue
            for cell, part in self._cells(picture, box):
                yield picture._replace(
                    pixels=pixels.cut(part),
                    region=names + cell,
                    corner=part[:2],
                    whole=picture.pixels,
                )

    def _cells(self, picture: Picture, box: Box) -> Iterator[tuple[Names, Box]]:
        if self._grid is None:
            yield (), box
            return
        columns, rows = (spans.tolist() for spans in cell_spans(picture.grey, box, *self._grid))
        for row, (top, bottom) in enumerate(rows):
            for column, (left, right) in enumerate(columns):
                yield (f"{row},{column}",), (left, top, right - left, bottom - top)

    def _check_grid(self, box: Box) -> None:
        columns, rows = self._grid or (1, 1)
        if columns > box[2] or rows > box[3]:
            raise NnrecallError(
                f"a grid of {columns}x{rows} has more cells than fit in {box[2]}x{box[3]} pixels"
            )


def _check_inside(box: Box, width: int, height: int) -> None:
    if box[0] + box[2] > width or box[1] + box[3] > height:
        raise NnrecallError(f"the crop reaches outside the picture, which is {width}x{height}")


def _parse_crops(crop: Any) -> dict[Names, Box]:
    if isinstance(crop, Mapping):
        crops: list[tuple[str | None, Any]] = [(str(name), box) for name, box in crop.items()]
    else:
        crops = [_split_name(each) for each in _listed(crop)]
    if len(crops) == 1 and crops[0][0] is None:
        return {(): _parse_box(crops[0][1])}
    names = [str(place) if name is None else name for place, (name, _) in enumerate(crops)]
    if not names:
        raise NnrecallError("crop holds no box: give None for the whole picture")
    if "" in names:
        raise NnrecallError("the name of a crop cannot be empty")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise NnrecallError(f"{count} crops are named {name!r}: give each a name of its own")
    return {(name,): _parse_box(box) for name, (_, box) in zip(names, crops, strict=True)}


def _listed(crop: Any) -> list[Any]:
    """Tell one box, whose numbers may be text, from a list of boxes."""
    if isinstance(crop, str) or not np.iterable(crop):
        return [crop]
    parts = list(crop)
    numbers = (each.isdigit() if isinstance(each, str) else not np.iterable(each) for each in parts)
    return [parts] if len(parts) > 1 and all(numbers) else parts


def _split_name(crop: Any) -> tuple[str | None, Any]:
    if isinstance(crop, str) and "=" in crop:
        name, _, box = crop.rpartition("=")
        return name, box
    return None, crop


def _parse_box(box: Any) -> Box:
    left, top, width, height = parse_numbers("crop", "X,Y,W,H", box, least=0)
    if not (width and height):
        raise NnrecallError("the width and height of a crop must be 1 or more")
    return left, top, width, height
