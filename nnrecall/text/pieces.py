"""A line as a row of pieces. Every run of neighbouring pieces is a candidate for a glyph."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask, spans
from nnrecall.image.boxes import Boxes, enclose
from nnrecall.image.components import Components, ranges
from nnrecall.image.coverage import SOLID
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.text.lines import Line

CORNER = 0.4  # what two pixels that meet only at a corner count for, as a joint
FINEST = 26  # cuts in the width of one unit
LONGEST = 64  # pieces in a run, so that noise cannot make the work grow as its square
FAINT = 40  # coverage of a hairline that falls between two pixels
SOFTNESS = 1.0  # of a frame's cells; hides where a glyph happened to fall on the pixel grid

STACKED = 0.4  # of the narrower's width: pieces that share more are one above the other


class Runs(NamedTuple):
    """Runs of pieces, from `first` up to but without `stop`, and the measures of their ink."""

    first: Array
    stop: Array
    mass: Array
    x: Array
    y: Array
    x_spread: Array
    y_spread: Array
    left: Array
    top: Array
    right: Array
    bottom: Array

    @property
    def boxes(self) -> Boxes:
        return Boxes(self.left, self.top, self.right, self.bottom)

    def take(self, which: Array | slice) -> Runs:
        return Runs(*(measure[which] for measure in self))


class Strip(NamedTuple):
    """Lines side by side, all starting at row 0."""

    ink: Array
    lefts: Array
    poses: Pose
    """For each line, where the sheet lies on that line's page."""

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Strip:
        edges = np.cumsum([0] + [line.ink.shape[1] + 2 for line in lines])
        ink = np.zeros((max(len(line.ink) for line in lines), edges[-1]), dtype=np.uint8)
        for line, left in zip(lines, edges.tolist(), strict=False):
            ink[: len(line.ink), left : left + line.ink.shape[1]] = line.ink
        to_lines = Pose.upright(np.outer(edges[:-1], (-1, 0)))
        return cls(ink, edges[:-1], Pose.join(line.pose for line in lines) @ to_lines)


