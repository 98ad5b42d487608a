"""Finding the height and baseline of lines, before any glyph is known."""

from collections.abc import Iterator

import numpy as np

from nnrecall.arrays import Array, pack
from nnrecall.text.font import Font, Typesetting, shape_codes, shape_frames
from nnrecall.text.pieces import Pieces, tone

VOTERS = 6  # glyphs a line
VOTES = 3  # a glyph

LEAST_MISFIT = 0.05  # keeps an exact copy from outvoting all others
AGREEING = 0.08  # units by which two votes may differ
SUPPORT = 0.15  # of the leading setting's weight, for another to be tried
PALEST = 0.3  # of the taught ink


def likely_settings(font: Font, pieces: Pieces) -> Iterator[Typesetting]:
    """Yield a setting for every line, the likeliest first. A unit of 0 means none is left.

    The tallest glyphs are named by shape alone, and each name votes for the setting that it
    implies. Where o and O look alike, the other glyphs outvote the wrong one.
    """
    stacks = pieces.stacks()
    line = pieces.line[stacks.first]
    by_height = np.lexsort([-stacks.boxes.height, line])
    rank = np.arange(len(line)) - line.searchsorted(line)
    voters = stacks.take(by_height[rank < VOTERS])
    seats = line[rank < VOTERS], rank[rank < VOTERS]

    frames = shape_frames(pieces, voters)
    codes = shape_codes(frames)
    index, tones = font.shapes
    distance, form = index.nearest(pack(codes), VOTES)
    unit = voters.y_spread[:, None] / font.spread[form]
    misfit = distance / (codes.sum(axis=1)[:, None] + 1)
    ballots: Array = np.zeros((4, len(pieces.poses), VOTERS, form.shape[1]))
    ballots[:, *seats] = (
        unit,
        voters.y[:, None] + font.rise[form] * unit,
        tone(frames)[:, None] / tones[form],
        (voters.y_spread[:, None] / (misfit + LEAST_MISFIT)) ** 2,
    )
    *_, weight = ballots = ballots.reshape(4, len(pieces.poses), -1)
    votes, lines = ballots[:3], np.arange(len(weight))
    agree = (
        abs(votes[:2, :, :, None] - votes[:2, :, None]).max(axis=0) < AGREEING * votes[0, :, None]
    )
    enough = SUPPORT * np.einsum("lij,lj->li", agree, weight).max(axis=1)
    for _ in range(3):
        backers = agree[lines, np.einsum("lij,lj->li", agree, weight).argmax(axis=1)] * weight
        support = backers.sum(axis=1)
        unit, baseline, darkness = (votes * backers).sum(axis=2) / support.clip(1e-9)
        yield Typesetting(unit * (support >= enough), baseline, darkness.clip(PALEST))
        weight = weight - backers
