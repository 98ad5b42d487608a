"""A font: taught glyphs, coded for the Hamming net in a frame set by the height of their line."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, bipolar, pack, spans
from nnrecall.engines.base import Engine
from nnrecall.engines.nearest import PatternIndex, distances
from nnrecall.image.coverage import SOLID
from nnrecall.image.marks import is_blot
from nnrecall.model.trained import TrainedModel
from nnrecall.model.training_sets import TrainingSet
from nnrecall.text.forms import Form, taught_forms
from nnrecall.text.guide import STROKE_LENGTH
from nnrecall.text.layers import evened
from nnrecall.text.lines import Expected
from nnrecall.text.pieces import Pieces, Runs, thermometer, tone
from nnrecall.text.spacing import spacing_of
from nnrecall.text.underlines import Rule, bridged

CELLS = 12  # of a frame, in the height of a capital
LEVELS = 5  # bits for the coverage of one cell
RISE_BITS = 128  # for heights from half a capital below the baseline to one and a half above
QUIET_BITS = 40  # keep the misfit of a point from swinging on a few bits
GOOD = 0.09  # a line with no more misfit is not worth another setting or polarity
ROUGH_SLACK = 0.07  # of misfit, for a form whose edges are a guess
MARK_HEIGHT = 0.4  # of a capital; points and dashes are lower
BAR, TILES = 4, 0.8  # a form so flat, and so wide beside its cell, joins its like into a bar
OFFSET_BITS, OFFSET_SHARE = 48, 0.18  # and of two codes' bits: an offset may bridge so much
SAME_RISE, STEM = 0.2, 0.3  # of a capital
FEW_FORMS = 4  # a class
MOST_TRIED, WORN = 400, 0.98  # forms, and the quantile of their misfits
SHAPE = 14, 16  # the frame in which a glyph is compared without regard to its size

FULL = 1.6  # times a frame's tone: the top of the thermometer
INK_SLACK, LEAST_INK_SLACK = 0.3, 0.01  # a share, and square units
SPREADS = 3.2  # of a capital, in its height
SHAPE_FULL = 1.4  # the same as FULL, for shapes alone


class Typesetting(NamedTuple):
    """How lines are set, in their own pixels: one entry a line."""

    unit: Array
    baseline: Array
    darkness: Array
    """Of the strokes, beside the font's."""

    def take(self, which: Array) -> Typesetting:
        return Typesetting(*(each[which] for each in self))


