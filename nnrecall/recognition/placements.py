"""Guesses at which stored picture lies where in a new one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask, Words, pack, spans
from nnrecall.model.index import MAX_PROBES, Gallery
from nnrecall.recognition.inks import Readings
from nnrecall.recognition.shapes import Shapes
from nnrecall.vision import frames

FEW_EXAMPLES = 256
PEAKS = 4  # best-fitting shifts that are tried for a picture
KEPT = 4  # guesses kept from each search
ONE_SIDED = 0.8  # how far a search for one-sided damage discounts lost or added ink


class Guesses(NamedTuple):
    """One guess a row: this example, drawn into this box, is what that reading shows."""

    reading: Array
    example: Array
    box: Array

    @classmethod
    def join(cls, parts: list["Guesses"]) -> "Guesses":
        joined = cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        table = np.column_stack(joined)
        order = np.lexsort(table.T[::-1])
        fresh = np.diff(table[order], axis=0, prepend=np.nan).any(axis=1)
        return cls(*(column[order[fresh & (joined.example[order] >= 0)]] for column in joined))


def views(gallery: Gallery, ink: Mask, readings: Array, boxes: Array) -> Words:
    """Return what each box shows, packed like the stored patterns."""
    parts = [
        pack(gallery.to_ink(frames.into_frame(ink, readings[span], boxes[span], gallery.frame)))
        for span in spans(len(readings), max(gallery.units, gallery.frame[0] * ink.shape[2]))
    ]
    return np.concatenate(parts)


def guess_placements(
    gallery: Gallery, readings: Readings, shapes: Shapes, nearest: Array
) -> Guesses:
    """Guess the `nearest` examples in place, the best shape over the ink, and search for more."""
    home = np.tile([0.0, 0, *gallery.frame], (len(nearest), 1))
    guesses = [Guesses(np.arange(len(nearest)), examples, home) for examples in nearest.T]
    on_shape: list[Guesses] = []
    if len(shapes.rows):
        stored = gallery.ink_boxes(shapes.best)
        for scaled in (False, True):
            boxes = frames.matching_ink(gallery.frame, stored, shapes.seen, scaled=scaled)
            on_shape.append(Guesses(shapes.rows, shapes.best, boxes))
    # Specks hide a shape's outline. A clean picture is searched too where that costs little.
    searched = np.ones(len(readings.ink), dtype=bool)
    if len(gallery) > FEW_EXAMPLES and readings.shape == gallery.frame:
        searched[shapes.rows] = readings.speckled[shapes.rows]
    if searched.any():
        rows = np.flatnonzero(searched)
        for boxes in _likely_boxes(gallery, readings, rows):
            guesses += (found := _search(gallery, readings.ink, rows, boxes, readings.skip))
        if len(gallery) > MAX_PROBES:  # so far, the shifts were those of other patterns
            guesses += _slid(gallery, readings, rows, Guesses.join([found[0], *on_shape[:1]]))
    return Guesses.join(guesses + on_shape)


def _likely_boxes(gallery: Gallery, readings: Readings, rows: Array) -> Iterator[Array]:
    """Yield sets of boxes for the frame, each of shape (rows, boxes, 4)."""
    yield np.tile(frames.centred(gallery.frame, readings.shape), (len(rows), 1, 1))
    if readings.shape != gallery.frame:
        yield np.tile(frames.fitted(gallery.frame, readings.shape), (len(rows), 1, 1))
    finder = gallery.shift_finder(readings.shape)
    corners = np.stack([finder.best_corners(readings.ink[row], PEAKS) for row in rows])
    if len(gallery) > MAX_PROBES:  # the right pattern may not have been among those slid
        corners = np.concatenate(
            [corners, corners[:, :1] + _square(2), corners[:, 1:2] + _square(1)], axis=1
        )
    yield np.concatenate([corners, np.broadcast_to(gallery.frame, corners.shape)], axis=2)


def _slid(gallery: Gallery, readings: Readings, rows: Array, leading: Guesses) -> Iterator[Guesses]:
    """Yield the examples of the leading guesses again, each at the shift that fits it best."""
    for row in rows:
        examples = leading.example[leading.reading == row]
        if len(examples):
            finder = frames.ShiftFinder(gallery.ink(examples), readings.shape)
            corners = finder.each_corner(readings.ink[row])
            boxes = np.hstack([corners, np.tile(gallery.frame, (len(corners), 1))])
            yield Guesses(np.full(len(examples), row), examples, boxes)


def _square(reach: int) -> Array:
    return np.argwhere(np.ones((2 * reach + 1, 2 * reach + 1))) - reach


def _search(
    gallery: Gallery, ink: Mask, readings: Array, boxes: Array, skip: Array
) -> list[Guesses]:
    """Return each reading's best few patterns over all its boxes, of shape (readings, boxes, 4)."""
    each_reading, each_box = np.repeat(readings, boxes.shape[1]), boxes.reshape(-1, 4)
    seen = views(gallery, ink, each_reading, each_box)
    light = np.bitwise_count(seen).sum(axis=1, dtype=np.int64)
    ink_seen = light if gallery.dark_paper else gallery.units - light
    guesses = []
    for lean in (0, -ONE_SIDED, ONE_SIDED):
        # With a bias of ∓1 a pixel of stored ink, ink that is lost (or added) would cost nothing.
        bias = np.rint(lean * gallery.ink_counts) if lean else None
        found = gallery.pixels.nearest(seen, KEPT, bias, skip[each_reading])
        cost = (found.distance - ink_seen[:, None]).reshape(len(readings), -1)  # unseen ink counts
        best = np.argsort(cost, axis=1, kind="stable")[:, :KEPT]
        places = (best + np.arange(len(readings))[:, None] * cost.shape[1]).ravel()
        view = places // found.index.shape[1]
        guesses.append(Guesses(each_reading[view], found.index.ravel()[places], each_box[view]))
    return guesses


def placement_bits(frame: frames.Shape, picture: frames.Shape, boxes: Array) -> Array:
    """Return the bits that it takes to say where the frame lies: none for the middle."""
    shift = np.abs(boxes[:, :2] - frames.centred(frame, picture)[:2]).max(axis=1)
    moved = np.where(shift > 0, 6 + 2.2 * np.log2(1 + shift), 0)
    whole = (boxes == frames.fitted(frame, picture)).all(axis=1)
    return np.where((boxes[:, 2:] == frame).all(axis=1), moved, np.where(whole, 4, 24))