class Pieces:
    """The inked pixels of some lines, shared out among pieces that are numbered from the left."""

    def __init__(self, sheet: Strip, rows: Array, columns: Array, owners: Array) -> None:
        """Pixels with the same number in `owners` make a piece, which needs one solid pixel."""
        self._sheet, self.rows, self.columns = sheet, rows, columns
        self.ink, self.poses = sheet.ink, sheet.poses
        coverage = self.ink[rows, columns]
        mass, x, y = coverage / 255, columns + 0.5, rows + 0.5
        moments = mass, mass * x, mass * y, mass * x * x, mass * y * y
        sums = np.array([np.bincount(owners, moment) for moment in moments])
        used = np.flatnonzero(sums[0])
        order = used[np.argsort(sums[1, used] / sums[0, used], kind="stable")]
        self._rank = np.zeros(sums.shape[1], dtype=np.intp)
        self._rank[order] = np.arange(len(order))
        self.owners, self.count = self._rank[owners], len(order)
        self.joints: Array = np.zeros(self.count + 1)
        """How much ink was cut through between the pieces before each number and the rest."""
        self._sums = np.zeros((len(sums), self.count + 1))
        self._sums[:, 1:] = sums[:, order].cumsum(axis=1)
        solid = coverage >= SOLID
        x, y = columns[solid], rows[solid]
        self.boxes = enclose(self.owners[solid], Boxes(x, y, x + 1, y + 1))
        self.line = sheet.lefts.searchsorted(self.boxes.left, side="right") - 1
        # Columns come first here, so that a glyph's window is one block of memory.
        self._owner_map = np.full(self.ink.shape[::-1], -1, dtype=np.int32)
        self._owner_map[columns, rows] = self.owners
        self._coverage = self.ink.T.astype(np.float32, order="C") / 255

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        """Make a piece of each connected part, with the soft edge that is nearest to it."""
        sheet = Strip.of(lines)
        parts = Components(sheet.ink >= SOLID)
        rows, columns = np.divmod(np.flatnonzero(sheet.ink > 0), sheet.ink.shape[1])
        owners = parts.paint(np.arange(1, len(parts.area) + 1))[rows, columns]
        coverage = sheet.ink[rows, columns]
        stride = sheet.ink.shape[1] + 2
        places = rows * stride + columns  # of the pixel above and left, in a padded picture
        around = (np.arange(3) * stride + np.arange(3)[:, None]).reshape(9, 1)
        claims = np.zeros((len(sheet.ink) + 2) * stride, dtype=np.int64)
        for faintest in 1, FAINT, FAINT:  # the darkest neighbour that has an owner passes it on
            if len(free := np.flatnonzero((owners == 0) & (coverage >= faintest))):
                claims[places + stride + 1] = (
                    owners | (coverage * (owners > 0)).astype(np.int64) << 32
                )
                owners[free] = claims[places[free] + around].max(axis=0) & 0xFFFFFFFF
        claimed = owners > 0
        return cls(sheet, rows[claimed], columns[claimed], owners[claimed])

    @classmethod
    def side_by_side(cls, inks: Sequence[Array]) -> Self:
        """Make one piece of each picture. All stand on row 0, so `y` is as in its own picture."""
        sheet = Strip.of([Line(ink, IN_PLACE) for ink in inks])
        rows, columns = np.nonzero(sheet.ink)
        return cls(sheet, rows, columns, sheet.lefts.searchsorted(columns, side="right"))

    def sliced(self, which: Mask, unit: Array, thickest: float) -> Pieces:
        """Cut the chosen pieces between columns that meet in at most `thickest` of their unit."""
        piece, column = ranges(self.boxes.left, np.where(which, self.boxes.right, 0))
        joint = self._joint(piece, column)
        cuts = (column > self.boxes.left[piece]) & (joint <= thickest * unit[piece])
        cuts &= (column - self.boxes.left[piece]) % np.ceil(unit[piece] / FINEST) == 0
        slices, after = self._cut(piece[cuts], column[cuts])
        # Another part, such as the dot of an i, may come between two slices in the new order.
        np.add.at(slices.joints, slices._rank[after - 1] + 1, joint[cuts])
        np.add.at(slices.joints, slices._rank[after] + 1, -joint[cuts])
        slices.joints = slices.joints.cumsum().round(3)
        return slices

    def tiled(self, thickness: float, width: float, pitch: float) -> Pieces:
        """Part the bars that a row of one flat glyph makes, which have no thin places to cut at."""
        counts = np.rint((self.boxes.width - width) / pitch).astype(int) + 1
        counts[abs(self.boxes.height - thickness) > 1] = 1
        if counts.max() < 2:
            return self
        piece, step = ranges(np.ones_like(counts), counts)
        column = self.boxes.left[piece] + np.rint(step * self.boxes.width[piece] / counts[piece])
        return self._cut(piece, column.astype(int))[0]

    def _cut(self, piece: Array, column: Array) -> tuple[Pieces, Array]:
        """Cut before these columns. Also return the owner of what follows each cut."""
        width = self.ink.shape[1]
        places = piece * width + column
        starts = np.sort(np.concatenate([np.arange(self.count) * width, places]))
        owners = starts.searchsorted(self.owners * width + self.columns, side="right")
        after = starts.searchsorted(places, side="right")
        return Pieces(self._sheet, self.rows, self.columns, owners), after

    def runs(self, first: Array, stop: Array) -> Runs:
        """Measure the runs named."""
        mass, *sums = self._sums[:, stop] - self._sums[:, first]
        x, y, xx, yy = sums / mass
        x_spread, y_spread = np.sqrt(np.array([xx - x * x, yy - y * y]) + 1 / 12)
        sides = np.zeros((self.count + 1, 4), dtype=np.intp)
        sides[:-1] = np.transpose(self.boxes) * _OUTWARDS
        bounds = np.array([first, stop]).T.ravel()
        boxes = np.maximum.reduceat(sides, bounds)[::2] * _OUTWARDS
        return Runs(first, stop, mass, x, y, x_spread, y_spread, *boxes.T)

    def singles(self) -> Runs:
        return self.runs(np.arange(self.count), np.arange(self.count) + 1)

    def runs_within(self, width: Array | float) -> Runs:
        """Return the runs of a line that are at most `width` wide, which may differ by piece."""
        first = np.arange(self.count)
        rights = np.maximum.accumulate(self.boxes.right)
        reach = rights.searchsorted(self.boxes.left + width, side="right")
        reach = np.minimum(reach, self.line.searchsorted(self.line, side="right"))
        reach = np.minimum(reach, first + LONGEST)
        first, last = ranges(first, reach)
        return self.runs(first, last + 1)

    def stacks(self) -> Runs:
        """Return the runs of pieces that stand above one another, as those of i or % do."""
        narrower = np.minimum(self.boxes.width[:-1], self.boxes.width[1:])
        rights = np.maximum.accumulate(self.boxes.right)[:-1]  # of all before each gap
        lefts = np.minimum.accumulate(self.boxes.left[::-1])[-2::-1]  # and of all after it
        breaks = np.flatnonzero(rights - lefts <= STACKED * narrower) + 1
        bounds = np.concatenate([[0], breaks, [self.count]])
        return self.runs(bounds[:-1], bounds[1:])

    def with_parts(self, runs: Runs) -> Runs:
        """Add the runs from each uncut place to the next, and sort all by their first piece."""
        uncut, places = np.flatnonzero(self.joints == 0), self.count + 1
        keys = np.sort(np.append(runs.first * places + runs.stop, uncut[:-1] * places + uncut[1:]))
        return self.runs(*np.divmod(keys[np.diff(keys, prepend=-1) > 0], places))

    def on_page(self, runs: Runs) -> Boxes:
        """Return the box of each run on its page."""
        return self.poses[self.line[runs.first]].around(runs.boxes)

    def origin(self, line: int) -> tuple[float, float]:
        """Return how far the sheet's corner lies from the page's, along a line and across it."""
        (cos, _, x), (sin, _, y), _ = self.poses.matrix[line].tolist()
        return (cos * x + sin * y) / (cos**2 + sin**2), (cos * y - sin * x) / (cos**2 + sin**2)

    def columns_of(self, first: int, stop: int) -> slice:
        """Return those that a run covers, with its soft edges."""
        columns = self.columns[(self.owners >= first) & (self.owners < stop)]
        return slice(int(columns.min()), int(columns.max()) + 1)

    def cut_out(self, first: int, stop: int) -> Array:
        """Return the columns of one run, with nothing else left in them."""
        owners = self._owner_map[columns := self.columns_of(first, stop)]
        return self.ink[:, columns] * ((owners >= first) & (owners < stop)).T

    def frames(self, runs: Runs, x_cell: Array, y_cell: Array, shape: tuple[int, int]) -> Array:
        """Draw each run alone, its centre of mass in the middle of a frame of this shape.

        A cell of a run's frame covers `x_cell` by `y_cell` pixels. The result is coverage
        from 0 to 1, in shape (runs, rows, columns).
        """
        width, height = self._coverage.shape
        left = np.maximum(runs.left - 1, runs.x - x_cell * shape[1]).clip(0).astype(np.intp)
        needed = np.minimum(runs.right + 1 - left, 2 * shape[1] * x_cell + 1).clip(1, width)
        by_width = needed.argsort()
        frames = np.empty((len(left), *shape), dtype=np.float32)
        for chunk in spans(len(left), height * height, 1 << 16):
            some = by_width[chunk]
            span = int(needed[some[-1]])
            start = np.minimum(left[some], width - span)
            top, bottom = max(runs.top[some].min() - 1, 0), min(runs.bottom[some].max() + 1, height)
            window = start[:, None] + np.arange(span), slice(top, bottom)
            first = runs.first[some].astype(np.int32)
            count = (runs.stop - runs.first)[some].astype(np.uint32)
            places = self._owner_map[window] - first[:, None, None]
            inside = places.view(np.uint32) < count[:, None, None]  # a negative one wraps round
            across = _shares(start - runs.x[some], span, x_cell[some], shape[1])
            down = _shares(top - runs.y[some], bottom - top, y_cell[some], shape[0])
            frames[some] = (self._coverage[window] * inside @ down).transpose(0, 2, 1) @ across
        return frames

    def _joint(self, piece: Array, column: Array) -> Array:
        """Return the ink in which a piece's column meets the one before it."""
        before, after = (
            self._coverage[each] * (self._owner_map[each] == piece[:, None])
            for each in (column - 1, column)
        )
        return np.asarray(np.minimum(before, after).sum(axis=1).clip(CORNER), dtype=float)