class Font:
    """The forms of a font, with their codes and their measures in units."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.labels = np.array([form.label for form in forms])
        self._names, self.classes = np.unique(self.labels, return_inverse=True)
        self.network: Engine | None = None
        """Names the glyphs in place of the Hamming net, which still cuts them apart."""
        unit, baseline, left, right, gap, rough = np.array([form.metrics for form in forms]).T
        self.forms = forms
        self.has_weights = True
        """Whether the ink in a row tells how heavy a stroke is. Evened, it tells its offset."""
        self._underlined: dict[Rule, Font] = {}
        self.slack = ROUGH_SLACK * rough
        self.unit = float(np.median(unit))

        batches = spans(len(forms), max(form.ink.size for form in forms))
        rows = [Pieces.side_by_side([form.ink for form in forms[some]]) for some in batches]
        runs = Runs(*map(np.concatenate, zip(*(row.singles() for row in rows), strict=True)))
        self.width, self.height = runs.boxes.width / unit, runs.boxes.height / unit
        self.mass, self.spread = runs.mass / unit**2, runs.y_spread / unit
        filled = np.concatenate([is_blot(form.ink[None] >= SOLID) for form in forms])
        self.is_blot = filled | (self.height < MARK_HEIGHT)
        """Such a form has no shape to tell it from any speck or box."""
        self.rise = (baseline - runs.y) / unit
        stroke = np.median(self.mass) / STROKE_LENGTH
        self.dot = float(min(stroke**2, self.mass.min()))
        reach = [runs.y - runs.top, runs.bottom - runs.y], [runs.x - runs.left, runs.right - runs.x]
        down, across = (2 * np.ceil((reach / unit).max(axis=(1, 2)) * CELLS + 1)).astype(int)
        self._frame = int(down), int(across)

        cell = unit / CELLS
        self._rows = [(row, runs.take(some)) for row, some in zip(rows, batches, strict=True)]
        frames = np.concatenate(
            [
                row.frames(glyphs, cell[some], cell[some], self._frame)
                for (row, glyphs), some in zip(self._rows, batches, strict=True)
            ]
        )
        self._full = FULL * float(np.median(tone(frames)))
        self.codes = self._code(frames / self._full, self.rise)
        self.words = pack(self.codes)
        self.bits = self.codes[:, :-RISE_BITS].sum(axis=1)
        self.index = PatternIndex(self.words, self.classes)
        self._separation = np.full(len(forms), -1)

        self.spacing = spacing_of(self.width + left + right, gap, np.char.isdigit(self.labels))
        self.claims = np.column_stack([-left, right])
        """What to add to each form's edges for the room that it takes, in units."""
        self.tiles = tiles = np.flatnonzero(
            (self.width > BAR * self.height) & (self.width > TILES * self.spacing.pitch)
        )
        self.slack[tiles] = 1.5 * ROUGH_SLACK  # in a row, their soft ends run together
        bar, length = (self.unit * each[tiles].max(initial=0) for each in (self.height, self.width))
        self.habits = Expected(self.unit, bar, length)

    @cached_property
    def evened(self) -> Font:
        """The font with each stroke at full strength."""
        font = self._redrawn([evened(form.ink) for form in self.forms])
        font.has_weights = False
        return font

    def underlined(self, rule: Rule) -> Font:
        """Return the font as it shows once such a line is taken out."""
        if rule not in self._underlined:
            rows = (np.arange(len(x.ink))[:, None] - round(x.metrics.baseline) for x in self.forms)
            hidden = ((each >= rule.drop) & (each < sum(rule)) for each in rows)
            inks = [bridged(x.ink, rows) for x, rows in zip(self.forms, hidden, strict=True)]
            self._underlined[rule] = self._redrawn(inks)
        return self._underlined[rule]

    def _redrawn(self, inks: list[Array]) -> Font:
        pairs = zip(self.forms, inks, strict=True)
        font = Font([x._replace(ink=ink) if ink.max() >= SOLID else x for x, ink in pairs])
        font.spacing, font.claims, font.network = self.spacing, self.claims, self.network
        font.has_weights = self.has_weights
        return font

    @cached_property
    def shapes(self) -> tuple[PatternIndex, Array]:
        """The forms without regard to their size, and the tone of each."""
        frames = np.concatenate([shape_frames(row, glyphs) for row, glyphs in self._rows])
        return PatternIndex(pack(shape_codes(frames)), self.classes), tone(frames)

    @property
    def has_many_forms(self) -> bool:
        return len(self.forms) > FEW_FORMS * len(self._names)

    @cached_property
    def profiles(self) -> list[Array]:
        return [profile(form.ink) for form in self.forms]

    @cached_property
    def overlapping(self) -> list[list[int]]:
        """For each form, those of other classes that may look the same at another offset.

        A font of many forms a class has shown how each varies, and has none.
        """
        if self.has_many_forms:
            return [[] for _ in self.forms]
        apart = distances(self.words, self.words)
        near = apart < np.minimum(OFFSET_BITS, OFFSET_SHARE * (self.bits[:, None] + self.bits))
        near &= abs(self.rise[:, None] - self.rise) < SAME_RISE
        near &= np.minimum.outer(self.width, self.width) < STEM  # wider ones differ in shape
        return [
            np.flatnonzero(row).tolist() for row in near & (self.classes[:, None] != self.classes)
        ]

    @cached_property
    def wear(self) -> tuple[float, float]:
        """The misfit and the blemish that few forms exceed, beside those of other lines.

        Both are 0 unless there are many forms, which show how the print varies.
        """
        if not self.has_many_forms:
            return 0, 0
        some = np.arange(0, len(self.forms), 1 + len(self.forms) // MOST_TRIED)
        lines = np.array([form.metrics[:2] for form in self.forms]) @ (1, 1j)
        fellows = (self.classes[some, None] == self.classes) & (lines[some, None] != lines)
        apart = np.where(fellows, distances(self.words[some], self.words), np.inf)
        if not (known := fellows.any(axis=1)).any():
            return 0, 0
        some, nearest = some[known], apart[known].argmin(axis=1)
        misfits = apart[known].min(axis=1) / (self.bits[some] + self.bits[nearest] + QUIET_BITS)
        blemishes = self.blemish(self.codes[some], nearest)
        return float(np.quantile(misfits, WORN)), float(np.quantile(blemishes, WORN))

    @property
    def good(self) -> float:
        """The misfit of a line that fits well. Worn print has more."""
        return max(GOOD, self.wear[0] / 2)

    @property
    def stems(self) -> set[str | None]:
        """The labels of forms that overlap others, so that two levels cannot tell them."""
        return set(self.labels[[bool(each) for each in self.overlapping]].tolist())

    def could_be(self, width: Array, height: Array, mass: Array, slack: Array) -> Mask:
        """Tell which of these sizes some form has, give or take `slack`. All are in units."""
        alike = np.empty(len(width), dtype=bool)
        widths, heights, masses = np.array([self.width, self.height, self.mass], np.float32)
        width, height, mass, slack = np.array([width, height, mass, slack], np.float32)[..., None]
        for some in spans(len(width), len(widths), 1 << 16):
            fits = np.maximum(abs(width[some] - widths), abs(height[some] - heights)) < slack[some]
            fits &= abs(mass[some] - masses) < INK_SLACK * masses + LEAST_INK_SLACK
            alike[some] = fits.any(axis=1)
        return alike

    def encode(self, pieces: Pieces, runs: Runs, settings: Typesetting) -> tuple[Mask, Array]:
        """Return each run's code, and about how many bits its ink outside the frame would set."""
        cell, full = settings.unit / CELLS, self._full * settings.darkness
        frames = pieces.frames(runs, cell, cell, self._frame)
        outside = (runs.mass / cell**2 - frames.sum(axis=(1, 2))).clip(0) * LEVELS / full
        frames /= full.astype(np.float32)[:, None, None]
        return self._code(frames, (settings.baseline - runs.y) / settings.unit), outside

    def blemish(self, codes: Mask, forms: Array) -> Array:
        """Return the part of each misfit that is more than one level deep.

        Soft edges that fell differently on the pixels are shallow; a stroke too many is not.
        """
        wrong = (codes ^ self.codes[forms])[:, :-RISE_BITS].reshape(len(codes), LEVELS, -1)
        deep = (wrong[:, 1:] & wrong[:, :-1]).sum(axis=(1, 2))
        return deep / (2 * self.bits[forms] + QUIET_BITS)

    def worn_distances(self, code: Mask, lost: float) -> Array:
        """Return each form's least distance at any sideways shift, with lost ink counting less."""
        planes, rise = code[:-RISE_BITS].reshape(-1, self._frame[1]), code[-RISE_BITS:]
        shifts = np.arange(-CELLS // 3, CELLS // 3 + 1)[:, None]
        shifted = planes[:, (np.arange(self._frame[1]) - shifts) % self._frame[1]].swapaxes(0, 1)
        codes = np.hstack([shifted.reshape(len(shifts), -1), np.tile(rise, (len(shifts), 1))])
        apart, surplus = distances(pack(codes), self.words), self.bits - planes.sum()
        return (apart * (1 + lost) / 2 - surplus * (1 - lost) / 2).min(axis=0)

    def tied_labels(self, code: Mask) -> list[str]:
        """Return every nearest class of a code, sorted."""
        (apart,), (forms,) = self.index.leaders(pack(code[None]))
        return sorted(self.labels[forms[apart == apart[0]]].tolist())

    def network_labels(self, codes: Mask) -> list[list[str]]:
        """Return the network's winners for each code, or nothing if there is no network."""
        winners = self.network.winners(bipolar(codes)) if self.network else []
        return [self._names[each].tolist() for each in winners]

    def separation(self, forms: Array) -> Array:
        """Return each form's distance from the nearest one of another class, at least 1."""
        if new := [*set(forms[self._separation[forms] < 0].tolist())]:
            self._separation[new] = self.index.nearest(self.words[new], 2).distance[:, -1].clip(1)
        return self._separation[forms]

    @staticmethod
    def _code(frames: Array, rise: Array) -> Mask:
        return np.hstack([thermometer(frames, LEVELS), thermometer((rise + 0.5) / 2, RISE_BITS)])


def font_of(model: TrainedModel) -> Font:
    """Return a model's font. If it was taught as such, the model's classifier has learned it."""
    font, engine = Font(taught_forms(model.examples)), model.default_engine
    if model.examples.metrics and not model.engine(engine).stores_patterns:
        font.network = model.network(
            engine, "glyphs", TrainingSet(bipolar(font.codes), font.classes)
        )
    return font


def profile(ink: Array) -> Array:
    """Return the ink in each row, from the first that has any to the last."""
    return np.asarray(np.trim_zeros(ink.sum(axis=1) / 255))


def shape_frames(pieces: Pieces, runs: Runs) -> Array:
    """Draw each run at a size set by its own height."""
    cell = runs.y_spread * (SPREADS / CELLS)
    return pieces.frames(runs, cell, cell, SHAPE)


def shape_codes(frames: Array) -> Mask:
    return thermometer(frames / (SHAPE_FULL * tone(frames)[:, None, None] + 1e-6), 2)
