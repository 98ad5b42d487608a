"""Clean writing, from which the pages are cut: print, handwriting, forms and drawings."""

import string
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.chance import Chance
from training.fonts import fonts
from training.scans.pen import Hand

FINE = 2  # a master's pixels to one of the page
SIDE = 480 * FINE
LATIN = "eeeeeetttttaaaaoooiiiinnnnsssrrrhhlldducmfpgwybvkxjqzéü"
ARABIC = "ااابپتثجچحخدذررزسسشصطعغفقکگللممننووههیی"


class Script(NamedTuple):
    share: float
    fonts: str
    """Patterns of file names."""
    letters: str = LATIN


SCRIPTS = (
    Script(24, "Liberation*.ttf Nimbus*.otf C059*.otf P052*.otf URW*.otf DejaVuS*.ttf lm*10-*.otf"),
    Script(14, "EBGaramond*.otf OldStandard*.ttf lmroman*.otf NotoSerifDisplay-*.ttf"),
    Script(5, "NimbusMono*.otf lmmono*10-regular.otf LiberationMono-Regular.ttf"),
    Script(6, "Blankenburg*.ttf"),
    Script(10, "Dancing*.otf Breip.ttf dkg*.ttf Kristi.ttf Joscelyn*.otf Kaushan*.otf Z003*.otf"),
    Script(3, "EBGaramond12-[RI]*.otf OldStandard*.ttf", "ααάβγδεέηήθιίκλμννξοόπρσςττυφχωῶἀἐὸ"),
    Script(2, "Liberation*.ttf OldStandard*.ttf", "ааабвгдеежзиийклмнноопрсттуфхцчшыья"),
    Script(9, "NotoNastaliq*.ttf Amiri-*.ttf NotoNaskhArabic-*.ttf", ARABIC),
    Script(2, "NotoSerifDevanagari-*.ttf", "कखगचजटडतदनपबमयरलवसह"),
    Script(2, "ukai.ttc", "".join(map(chr, range(0x4E00, 0x5E00, 7)))),
)


class Master(NamedTuple):
    ink: np.ndarray
    """Bytes of (SIDE, SIDE, 2): the share that is covered, and the share times the ink's flow."""
    stroke: float
    """The usual width of a stroke, in pixels of the page."""
    size: float
    """Its pixels to the em, or their like in a hand."""


def master(chance: Chance) -> Master:
    size = chance.scale(*chance.choice([(11, 28), (20, 70), (30, 80), (40, 170)]))
    if chance.happens(0.55):
        ink = _print(chance, size)
    else:
        ink = _handwriting(chance, size := chance.scale(21, 180))
    if chance.happens(0.25):
        _rule(chance, ink)
    if chance.happens(0.1):
        _draw(chance, ink)
    covered = np.uint8(ink[..., 0] > 100)
    outline = cv2.countNonZero(cv2.morphologyEx(covered, cv2.MORPH_GRADIENT, np.ones((2, 2))))
    return Master(ink, max(2 * cv2.countNonZero(covered) / (outline + 1) / FINE, 0.7), size)


def _lines(chance: Chance, pitch: float) -> list[tuple[float, float, float]]:
    """Return the left end, right end and baseline of each line. Some paper stays bare."""
    lines, y, filled = [], chance.uniform(0, pitch), chance.choice([1, 1, 1, 0.8, 0.5])
    left = chance.choice([-0.05, -0.05, chance.uniform(0, 0.4)]) * SIDE
    while y < SIDE + pitch / 2:
        right = SIDE * (1 if chance.happens(0.8 * filled) else chance.uniform(0.3, 1))
        lines.append((left + chance.mostly_small(0.4 * (1 - filled)) * SIDE, right, y))
        y += pitch + (0 if chance.happens(0.5 + filled / 2) else chance.uniform(0, 0.3) * SIDE)
    return lines


