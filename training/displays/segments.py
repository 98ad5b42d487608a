"""The seven segments of a digit, in a random design.

 aaa
f   b
 ggg
e   c
 ddd
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from training.chance import Chance

NAMES = "abcdefg"
FORMS = {
    "0": ["abcdef"],
    "1": ["bc"],
    "2": ["abdeg"],
    "3": ["abcdg"],
    "4": ["bcfg"],
    "5": ["acdfg"],
    "6": ["acdefg", "acdefg", "cdefg"],
    "7": ["abc", "abc", "abcf"],
    "8": ["abcdefg"],
    "9": ["abcdfg", "abcdfg", "abcfg"],
    "-": ["g"],
    " ": [""],
}
LETTERS = "abcefg adef adefg aefg abefg bcefg bcdeg cdeg defg abfg def eg ceg bcdef cefg".split()
SPELLS = {frozenset(form): label for label, forms in FORMS.items() for form in forms}
TURNED = str.maketrans(NAMES, "defabcg")


class Design(NamedTuple):
    """Lengths are in heights of a digit."""

    width: float
    stem: float
    bar: float
    """The thickness of the upright segments, and of the level ones."""
    gap: float
    corners: list[float]
    """The angle of the joint at each: 0 if the stem takes the corner, and 90° if the bar does."""
    bevel: float
    rounded: bool
    tip: float
    """The angle of the middle bar's ends."""
    notch: float
    waist: float
    softness: float

    @classmethod
    def random(cls, chance: Chance) -> Design:
        stem = chance.triangular(0.04, 0.2, 0.11)
        width = max(chance.triangular(0.28, 0.72, 0.5), 2 * stem + 0.1)
        angles = [45, 45, 45, 45, 0, 90, chance.uniform(10, 80)]
        corners = [chance.choice(angles)] * 4
        if chance.happens(0.25):
            corners = [chance.choice(angles) for _ in corners]
        bevel = stem * chance.choice([0, 1, chance.uniform(0.2, 1.3), chance.uniform(0.2, 1.3)])
        return cls(
            width,
            stem,
            bar=min(stem * chance.triangular(0.65, 1.3, 1), 0.19),
            gap=chance.uniform(-0.01, 0.008) + chance.mostly_small(0.025),
            corners=[math.radians(each) for each in corners],
            bevel=bevel,
            rounded=chance.happens(0.4),
            tip=math.radians(chance.choice([45, 45, 45, 0, chance.uniform(20, 70)])),
            notch=stem * chance.choice([0, 0.5, chance.uniform(0, 0.8)]),
            waist=chance.triangular(0.44, 0.53, 0.5),
            softness=stem * chance.uniform(0.1, 0.35) * chance.happens(0.3),
        )

    def segments(self, height: int) -> np.ndarray:
        """Return how much of each pixel each segment covers: (7, height, width)."""
        y = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height
        x = (np.arange(round(self.width * height), dtype=np.float32) + 0.5) / height
        upper, left = y < self.waist, x < self.width / 2
        side, end, waist = np.minimum(x, self.width - x), np.minimum(y, 1 - y), abs(y - self.waist)
        # Each of these is a depth: positive inside.
        inside = (side + end - self.bevel) / math.sqrt(2)
        if self.rounded:
            radius = 1.5 * self.bevel + 0.01
            inside = radius - np.hypot((radius - side).clip(0), (radius - end).clip(0))
        angle = np.float32(self.corners)[2 * upper + left]
        in_bar = np.cos(angle) * (side - self.stem) - np.sin(angle) * (end - self.bar)
        in_tip = math.cos(self.tip) * (side - self.stem) + math.sin(self.tip) * (
            self.bar / 2 - waist
        )
        bars = _least(inside, self.bar - end, np.maximum(in_bar, side - self.stem) - self.gap)
        stems = _least(
            inside,
            self.stem - side,
            np.maximum(-in_bar, end - self.bar) - self.gap,
            np.maximum(-in_tip, waist - self.bar / 2) - self.gap,
            waist - self.gap,
            (side + waist - self.notch) / math.sqrt(2),
        )
        middle = _least(self.bar / 2 - waist, in_tip - self.gap)
        bars, stems, middle = ((each * height + 0.5).clip(0, 1) for each in (bars, stems, middle))
        above, below = stems * upper, stems * ~upper
        parts = (
            bars * upper,
            above * ~left,
            below * ~left,
            bars * ~upper,
            below * left,
            above * left,
        )
        return np.array([self._softened(each, height) for each in (*parts, middle)], np.float32)

    def _softened(self, segment: np.ndarray, height: int) -> np.ndarray:
        if not (radius := self.softness * height):
            return segment
        blurred = cv2.GaussianBlur(segment, (0, 0), radius, borderType=cv2.BORDER_CONSTANT)
        return ((blurred - 0.5) * 2.5 * radius + 0.5).clip(0, 1)


def _least(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    for each in others:
        first = np.minimum(first, each)
    return first
