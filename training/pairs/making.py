"""Two pictures of one thing. All that their making does to them is harmless."""

import cv2
import numpy as np

from training.chance import Chance
from training.pairs import things
from training.pairs.surroundings import Cut, in_surroundings, on_staves
from training.pairs.things import FINE, SIDE, Thing, drawn
from training.scans.damage import blurred

SHAPE = SIDE, SIDE
MATTERS = 0.12, 0.3  # of the contrast: from the first to the second, a difference comes to matter
SLIGHT = 0.04  # of the contrast: from there another glyph matters in full, as a comma for a point
_PLACES = np.indices((SIDE * FINE,) * 2, np.float32)[::-1]


def pair(chance: Chance) -> tuple[np.ndarray, ...]:
    """Return the example, the picture, their weights, and the chance that each pixel differs."""
    kinds = things.caption, things.word, things.symbol, things.solid, things.part
    [draw] = chance.choices(kinds, [9, 4, 7.5, 1.2, 5])
    thing, fault = draw(chance), chance.choice([None, None, None, "twin", "twin", "spot", "spot"])
    marks, text = thing.twin if fault == "twin" else thing.marks, draw in kinds[:2]
    example = drawn(thing, thing.marks)
    other = drawn(thing, marks) if fault == "twin" else example
    typeset = text or draw is things.symbol
    hinted = drawn(thing, marks, chance.uniform(0.1, 0.55)) if typeset else other
    exact, hinting = example, 0.0
    # One screen draws both pictures alike, and then the least difference is another letter.
    alike = text and chance.happens(0.35 if draw is things.word else 0.1)
    if alike:
        hinting = chance.choice([things.SNAPPED, things.BITMAP])
        exact = example = drawn(thing, thing.marks, hinting)
        other = hinted = drawn(thing, marks, hinting)
    elif text and chance.happens(0.5):
        example = drawn(thing, thing.marks, things.HINTED)
        if chance.happens(0.25):
            hinted = drawn(thing, marks, things.HINTED)
    ink, snug = np.abs(example - thing.ground) > 0.2, draw in (things.symbol, things.solid)
    cut = Cut.around(chance, ink, thing.room) if thing.room else Cut.of(chance, ink, snug)
    if fault and marks is thing.marks:
        spot, level = _spot(chance, example, thing, cut)
        other, hinted = (each + (level - each) * spot for each in (exact, hinted))
    apart = other - exact
    if chance.happens(0.3):  # it is the example that has the spot, or the hinting
        example, hinted = hinted, example
    contrast = max(float(np.ptp(example)), float(np.ptp(other)), 0.3)
    weights = cut.weights(chance, _shrunk(example), thing.ground)
    differs = blurred(np.abs(_shrunk(apart)) * (weights > 0), 0.7) / contrast
    if marks is not thing.marks and differs.max() > SLIGHT:
        differs *= max(1.25 * MATTERS[1] / differs.max(), 1)
    for each in (example, hinted := hinted.copy()) if thing.room else ():
        for mark in thing.beside():
            mark(each, hinting)
    if snug and cut.goes_on and chance.happens(0.5 if draw is things.solid else 0.25):
        example, hinted = on_staves(chance, thing, example, hinted)
    elif cut.goes_on and not thing.room:
        example, hinted = in_surroundings(chance, thing, cut, example, hinted, draw is things.solid)
    rough = 0 if text and chance.happens(0.85) else chance.random()
    if draw is things.part:
        texture = chance.mostly_small(0.1) * chance.clouds(example.shape, chance.scale(6, 60))
        example, hinted = example + texture, hinted + texture * chance.random()
    elif (
        rough and not alike and chance.happens(0.5)
    ):  # the press leaves more ink here, and less there
        example, hinted = (_mottled(chance, each, thing.ground) for each in (example, hinted))
    sign = chance.choice([-1, 1])
    expected, seen = (
        np.rint(128 + 100 * _shrunk(each)) if alike else _taken(chance, each, thing, rough)
        for each in (sign * example, sign * hinted)
    )
    return expected, seen, weights, np.interp(differs, MATTERS, (0, 1)) * (weights > 0)


def _mottled(chance: Chance, fine: np.ndarray, ground: float) -> np.ndarray:
    lost = chance.uniform(0.1, 0.35) * chance.clouds(fine.shape, FINE * chance.scale(1, 5))
    return fine - blurred(fine - ground, FINE / 2).clip(-0.7, 0.7) * lost.clip(0, 0.7) * (
        np.abs(fine - ground) > 0.2
    )


