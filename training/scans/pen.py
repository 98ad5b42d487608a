"""Handwriting: a nib that is led through the arches and loops of made-up letters."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from training.chance import Chance

# The points that pull the pen, as x and y in heights of a small letter, with y upwards.
SMALL = (
    [(0.3, 1.2), (0.3, 1.2), (0.3, -0.2), (0.7, 0)],  # i
    [(0.3, 1.2), (0.3, -0.1), (0.3, -0.1), (0.5, 1.2), (0.9, 1.1), (0.8, -0.2), (1.2, 0)],  # n
    [(0.2, 1.1), (0.2, 1.1), (0.2, -0.3), (0.8, 0.1), (0.8, 1.1), (0.8, 1.1), (0.9, -0.2)],  # u
    [(0.7, 0.7), (0.5, 1.3), (0, 0.7), (0.2, -0.2), (0.8, 0)],  # e
    [(0.8, 1.1), (0.1, 1.1), (0, -0.3), (0.7, 0.1), (0.8, 1.1), (0.8, 1.1), (0.8, -0.2)],  # a
    [(0.7, 1.1), (0, 1), (0, -0.2), (0.8, -0.1), (0.8, 1.1), (0.4, 0.9), (1.1, 0.7)],  # o
    [(0.4, 1.3), (0.4, 1.3), (0.8, 0.2), (0.4, -0.2), (0.1, 0.2), (0.9, 0)],  # s
    [(0.3, 1.3), (0.3, 1), (0.8, 1), (0.8, 1), (0.6, -0.2), (1.1, 0)],  # r
)
TALL = (
    [(0.8, 1.7), (0.6, 3), (0.1, 2), (0.2, -0.3), (0.8, 0)],  # l
    [(0.3, 2.3), (0.3, 2.3), (0.3, -0.3), (0.8, 0)],  # t
    [(0.7, 2), (0.4, 3), (0.1, 1.5), (0.1, -0.1), (0.1, -0.1), (0.7, 1.4), (0.8, -0.2)],  # h
    [(0.7, 1), (0, 0.9), (0.1, -0.3), (0.8, 1), (0.8, 1), (0.7, -2), (0, -1.5), (1, 0.1)],  # g
    [(0.7, 2), (0.4, 3), (0.2, 1), (0.2, -2), (0.7, -1.3), (0.2, 0.2), (0.9, 0.2)],  # f
    [(0.7, 1), (0, 0.9), (0.1, -0.3), (0.9, 0.3), (0.8, 2), (0, 2.6)],  # d
)
_T = np.linspace(0, 1, 7, endpoint=False)[:, None]
_SPLINE = np.hstack([_T**3, _T**2, _T, _T**0]) @ (
    np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6
)
_SHIFT = 3  # bits of a fraction of a pixel


class Hand(NamedTuple):
    height: float
    width: float
    slant: float
    nib: float
    """The width of the widest strokes."""
    hairline: float
    """The width of the thinnest, as a share of that."""
    pale: float
    """How much less ink flows in the thinnest."""
    angle: float
    """The direction in which the nib is widest."""
    broad: bool
    """A broad nib is as wide on the way back; a pointed one spreads only under pressure."""
    lifts: float
    untidy: float

    @classmethod
    def of(cls, chance: Chance, height: float) -> Self:
        return cls(
            height,
            width=chance.uniform(0.7, 1.6),
            slant=chance.triangular(-0.2, 1.3, 0.45),
            nib=max(height * chance.scale(0.07, 0.42), 1.6),
            hairline=chance.choice([chance.uniform(0.15, 0.6), chance.uniform(0.4, 1)]),
            pale=chance.uniform(0, 0.7),
            angle=chance.gauss(2, 0.45),
            broad=chance.happens(0.4),
            lifts=chance.mostly_small(0.9),
            untidy=chance.uniform(0.05, 0.2),
        )

    def write(self, chance: Chance, ink: np.ndarray, left: float, right: float, y: float) -> None:
        drying, flow = chance.mostly_small(0.15), 1.0
        while left < right:
            strokes, length = self._word(chance)
            flow = 1 if flow < 0.5 else flow - drying  # until the pen is dipped again
            for points in strokes:
                leaning = points @ np.array([[self.width, 0], [self.slant, -1]])
                self._stroke(chance, ink, leaning * self.height + (left, y), flow)
            left += (length + chance.uniform(0.6, 2)) * self.width * self.height
            y += chance.gauss(0, 0.12) * self.height

    def _word(self, chance: Chance) -> tuple[list[np.ndarray], float]:
        joined, marks, x = [[(0.0, 0.2)]], [], 0.0
        for place in range(chance.randint(1, 8)):
            letter = np.array(chance.choice(TALL if chance.happens(0.3) else SMALL))
            if not place and chance.happens(0.25):  # a capital, or a flourish
                letter = chance.arrays.uniform((-0.5, -0.8), (2.3, 3.4), (chance.randint(5, 9), 2))
            letter = letter + chance.arrays.normal(0, self.untidy, letter.shape) + (x, 0)
            if chance.happens(self.lifts):
                joined.append([])
            joined[-1] += letter.tolist()
            if chance.happens(0.2):  # a dot or a bar
                reach = chance.choice([0.08, 0.15, chance.uniform(0.3, 2)])
                marks.append([(x, 1.7), (x + reach, 1.7 + chance.gauss(0, 0.15))])
            x = letter[:, 0].max() + 0.1
        if chance.happens(0.25):  # a point or a comma
            marks.append([(x + 0.4, 0.1), (x + 0.4, chance.choice([0, -0.5]))])
        if chance.happens(0.04):  # underlined, or struck out
            level = chance.choice([-0.5, 0.5])
            marks.append([(x * share, level + chance.gauss(0, 0.1)) for share in (0, 0.5, 1)])
        return [np.array(each) for each in joined + marks if len(each) > 1], x

    def _stroke(self, chance: Chance, ink: np.ndarray, points: np.ndarray, flow: float) -> None:
        held = np.pad(points, ((2, 2), (0, 0)), mode="edge")
        pulls = np.lib.stride_tricks.sliding_window_view(held, 4, axis=0)
        path = np.einsum("tk,nxk->ntx", _SPLINE, pulls).reshape(-1, 2)
        steps = np.diff(path, axis=0)
        along = np.cos(np.arctan2(steps[:, 1], steps[:, 0]) - self.angle)
        pressure = np.abs(along) if self.broad else along.clip(0)
        pressure = np.convolve(pressure, np.ones(5) / 5, "same") ** 1.5
        if len(points) == 2:
            pressure = pressure.clip(0.6)
        sway = np.sin(np.arange(len(steps)) * chance.scale(0.03, 0.3) + chance.uniform(0, 7))
        widths = self.nib * (self.hairline + (1 - self.hairline) * pressure) * (1 + 0.2 * sway)
        flows = 255 * flow * (1 - self.pale * (1 - pressure)) * (0.92 + 0.08 * sway)
        ends = np.int32(path * 2**_SHIFT).tolist()
        for i in np.argsort(flows).tolist():  # where strokes cross, the darker shows
            pen = max(round(widths[i]), 1)
            cv2.line(ink, ends[i], ends[i + 1], (255, flows[i]), pen, cv2.LINE_AA, _SHIFT)
