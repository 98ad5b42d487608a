"""What age and handling do to paper. Each kind returns an optical density, to be added up."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nnrecall.scans.net import BLOCK
from training.chance import Chance

SIDE = 10 * BLOCK
SHAPE = SIDE, SIDE
_DOWN, _ACROSS = np.indices(SHAPE, np.float32)


def rgb(colour: ArrayLike) -> np.ndarray:
    """Return three numbers as the planes of a colour picture: (3, 1, 1)."""
    return np.float32(colour)[:, None, None]


def blurred(picture: np.ndarray, radius: float) -> np.ndarray:
    if picture.ndim == 3:
        return np.array([blurred(plane, radius) for plane in picture])
    side = 2 * round(2.5 * radius) + 1
    return cv2.GaussianBlur(picture, (side, side), radius) if side > 1 else picture


def fractal(chance: Chance, size: float, roughness: float = 0.5) -> np.ndarray:
    """Return noise with a spread of about 1, with features of this size and ever finer ones."""
    noise, weight = chance.clouds(SHAPE, size), 1.0
    while (size := size / 3) > 1.2:
        weight *= roughness
        noise += weight * chance.clouds(SHAPE, size)
    return noise


def slope(chance: Chance, upright: bool = False) -> np.ndarray:
    """Return each pixel's distance beyond a line, which may run nearly along or down the page."""
    angle = chance.randrange(4) * np.pi / 2 + (
        chance.about_zero(0.06) if upright else chance.random() * 2
    )
    x, y = (chance.uniform(0.05, 0.95) * SIDE for _ in "xy")
    return (_ACROSS - x) * np.float32(np.cos(angle)) + (_DOWN - y) * np.float32(np.sin(angle))


def step(distance: np.ndarray, width: float) -> np.ndarray:
    return (distance / width + 0.5).clip(0, 1)


def brown(chance: Chance) -> np.ndarray:
    """Return how much a stain takes of red, green and blue."""
    if chance.happens(0.15):
        return rgb([chance.uniform(0.5, 1.4) for _ in "rgb"])
    warmth = chance.uniform(0, 0.7)
    return rgb([1 - 0.6 * warmth, 1, 1 + 1.2 * warmth])


def mottling(chance: Chance) -> np.ndarray:
    return chance.scale(0.01, 0.13) * fractal(
        chance, chance.scale(6, 120), chance.uniform(0.4, 0.9)
    )


def tooth(chance: Chance) -> np.ndarray:
    """The grain of the paper: rough, laid in lines, or embossed like leather."""
    relief = chance.clouds(SHAPE, chance.scale(1.5, 6))
    match chance.randrange(4):
        case 0:
            waves = np.sin(slope(chance, upright=True) / chance.scale(0.6, 4) + 0.5 * relief)
            relief = 0.6 * relief + waves * (1 + 0.4 * chance.clouds(SHAPE, 30))
        case 1:
            veins = np.exp(-np.abs(fractal(chance, chance.scale(8, 30), 0.35)) * chance.scale(3, 9))
            relief = 0.6 * relief + 4 * (veins - np.roll(veins, chance.randint(1, 2), 0))
    return chance.scale(0.008, 0.07) * relief


def fibres(chance: Chance) -> np.ndarray:
    hairs, length = np.zeros(SHAPE, np.uint8), chance.scale(2, 12)
    for _ in range(round(chance.scale(3, 150))):
        walk = chance.arrays.normal(chance.arrays.normal(0, length / 3, 2), length / 5, (4, 2))
        path = np.int32(walk.cumsum(axis=0) + chance.arrays.uniform(0, SIDE, 2))
        cv2.polylines(hairs, [path], False, chance.randint(40, 255), 1, cv2.LINE_AA)
    return hairs * np.float32(chance.scale(0.04, 0.25) / 255)


def stain(chance: Chance) -> np.ndarray:
    """A puddle, which may have dried to a tide line."""
    size = chance.scale(25, 250)
    depth = size * (fractal(chance, size, chance.uniform(0.15, 0.55)) - chance.uniform(0, 1.4))
    inside = step(depth, chance.scale(2, 120))
    tide = np.exp(-np.abs(depth) / chance.scale(3, 30)) * chance.mostly_small(1.5)
    blotches = (1 + chance.mostly_small(0.5) * fractal(chance, chance.scale(8, 60))).clip(0)
    return chance.scale(0.08, 0.9) * inside * (blotches + tide)


