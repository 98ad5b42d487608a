"""Things to compare: captions and icons, symbols, and parts. Each comes with an altered twin."""

import string
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.chance import Chance
from training.fonts import fonts

SIDE, FINE = 60, 4  # pixels, and the drawing's own to each
EM = 64  # of the stored glyphs
TEXT = (
    "Liberation*-[RB][eo]*[rd].ttf NimbusSans-[RB]*[rd].otf DejaVuSans.ttf DejaVuSansMono.ttf "
    "NotoSans-Regular.ttf NotoSans-Bold.ttf NotoSerif-Regular.ttf NotoSansMono-Regular.ttf"
)
LETTERS = string.ascii_letters + string.ascii_lowercase + 2 * string.digits + ".,:-+()"
FIGURES = string.digits + ".,:;"
IN_RINGS = string.digits + "ABCDE+-x"
SYMBOLS = {
    "DejaVuSans.ttf": "".join(map(chr, (*range(0x2190, 0x2200), *range(0x25A0, 0x26B8)))),
    "DejaVuSans-Bold.ttf": "".join(map(chr, (*range(0x2200, 0x22C0), *range(0x2730, 0x274C)))),
    "NotoSansSymbols2-Regular.ttf": "".join(map(chr, range(0x1F56A, 0x1F5FA))),
}

type Mark = Callable[[np.ndarray, float], None]
"""Draws itself, moved at random by up to so many pixels, as other hinting would move it.
With `HINTED`, text is fitted to the pixels by its font's own hints. `SNAPPED` text also stands on
whole pixels, and `BITMAP` text has but two levels too."""
HINTED, SNAPPED, BITMAP = 1 / 16, 1 / 32, 1 / 64


class Thing(NamedTuple):
    ground: float
    marks: list[Mark]
    twin: list[Mark]
    """The same marks but for one, if it has a look-alike."""
    stroke: float
    ink: float = 1
    beside: Callable[[], list[Mark]] = list
    """Gives its neighbours, which differ from one place to the next."""
    room: tuple[float, float] | None = None
    """How far a cut may reach beyond it, across and down, and hold only slivers of those."""


def drawn(thing: Thing, marks: list[Mark], wobble: float = 0) -> np.ndarray:
    """Return levels from 0 to 1, in fine pixels."""
    picture = np.full((SIDE * FINE,) * 2, thing.ground, np.float32)
    for mark in marks:
        mark(picture, wobble)
    return picture


def caption(chance: Chance) -> Thing:
    """A few lines of small text and icons, perhaps on a button."""
    size, face = round(chance.scale(10, 22)), chance.choice(fonts(TEXT))
    marks, twin, x, y = [], [], chance.uniform(-5, 15), round(SIDE / 2 + chance.gauss(0, 4))
    ground = fill = chance.uniform(0, 0.3)
    if chance.happens(0.5):
        fill = ground + chance.choice([0, chance.uniform(-0.5, 0.5)])
        corners = np.int32(FINE * np.array([(x - 6, y - size), (chance.uniform(45, 90), y + size)]))
        marks.append(partial(_button, chance, corners, fill, chance.random(), chance.randint(1, 2)))
    ink = fill + chance.uniform(0.5, 1) * (-1 if fill > 0.5 else 1)
    twin, glyphs, text = marks.copy(), [], chance.choice([LETTERS, LETTERS, FIGURES])
    for row in chance.choice([[0], [0], [-1, 0, 1]]):
        left = x
        while left < SIDE:
            name = chance.choice(list(SYMBOLS))
            font, letters = (
                (fonts(name)[0], SYMBOLS[name]) if chance.happens(0.15) else (face, text)
            )
            glyphs.append(
                (font, letters, chance.randrange(len(letters)), (left, y + round(1.4 * size) * row))
            )
            left += size * (_glyphs(font, letters)[1][glyphs[-1][2]] + 0.3 * chance.happens(0.2))
    changed = min(glyphs, key=lambda each: np.hypot(*np.subtract(each[3], chance.gauss(25, 7))))
    for glyph in glyphs:
        pair = _twins(chance, *glyph, size, ink)
        marks.append(pair[0])
        twin.append(pair[glyph is changed])
    if chance.happens(0.15):
        ends = FINE * np.array(
            [(x, y + 0.45 * size), (x + chance.uniform(20, 70), y + 0.45 * size)]
        )
        marks.append(underline := partial(_rule, chance, ends, ink))
        twin.append(underline)
    return Thing(ground, marks, twin, size / 10, ink)