def _spot(chance: Chance, example: np.ndarray, thing: Thing, cut: Cut) -> tuple[np.ndarray, float]:
    """Return where a dot, a stroke, a badge or a cover lies, and its level."""
    inset = 2 + np.int32(thing.room or 0).clip(max=(cut.end - cut.corner) // 2 - 3)
    start = FINE * np.maximum(cut.corner + inset, 10)
    stop = FINE * np.minimum(cut.end - inset, SIDE - 10)
    middle = example[start[1] : stop[1], start[0] : stop[0]]
    edges = np.argwhere(np.abs(np.diff(middle)) > 0.1) + start[::-1]
    centre = chance.arrays.integers(start, stop)
    if len(edges) and chance.happens(0.65):
        centre = np.int32(chance.choice(edges)[::-1] + chance.arrays.normal(0, FINE, 2))
    spot, narrow = np.zeros_like(example), FINE * chance.scale(0.8, 2.5)
    match chance.randrange(7):
        case 0:
            reach = np.int32(FINE * chance.arrays.uniform(2, 14, 2))
            cv2.rectangle(spot, centre - reach, centre + reach, 1, -1)
        case 1:
            path = centre + chance.arrays.normal(
                0, FINE * chance.scale(2, 9), (chance.randint(2, 3), 2)
            )
            cv2.polylines(spot, [np.int32(path)], False, 1, round(1.3 * narrow))
        case 2:  # like a wire, but it ends within the cut
            reach = np.int32(chance.arrays.permutation([FINE * chance.scale(3, 20), narrow / 2]))
            ends = np.clip([centre - reach, centre + reach], FINE * cut.corner, FINE * cut.end)
            cv2.rectangle(spot, *ends, 1, -1)
        case _:
            axes = round(narrow * chance.scale(1, 3)), round(narrow)
            cv2.ellipse(spot, centre, axes, chance.uniform(0, 180), 0, 360, 1, -1)
    least, most = min(example.min(), thing.ground), max(example.max(), thing.ground + 0.5)
    opposite = least if example[spot > 0].mean() > (least + most) / 2 else most
    return spot, opposite if chance.happens(0.85) else chance.uniform(least, most)


def _taken(chance: Chance, fine: np.ndarray, thing: Thing, rough: float) -> np.ndarray:
    """Return grey levels, as a screen gives them or, if `rough`, a press or a camera."""
    wander = FINE * rough * min(0.1 * thing.stroke, 0.35)
    grain = FINE * chance.scale(1.5, 12)
    places = [
        each
        + np.float32(FINE * chance.gauss(0, 0.12))
        + wander * chance.clouds(each.shape, grain).clip(-2, 2)
        for each in _PLACES
    ]
    fine = cv2.remap(fine, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if chance.happens(0.5):  # thicker or thinner ink
        reach = chance.choice([3, 3, 5 if rough and thing.stroke > 4 else 3])
        grown = chance.choice([cv2.dilate, cv2.erode])(fine, np.ones((reach, reach)))
        fine = fine + (grown - fine) * chance.uniform(0, min(0.45 * thing.stroke, 1))
    levels = blurred(_shrunk(fine), chance.mostly_small(0.6 + 0.6 * rough))
    if chance.happens(0.25):  # crisp, as hinting or sharpening leaves it
        crisp = levels + chance.uniform(0.3, 1.5) * (levels - blurred(levels, 0.8))
        levels = crisp.clip(levels.min(), levels.max()) if chance.happens(0.6) else crisp
    if rough and thing.stroke > 2.5 and chance.happens(0.15):
        levels = np.where(levels > (levels.min() + levels.max()) / 2, levels.max(), levels.min())
    levels = (levels - levels.min()) ** np.float32(np.exp(chance.about_zero(0.25 + 0.2 * rough)))
    levels = levels * (1 + rough * chance.mostly_small(0.2) * chance.clouds(SHAPE, 50))
    levels += rough * chance.mostly_small(0.08) * chance.clouds(SHAPE, 50)
    levels += (
        chance.happens(0.6)
        * chance.mostly_small(0.05)
        * chance.arrays.standard_normal(SHAPE, np.float32)
    )
    pixels = np.uint8((20 + chance.uniform(120, 200) * levels).clip(0, 255))
    if chance.happens(0.25):
        quality = [cv2.IMWRITE_JPEG_QUALITY, chance.randint(50, 95)]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE)
    return np.float32(pixels)


def _shrunk(fine: np.ndarray) -> np.ndarray:
    return cv2.resize(fine, SHAPE, interpolation=cv2.INTER_AREA)
