"""What the display reader's net learns: the glyphs of drawn displays, and their boxes."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from nnrecall.text.display.net import CELL, LABELS, NET, REACH, cell_middles, contrasts
from training.chance import Chance
from training.displays.framing import Glyph
from training.displays.photos import photo
from training.loop import Batch, Course

BATCH_PIXELS = 140_000
SHAPES = [(40, width) for width in (32, 40, 40, 64, 96, 96, 128, 128, 160, 192, 256)]
SHAPES += [(32, 128), (48, 160), (64, 128), (80, 160)]
GLYPH_WEIGHT = 3  # of a glyph's own cell, beside an empty one


def answers(glyphs: list[Glyph], height: int, width: int) -> tuple[np.ndarray, ...]:
    """Return each cell's label, whether it may as well be empty, and the sides of its box.

    The cell nearest to a glyph's middle must name it. Those around may, but name no other.
    """
    middles = cell_middles(height // CELL[0], width // CELL[1])
    labels, optional = np.zeros(middles.shape[:2], np.int64), np.zeros(middles.shape[:2], bool)
    sides, nearest = np.zeros((*labels.shape, 4), np.float32), np.full(labels.shape, 1.3)
    for glyph in glyphs:
        apart = (abs(middles - (glyph.box[:2] + glyph.box[2:]) / 2) / CELL[::-1]).max(axis=2)
        own = apart < nearest
        labels[own], nearest[own] = LABELS.index(glyph.label), apart[own]
        optional[own] = glyph.optional | (apart[own] > max(apart.min(), 0.6))
        sides[own] = (glyph.box - np.tile(middles[own], 2)) / REACH
    return labels, optional, sides


def batches(chance: Chance) -> Iterator[Batch]:
    while True:
        height, width = chance.choice(SHAPES)
        photos = [photo(chance, height, width) for _ in range(BATCH_PIXELS // (height * width))]
        yield [(contrasts(rgb), *answers(glyphs, height, width)) for rgb, glyphs in photos]


def loss(
    output: torch.Tensor, labels: torch.Tensor, optional: torch.Tensor, sides: torch.Tensor
) -> torch.Tensor:
    logs = output[..., : len(LABELS)].log_softmax(dim=-1)
    right, empty = logs.gather(-1, labels[..., None])[..., 0], logs[..., 0]
    near = labels > 0
    named = torch.where(
        optional, right.logaddexp(empty), torch.where(near, GLYPH_WEIGHT, 1) * right
    )
    boxed = functional.smooth_l1_loss(output[near][:, -4:], sides[near], reduction="sum", beta=0.3)
    return (0.3 * boxed - named.sum()) / (BATCH_PIXELS / 1000)


COURSE = Course(NET, batches, loss, steps=32_000)
