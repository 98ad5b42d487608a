"""Teaching a font: a strip of glyphs or a sprite sheet, and the text that it shows."""

import unicodedata
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey
from nnrecall.errors import FileError, NnrecallError
from nnrecall.model.examples import Example
from nnrecall.reading.forms import Metrics
from nnrecall.reading.guide import capital_height, guide
from nnrecall.reading.lines import Line, split_lines
from nnrecall.reading.pieces import Pieces
from nnrecall.reading.spacing import apparent_margins, bearings
from nnrecall.reading.transcript import Transcript, transcribe
from nnrecall.vision.boxes import Boxes, ink_boxes
from nnrecall.vision.components import Components
from nnrecall.vision.coverage import SOLID, ink_layers
from nnrecall.vision.paper import surrounds
from nnrecall.vision.pose import IN_PLACE


class Sample(NamedTuple):
    """A glyph in its line."""

    label: str
    row: int
    left: int
    """The column of the line at which `ink` starts."""
    ink: Array
    after_space: bool
    cut: bool = False


def strip_examples(name: str, grey: Grey, text: str, threshold: int | None) -> list[Example]:
    """Return an example for each character of `text`, which `grey` shows in one or more lines."""
    words = [_characters(word) for word in text.split()]
    labels = [label for word in words for label in word]
    if not labels:
        raise NnrecallError("the text is empty: give the characters that the picture shows")
    layers = []
    for ink in ink_layers(grey, threshold):
        if lines := _lines(ink, len(labels)):
            layers.append(lines)
        if surrounds(ink[None] < SOLID)[0]:
            break
    if not layers:
        raise FileError(name, f"found no glyphs, but the text has {len(labels)}")
    found = min((transcribe(lines, labels) for lines in layers), key=lambda each: each.cost)
    if not found.complete:
        raise FileError(name, _mismatch(found, labels))
    starts = [place == 0 for word in words for place in range(len(word))]
    samples = []
    for label, start, (row, first, stop) in zip(labels, starts, found.glyphs, strict=True):
        ink = found.pieces[row].cut_out(first, stop)
        cut = bool(found.pieces[row].joints[[first, stop]].any())
        columns = np.flatnonzero(ink.any(axis=0))
        samples.append(
            Sample(label, row, columns[0], ink[:, columns[0] : columns[-1] + 1], start, cut)
        )
    return _on_one_canvas(name, samples, _measure(samples))


def sheet_examples(
    name: str, grey: Grey, text: str, columns: int, rows: int, threshold: int | None
) -> list[Example]:
    """Return an example for each character of `text`, row by row. A space passes over a cell."""
    labels = _characters(text.replace("\r", "").replace("\n", ""))
    if min(columns, rows) < 1 or grey.shape[1] % columns or len(grey) % rows:
        size = f"{grey.shape[1]}x{len(grey)}"
        raise FileError(name, f"{size} pixels do not divide into {columns}x{rows} equal cells")
    if len(labels) > columns * rows:
        raise FileError(
            name, f"the grid has {columns * rows} cells, but the text has {len(labels)} characters"
        )
    ink = next(ink_layers(grey, threshold), np.zeros(grey.shape, dtype=np.uint8))
    width = grey.shape[1] // columns
    cells = ink.reshape(rows, -1, columns, width).swapaxes(1, 2).reshape(rows * columns, -1, width)
    if len(cells) > 3:  # rows and columns that are inked through in every cell are grid lines
        ruled = cells.min(axis=0) >= SOLID
        cells = cells * ~(ruled.all(axis=1)[:, None] | ruled.all(axis=0))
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
    measured = zip(samples, _measure(samples), strict=True)
    return [_example(name, sample.label, sample.ink, metrics) for sample, metrics in measured]


def _lines(ink: Array, count: int) -> list[Line]:
    """Return the lines of a strip that should hold `count` glyphs."""
    lines = list(split_lines(ink))
    if len(lines) > count:  # a lone colon is one glyph, not two lines
        lines = [Line(ink, IN_PLACE)]
    # Slanted segments would mingle with those of the neighbours.
    if sum(len(Components(line.ink >= SOLID).area) for line in lines) < 2 * count:
        return lines
    return [line.upright() or line for line in lines]


def _characters(text: str) -> list[str]:
    """Split text into characters, each with its combining marks."""
    characters: list[str] = []
    for each in text:
        if characters and unicodedata.category(each).startswith("M"):
            characters[-1] += each
        else:
            characters.append(each)
    return characters


def _measure(samples: list[Sample]) -> list[Metrics]:
    """Find the height of a capital, the baseline of each row, and the room that glyphs claim."""
    solids = [sample.ink >= SOLID for sample in samples]
    boxes = _boxes(solids)
    depths = np.array([guide(sample.label).bottom for sample in samples])
    unit = capital_height([sample.label for sample in samples], boxes.height)
    rows = np.array([sample.row for sample in samples])
    baselines = {row: np.median((boxes.bottom + depths * unit)[rows == row]) for row in set(rows)}
    margins = [
        apparent_margins(solid[top:bottom, left:right], unit)
        for solid, left, top, right, bottom in zip(solids, *boxes, strict=True)
    ]
    start = np.array([sample.left for sample in samples])
    claims, gap = bearings(
        (start + boxes.left) / unit,
        (start + boxes.right) / unit,
        np.array(margins),
        joined=np.array([not sample.after_space for sample in samples[1:]], dtype=bool),
        neighbours=np.diff(rows) == 0,
    )
    return [
        Metrics(unit, float(baselines[sample.row]), left, right, gap, float(sample.cut))
        for sample, (left, right) in zip(samples, claims.tolist(), strict=True)
    ]


def _boxes(inks: list[Array]) -> Boxes:
    return Boxes(*np.hstack([ink_boxes(ink[None]) for ink in inks]))


def _on_one_canvas(name: str, samples: list[Sample], measures: list[Metrics]) -> list[Example]:
    """Give all glyphs one size and baseline, so that a point and a dash differ as pictures too."""
    margin = 1 + round(measures[0].unit / 10)
    _, tops, _, bottoms = _boxes([sample.ink > 0 for sample in samples])
    baselines = np.array([round(metrics.baseline) for metrics in measures])
    above, below = (baselines - tops).max() + margin, (bottoms - baselines).max() + margin
    width = max(sample.ink.shape[1] for sample in samples) + 2 * margin
    examples = []
    for sample, metrics, top, bottom in zip(samples, measures, tops, bottoms, strict=True):
        canvas = np.zeros((above + below, width), dtype=np.uint8)
        down, left = int(above - round(metrics.baseline)), (width - sample.ink.shape[1]) // 2
        canvas[top + down : bottom + down, left : left + sample.ink.shape[1]] = sample.ink[
            top:bottom
        ]
        moved = metrics._replace(baseline=metrics.baseline + down)
        examples.append(_example(name, sample.label, canvas, moved))
    return examples


def _example(name: str, label: str, ink: Array, metrics: Metrics) -> Example:
    soft = ((ink > 0) & (ink < 255)).any()
    return Example(label, name, ink < SOLID, ~ink if soft else None, tuple(metrics))


def _mismatch(found: Transcript, labels: list[str]) -> str:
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
