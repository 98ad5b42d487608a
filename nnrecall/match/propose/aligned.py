"""Guesses at which stored picture lies where in a new one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Shape
from nnrecall.image import alignment
from nnrecall.image.description_length import box_bits
from nnrecall.image.pose import IN_PLACE, Pose
from nnrecall.match.batch import Aligned, Inks
from nnrecall.model.index import MAX_PROBES, Index
lazy from nnrecall.match.propose.shapes import Shapes

FEW_EXAMPLES = 256
PEAKS = 4  # best-fitting shifts that are tried for a picture
KEPT = 4  # guesses kept from each search
ONE_SIDED = 0.8  # how far a search for one-sided damage discounts lost or added ink

# The bits that it takes to name a pose.
SHIFT_BITS = 6
BITS_A_DOUBLING = 2.2  # of the shift: twice as far, there are four times the places
FITTED_BITS = 4
TURNED_BITS = 7
SCALED_BITS = 4  # beyond those of the box


class Guesses(NamedTuple):
    """Candidates not yet weighed, one a row: this example, so posed, is what that ink shows."""

    ink: Array
    example: Array
    pose: Pose

    @classmethod
    def join(cls, parts: Sequence[Guesses]) -> Guesses:
        """Return the distinct guesses, in the order of their inks."""
        inks, examples, poses = zip(*parts, strict=True)
        ink, example, pose = np.concatenate(inks), np.concatenate(examples), Pose.join(poses)
        table = np.column_stack([ink, example, pose.matrix[:, 1::-1, ::-1].reshape(-1, 6)])
        order = np.lexsort(table.T[::-1])
        fresh = np.diff(table[order], axis=0, prepend=np.nan).any(axis=1)
        kept = order[fresh & (example[order] >= 0)]
        return cls(ink[kept], example[kept], pose[kept])


def guess_placements(index: Index, inks: Inks, shapes: Shapes, nearest: Array) -> Guesses:
    """Guess the `nearest` examples in place, the best shape over the ink, and search for more."""
    guesses = _in_place(nearest)
    on_shape: list[Guesses] = []
    if len(shapes.rows):
        stored = index.ink_boxes(shapes.best)
        for onto in (alignment.moved_onto, alignment.scaled_onto):
            on_shape.append(Guesses(shapes.rows, shapes.best, onto(stored, shapes.boxes)))
        on_shape += (Guesses(*each) for each in shapes.turned_guesses())
    # Specks hide a shape's outline. A clean picture is searched too where that costs little.
    searched = np.ones(len(inks.ink), dtype=bool)
    if len(index) > FEW_EXAMPLES and inks.shape == index.frame and inks.known is None:
        searched[shapes.rows] = inks.speckled[shapes.rows]
    if searched.any():
        guesses += _searched(index, inks, np.flatnonzero(searched), on_shape[:1])
    if inks.known is not None:  # a mask may hide most of an example, which then never leads
        probes, finder = index.shift_finder(inks.shape)
        if finder.step > 1:  # these guesses are not refined, so they must be exact to the pixel
            finder = alignment.ShiftFinder(index.ink(probes), inks.shape)
        for row, ink in enumerate(inks.ink):
            poses = Pose.upright(finder.each_corner(np.where(inks.known, ink, 0.5)))
            guesses.append(Guesses(np.full(len(probes), row), probes, poses))
    return Guesses.join(guesses + on_shape)


def guess_shifts(index: Index, inks: Inks, nearest: Array) -> Guesses:
    """Guess the `nearest` examples in place and the best at any shift, with no look at shapes."""
    return Guesses.join(
        [*_in_place(nearest), *_searched(index, inks, np.arange(len(inks.ink)), [])]
    )


def _in_place(nearest: Array) -> list[Guesses]:
    poses = IN_PLACE.repeated(len(nearest))
    return [Guesses(np.arange(len(nearest)), examples, poses) for examples in nearest.T]


def pose_bits(frame: Shape, picture: Shape, poses: Pose) -> Array:
    """Return the bits that it takes to say where the frame lies: none for the middle."""
    shift = np.abs(poses.corner - alignment.centred(frame, picture).corner).max(axis=1)
    moved = np.where(shift > 0, SHIFT_BITS + BITS_A_DOUBLING * np.log2(1 + shift), 0)
    fitted = poses.equals(alignment.fitted(frame, picture))
    scaled = np.where(fitted, FITTED_BITS, SCALED_BITS + box_bits(picture))
    turned = (poses.angle != 0) | poses.mirrored
    return np.where((poses.scale == 1).all(axis=1) & ~turned, moved, scaled + TURNED_BITS * turned)


def _searched(index: Index, inks: Inks, rows: Array, leading: list[Guesses]) -> list[Guesses]:
    """Return the best few examples at likely shifts, of which the best are then slid again."""
    guesses: list[Guesses] = []
    for poses in _likely_poses(index, inks, rows):
        guesses += (found := list(_nearest_examples(index, inks, rows, poses)))
    if len(index) > MAX_PROBES or index.shift_finder(inks.shape)[1].step > 1:
        guesses += _slid(index, inks, rows, Guesses.join([found[0], *leading]))
    return guesses


def _likely_poses(index: Index, inks: Inks, rows: Array) -> Iterator[Pose]:
    """Yield sets of poses for the frame, each with as many for every row."""
    yield alignment.centred(index.frame, inks.shape).repeated(len(rows))
    if inks.shape != index.frame:
        yield alignment.fitted(index.frame, inks.shape).repeated(len(rows))
    _, finder = index.shift_finder(inks.shape)
    corners = finder.best_corners(inks.ink[rows], PEAKS)
    if len(index) > MAX_PROBES:  # the right pattern may not have been among those slid
        near = corners[:, :1] + _square(2), corners[:, 1:2] + _square(1)
        corners = np.concatenate([corners, *near], axis=1)
    yield Pose.upright(corners.reshape(-1, 2))


def _slid(index: Index, inks: Inks, rows: Array, leading: Guesses) -> Iterator[Guesses]:
    """Yield the examples of the leading guesses again, each at the shift that fits it best."""
    for row in rows:
        if len(examples := leading.example[leading.ink == row]):
            finder = alignment.ShiftFinder(index.ink(examples), inks.shape)
            poses = Pose.upright(finder.each_corner(inks.ink[row]))
            yield Guesses(np.full(len(examples), row), examples, poses)


def _square(reach: int) -> Array:
    return np.argwhere(np.ones((2 * reach + 1, 2 * reach + 1))) - reach


def _nearest_examples(index: Index, inks: Inks, rows: Array, poses: Pose) -> Iterator[Guesses]:
    """Yield each row's best few examples over all its poses: for flips, lost ink and added ink."""
    viewed = np.repeat(rows, len(poses) // len(rows))
    seen = Aligned.of(index, inks.ink, viewed, poses).pixels
    ink_seen = index.count_ink(seen)
    for lean in (0, -ONE_SIDED, ONE_SIDED):
        # With a bias of ∓1 a pixel of stored ink, ink that is lost (or added) would cost nothing.
        bias = np.rint(lean * index.ink_counts) if lean else None
        found = index.pixels.nearest(seen, KEPT, bias, inks.skip[viewed])
        cost = (found.distance - ink_seen[:, None]).reshape(len(rows), -1)  # unseen ink counts
        best = np.argsort(cost, axis=1, kind="stable")[:, :KEPT]
        places = (best + np.arange(len(rows))[:, None] * cost.shape[1]).ravel()
        view = places // found.index.shape[1]
        yield Guesses(viewed[view], found.index.ravel()[places], poses[view])
