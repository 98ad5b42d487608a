"""Laying a known text over a strip, to find which ink belongs to which character.

No font is known yet, so glyphs that touch or fall into parts are settled by how well the
candidates agree with the usual shape, size and place of each character.
"""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, pack
from nnrecall.engines.search import distances
from nnrecall.vision.coverage import SOLID
from nnrecall.vision.guide import guide
from nnrecall.vision.lines import Line, weighted_median
from nnrecall.vision.pieces import Pieces, Runs, thermometer, tone

UNMATCHED = 1.3  # the cost of a character without a glyph, or of a glyph without a character
SPECK = 0.02  # the cost of passing over one


class Transcript(NamedTuple):
    lines: list[Line]
    pieces: list[Pieces]
    glyphs: list[tuple[int, int, int]]
    """The line, the first piece and the stop of every glyph found."""
    missing: list[int]
    """Characters that have no glyph."""
    extra: list[int]
    """Glyphs that have no character."""
    cost: float

    @property
    def complete(self) -> bool:
        return not self.missing and not self.extra


class _Candidates(NamedTuple):
    """Runs of all lines, their pieces numbered on from line to line."""

    row: Array
    first: Array
    stop: Array
    unlikeness: Array
    """Shape (runs, characters)."""
    width: Array
    unmatched: Array
    """The cost of leaving the run out."""


def transcribe(lines: list[Line], labels: list[str]) -> Transcript:
    """Match the characters to runs of ink, in order."""
    whole = [Pieces.of([line]) for line in lines]
    stacks = [pieces.stacks() for pieces in whole]
    heights = np.array([guide(label).height for label in labels])
    found = np.concatenate([each.boxes.height for each in stacks])
    unit = weighted_median(found, found**2.0) / weighted_median(heights, heights**2)
    pieces = [
        each.sliced(np.ones(each.count, dtype=bool), np.full(each.count, unit), 0.6)
        for each in whole
    ]
    mass = sum(each.mass.sum() for each in stacks)
    offsets = np.cumsum([0] + [each.count for each in pieces])
    rows = [
        _candidates(row, each, offsets[row], unit, mass, labels) for row, each in enumerate(pieces)
    ]
    runs = _Candidates(*map(np.concatenate, zip(*rows, strict=True)))

    usual = np.array([guide(label).width for label in labels])
    seen = np.concatenate([each.boxes.width for each in stacks])
    shared = max(seen.sum() / len(labels) * 1.1, 0.85 * unit * np.median(usual))  # if many touch
    in_parts = len(seen) > len(labels) and not any(guide(label).known for label in labels)
    stretch = (shared if in_parts else min(np.median(seen), shared)) / unit / np.median(usual)
    serifed = np.where(heights > 0.6, usual.clip(0.42), usual)
    monospaced = np.where(heights > 0.6, usual.clip(0.55, 0.72), usual)
    alignments = []
    for style in usual, serifed, monospaced:
        widths = style * stretch * np.median(usual) / np.median(style)
        surprise = np.log((runs.width[:, None] + 0.25) / (widths + 0.25)) ** 2
        alignments.append(_align(runs, runs.unlikeness + 2.5 * surprise))
    cost, steps = min(alignments)

    if _mismatched(runs, steps) and len(found) == len(labels):  # odd shapes, but as many as told
        glyphs = [
            (row, first, stop)
            for row, each in enumerate(stacks)
            for first, stop in zip(each.first.tolist(), each.stop.tolist(), strict=True)
        ]
        return Transcript(lines, whole, glyphs, [], [], cost)
    kept = [
        (run, place)
        for run, place in steps
        if run >= 0 and (place >= 0 or runs.unmatched[run] > SPECK)
    ]
    glyphs = [
        (
            int(row := runs.row[run]),
            int(runs.first[run] - offsets[row]),
            int(runs.stop[run] - offsets[row]),
        )
        for run, _ in kept
    ]
    missing = [place for run, place in steps if run < 0]
    extra = [index for index, (_, place) in enumerate(kept) if place < 0]
    return Transcript(lines, pieces, glyphs, missing, extra, cost)


def _mismatched(runs: _Candidates, steps: list[tuple[int, int]]) -> bool:
    return any(run < 0 or (place < 0 and runs.unmatched[run] > SPECK) for run, place in steps)


