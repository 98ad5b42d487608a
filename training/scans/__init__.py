"""What the scan net learns: the ink of drawn pages, and the pictures on them."""

from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch.nn import functional

from nnrecall.scans.net import CELL, NET, PIXELS, Sheet, in_cells
from training.chance import Chance
from training.loop import Batch, Course, replayed
from training.scans.masters import master
from training.scans.pages import Page, page

BATCH = 10
NEW_PAGES = 4  # in a batch
KEPT_PAGES, KEPT_MASTERS = 4000, 400
MASTER_EVERY = 0.05  # pages
EXACTING = 2.5  # the weight of a two-level page, on which each changed pixel shows
DICE_SLACK = 200  # pixels, so that a speck on a blank page is no total failure


def batches(chance: Chance) -> Iterator[Batch]:
    masters = deque((master(chance) for _ in range(KEPT_MASTERS // 4)), KEPT_MASTERS)

    def draw() -> Batch:
        new = [_sample(chance, page(chance, masters)) for _ in range(NEW_PAGES)]
        masters.extend([master(chance) for _ in new if chance.happens(MASTER_EVERY)])
        return new

    return replayed(chance, draw, BATCH, KEPT_PAGES)


def _sample(chance: Chance, drawn: Page) -> tuple[np.ndarray, ...]:
    """Return the planes, ink and pictures of a page that may be a part of a larger one."""
    colours = drawn.pixels if drawn.pixels.ndim == 3 else None
    levels = drawn.pixels if colours is None else cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    sheet = Sheet.of(levels, colours)
    if chance.happens(0.6):  # the rest of the page has its say
        ink = max(sheet.ink, drawn.strength * chance.uniform(0.75, 0.95))
        white = min(max(sheet.white, drawn.white) * (1 + chance.mostly_small(0.3)), 255)
        sheet = sheet._replace(ink=ink, white=white)
    if not drawn.shows_edge and chance.happens(0.5):  # clean paper lies all round it
        sheet = sheet._replace(enclosure=np.maximum(sheet.enclosure, sheet.white))
    if not drawn.picture.any() and not sheet.two_level and chance.happens(0.15):
        lid = (
            chance.uniform(sheet.white, 255) if chance.happens(0.5) else 255
        )  # lighter than the page
        sheet = sheet._replace(white=lid, enclosure=np.maximum(sheet.enclosure, lid))
    picture = drawn.picture[1::CELL, 1::CELL]
    ink = in_cells(drawn.ink).reshape(*picture.shape, -1)
    weight = EXACTING if sheet.two_level else 1
    return sheet.planes().astype(np.float16), ink, picture, np.float32(weight)


def loss(
    output: torch.Tensor, ink: torch.Tensor, picture: torch.Tensor, weight: torch.Tensor
) -> torch.Tensor:
    """Return the cross-entropy of ink and of pictures, and Dice's loss of each page's ink."""
    odds, ink, text = output[..., :PIXELS], ink.float(), ~picture[..., None]
    entropy = functional.binary_cross_entropy_with_logits
    found, ink = odds.sigmoid() * text, ink * text
    wrong, both = (found - ink).abs().sum((1, 2, 3)), (found + ink).sum((1, 2, 3))
    dice = (wrong / (both + DICE_SLACK)).mean()
    return (
        10 * entropy(odds, ink, text * weight.view(-1, 1, 1, 1))
        + 2 * dice
        + 2 * entropy(output[..., -1], picture.float())
    )


COURSE = Course(NET, batches, loss, steps=18_000)
