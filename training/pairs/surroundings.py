"""Where an example was cut out, and the wires and neighbours that are no part of it."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from nnrecall.match.judge.net import AROUND, MARGIN
from training.chance import Chance
from training.pairs.things import FINE, SIDE, Thing

SMALLEST = 5  # pixels from the middle to a side of the cut


class Cut(NamedTuple):
    """An example's rectangle, from (x, y) to (x, y) in pixels."""

    corner: np.ndarray
    end: np.ndarray
    goes_on: bool
    """Whether the picture is seen beyond it."""

    @classmethod
    def of(cls, chance: Chance, ink: np.ndarray, snug: bool) -> Self:
        margins = chance.arrays.integers(0, 20, 4) * chance.happens(0.7)
        if snug and ink.any() and chance.happens(0.8):
            x, y, width, height = np.divide(cv2.boundingRect(np.uint8(ink)), FINE)
            room = chance.mostly_small(8) + chance.arrays.uniform(0, 2.5, 4)
            margins = np.int32([x, y, SIDE - x - width, SIDE - y - height] - room)
        margins = margins.clip(0, SIDE // 2 - SMALLEST)
        return cls(margins[:2], SIDE - margins[2:], chance.happens(0.7))

    @classmethod
    def around(cls, chance: Chance, ink: np.ndarray, most: tuple[float, float]) -> Self:
        """Cut right along the ink, or with up to so much room across and down."""
        x, y, width, height = np.divide(cv2.boundingRect(np.uint8(ink)), FINE)
        room = chance.happens(0.7) * chance.arrays.uniform(0, [*most, *most])
        margins = np.int32([x, y, SIDE - x - width, SIDE - y - height] - room)
        margins = margins.clip(0, SIDE // 2 - 3)
        return cls(margins[:2], SIDE - margins[2:], True)

    def mask(self, reach: int = 0, zoom: int = 1) -> np.ndarray:
        (left, top), (right, bottom) = np.maximum(self.corner - reach, 0), self.end + reach
        inside = np.zeros((zoom * SIDE,) * 2, bool)
        inside[zoom * top : zoom * bottom, zoom * left : zoom * right] = True
        return inside

    def weights(self, chance: Chance, example: np.ndarray, ground: float) -> np.ndarray:
        """An example may also be masked, or transparent around its shape."""
        weights = np.float32(np.where(self.mask(), 1, AROUND * self.goes_on * self.mask(MARGIN)))
        if chance.happens(0.08):
            top, left = (chance.randrange(SIDE) for _ in "yx")
            weights[top : top + chance.randint(3, 18), left : left + chance.randint(3, 18)] = 0
        opaque = cv2.dilate(np.uint8(np.abs(example - ground) > 0.1), np.ones((3, 3))) & self.mask()
        return weights * opaque if chance.happens(0.05) and opaque.sum() > 50 else weights


def in_surroundings(
    chance: Chance, thing: Thing, cut: Cut, example: np.ndarray, seen: np.ndarray, is_solid: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Add neighbours to both, and wires to the picture. Only on a solid is the example's own wire
    plainly no part of it."""
    wired = chance.happens(0.9 if is_solid else 0.3)
    pictures = []
    for picture, wires in (example, wired and is_solid), (seen, wired):
        marks = np.zeros_like(picture)
        for _ in range(chance.choice([0, 0, 1, 3, 6])):
            _neighbour(chance, marks, cut)
        own = cv2.dilate(np.uint8(np.abs(picture - thing.ground) > 0.2), np.ones((FINE + 1,) * 2))
        marks[cut.mask(-chance.randint(0, 3), FINE) | (cut.mask(0, FINE) & (own > 0))] = 0
        for _ in range(wires * chance.randint(1, 3)):
            _wire(chance, marks, cut, picture, thing)
        ink = thing.ink + (thing.ground - thing.ink) * chance.mostly_small(0.6)
        pictures.append(
            picture + (ink - picture) * marks * ((ink - picture) * (ink - thing.ground) > 0)
        )
    return pictures[0], pictures[1]


def on_staves(chance: Chance, thing: Thing, *pictures: np.ndarray) -> list[np.ndarray]:
    """Rule each picture with the same thin lines, on which the thing sits higher or lower."""
    spacing, pen = FINE * chance.scale(6, 18), FINE * chance.scale(0.7, 2)
    pen, first = round(min(pen, spacing / 5, FINE * 1.2 * thing.stroke)), chance.uniform(0, spacing)
    across, ruled = chance.happens(0.9), []
    for picture in pictures:
        rows = first + spacing * (chance.randrange(2) / 2 + np.arange(-1, SIDE * FINE / spacing))
        rows = rows[:: chance.choice([1, -1])][chance.randrange(len(rows)) * chance.happens(0.4) :]
        marks = np.zeros_like(picture)
        for row in np.int32(rows[rows >= 0]):
            marks[row : row + pen] = 1
        ruled.append(np.maximum(picture, thing.ink * (marks if across else marks.T)))
    return ruled


def _neighbour(chance: Chance, marks: np.ndarray, cut: Cut) -> None:
    """Draw a letter, a ring or a block that lies mostly outside the cut."""
    centre, axis = chance.arrays.uniform(cut.corner, cut.end), chance.randrange(2)
    radius = chance.scale(3, 15)
    out = radius + chance.uniform(-3, 2)
    centre[axis] = chance.choice([cut.corner[axis] - out, cut.end[axis] + out])
    centre, reach, pen = np.int32(FINE * centre), round(FINE * radius), chance.randint(3, 9)
    match chance.randrange(3):
        case 0:
            cv2.circle(marks, centre, reach, 1, chance.choice([pen, pen, -1]))
        case 1:
            cv2.rectangle(marks, centre - reach, centre + reach, 1, chance.choice([pen, -1]))
        case _:
            path = centre + chance.arrays.uniform(-reach, reach, (5, 2))
            cv2.polylines(marks, [np.int32(path)], False, 1, pen)


def _wire(chance: Chance, marks: np.ndarray, cut: Cut, picture: np.ndarray, thing: Thing) -> None:
    """Draw a line that runs through the cut, or in from outside until it ends on the thing."""
    angle = chance.randrange(4) * np.pi / 2 + chance.about_zero(0.08)
    along = 2 * SIDE * FINE * np.array([np.cos(angle), np.sin(angle)])
    point = FINE * chance.arrays.uniform(cut.corner, cut.end)
    ends = [point - along, point + along]
    ink = np.argwhere((np.abs(picture - thing.ink) < 0.2) & cut.mask(0, FINE))[:, ::-1]
    if len(ink) and chance.happens(0.45):
        across = np.abs((ink - chance.choice(ink)) @ (along[::-1] * (1, -1)))
        met = ink[across <= np.linalg.norm(along)]
        point = met[(met @ along).argmax()]
        ends = [point, point + along]
    pen = chance.scale(0.6, min(max(1.3 * thing.stroke, 1.3), 2.8))
    cv2.polylines(marks, [np.int32(ends)], False, 1, max(round(FINE * pen) - 1, 1))