def _candidates(
    row: int, pieces: Pieces, offset: int, unit: float, mass: float, labels: list[str]
) -> _Candidates:
    joints = pieces.joints
    runs = pieces.with_parts(pieces.runs_within(2 * unit))
    guides = [guide(label) for label in labels]
    known = np.array([each.known for each in guides])
    tops, bottoms = np.array([(each.top, each.bottom) for each in guides]).T
    stacks = pieces.stacks()
    baseline = weighted_median(stacks.bottom, stacks.mass) + np.median(bottoms) * unit

    drawn = Pieces.side_by_side([each.ink for each in guides])
    ours, theirs = _codes(pieces, runs), _codes(drawn, drawn.singles())
    shape = distances(pack(ours), pack(theirs)) / (ours.sum(axis=1)[:, None] + theirs.sum(axis=1))
    place = abs((baseline - runs.top[:, None]) / unit - tops)
    place += abs((baseline - runs.bottom[:, None]) / unit - bottoms)
    columns = np.count_nonzero(pieces.ink >= SOLID, axis=0)
    # Serifs that touch make one even bar, which is best cut away from the stems at its ends.
    beside = np.maximum(columns[runs.left], columns[runs.left - 1])
    cut = (joints[runs.first] > 0) * (0.8 * joints[runs.first] + 0.3 * beside) / unit
    blank = np.r_[0, np.cumsum(columns == 0)]
    gaps = (blank[runs.right] - blank[runs.left]) / unit
    stroke = np.median(stacks.mass) / (2.6 * unit)
    speck = runs.mass < max(0.4 * stroke**2, 1.1)
    # A cut in the wrong place shows best in a letter that ought to be its own mirror image.
    shape += (
        1.2 * _lopsidedness(pieces, runs)[:, None] * (_lopsidedness(drawn, drawn.singles()) < 0.05)
    )
    unlikeness = np.where(known, 1.5 * shape + (2.5 * (place - 0.25)).clip(0, 1), 0.4 + 0.3 * place)
    weights = drawn.singles().mass
    weights *= mass / weights.sum()
    unlikeness += known * (
        abs(np.log((runs.mass[:, None] + 0.03 * unit**2) / (weights + 0.03 * unit**2))) - 0.5
    ).clip(0)
    halved = (joints[runs.first] > 0) & (runs.boxes.height > 0.5 * unit)
    unlikeness += (cut + 0.35 * halved + 0.2 * speck)[:, None]
    in_one = known & np.array([(each.ink[:, 1:-1] >= SOLID).any(axis=0).all() for each in guides])
    unlikeness += np.where(in_one, (3 * gaps + 0.5 * (gaps > 0))[:, None], gaps[:, None])
    uncut = (joints[runs.first] == 0) & (joints[runs.stop] == 0)
    unmatched = np.where(uncut, np.where(speck, SPECK, UNMATCHED + 3 * gaps), np.inf)
    rows = np.full(len(speck), row)
    width = runs.boxes.width / unit
    return _Candidates(rows, runs.first + offset, runs.stop + offset, unlikeness, width, unmatched)


def _codes(pieces: Pieces, runs: Runs) -> Array:
    """Code shapes without regard to their size, and with little to their width or weight."""
    x_cell, y_cell = np.maximum(runs.x_spread, 0.4 * runs.y_spread), runs.y_spread
    frames = pieces.frames(runs, 0.6 * x_cell, 0.5 * y_cell, (8, 8))
    return thermometer(frames / (1.6 * tone(frames)[:, None, None] + 1e-6), 6)


def _lopsidedness(pieces: Pieces, runs: Runs) -> Array:
    centred = runs._replace(x=(runs.left + runs.right) / 2)
    cell = runs.y_spread / 3
    frames = pieces.frames(centred, cell, cell, (12, 18))
    return np.asarray(
        abs(frames - frames[:, :, ::-1]).sum(axis=(1, 2)) / (2 * frames.sum(axis=(1, 2)) + 1e-6)
    )


def _align(runs: _Candidates, costs: Array) -> tuple[float, list[tuple[int, int]]]:
    """Return the cheapest order of steps (run, character); -1 marks the side that is left out."""
    count = costs.shape[1]
    total = np.full((runs.stop.max() + 1, count + 1), np.inf)
    total[0] = UNMATCHED * np.arange(count + 1)
    by_stop = np.argsort(runs.stop, kind="stable")
    arriving = np.split(by_stop, runs.stop[by_stop].searchsorted(np.arange(1, len(total))))

    def arrivals(stop: int) -> Array:
        """Shape (2, runs, characters + 1): by matching each run, and by leaving it out."""
        some = arriving[stop]
        before = total[runs.first[some]]
        ways = np.full((2, *before.shape), np.inf)
        ways[0, :, 1:] = before[:, :-1] + costs[some]
        ways[1] = before + runs.unmatched[some, None]
        return ways

    for stop in range(1, len(total)):
        direct = arrivals(stop).min(axis=(0, 1))
        total[stop] = np.minimum.accumulate(direct - total[0]) + total[0]

    steps, stop, place = [], len(total) - 1, count
    while stop or place:
        ways = arrivals(stop)[:, :, place]
        if ways.min(initial=np.inf) > total[stop, place] + 1e-9:
            place -= 1
            steps.append((-1, place))
            continue
        left_out, index = divmod(int(ways.argmin()), ways.shape[1])
        run = int(arriving[stop][index])
        stop, place = runs.first[run], place - 1 + left_out
        steps.append((run, -1 if left_out else place))
    return float(total[-1, -1]), steps[::-1]
