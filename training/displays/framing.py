"""Where the camera stands: a panel as it falls on a picture, and what can still be read of it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from nnrecall.text.display.net import OTHER
from training.chance import Chance
from training.displays.panels import HEIGHT, Panel

FINE = 2  # a picture is made at so many times its size


class Glyph(NamedTuple):
    label: str
    box: np.ndarray
    optional: bool
    """So little of it is left that it may as well be missed."""


class View(NamedTuple):
    lit: np.ndarray
    unlit: np.ndarray
    printed: np.ndarray
    glass: np.ndarray
    glyphs: list[Glyph]
    digit: float
    """The height of one, in the pixels of these layers."""
    switched_off: bool = False


def framed(chance: Chance, height: int, width: int) -> View:
    """Draw a panel that suits a picture of this size, and look at it."""
    digit = min(chance.triangular(21, 41, 30), height * chance.uniform(0.85, 1.02))
    digit = chance.uniform(11, 22) if chance.happens(0.12) else digit
    stretch = chance.scale(0.8, 1.25) if chance.happens(0.65) else chance.scale(0.65, 3.6)
    stretch = stretch if width > height else chance.scale(0.9, 2.2)
    rows = chance.randint(1, max(int(height / digit / 1.3), 1))
    stretch = min(stretch, max(width / digit, 2.2))
    length = width / (digit * stretch) * (1 - chance.mostly_small(0.5))
    panel = Panel(chance, min(length, 7), rows)
    steepest = min(max(height / digit - rows, 0.15) / length * 1.3, 0.23)
    matrix = _turn(chance, panel, steepest)
    left, top, right, bottom = _around(matrix, panel.extent)
    down = min(digit / HEIGHT, height / (bottom - top) * chance.uniform(0.95, 1.04))
    across = min(down * stretch, width / (right - left) * chance.uniform(0.93, 1.02))
    x = _placed(chance, width - (right - left) * across, 0.5 * digit * stretch, cut=0.1)
    y = _placed(chance, height - (bottom - top) * down, 0.4 * digit, cut=0.02)
    matrix = (
        np.array([[across, 0, x - left * across], [0, down, y - top * down], [0, 0, 1]]) @ matrix
    )
    # OpenCV counts from the middle of a pixel.
    middle = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    warp = np.linalg.inv(middle) @ np.diag([FINE, FINE, 1]) @ matrix @ middle
    layers = [
        cv2.warpPerspective(each, warp, (FINE * width, FINE * height))
        for each in (panel.lit, panel.unlit, panel.printed, panel.window())
    ]
    glyphs = [glyph for mark in panel.marks if (glyph := _seen(matrix, *mark, (width, height)))]
    return View(*layers, glyphs, FINE * down * HEIGHT, panel.switched_off)


def _turn(chance: Chance, panel: Panel, steepest: float) -> np.ndarray:
    left, top, right, bottom = panel.extent
    angle = chance.about_zero(steepest) + math.pi * panel.upside_down
    cos, sin = math.cos(angle), math.sin(angle)
    centred = np.array([[1, 0, -(left + right) / 2], [0, 1, -(top + bottom) / 2], [0, 0, 1]])
    slanted = np.array([[1, chance.about_zero(0.2) - panel.slant, 0], [0, 1, 0], [0, 0, 1]])
    depth = (
        chance.about_zero(0.35) / (right - left + 150),
        chance.about_zero(0.2) / (bottom - top + 50),
    )
    return np.array([[cos, -sin, 0], [sin, cos, 0], [*depth, 1]]) @ slanted @ centred


def _placed(chance: Chance, slack: float, beyond: float, cut: float) -> float:
    """Share out the room on two sides. Some pictures are cropped into the digits."""
    if chance.happens(cut):
        lost = chance.uniform(0, beyond)
        return chance.choice([-lost, slack + lost])
    return slack * chance.choice([chance.random(), chance.triangular(0, 1)])


def _around(matrix: np.ndarray, box: np.ndarray) -> np.ndarray:
    corners = _mapped(matrix, [[box[x], box[y]] for x in (0, 2) for y in (1, 3)])
    return np.r_[corners.min(axis=0), corners.max(axis=0)]


def _mapped(matrix: np.ndarray, points: list[list[float]]) -> np.ndarray:
    return cv2.perspectiveTransform(np.array([points], dtype=float), matrix)[0]


def _seen(
    matrix: np.ndarray, label: str, box: tuple, stroke: float, size: tuple[int, int]
) -> Glyph | None:
    """A digit that has lost a whole segment's thickness could be another."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    ends = _mapped(matrix, [[left, y], [x, top], [right, y], [x, bottom]])
    spans = np.sort([ends[::2, 0], ends[1::2, 1]], axis=1)
    shares = np.diff(spans.clip(0, np.array(size)[:, None]))[:, 0] / np.diff(spans)[:, 0]
    if not shares.all():
        return None
    sides = np.array([right - left, bottom - top])
    cut, slight = ((1 - shares) * sides > stroke).any(), (shares * sides < 0.7 * stroke).any()
    visible = _around(matrix, np.array(box)).clip(0, size * 2)
    return Glyph(OTHER if cut else label, visible, bool(slight and (shares < 1).any()))
