"""Pages as a scanner, a camera, a fax or a program gives them, each with its true ink."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from training.chance import Chance
from training.scans import damage, masters, pictures
from training.scans.damage import SHAPE, SIDE, blurred, fractal, rgb
from training.scans.masters import FINE, Master

# A reader counts the blurred rim of a stroke as ink, but it would clog small print.
SMALL_AND_LARGE = 15, 28  # pixels to the em
EDGES = 0.56, 0.3  # the share of its depth at which a stroke of each ends
_STEPS = np.arange(FINE * SIDE, dtype=np.float32) - FINE * SIDE / 2
# How much each ink takes of red, green and blue.
_INKS = {
    (1, 1, 1): 8,  # black, or pencil
    (0.85, 1, 1.08): 5,  # sepia
    (1.1, 1, 0.55): 2,  # blue
    (0.25, 1.15, 1.15): 2,  # red
    (0.85, 1.15, 0.55): 1,  # violet
    (1.2, 0.7, 1): 0.5,  # green
}


class Page(NamedTuple):
    pixels: np.ndarray
    """Bytes of grey or RGB."""
    ink: np.ndarray
    picture: np.ndarray
    strength: float
    """The darkness that the main ink has, or would have if there were any here."""
    shows_edge: bool = False
    white: float = 0
    """The level of its bare paper, where a picture may hide all of that."""


def page(chance: Chance, stock: Sequence[Master]) -> Page:
    [draw] = chance.choices([_scanned, _faxed, _rendered], [73, 17, 10])
    return draw(chance, stock)


def _scanned(chance: Chance, stock: Sequence[Master]) -> Page:
    front, age = chance.choice(stock), chance.choice([0.3, 1, 1, 1.3])
    strength = chance.choice([chance.uniform(0.6, 1), chance.uniform(0.25, 0.95)])
    focus = min(chance.scale(0.4, 1.2) * chance.choice([1, 1, 1, front.stroke / 3 + 0.6]), 3)
    focus = min(focus, 0.6 + 0.45 * front.stroke)
    colour = _ink_colour(chance)
    covered, laid = _cut(chance, front, bent=True) * chance.happens(0.91)
    laid = strength * _worn(chance, laid, front, age)
    laid = (laid * (1 + chance.happens(0.2) * chance.random())).clip(0, strength)  # saturated
    light = _paper(chance, age, strength)
    if chance.happens(0.6 * age):
        back = front if chance.happens(0.7) else chance.choice(stock)
        seen = strength * _bleed(chance, back, focus)
        light *= 1 - seen * (colour * damage.brown(chance) ** chance.random()).clip(0, 1.3)
    if chance.happens(0.2 * age):  # the ink has crept into the paper, or was smeared
        halo = blurred(laid, front.stroke * chance.uniform(0.6, 2) + 1)
        halo *= chance.uniform(0.2, 0.8) * (0.5 + chance.clouds(SHAPE, 50)).clip(0, 1.5)
        light *= np.exp(-halo * damage.brown(chance))
    inks = [(covered, laid, colour)]
    if chance.happens(0.2):
        inks = _with_another_ink(chance, inks[0], chance.choice([front, chance.choice(stock)]))
    written = np.prod([1 - (each * hue).clip(0, 0.98) for _, each, hue in inks], axis=0)
    rims = 0.3 * focus, min(max(focus, 0.65), 1.1)
    rim, edge = (np.interp(front.size, SMALL_AND_LARGE, each) for each in (rims, EDGES))
    ink = _true_ink(np.max([each[0] for each in inks], axis=0), rim, edge)
    written, ink, picture = _illustrated(chance, written, ink, strength)
    light *= written
    if shows_edge := chance.happens(0.16):
        outside = damage.surround(chance)
        bed = chance.choice(
            [chance.mostly_small(0.3), chance.uniform(0, 0.7), chance.scale(1.05, 2)]
        )
        table = bed * np.exp(damage.mottling(chance) + damage.tooth(chance))
        rim = blurred(outside, chance.scale(1, 8)) * chance.mostly_small(1.4)
        light *= np.exp(-rim * chance.happens(0.6))
        light += outside * (table * damage.brown(chance) ** 0.3 - light)
        ink, picture = ink & (outside < 0.5), picture & (outside < 0.5)
    white = min(chance.triangular(0.3, 1.1, 0.95), 1.05)
    pixels = _captured(chance, white * light, focus)
    if shows_edge and chance.happens(0.35):  # a program has filled in what lies around the page
        pixels[outside > 0.5] = chance.choice([0, 255])
    return Page(pixels, ink, picture, strength, shows_edge, 220 * white * picture.any())


def _faxed(chance: Chance, stock: Sequence[Master]) -> Page:
    """Two levels. Whatever shape the threshold gave a stroke is its true shape."""
    front, scanned = chance.choice(stock), chance.happens(0.55)
    covered = _cut(chance, front, bent=scanned)[0] * chance.happens(0.95)
    if scanned:
        covered = blurred(covered, chance.uniform(0.3, 0.9))
        covered *= 1 + chance.mostly_small(0.3) * chance.clouds(SHAPE, 2)
    ink, picture = covered > chance.uniform(0.3, 0.55), np.zeros(SHAPE, bool)
    if chance.happens(0.1):
        ink ^= pictures.frame(chance, 25, 400)
    if chance.happens(0.07):
        picture = pictures.frame(chance, 80, 400)
        ink[picture] = pictures.screened(chance)[picture]
    if shows_edge := chance.happens(0.2):
        outside = damage.surround(chance) > 0.5
        ink, picture = ink | outside, picture & ~outside
    seen = ink.copy()
    if chance.happens(0.45):
        seen |= damage.dust(chance, chance.uniform(1, 2.5 + min(front.stroke, 4))) > 0
    if chance.happens(0.1):
        seen &= damage.dust(chance, chance.uniform(1, 2)) == 0
    if chance.happens(0.08):
        seen |= damage.toner(chance) > 0.3
    if chance.happens(0.3):
        seen ^= chance.arrays.random(SHAPE) < chance.scale(0.0005, 0.2)
    return Page(np.uint8(255 * ~seen), ink, picture, 1, shows_edge)


def _rendered(chance: Chance, stock: Sequence[Master]) -> Page:
    """A page that never was paper, with all its colours and greys."""
    front, strength = chance.choice(stock), chance.choice([1, chance.uniform(0.6, 1)])
    covered, laid = _cut(chance, front, bent=False)
    inks = [(covered, strength * laid, _ink_colour(chance))]
    if chance.happens(0.6):
        inks = _with_another_ink(chance, inks[0], front)
    written = np.prod([1 - (each * hue).clip(0, 1) for _, each, hue in inks], axis=0)
    covered = np.max([each[0] for each in inks], axis=0)
    ink = (covered >= 0.5) | _true_ink(covered, 0, 0.85)  # a hairline keeps its ridge
    light, ink, picture = _illustrated(chance, written, ink, strength, 2)
    if chance.happens(0.3):
        light *= np.exp(-np.abs(damage.tape(chance)) * _marker(chance))
    light *= (white := 255 * (1 - chance.happens(0.5) * chance.mostly_small(0.3)))
    light += chance.happens(0.4) * chance.uniform(0, 6) * chance.arrays.normal(size=SHAPE)
    return Page(_saved(chance, light), ink, picture, strength, white=white)


def _cut(chance: Chance, master: Master, bent: bool) -> np.ndarray:
    """Return a part of a master: the share covered and the ink laid, as (2, height, width)."""
    if bent:
        turn = chance.about_zero(0.12) + chance.happens(0.03) * chance.uniform(0, 2 * np.pi)
        turn += chance.happens(0.04) * chance.randrange(4) * np.pi / 2
        zoom, cos, sin = chance.scale(0.8, 1.3), math.cos(turn), math.sin(turn)
        x, y = _STEPS * zoom * chance.scale(0.85, 1.2), _STEPS[:, None] * zoom
        across, down = (chance.uniform(0.25, 0.75) * masters.SIDE for _ in "xy")
        places = [(across + cos * x) + sin * y, (down - sin * x) + cos * y]
        rough, grain = chance.mostly_small(0.35) * min(master.stroke, 4), chance.scale(4, 14)
        for each in places:  # ink spreads unevenly
            each += rough * chance.clouds(each.shape, grain)
        part = cv2.remap(master.ink, *places, cv2.INTER_LINEAR)
    else:
        top, left = (FINE * chance.randrange(masters.SIDE // FINE - SIDE) for _ in "yx")
        part = master.ink[top : top + FINE * SIDE, left : left + FINE * SIDE]
    return np.float32(cv2.split(cv2.resize(part, SHAPE, interpolation=cv2.INTER_AREA))) / 255


def _true_ink(covered: np.ndarray, focus: float, edge: float) -> np.ndarray:
    """A stroke ends where it has fallen to a share of its own depth, however thin it is."""
    seen, reach = blurred(covered, focus), 2 * round(1 + focus) + 1
    return seen > np.maximum(edge * cv2.dilate(seen, np.ones((reach, reach))), 0.2)


def _ink_colour(chance: Chance) -> np.ndarray:
    [colour] = chance.choices(list(_INKS), list(_INKS.values()))
    return rgb(colour * chance.arrays.normal(1, 0.04, 3))


def _marker(chance: Chance) -> np.ndarray:
    return rgb(chance.choice([(1, 1, 1), (1, 1, 1), (0, 0.2, 5), (0, 2, 1), (2.5, 0.7, 0)]))


def _worn(chance: Chance, laid: np.ndarray, master: Master, age: float) -> np.ndarray:
    """Ink fades in patches, skips the hollows of the paper, and dries darker at its rim."""
    if chance.happens(0.45 * age):
        faded = (fractal(chance, chance.scale(12, 250), 0.4) + chance.uniform(-0.5, 0.8)).clip(0, 1)
        laid = laid * (1 - chance.uniform(0.2, 0.85) * faded)
    if chance.happens(0.6):
        hollows = fractal(chance, chance.scale(1.2, 3 + master.stroke), 0.7).clip(0, 1.6)
        laid = laid * (1 - chance.mostly_small(0.55) * hollows)
    if chance.happens(0.15):
        laid = laid * (1 - chance.uniform(0.2, 0.6) * blurred(laid, master.stroke / 4 + 0.4) ** 3)
    return laid


def _with_another_ink(
    chance: Chance, first: tuple[np.ndarray, ...], master: Master
) -> list[tuple[np.ndarray, ...]]:
    """Give a part of the page to a stamp, a pencil, a rubric or grey print."""
    covered, laid, colour = first
    part = damage.step(damage.slope(chance, upright=True), 1)
    other, kept = (covered, covered), 1 - part
    if chance.happens(0.5):
        other, kept = _cut(chance, master, bent=True), 1 if chance.happens(0.15) else kept
    second = other[0] * part, other[1] * part * chance.uniform(0.2, 0.9), _ink_colour(chance)
    return [(covered * kept, laid * kept, colour), second]


def _bleed(chance: Chance, back: Master, focus: float) -> np.ndarray:
    """Return the share of the ink's darkness that shows from the other side."""
    mirrored = _cut(chance, back, bent=True)[1][:, ::-1]
    mirrored = np.rot90(mirrored, chance.randint(1, 3)) if chance.happens(0.2) else mirrored
    spread = focus * chance.scale(0.4, 1.4) + back.stroke * chance.mostly_small(0.5)
    seen = blurred(np.ascontiguousarray(mirrored), spread)
    seen /= max(seen.max(), 0.3)
    if chance.happens(0.4):  # only the wettest strokes came through
        seen **= chance.uniform(1, 2.5)
    patches = 1 + chance.uniform(0, 0.45) * fractal(chance, chance.scale(5, 90), 0.7)
    return (chance.triangular(0.05, 0.75, 0.4) * seen * patches).clip(0, 0.8)