def foxing(chance: Chance) -> np.ndarray:
    """Spots of rust and mould, with soft rims."""
    spots = (
        fractal(chance, chance.scale(5, 40), chance.uniform(0.3, 0.7)) - chance.uniform(0.8, 2.2)
    ).clip(0)
    return chance.scale(0.15, 2) * np.tanh(spots * chance.scale(0.6, 2.5))


def toner(chance: Chance) -> np.ndarray:
    """The speckle that a copier makes of a shadow."""
    shade = step(slope(chance), chance.scale(60, 500)) * chance.uniform(0.5, 2.8)
    grains = fractal(chance, chance.scale(1.2, 4.5), 0.9) + shade - chance.uniform(1.3, 2.6)
    return chance.scale(0.15, 0.7) * grains.clip(0, 2.5)


def crease(chance: Chance) -> np.ndarray:
    """A fold or a gutter: a soft line, with shade on one side."""
    across = slope(chance, chance.happens(0.8)) + chance.mostly_small(4) * fractal(chance, 70, 0.3)
    line = np.exp(-np.abs(across) / chance.scale(1, 8)) * chance.uniform(-0.3, 1)
    shade = np.exp(-np.abs(across) / chance.scale(5, 70)) * step(across, 3) * chance.uniform(0.2, 1)
    return chance.scale(0.1, 0.9) * (line + shade) * (1 + 0.35 * fractal(chance, 50)).clip(0)


def tape(chance: Chance) -> np.ndarray:
    """Tape, a label, a marker's stripe or a shaded row."""
    across, wide = slope(chance, chance.happens(0.85)), chance.scale(14, 150)
    strip = step(wide / 2 - np.abs(across), 1.5) * step(slope(chance, True) + SIDE / 3, 1.5)
    return chance.uniform(-0.1, 0.4) * strip


def ruling(chance: Chance) -> np.ndarray:
    """The pale lines or squares of a notebook."""
    pitch, tilt = chance.scale(14, 90), chance.about_zero(0.04)
    ways = [_DOWN + tilt * _ACROSS, _ACROSS - tilt * _DOWN][: chance.randint(1, 2)]
    apart = np.min([np.abs((way + chance.uniform(0, 90)) % pitch - pitch / 2) for way in ways], 0)
    return step(chance.uniform(0.3, 1) - apart, 1) * (1 + 0.2 * chance.clouds(SHAPE, 25))


def dust(chance: Chance, largest: float) -> np.ndarray:
    """Return bytes with grains of up to this many pixels across, at 255."""
    grains, square = np.zeros(SHAPE, np.uint8), chance.happens(0.4)
    for _ in range(round(chance.scale(2, 2500 / (largest + 1) ** 1.5))):
        x, y = chance.randrange(SIDE), chance.randrange(SIDE)
        for _ in range(1 if square else 3):
            wide, tall = (round(chance.uniform(0.35, 1) * largest) or 1 for _ in "wh")
            grains[y : y + tall, x : x + wide] = 255
            x, y = (max(each + chance.randint(-1, 1), 0) for each in (x, y))
    return grains


def surround(chance: Chance) -> np.ndarray:
    """Return the share of each pixel that lies beyond the edge of the paper."""
    outside = np.zeros(SHAPE, np.float32)
    torn = chance.happens(0.35) * chance.scale(0.5, 12) * fractal(chance, 60)
    for turns in chance.sample(range(4), chance.choice([1, 1, 2, 2, 4])):
        inwards = np.rot90(_DOWN + chance.about_zero(0.12) * (_ACROSS - SIDE / 2), turns)
        outside = np.maximum(outside, step(chance.scale(3, 150) + torn - inwards, 1.5))
    return outside


AGEING = {
    mottling: 0.7,
    tooth: 0.6,
    fibres: 0.15,
    stain: 0.4,
    foxing: 0.3,
    toner: 0.06,
    crease: 0.2,
}
"""Each kind, and the share of the old pages that have it."""