def tone(frames: Array) -> Array:
    """Return how dark the strokes of each frame are: the mean coverage, weighted by itself."""
    return np.asarray(np.einsum("nij,nij->n", frames, frames) / (frames.sum(axis=(1, 2)) + 1e-6))


def thermometer(values: Array, levels: int) -> Mask:
    """Code values from 0 to 1 so that Hamming distance is the sum of their differences."""
    steps = (np.arange(levels, dtype=np.float32)[:, None] + 0.5) / levels
    flat = values.reshape(len(values), 1, -1)
    return np.asarray(flat > steps).reshape(len(values), -1)


_OUTWARDS = np.array([-1, -1, 1, 1])


def _shares(start: Array, pixels: int, cell: Array, cells: int) -> Array:
    """Return what each pixel gives to each cell, in shape (runs, pixels, cells).

    A pixel is a box, and a cell gathers through a bell whose integral is a tanh. So a glyph
    gives the same frame at any whole zoom.
    """
    edges = (start[:, None] + np.arange(pixels + 1)) / (cell[:, None] * SOFTNESS)
    centres = (np.arange(cells) - (cells - 1) / 2) / SOFTNESS
    gathered = np.tanh(edges.astype(np.float32)[:, :, None] - centres.astype(np.float32))
    return np.asarray((gathered[:, 1:] - gathered[:, :-1]) * np.float32(0.5))