def _paper(chance: Chance, age: float, strength: float) -> np.ndarray:
    """Return the share of red, green and blue that the bare paper gives back."""
    density = np.zeros((3, *SHAPE), np.float32)
    for kind, share in damage.AGEING.items():
        if chance.happens(share * age):
            density += (kind(chance) * min(age, 0.4 + strength)) * damage.brown(chance)
    if chance.happens(0.08):
        density += damage.tape(chance) * _marker(chance)
    if chance.happens(0.1):
        hue = chance.choice([(1.5, 1, 0.3), (1.2, 1, 0.8), (0.5, 1.2, 1.2), (1, 1, 1)])
        density += damage.ruling(chance) * rgb(hue) * strength * chance.scale(0.08, 0.45)
    if chance.happens(0.2):
        grains = blurred(damage.dust(chance, chance.scale(1, 5)), chance.uniform(0.3, 1))
        density += (
            grains * (0.6 + 0.5 * chance.clouds(SHAPE, 6)).clip(0) * chance.scale(0.1, 1) / 255
        )
    return np.exp(-density)


def _illustrated(
    chance: Chance, light: np.ndarray, ink: np.ndarray, strength: float, liking: float = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Perhaps add shaded cells, a picture, or a solid with the text reversed out of it."""
    picture = np.zeros(SHAPE, bool)
    if chance.happens(0.08 * liking**2):  # shaded cells
        for _ in range(chance.randint(1, 3)):
            shade = np.exp(-chance.uniform(0.03, 0.35) * _marker(chance))
            light = np.where(pictures.frame(chance, 20, 400), light * shade, light)
    if chance.happens(0.075 * liking):
        picture, shown = pictures.frame(chance, 60, 500), pictures.photograph(chance)
        if chance.happens(0.15):
            shown[:] = 1 - 0.9 * pictures.screened(chance)
        light = np.where(picture, shown, light)
    elif chance.happens(0.012 * liking):
        shown, picture = pictures.bars(chance)
        light = np.where(picture, shown, light)
    elif chance.happens(0.06 * liking**2) and strength > 0.6:
        solid, letters = pictures.frame(chance, 20, 350), ink * chance.happens(0.7)
        dark = (1 - strength * _ink_colour(chance)).clip(0.02, 1)
        reversed_out = dark + (1 - dark) * blurred(np.float32(letters), 0.4)
        light, ink = np.where(solid, reversed_out, light), np.where(solid, ~letters, ink)
    return light, ink, picture


def _captured(chance: Chance, light: np.ndarray, focus: float) -> np.ndarray:
    tint = chance.choice([damage.brown(chance), damage.brown(chance) ** -0.5])
    light = light * np.exp(-chance.mostly_small(0.6) * (tint - tint.min()))
    if chance.happens(0.4):
        light *= np.exp(chance.mostly_small(0.35) * (chance.clouds(SHAPE, 250) - 0.5))
    if chance.happens(0.12):  # the shadow of a hand or a phone
        edge = damage.slope(chance) + chance.mostly_small(40) * chance.clouds(SHAPE, 120)
        light *= 1 - chance.uniform(0.2, 0.75) * blurred(
            damage.step(edge, chance.scale(3, 120)), 1.5
        )
    light = blurred(light, focus)
    if chance.happens(0.25):
        light += chance.uniform(0.2, 1.2) * (light - blurred(light, chance.uniform(1, 3)))
    if chance.happens(0.3):
        light = light.clip(0) ** chance.scale(0.7, 1.6)
    if chance.happens(0.2):  # the contrast was raised
        black = chance.uniform(0, 0.5) * light.mean()
        light = (light - black) / (chance.uniform(0.85, 1) - black)
    grain = chance.arrays.standard_normal(SHAPE, np.float32)
    return _saved(chance, 255 * light + chance.scale(0.3, 11) * light.mean() * grain)


def _saved(chance: Chance, levels: np.ndarray) -> np.ndarray:
    pixels = cv2.convertScaleAbs(cv2.merge(list(levels.clip(0))))
    if chance.happens(0.4):
        quality = [cv2.IMWRITE_JPEG_QUALITY, chance.randint(25, 95)]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if chance.happens(0.5) else pixels
