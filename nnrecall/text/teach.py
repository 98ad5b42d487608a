"""Teaching a font: a strip of glyphs or a sprite sheet, and the text that it shows."""

import unicodedata
from itertools import groupby

import numpy as np

from nnrecall.arrays import Array
from nnrecall.errors import FileError, NnrecallError
from nnrecall.image.coverage import SOLID, ink_layers
from nnrecall.image.paper import surrounds
from nnrecall.image.pose import IN_PLACE
from nnrecall.io.pixels import Pixels
from nnrecall.model.examples import Example
from nnrecall.text.forced_alignment import Transcript, transcribe
from nnrecall.text.layers import layers
from nnrecall.text.lines import Line, split_lines
from nnrecall.text.order import misplaced, most_familiar
from nnrecall.text.pieces import Pieces
from nnrecall.text.right_to_left import as_shown
from nnrecall.text.specimens import Sample, example_of, measured, on_one_canvas, samples_of

PLAINER = 0.85  # times the cost: only so much better a fit outweighs a plainer guess at the ink


def strip_examples(name: str, picture: Pixels, text: str, threshold: int | None) -> list[Example]:
    """Return an example for each character of `text`, which is shown in one or more lines."""
    words = words_of(text)
    labels = [label for word in words for label in word]
    if not labels:
        raise NnrecallError("the text is empty: give the characters that the picture shows")
    if (found := best_transcript(picture, labels, threshold)) is None:
        raise FileError(name, f"found no glyphs, but the text has {len(labels)}")
    if not found.complete:
        raise FileError(name, mismatch(found, labels))
    samples = samples_of(found, words)
    measures = measured(samples)
    if wrong := misplaced(samples, measures):
        hints = ", ".join(f"{given!r} looks like {seen!r}" for given, seen in wrong[:4])
        raise FileError(name, f"the text seems to be in another order than the picture: {hints}")
    return on_one_canvas(name, samples, measures)


def best_transcript(picture: Pixels, labels: list[str], threshold: int | None) -> Transcript | None:
    best, plain_paper = None, False
    for layer in layers(picture.grey, picture.colours, threshold):
        settled = best is not None and best.complete
        if (settled and plain_paper and not layer.rimmed) or (settled and layer.evened):
            continue
        plain_paper = plain_paper or bool(surrounds(layer.ink[None] < SOLID)[0])
        if lines := _lines(layer.ink, len(labels)):
            found = transcribe(lines, labels)
            if best is None or found.cost < best.cost * (
                PLAINER if layer.rimmed or layer.evened else 1
            ):
                best = found
    return best


def words_of(text: str) -> list[list[str]]:
    """Return the characters in the order in which they are shown."""
    lines = (as_shown(_characters(line)) for line in text.splitlines())
    return [[*word] for line in lines for blank, word in groupby(line, str.isspace) if not blank]


def _cells(ink: Array, columns: int, rows: int) -> Array:
    width = ink.shape[1] // columns
    cells = ink.reshape(rows, -1, columns, width).swapaxes(1, 2).reshape(rows * columns, -1, width)
    if len(cells) > 3:  # rows and columns that are inked through in every cell are grid lines
        ruled = cells.min(axis=0) >= SOLID
        cells = cells * ~(ruled.all(axis=1)[:, None] | ruled.all(axis=0))
    return cells


def sheet_examples(
    name: str, picture: Pixels, text: str, columns: int, rows: int, threshold: int | None
) -> list[Example]:
    """Return an example for each character of `text`, row by row. A space passes over a cell."""
    grey, labels = picture.grey, _characters(text.replace("\r", "").replace("\n", ""))
    if min(columns, rows) < 1 or grey.shape[1] % columns or len(grey) % rows:
        size = f"{grey.shape[1]}x{len(grey)}"
        raise FileError(name, f"{size} pixels do not divide into {columns}x{rows} equal cells")
    if len(labels) > columns * rows:
        raise FileError(
            name, f"the grid has {columns * rows} cells, but the text has {len(labels)} characters"
        )
    inks = [*ink_layers(grey, threshold)] or [np.zeros(grey.shape, dtype=np.uint8)]
    cells = most_familiar([_cells(each, columns, rows) for each in inks], labels)
    width = grey.shape[1] // columns
    samples: list[Sample] = []
    for place, label in enumerate(labels):
        if label.isspace():
            continue
        if cells[place].max() < SOLID:
            row, column = divmod(place, columns)
            raise FileError(
                name, f"the cell for {label!r} (row {row + 1}, column {column + 1}) is blank"
            )
        samples.append(Sample(label, 0, len(samples) * width, cells[place], after_space=False))
    if not samples:
        raise NnrecallError("the text is empty: give the characters that the picture shows")
    pairs = zip(samples, measured(samples), strict=True)
    return [example_of(name, sample.label, sample.ink, metrics) for sample, metrics in pairs]


def _lines(ink: Array, count: int) -> list[Line]:
    """Return the lines of a strip that should hold `count` glyphs."""
    lines = list(split_lines(ink))
    return lines if len(lines) <= count else [Line(ink, IN_PLACE)]  # a lone colon is not two lines


def _characters(text: str) -> list[str]:
    """Split text into the characters that show, each with its combining marks."""
    characters: list[str] = []
    for each in text:
        if unicodedata.category(each) == "Cf":  # such as a joiner, which a label may need
            continue
        if characters and unicodedata.category(each).startswith("M"):
            characters[-1] += each
        else:
            characters.append(each)
    return characters


def mismatch(found: Transcript, labels: list[str]) -> str:
    """Say what was found and where, and where picture and text seem to part."""
    places = [_place(found.lines[row], found.pieces[row], *run) for row, *run in found.glyphs]
    listed = " ".join(places[:40]) + (" ..." if len(places) > 40 else "")
    hints = [f"nothing looks like {labels[index]!r}" for index in found.missing[:3]]
    hints += [f"no character fits the glyph at {places[index]}" for index in found.extra[:3]]
    cure = ". If they touch, type the strip with spaces" if len(places) < len(labels) else ""
    return (
        f"found {len(places)} glyphs, but the text has {len(labels)}: {'; '.join(hints)} "
        f"(the glyphs are at x,y = {listed}){cure}"
    )


def _place(line: Line, pieces: Pieces, first: int, stop: int) -> str:
    x, y = line.pose.apply(pieces.boxes.corner[first:stop].min(axis=0))
    return f"{x:.0f},{y:.0f}"
