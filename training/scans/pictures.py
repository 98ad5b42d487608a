"""Made-up photographs and charts, which a page must keep although they are no ink."""

import cv2
import numpy as np

from training.chance import Chance
from training.scans.damage import SHAPE, SIDE, blurred, fractal


def frame(chance: Chance, least: float, most: float) -> np.ndarray:
    """Return a mask of a box with sides of about this length, which the page's edge may cut."""
    inside = np.zeros(SHAPE, bool)
    top, left = (chance.randint(-SIDE // 3, SIDE - 50) for _ in "yx")
    bottom, right = (max(each, 0) + round(chance.scale(least, most)) for each in (top, left))
    inside[max(top, 0) : bottom, max(left, 0) : right] = True
    return inside


def photograph(chance: Chance) -> np.ndarray:
    """Return RGB from 0 to 1. Shaded leaves that fall on each other have a photo's statistics."""
    saturation, key = chance.choice([0, 0.1, chance.uniform(0.1, 0.5)]), chance.uniform(0.15, 0.75)
    picture, smallest = np.empty((*SHAPE, 3), np.float32), chance.scale(1.5, 30)

    def colour() -> list[float]:
        return (chance.gauss(key, contrast) * chance.arrays.normal(1, saturation, 3)).tolist()

    contrast, slim = chance.uniform(0.12, 0.4), chance.scale(0.08, 1)
    picture[:] = colour()
    for _ in range(round(chance.scale(2, 20) * (30 / smallest) ** 1.3)):
        radius = min(smallest / chance.uniform(0.001, 1) ** 0.6, 150)
        centre = chance.arrays.integers(0, SIDE, 2)
        if chance.happens(0.6):
            axes = round(radius * chance.scale(slim, 1.5)), round(radius)
            cv2.ellipse(picture, centre, axes, chance.uniform(0, 180), 0, 360, colour(), -1)
        else:
            corners = np.int32(centre + chance.arrays.normal(0, radius, (4, 2)))
            cv2.fillConvexPoly(picture, corners, colour())
    places = np.indices(SHAPE, np.float32)[::-1]
    bent = [each + chance.mostly_small(12) * fractal(chance, 50, 0.4) for each in places]
    picture = cv2.remap(picture, *bent, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    picture = np.array(cv2.split(picture))
    focus = (chance.clouds(SHAPE, 90) + chance.uniform(-0.5, 1.5)).clip(0, 1)
    soft = blurred(picture, chance.scale(1.5, 7))
    picture = soft + focus * (blurred(picture, chance.scale(0.3, 1.5)) - soft)
    texture = chance.clouds(SHAPE, 70).clip(0) * fractal(chance, chance.scale(2, 12), 0.8)
    shading = chance.uniform(0.05, 0.3) * fractal(chance, 90) + chance.mostly_small(0.5) * texture
    return (picture * (1 + shading)).clip(0.02, 1)


def bars(chance: Chance) -> tuple[np.ndarray, np.ndarray]:
    """Return the RGB and the mask of a chart's bars, which are neither ink nor paper."""
    picture, inside = np.ones((3, *SHAPE), np.float32), np.zeros(SHAPE, bool)
    for _ in range(chance.randint(1, 5)):
        bar, hue = frame(chance, 25, 200), chance.arrays.normal(1, chance.mostly_small(0.6), 3)
        picture[:, bar] = (chance.uniform(0.4, 0.7) * hue / hue.mean()).clip(0, 1)[:, None]
        inside |= bar
    return picture, inside


def screened(chance: Chance) -> np.ndarray:
    """Return the mask of the ink with which a fax or a press would print a photograph."""
    levels = photograph(chance).mean(axis=0)
    if chance.happens(0.5):
        from_noise = chance.arrays.random(SHAPE, np.float32)
        return levels < 0.5 + 1.1 * (from_noise - blurred(from_noise, 0.8))
    down, across = np.indices(SHAPE, np.float32) * 2 * np.pi / chance.uniform(4, 10)
    return levels < 0.5 + (np.cos(down + across) + np.cos(down - across)) / 4