def word(chance: Chance) -> Thing:
    """A few letters amid other text. The one that differs is often the first or the last."""
    size, face = round(chance.scale(10, 18)), chance.choice(fonts(TEXT))
    advances, leading = size * np.array(_glyphs(face, LETTERS)[1]), chance.uniform(1, 1.3) * size
    space, crowding = size * chance.uniform(0.3, 0.6), chance.choice([0, 0.6, 0.9])

    def line(left: float, right: float, row: int) -> list[tuple[int, tuple[float, float]]]:
        glyphs = []
        while left + advances[number := chance.randrange(len(LETTERS))] < right or not glyphs:
            glyphs.append((number, (left, SIDE // 2 + round(row * leading))))
            left += advances[number] + space * chance.happens(0.2)
        return glyphs

    def drawings(glyphs: list[tuple[int, tuple[float, float]]]) -> list[tuple[Mark, Mark]]:
        return [_twins(chance, face, LETTERS, *each, size, 1) for each in glyphs]

    own = line(start := chance.uniform(8, 18), chance.uniform(36, 52), 0)
    end = own[-1][1][0] + advances[own[-1][0]]

    def beside() -> list[Mark]:
        before = chance.randrange(len(LETTERS))
        parts = [[(before, (start - space - advances[before], SIDE // 2))]]
        parts += line(end + space, SIDE, 0), line(-5, SIDE + 5, -1), line(-5, SIDE + 5, 1)
        return [x[0] for part in parts if chance.happens(crowding) for x in drawings(part)]

    pairs, changed = drawings(own), chance.choice([0, len(own) - 1, chance.randrange(len(own))])
    other = _twins(chance, face, LETTERS, chance.randrange(len(LETTERS)), own[changed][1], size, 1)
    marks = [each[0] for each in pairs]
    twin = [*marks[:changed], chance.choice([pairs[changed][1], other[0]]), *marks[changed + 1 :]]
    return Thing(0, marks, twin, size / 10, 1, beside, (space + 0.3 * size, leading - 0.4 * size))


def symbol(chance: Chance) -> Thing:
    """One glyph or icon, alone or in a ring."""
    name, size = chance.choice(list(SYMBOLS)), chance.scale(11, 50)
    font, letters = chance.choice(
        [(fonts(name)[0], SYMBOLS[name]), (chance.choice(fonts(TEXT)), LETTERS)]
    )
    if ringed := chance.happens(0.4):
        font, letters, size = chance.choice(fonts(TEXT)), IN_RINGS, chance.scale(9, 30)
    number = chance.randrange(len(letters))
    place = (SIDE - size * _glyphs(font, letters)[1][number]) / 2, SIDE / 2
    own, other = _twins(chance, font, letters, number, place, size, 1)
    middle, pen = np.full(2, SIDE * FINE // 2), chance.randint(3, 9)
    ring = [partial(_disc, middle, round(chance.uniform(0.6, 0.9) * size * FINE), 1, pen)] * ringed
    return Thing(0, [*ring, own], [*ring, other], size / 10)


def solid(chance: Chance) -> Thing:
    """A note's head, a junction or a filled bubble. Its twin is hollow."""
    long, tilt = FINE * chance.scale(4, 14), chance.uniform(0, 180)
    axes = np.array([long, long * chance.uniform(0.6, 1)])
    hole = axes * chance.arrays.uniform(0.35, 0.85, 2)
    marks = [partial(_ellipse, axes, tilt, 1)]
    return Thing(0, marks, [*marks, partial(_ellipse, hole, tilt, 0)], 2 * axes[1] / FINE)


def part(chance: Chance) -> Thing:
    """Tracks, pads, plates and holes: in two levels, or in many."""
    stroke, shaded, marks = chance.scale(2, 10), chance.happens(0.45), []
    for _ in range(round(chance.scale(1, 8))):
        level = chance.uniform(0.3, 1) if shaded else 1
        centre = chance.arrays.integers(0, SIDE * FINE, 2)
        radius = round(FINE * stroke * chance.scale(0.8, 4))
        match chance.randrange(4):
            case 0:
                marks.append(partial(_disc, centre, radius, level, -1))
                marks.append(partial(_disc, centre, round(radius * chance.uniform(0, 0.7)), 0, -1))
            case 1:
                reach = np.int32(radius * chance.arrays.uniform(0.3, 2, 2))
                marks.append(partial(_rectangle, [centre - reach, centre + reach], level, -1))
            case _:
                turns = np.cumsum(
                    [chance.randrange(8), chance.randint(-1, 1), chance.randint(-1, 1)]
                )
                steps = chance.scale(40, 200) * np.exp(1j * np.pi / 4 * turns)
                path = np.append(0, steps).cumsum() - steps[0]
                for row in range(chance.choice([1, 1, 3, 5])):
                    moved = path + 1j * steps[1] / abs(steps[1]) * row * 2.2 * stroke * FINE
                    points = np.int32(centre + np.column_stack([moved.real, moved.imag]))
                    marks.append(partial(_track, points, level, round(stroke * FINE)))
    return Thing(0, marks, marks, stroke)


def _twins(
    chance: Chance,
    font: Path,
    letters: str,
    number: int,
    place: tuple[float, float],
    size: float,
    ink: float,
) -> tuple[Mark, Mark]:
    pictures, _, likes = _glyphs(font, letters)
    other = likes[number, round(chance.mostly_small(min(len(letters) / 5, 8)))]
    own, twin = (
        partial(_glyph, chance, pictures[i], (font, letters[i]), place, size, ink)
        for i in (number, other)
    )
    return own, twin


@cache
def _glyphs(font: Path, letters: str) -> tuple[np.ndarray, list[float], np.ndarray]:
    """Return each letter's picture and advance, and the others from the most like it."""
    face = ImageFont.truetype(font, EM)
    canvases = [Image.new("L", (3 * EM // 2,) * 2) for _ in letters]
    for canvas, letter in zip(canvases, letters, strict=True):
        ImageDraw.Draw(canvas).text((EM // 8, 3 * EM // 4), letter, 255, face, "lm")
    small = np.float32([each.reduce(4) for each in canvases]).reshape(len(letters), -1) / 255
    apart = np.abs(small[:, None] - small).sum(axis=2)
    likes = np.where(apart < 1, np.inf, apart).argsort(axis=1)
    return np.float32(canvases) / 255, [max(face.getlength(x) / EM, 0.2) for x in letters], likes


@cache
def _hinted(font: Path, letter: str, size: int, two_level: bool) -> np.ndarray:
    """Return a letter as FreeType fits it to the pixels."""
    canvas, face = Image.new("L", (3 * EM // 4, EM // 2)), ImageFont.truetype(font, size)
    outline = ImageFont.truetype(font, EM)
    drop = (outline.getbbox("x", anchor="lm")[1] - outline.getbbox("x", anchor="ls")[1]) * size / EM
    pen = ImageDraw.Draw(canvas)
    pen.fontmode = "1" if two_level else "L"
    pen.text((EM // 4, EM // 4 + round(drop)), letter, 255, face, "ls")
    return np.asarray(canvas)


def _glyph(
    chance: Chance,
    glyph: np.ndarray,
    name: tuple[Path, str],
    place: tuple[float, float],
    size: float,
    ink: float,
    picture: np.ndarray,
    wobble: float,
) -> None:
    if wobble in (HINTED, SNAPPED, BITMAP):
        snapped = wobble != HINTED or chance.happens(0.5)
        corner = FINE * (
            np.array([round(place[0]) if snapped else place[0], round(place[1])]) - EM // 4
        )
        glyph = np.float32(_hinted(*name, round(size), wobble == BITMAP) / 255)
        glyph, zoom = glyph.repeat(FINE, 0).repeat(FINE, 1), np.ones(2)
    else:
        zoom = FINE * (size + wobble * chance.arrays.uniform(-1, 1, 2)) / EM
        moved = place + wobble * chance.arrays.uniform(-1, 1, 2) * (1, 0.4)
        corner = FINE * moved - zoom * (EM // 8, 3 * EM // 4)
    start, stop = np.int32([corner, corner + zoom * glyph.shape[::-1] + 1]).clip(0)
    if (part := picture[start[1] : stop[1], start[0] : stop[0]]).size:
        matrix = np.column_stack([np.diag(zoom), corner - start])
        part += (ink - part) * cv2.warpAffine(glyph, matrix, part.shape[::-1])


def _rectangle(corners: np.ndarray, level: float, pen: int, picture: np.ndarray, _: float) -> None:
    cv2.rectangle(picture, *corners, level, pen)


def _button(
    chance: Chance,
    corners: np.ndarray,
    fill: float,
    border: float,
    pen: int,
    picture: np.ndarray,
    wobble: float,
) -> None:
    corners = np.int32(corners + FINE * wobble * chance.arrays.uniform(-1, 1, (2, 2)))
    cv2.rectangle(picture, *corners, fill + 0.2 * wobble * chance.uniform(-1, 1), -1)
    cv2.rectangle(picture, *corners, border, round(FINE * pen * (1 - wobble / 2)) - 1)


def _rule(chance: Chance, ends: np.ndarray, ink: float, picture: np.ndarray, wobble: float) -> None:
    ends = np.int32(ends + np.array([0, FINE * 1.5 * wobble * chance.uniform(-1, 1)]))
    rule = cv2.rectangle(
        np.zeros_like(picture), ends[0], ends[1] + (0, 3 - chance.happens(wobble)), 1, -1
    )
    # It skips descenders, by a gap that differs from one drawing to the next.
    crossed = ((np.abs(picture - ink) < 0.2) * rule).any(axis=0)[None]
    skip = cv2.dilate(
        np.uint8(crossed), np.ones((1, round(FINE * (2 + 5 * wobble * chance.random()))))
    )
    picture += (ink - picture) * rule * (1 - skip)


def _ellipse(axes: np.ndarray, tilt: float, level: float, picture: np.ndarray, _: float) -> None:
    cv2.ellipse(picture, [SIDE * FINE // 2] * 2, np.int32(axes), tilt, 0, 360, level, -1)


def _disc(
    centre: np.ndarray, radius: int, level: float, pen: int, picture: np.ndarray, _: float
) -> None:
    cv2.circle(picture, centre, radius, level, pen)


def _track(points: np.ndarray, level: float, pen: int, picture: np.ndarray, _: float) -> None:
    cv2.polylines(picture, [points], False, level, pen)
