"""Glyphs cut from their lines: measuring them, and making examples of them."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.image.boxes import Boxes, ink_boxes
from nnrecall.image.coverage import SOLID
from nnrecall.model.examples import Example
from nnrecall.text.forced_alignment import Transcript
from nnrecall.text.forms import Metrics
from nnrecall.text.guide import capital_height, guide
from nnrecall.text.slant import slant_of
from nnrecall.text.spacing import apparent_edges, bearings

ITALIC = 0.1  # the least slant


class Sample(NamedTuple):
    """A glyph in its line."""

    label: str
    row: int
    left: int
    """The column of the line at which `ink` starts."""
    ink: Array
    after_space: bool
    cut: bool = False


def samples_of(found: Transcript, words: list[list[str]]) -> list[Sample]:
    """Cut out the glyphs of a complete transcript."""
    labelled = [(label, place == 0) for word in words for place, label in enumerate(word)]
    samples = []
    for (label, start), (row, first, stop) in zip(labelled, found.glyphs, strict=True):
        ink = found.pieces[row].cut_out(first, stop)
        cut = bool(found.pieces[row].joints[[first, stop]].any())
        left = found.pieces[row].columns_of(first, stop).start
        samples.append(Sample(label, row, left, ink, start, cut))
    return samples


def measured(samples: list[Sample]) -> list[Metrics]:
    """Find the height of a capital, the baseline of each row, and the room that glyphs claim."""
    solids = [sample.ink >= SOLID for sample in samples]
    boxes = _boxes(solids)
    depths = np.array([guide(sample.label).bottom for sample in samples])
    unit = capital_height([sample.label for sample in samples], boxes.height)
    rows = np.array([sample.row for sample in samples])
    baselines = {row: np.median((boxes.bottom + depths * unit)[rows == row]) for row in set(rows)}
    slant = _slant(samples)
    edges = np.array(
        [
            apparent_edges(solid, unit, baselines[row], slant)
            for solid, row in zip(solids, rows, strict=True)
        ]
    )
    start = np.array([sample.left for sample in samples])[:, None]
    margins = np.column_stack([edges[:, 2] - boxes.left, boxes.right - edges[:, 3]]) / unit
    room, gap = bearings(
        (start + edges) / unit,
        joined=np.array([not sample.after_space for sample in samples[1:]], dtype=bool),
        neighbours=np.diff(rows) == 0,
        digits=np.array([sample.label.isdigit() for sample in samples]),
    )
    claims = room - margins
    return [
        Metrics(unit, float(baselines[sample.row]), left, right, gap, float(sample.cut))
        for sample, (left, right) in zip(samples, claims.tolist(), strict=True)
    ]


def _slant(samples: list[Sample]) -> float:
    row = [np.pad(each.ink, ((0, 0), (4, 4))) for each in samples if not each.row]
    slant = slant_of(np.hstack(row)) if len(row) > 3 else 0
    return slant if abs(slant) >= ITALIC else 0


def _boxes(inks: list[Array]) -> Boxes:
    return Boxes(*np.hstack([ink_boxes(ink[None]) for ink in inks]))


def on_one_canvas(name: str, samples: list[Sample], measures: list[Metrics]) -> list[Example]:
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
        ink = sample.ink[top:bottom]
        canvas[top + down : bottom + down, left : left + ink.shape[1]] = ink
        moved = metrics._replace(baseline=metrics.baseline + down)
        examples.append(example_of(name, sample.label, canvas, moved))
    return examples


def example_of(name: str, label: str, ink: Array, metrics: Metrics) -> Example:
    soft = ((ink > 0) & (ink < 255)).any()
    return Example(label, name, ink < SOLID, ~ink if soft else None, tuple(metrics))
