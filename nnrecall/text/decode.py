"""Reading lines: the row of glyphs that explains each one's ink with the fewest wrong bits.

Lines are handled side by side in batches, so that a short one costs no more than its pixels.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, pack
from nnrecall.image.components import ranges
from nnrecall.text.font import GOOD, MARK_HEIGHT, QUIET_BITS, RISE_BITS, Font, Typesetting
from nnrecall.text.lines import Line, similar_batches
from nnrecall.text.paths import cheapest_path, linked
from nnrecall.text.pieces import Pieces, Runs
from nnrecall.text.typesetting import likely_settings

# A misfit is a Hamming distance as a share of the bits that glyph and form set between them.
CLOSE = 0.06  # a glyph that fits so well is not worth cutting
SMALL_TEXT = 12  # pixels in a capital, below which a point can join its neighbour unnoticed

# Costs are in bits.
GLYPH_COST = 6  # one glyph is a plainer explanation than two
CUT_COST = 0.35  # times a glyph's own bits, for a side that is cut over its whole height
EXACT_BITS = 2
RIVALRY = 10  # another text that costs no more than this over the best is a rival

THICKEST_CUT = 0.45  # of a capital
POORER, MOST_POOR = 1.6, 2.5  # times its line's usual misfit, and times CLOSE: a glyph is then cut
TOO_WIDE = 1.5  # pixels
IN_PLACE = 1.2  # pixels
FAINT_POINT = 0.3  # of a point's ink
POINT = 0.3  # of a capital: a mark that is smaller is a point
SLACK, SLACK_A_UNIT = 1.2, 0.1  # pixels by which a glyph's size may differ from its form's
SPECK, SPECK_PIXELS = 0.4, 1.1  # of a form's ink, or pixels: less is a speck


class Found(NamedTuple):
    """A glyph, and what the Hamming net makes of it."""

    forms: list[int]
    """The nearest form of each of the nearest classes."""
    distances: list[int]
    misfit: float
    blemish: float
    lead: float
    """Over the next class, as a share of what a perfect copy of the form would have."""
    left: int
    right: int
    box: list[int]
    """Left, top, width and height on the page."""
    code: Mask
    contested: bool
    """Whether other cuts give another text here that fits almost as well."""
    ink: Callable[[], Array]


class Decoding(NamedTuple):
    """The glyphs of a line, from left to right."""

    font: Font
    unit: float
    glyphs: list[Found]
    cost: float
    """The misfit of the whole line."""
    baseline: float = 0.0
    origin: tuple[float, float] = 0.0, 0.0
    """What to add to its columns and rows, to measure along and across the lines of its page."""

    @property
    def forms(self) -> list[int]:
        return [found.forms[0] for found in self.glyphs]

    @property
    def text(self) -> list[str]:
        return list(self.font.labels[self.forms])

    @property
    def mere_marks(self) -> bool:
        """Whether it has only points and dashes, as any blot or hole is at some zoom."""
        return bool((self.font.height[self.forms] < MARK_HEIGHT).all())


class _Scores(NamedTuple):
    """One entry for each candidate run."""

    codes: Mask
    forms: Array
    distances: Array
    bits: Array
    misfit: Array
    speck: Mask
    cost: Array


def decode(font: Font, lines: Sequence[Line]) -> list[Decoding]:
    """Read each line as it stands and, unless that fits well, with its slant undone."""
    best = _decode_upright(font, lines)
    upright = {
        index: straight
        for index, line in enumerate(lines)
        if best[index].cost > font.good - (GOOD - CLOSE) and (straight := line.upright())
    }
    for index, found in zip(upright, _decode_upright(font, [*upright.values()]), strict=True):
        best[index] = min(best[index], found, key=lambda each: each.cost)
    return best


def _decode_upright(font: Font, lines: Sequence[Line]) -> list[Decoding]:
    found: dict[int, Decoding] = {}
    for batch in similar_batches(lines):
        pieces = _pieces(font, [lines[index] for index in batch])
        found.update(zip(batch, _best_of(font, pieces, likely_settings(font, pieces)), strict=True))
    return [found[index] for index in range(len(lines))]


def _pieces(font: Font, lines: Sequence[Line]) -> Pieces:
    pieces, (unit, bar, length) = Pieces.of(lines), font.habits
    return pieces.tiled(bar, length, font.spacing.pitch * unit) if bar else pieces


def _best_of(font: Font, pieces: Pieces, attempts: Iterable[Typesetting]) -> list[Decoding]:
    """Try settings in turn on whole parts, cutting those that no glyph explains."""
    best = [Decoding(font, font.unit, [], np.inf)] * len(pieces.poses)
    unsettled = np.ones(len(best), dtype=bool)
    for settings in attempts:
        if not (wanted := unsettled & (settings.unit > 0)).any():
            continue
        for line, each in _decodings(font, pieces, settings, wanted):
            if each.cost < best[line].cost:
                best[line], unsettled[line] = each, each.cost > font.good
        if not unsettled.any():
            break
    return best


def _decodings(
    font: Font, pieces: Pieces, settings: Typesetting, wanted: Mask
) -> Iterator[tuple[int, Decoding]]:
    """Decode whole parts; then cut those that fit poorly in two; then cut them anywhere."""
    found, poor = _cheapest(font, pieces, settings, _candidates(font, pieces, settings, wanted))
    yield from found.items()
    if not poor.any():
        return
    slices = pieces.sliced(poor, settings.unit[pieces.line].clip(1), thickest=THICKEST_CUT)
    runs = _candidates(font, slices, settings, np.bincount(pieces.line, poor) > 0)
    halves = runs.take((slices.joints[runs.first] == 0) | (slices.joints[runs.stop] == 0))
    found, poor = _cheapest(font, slices, settings, halves)
    yield from found.items()
    if (poor := (np.bincount(slices.line, poor) > 0)[slices.line[runs.first]]).any():
        yield from _cheapest(font, slices, settings, runs.take(poor))[0].items()


def _cheapest(
    font: Font, pieces: Pieces, settings: Typesetting, runs: Runs
) -> tuple[dict[int, Decoding], Mask]:
    """Choose among the runs, and flag the pieces of glyphs that fit worse than their line."""
    scores = _score(font, pieces, runs, settings.take(pieces.line[runs.first]))
    names = np.where(scores.speck, -1, font.classes[scores.forms[:, 0]])
    path, contested = cheapest_path(runs.first, runs.stop, runs.x, scores.cost, names, RIVALRY)
    runs, scores = runs.take(path), _Scores(*(each[path] for each in scores))
    # Two glyphs are not likely to stand exactly as the parts of a third do.
    contested &= (scores.distances[:, 0] > EXACT_BITS) | (runs.stop - runs.first == 1)
    line = pieces.line[runs.first]
    contested |= _may_hide_a_point(font, runs, scores, settings.take(line), line)
    cost = np.bincount(line, scores.cost - GLYPH_COST) / (
        2 * np.bincount(line, scores.bits) + QUIET_BITS
    )

    runner_up = scores.distances[:, 1] if scores.distances.shape[1] > 1 else np.inf
    lead = (runner_up - scores.distances[:, 0]) / font.separation(scores.forms[:, 0])
    fields = (
        scores.forms,
        scores.distances,
        scores.misfit,
        font.blemish(scores.codes, scores.forms[:, 0]),
        lead,
        runs.left,
        runs.right,
        pieces.on_page(runs).for_records(),
    )
    inks = map(partial, repeat(pieces.cut_out), runs.first.tolist(), runs.stop.tolist())
    columns = *(each.tolist() for each in fields), scores.codes, contested.tolist(), inks
    glyphs = zip(*columns, strict=True)
    found = {
        each: Decoding(
            font,
            float(settings.unit[each]),
            [],
            float(cost[each]),
            float(settings.baseline[each]),
            pieces.origin(each),
        )
        for each in set(line.tolist())
    }
    for each, speck, glyph in zip(line.tolist(), scores.speck.tolist(), glyphs, strict=True):
        if not speck:
            found[each].glyphs.append(Found._make(glyph))

    first, count = line.searchsorted(line), np.bincount(line)[line]
    usual = scores.misfit[np.lexsort([scores.misfit, line])][first + count // 3]
    allowed = (POORER * usual).clip(CLOSE, MOST_POOR * CLOSE) + font.slack[scores.forms[:, 0]] / 2
    loose = (scores.misfit > allowed) & ~scores.speck
    poor = np.zeros(pieces.count, dtype=bool)
    poor[ranges(runs.first[loose], runs.stop[loose])[1]] = True
    return found, poor


def _may_hide_a_point(
    font: Font, runs: Runs, scores: _Scores, settings: Typesetting, line: Array
) -> Mask:
    """Flag glyphs of small text that are a point too wide, or beside a speck in a point's place."""
    point, unit = font.mass.argmin(), settings.unit
    wide = runs.boxes.width - font.width[scores.forms[:, 0]] * unit > TOO_WIDE
    in_place = abs(settings.baseline - runs.y - font.rise[point] * unit) < IN_PLACE
    faint = scores.speck & in_place & (runs.mass > FAINT_POINT * font.mass[point] * unit**2)
    together = line[1:] == line[:-1]
    beside = np.r_[False, faint[:-1] & together] | np.r_[faint[1:] & together, False]
    return np.asarray((wide | beside) & (unit < SMALL_TEXT) & (font.height[point] < POINT))