def _print(chance: Chance, size: float) -> np.ndarray:
    [script] = chance.choices(SCRIPTS, [each.share for each in SCRIPTS])
    fine = 1 if size < 30 and chance.happens(0.3) else FINE  # as a screen draws it, hinted
    shaping = ImageFont.Layout.BASIC if script.letters is LATIN else ImageFont.Layout.RAQM
    covered, flow = Image.new("L", (SIDE // FINE * fine,) * 2), np.full((SIDE, SIDE), 255, np.uint8)
    face, capitals = chance.choice(fonts(script.fonts)), chance.choice([0, 0, 0.1, 0.1, 1])
    uneven, bold = chance.choice([0, 0, chance.uniform(0, 0.7)]), chance.mostly_small(0.025)
    for left, right, y in _lines(chance, size * FINE * chance.uniform(1, 1.9)):
        points = size * (chance.scale(0.5, 1.3) if chance.happens(0.15) else 1)
        font = ImageFont.truetype(face, max(round(points * fine), 9), layout_engine=shaping)
        words, shouted = [], chance.happens(capitals)
        while font.getlength(" ".join(words)) * FINE / fine < right - left:
            words.append(_word(chance, script.letters, shouted))
        place, spread = (left * fine / FINE, y * fine / FINE), round(bold * points * fine)
        ImageDraw.Draw(covered).text(place, " ".join(words), 255, font, "ls", stroke_width=spread)
        for x in range(0, SIDE, round(size)):  # a typist strikes each key differently
            top = max(round(y - 0.85 * FINE * size), 0)
            flow[top:, x : x + round(size)] = 255 * (1 - chance.mostly_small(uneven))
    ink = np.asarray(covered.resize((SIDE, SIDE), Image.Resampling.NEAREST))
    return cv2.merge([ink, cv2.multiply(ink, cv2.blur(flow, (5, 5)), scale=1 / 255)])


def _word(chance: Chance, letters: str, shouted: bool) -> str:
    word = "".join(chance.choices(letters, k=chance.randint(1, 8)))
    if letters is not LATIN:
        return word
    if chance.happens(0.12):
        whole, part = ("".join(chance.choices(string.digits, k=chance.randint(1, 3))) for _ in "ab")
        word = whole + chance.choice(["", ".", ".", ".", ",", ":", "-", "/"]) + part
    word = word.upper() if shouted else word.capitalize() if chance.happens(0.15) else word
    marks = [*"....,,,,:;!?-'\")%*=_", " ...", " . . . . . .", " " + "." * 20, "        "]
    return word + (chance.choice(marks) if chance.happens(0.25) else "")


def _handwriting(chance: Chance, size: float) -> np.ndarray:
    ink, hand = np.zeros((SIDE, SIDE, 2), np.uint8), Hand.of(chance, FINE * size / 3)
    for left, right, y in _lines(chance, hand.height * chance.uniform(2.4, 5.5)):
        hand.write(chance, ink, left, right, y)
    return ink


def _rule(chance: Chance, ink: np.ndarray) -> None:
    """Add the lines and boxes of a form or a table."""
    pen, flow = chance.choice([1, 2, 2, 2, 3, 4, 6]), chance.choice([255, chance.randint(130, 255)])
    for lines in ink, ink.swapaxes(0, 1):
        at, step = chance.randrange(200), chance.scale(30, 500)
        ends = chance.choice([slice(None), slice(*sorted(chance.sample(range(SIDE), 2)))])
        dash = chance.choice([SIDE, SIDE, SIDE, SIDE, 2 * pen, 6 * pen])
        drawn = np.arange(SIDE)[ends] // dash % 2 == 0
        while at < SIDE and chance.happens(0.9):
            lines[at : at + pen, ends][:, drawn] = 255, flow
            at += FINE * round(step * chance.choice([1, 1, chance.scale(0.3, 3)]) / FINE)


def _draw(chance: Chance, ink: np.ndarray) -> None:
    """Add outlines, solid shapes and hatching."""
    for _ in range(chance.randint(2, 25)):
        centre = np.array([chance.randrange(SIDE) for _ in "xy"])
        reach = [round(chance.scale(5, 200)) for _ in "xy"]
        solid = chance.happens(0.3) and min(reach) < 60
        pen, colour = -1 if solid else chance.randint(1, 7), (255, 255)
        match chance.randrange(4):
            case 0:
                cv2.ellipse(ink, centre, reach, chance.uniform(0, 180), 0, 360, colour, pen)
            case 1:
                cv2.rectangle(ink, centre - reach, centre + reach, colour, pen)
            case 2:
                corners = centre + chance.arrays.normal(0, reach, (chance.randint(2, 6), 2))
                cv2.polylines(ink, [np.int32(corners)], False, colour, abs(pen), cv2.LINE_AA)
            case _:
                gap, way = 3 * abs(pen) + chance.randint(2, 9), chance.arrays.normal(0, 60, 2)
                across = way[::-1] * (1, -1) * gap / np.hypot(*way)
                for start in centre + across * np.arange(chance.randint(3, 20))[:, None]:
                    cv2.line(ink, np.int32(start), np.int32(start + way), colour, abs(pen))
