"""Laying a known text over a strip, to find which ink belongs to which character.

No font is known yet, so glyphs that touch or fall into parts are settled by how well the
candidates agree with the usual shape, size and place of each character.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, median, pack
from nnrecall.engines.nearest import distances
from nnrecall.image.coverage import SOLID
from nnrecall.text.guide import STROKE_LENGTH, Guide, guide
from nnrecall.text.lines import Line, weighted_median
from nnrecall.text.pieces import Pieces, Runs, thermometer, tone

UNMATCHED = 1.3  # the cost of a character without a glyph, or of a glyph without a character
EVIDENT = 1.6  # where no whole part costs so much as its character, none is two that touch
SPECK = 0.02  # the cost of passing over one
DUST, DUST_COST = 2, 0.5  # the same for one as large as a point: square strokes, and cost
TALL = 0.6  # of a capital; anything lower is a mark

type Step = tuple[int, int]
"""A run and a character; -1 for the side that is left out."""

SLICED = 0.6  # of a capital: a wider part may be several glyphs
THICKEST_CUT = 0.6  # of a capital
SIDE_ROOM = 0.25  # units that are added before widths are compared
MISSING_LETTER = 1.45  # times UNMATCHED
WIDTH_COST = 2.5  # of the squared logarithm of two widths' ratio
TOUCHING, NARROWEST = 1.1, 0.85  # bound the usual width from below
SERIFED, NARROW_CELL, WIDE_CELL = 0.42, 0.55, 0.72  # widths, in units
SPECK_INK, SPECK_PIXELS = 0.4, 1.1  # square strokes, or pixels
THICK_JOINT, THIN_HALVING = 1.4, 0.35  # strokes; and the cost of halving at a thinner one
JOINT_COST, STEM_COST = 0.8, 0.3  # of a cut: for the ink that it crosses, and beside it
SPECK_AS_GLYPH = 0.2  # the cost of taking one for a character
ROUND = 1.4  # the most that dust is longer than wide
OFF_BASELINE = 0.15  # units
LOPSIDED_COST, SYMMETRIC = 1.2, 0.05  # for a letter so little lopsided
DOT = 0.03  # square units of ink
SHAPE_COST, PLACE_COST, PLACE_SLACK = 1.5, 2.5, 0.25  # the last in units
UNGUIDED, UNGUIDED_PLACE = 0.4, 0.3  # the same, for a character of unknown shape
UNGUIDED_WIDTH = 0.25  # of the cost of an odd width, since such a character may be narrow
THINNEST = 0.4  # of its height: a thinner glyph is not widened further
CELL_WIDTH = 0.6  # of a glyph's spread
FULL = 1.6  # times a frame's tone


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
    worst: float
    """The cost of the glyph that is least like its character."""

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


def transcribe(
    lines: list[Line], labels: list[str], learned: Mapping[str, Guide] | None = None
) -> Transcript:
    """Match the characters to runs of ink, in order. `learned` guides replace the usual ones."""
    guides = [(learned or {}).get(label) or guide(label) for label in labels]
    whole = [Pieces.of([line]) for line in lines]
    stacks = [pieces.stacks() for pieces in whole]
    seen = Runs(*map(np.concatenate, zip(*stacks, strict=True)))
    heights, height = np.array([each.height for each in guides]), seen.boxes.height
    unit = weighted_median(height, height**2.0) / weighted_median(heights, heights**2)
    styles = _likely_widths(guides, seen.boxes.width / unit)
    # A mark is too easily cut from anything, so it is sooner believed to be missing.
    missing = UNMATCHED * np.where(heights > TALL, MISSING_LETTER, 1)
    width_costs = WIDTH_COST * np.where([each.known for each in guides], 1, UNGUIDED_WIDTH)

    def aligned(pieces: list[Pieces]) -> Iterator[Transcript]:
        runs = _all_candidates(pieces, unit, seen.mass.sum(), guides)
        for widths in styles:
            surprise = np.log((runs.width[:, None] + SIDE_ROOM) / (widths + SIDE_ROOM)) ** 2
            costs = runs.unlikeness + width_costs * surprise
            yield _transcript(lines, pieces, runs, costs, missing)

    def sliced(least: float) -> list[Pieces]:
        return [
            x.sliced(x.boxes.width > least, np.full(x.count, unit), THICKEST_CUT) for x in whole
        ]

    best = min(aligned(whole), key=lambda each: each.cost)
    if not (best.complete and best.worst < EVIDENT):
        # Slices of narrow parts would mingle where a J hooks under an I, so try without them too.
        best = min(*aligned(sliced(SLICED * unit)), *aligned(sliced(0)), key=lambda x: x.cost)
    if best.complete or len(seen.mass) != len(labels):
        return best
    glyphs = [  # the shapes are unusual, but there are as many as told
        (row, first, stop)
        for row, each in enumerate(stacks)
        for first, stop in zip(each.first.tolist(), each.stop.tolist(), strict=True)
    ]
    return Transcript(lines, whole, glyphs, [], [], best.cost, best.worst)


def _likely_widths(guides: list[Guide], seen: Array) -> list[Array]:
    """Return the width of each character in a plain, a serifed and a monospaced font."""
    plain, heights = np.array([(each.width, each.height) for each in guides]).T
    # The mean holds even if many glyphs touch.
    typical = max(TOUCHING * seen.sum() / len(guides), NARROWEST * np.median(plain))
    if len(seen) <= len(guides) or any(each.known for each in guides):
        typical = min(typical, np.median(seen))
    serifed, monospaced = plain.clip(SERIFED), plain.clip(NARROW_CELL, WIDE_CELL)
    styles = [np.where(heights > TALL, each, plain) for each in (plain, serifed, monospaced)]
    return [each * typical / np.median(each) for each in styles]


def _transcript(
    lines: list[Line], pieces: list[Pieces], runs: _Candidates, costs: Array, missing: Array
) -> Transcript:
    cost, steps = _align(runs, costs, missing)
    offsets = np.cumsum([0] + [each.count for each in pieces])[runs.row]
    places = np.array([runs.row, runs.first - offsets, runs.stop - offsets]).T
    kept = [
        (run, place)
        for run, place in steps
        if run >= 0 and (place >= 0 or runs.unmatched[run] > DUST_COST)
    ]
    glyphs = [tuple(places[run].tolist()) for run, _ in kept]
    worst = max((costs[run, place] for run, place in kept if place >= 0), default=0)
    absent = [place for run, place in steps if run < 0]
    extra = [index for index, (_, place) in enumerate(kept) if place < 0]
    return Transcript(lines, pieces, glyphs, absent, extra, cost, worst)


def _all_candidates(
    rows: list[Pieces], unit: float, mass: float, guides: list[Guide]
) -> _Candidates:
    offsets = np.cumsum([0] + [each.count for each in rows])
    found = [
        _candidates(row, each, offsets[row], unit, mass, guides) for row, each in enumerate(rows)
    ]
    return _Candidates(*map(np.concatenate, zip(*found, strict=True)))


def _candidates(
    row: int, pieces: Pieces, offset: int, unit: float, mass: float, guides: list[Guide]
) -> _Candidates:
    """Price every run of a line as each character. `mass` is the ink of the whole strip."""
    runs = pieces.with_parts(pieces.runs_within(2 * unit))
    stroke = np.median(pieces.stacks().mass) / (STROKE_LENGTH * unit)
    speck = runs.mass < max(SPECK_INK * stroke**2, SPECK_PIXELS)
    columns = np.count_nonzero(pieces.ink >= SOLID, axis=0)

    # Serifs that touch make one even bar, which is best cut away from the stems at its ends.
    joint = pieces.joints[runs.first]
    beside = np.maximum(columns[runs.left], columns[runs.left - 1])
    halving = (
        (joint > 0)
        * (runs.boxes.height > 0.5 * unit)
        * np.where(joint > THICK_JOINT * stroke, 1.0, THIN_HALVING)
    )
    cutting = (joint > 0) * (JOINT_COST * joint + STEM_COST * beside) / unit
    blank = np.append(0, np.cumsum(columns == 0))
    gaps = (blank[runs.right] - blank[runs.left]) / unit
    joining = np.where(
        [each.in_one for each in guides], (3 * gaps + 0.5 * (gaps > 0))[:, None], gaps[:, None]
    )

    costs = (
        _unlikeness(pieces, runs, guides, unit, mass)
        + joining
        + (halving + cutting + SPECK_AS_GLYPH * speck)[:, None]
    )
    uncut = joint + pieces.joints[runs.stop] == 0
    dust = runs.mass < DUST * (mass / len(guides) / (STROKE_LENGTH * unit)) ** 2
    dust &= abs(np.log(runs.x_spread / runs.y_spread)) < np.log(ROUND)
    if any(each.height < TALL / 2 for each in guides):  # on the baseline, it may be one of those
        dust &= abs(runs.bottom - median(pieces.stacks().bottom)) > OFF_BASELINE * unit
    unmatched = np.where(
        uncut,
        np.where(speck | dust, np.where(speck, SPECK, DUST_COST), UNMATCHED + 3 * gaps),
        np.inf,
    )
    rows, width = np.full(len(speck), row), runs.boxes.width / unit
    return _Candidates(rows, runs.first + offset, runs.stop + offset, costs, width, unmatched)


def _unlikeness(pieces: Pieces, runs: Runs, guides: list[Guide], unit: float, mass: float) -> Array:
    """Compare each run with each guide in shape, place and amount of ink."""
    drawn = Pieces.side_by_side([each.ink for each in guides])
    usual = drawn.singles()
    ours, theirs = _codes(pieces, runs), _codes(drawn, usual)
    shape = distances(pack(ours), pack(theirs)) / (ours.sum(axis=1)[:, None] + theirs.sum(axis=1))
    # A cut in the wrong place shows best in a letter that ought to be its own mirror image.
    shape += (
        LOPSIDED_COST
        * _lopsidedness(pieces, runs)[:, None]
        * (_lopsidedness(drawn, usual) < SYMMETRIC)
    )

    tops, bottoms = np.array([(each.top, each.bottom) for each in guides]).T
    stacks = pieces.stacks()
    baseline = weighted_median(stacks.bottom, stacks.mass) + np.median(bottoms) * unit
    place = abs((baseline - runs.top[:, None]) / unit - tops)
    place += abs((baseline - runs.bottom[:, None]) / unit - bottoms)

    dot, expected = DOT * unit**2, usual.mass * mass / usual.mass.sum()
    weight = abs(np.log((runs.mass[:, None] + dot) / (expected + dot)))
    unlike = (
        SHAPE_COST * shape
        + (PLACE_COST * (place - PLACE_SLACK)).clip(0, 1)
        + (weight - 0.5).clip(0)
    )
    return np.asarray(
        np.where([each.known for each in guides], unlike, UNGUIDED + UNGUIDED_PLACE * place)
    )


def _codes(pieces: Pieces, runs: Runs) -> Array:
    """Code shapes without regard to their size, and with little to their width or weight."""
    x_cell, y_cell = np.maximum(runs.x_spread, THINNEST * runs.y_spread), runs.y_spread
    frames = pieces.frames(runs, CELL_WIDTH * x_cell, 0.5 * y_cell, (8, 8))
    return thermometer(frames / (FULL * tone(frames)[:, None, None] + 1e-6), 6)


def _lopsidedness(pieces: Pieces, runs: Runs) -> Array:
    centred = runs._replace(x=(runs.left + runs.right) / 2)
    cell = runs.y_spread / 3
    frames = pieces.frames(centred, cell, cell, (12, 18))
    return np.asarray(
        abs(frames - frames[:, :, ::-1]).sum(axis=(1, 2)) / (2 * frames.sum(axis=(1, 2)) + 1e-6)
    )


def _align(runs: _Candidates, costs: Array, missing: Array) -> tuple[float, list[Step]]:
    """Return the cheapest steps through runs and characters, and their cost first."""
    count = costs.shape[1]
    total = np.full((runs.stop.max() + 1, count + 1), np.inf)
    total[0] = np.append(0, missing.cumsum())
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
        direct = arrivals(stop).min(axis=(0, 1), initial=np.inf)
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