def _candidates(font: Font, pieces: Pieces, settings: Typesetting, wanted: Mask) -> Runs:
    """Return the runs that measure like some form, and the uncut parts, so that a path exists."""
    slack = SLACK + SLACK_A_UNIT * settings.unit
    runs = pieces.runs_within((wanted * (font.width.max() * settings.unit + slack))[pieces.line])
    line = pieces.line[runs.first]
    unit = settings.unit[line].clip(1e-3)
    sizes = runs.boxes.width / unit, runs.boxes.height / unit, runs.mass / unit**2
    alike = font.could_be(*sizes[:2], sizes[2] / settings.darkness[line], slack[line] / unit)
    runs = pieces.with_parts(runs.take(alike))
    return runs.take(
        wanted[pieces.line[runs.first]] & linked(runs.first, runs.stop, pieces.joints == 0)
    )


def _score(font: Font, pieces: Pieces, runs: Runs, settings: Typesetting) -> _Scores:
    """Have the Hamming net name every run, and price it. `settings` has an entry for each."""
    codes, outside = font.encode(pieces, runs, settings)
    distances, forms = font.index.nearest(pack(codes), 4)
    bits = codes[:, :-RISE_BITS].sum(axis=1, dtype=np.uint16) + outside
    wrong = distances[:, 0] + outside
    misfit = wrong / (bits + font.bits[forms[:, 0]] + QUIET_BITS)

    cut = (pieces.joints[runs.first] + pieces.joints[runs.stop]) / runs.boxes.height
    mass = runs.mass / settings.unit**2
    tiny = (cut == 0) & ((mass < SPECK * font.dot) | (runs.mass < SPECK_PIXELS))
    speck = tiny & ((misfit > 2 * CLOSE) | (mass < SPECK * font.mass[forms[:, 0]]))
    cost = np.where(speck, bits, wrong) + GLYPH_COST + CUT_COST * cut * (bits + QUIET_BITS)

    return _Scores(codes, forms, distances, bits, misfit, speck, cost)
