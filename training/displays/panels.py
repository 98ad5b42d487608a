"""The face of a display, flat and unlit: rows of digits, legends and a window."""

import string
from functools import cache
from typing import NamedTuple

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nnrecall.text.display.net import HIGH_POINT, OTHER
from training.chance import Chance
from training.displays.segments import FORMS, LETTERS, NAMES, SPELLS, TURNED, Design

HEIGHT = 48  # pixels, of a large digit
MARGIN = 2 * HEIGHT
FONTS = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral"
UNITS = "kWh kWh kW kVAh kVArh V A mA Hz % kg g lb °C °F L m3 mmHg AM PM T1 DC AC AUTO HOLD".split()


class Mark(NamedTuple):
    label: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom."""
    stroke: float


class Panel:
    """`lit` and `unlit` hold the segments, and `printed` what is no glyph."""

    def __init__(self, chance: Chance, length: float, rows: int) -> None:
        """A row is about `length` times as long as its digits are high."""
        self._chance, self._design = chance, Design.random(chance)
        self._dot = min(self._design.stem * chance.uniform(0.75, 1.5), 0.2) + 0.015
        self._room = chance.uniform(0.04, 0.2) + chance.mostly_small(0.4)
        self._comma, self._round = chance.happens(0.1), chance.happens(0.55)
        self._drop = chance.triangular(-0.04, 0.14, 0)
        self.slant = chance.triangular(-0.03, 0.28, 0.1) * chance.happens(0.75)
        self.upside_down = length > 1.3 and chance.happens(0.06)
        self.switched_off = length > 2 and chance.happens(0.008)
        shape = 2 * MARGIN + round(1.7 * rows * HEIGHT), 2 * MARGIN + round((length + 3) * HEIGHT)
        self.lit, self.unlit, self.printed = np.zeros((3, *shape), np.float32)
        self.marks: list[Mark] = []
        self.extent = np.array([np.inf, np.inf, -np.inf, -np.inf])
        """The box around all that a picture of the display would show."""
        top = MARGIN
        for row in range(rows):
            height = HEIGHT if not row or chance.happens(0.5) else chance.randint(20, HEIGHT)
            self._row(top, height, length)
            top += round(height + HEIGHT * chance.uniform(0.15, 0.6))
        self._legends()

    def window(self) -> np.ndarray:
        """Return 1 on the glass, and 0 on the bezel."""
        chance, glass = self._chance, np.zeros_like(self.lit)
        room = [HEIGHT * (0.03 + chance.mostly_small(most)) for most in (1.2, 0.6, 1.2, 0.6)]
        left, top, right, bottom = (self.extent + np.multiply(room, [-1, -1, 1, 1])).astype(int)
        glass[top:bottom, left:right] = 1
        return glass

    def _row(self, top: int, height: int, length: float) -> None:
        chance, pitch = self._chance, self._design.width + self._room
        with_unit = length > 2.5 and chance.happens(0.25)
        count = max(round((length - with_unit + self._room) / pitch), 1)
        text = self._text(count)
        decimals = chance.choice([0, 1, 1, 2, 2, 3]) if chance.happens(0.7) else -1
        decimals = decimals if decimals or chance.happens(0.2) else -1
        point = count - 1 - decimals if 0 <= decimals < count else -1
        colon = count - 3 if point < 0 and count > 2 and chance.happens(0.3) else -1
        first_small = count
        if count > 1 and chance.happens(0.14):
            first_small = point + 1 if point >= 0 else count - chance.choice([1, 1, 2])
        zoom, raised = chance.uniform(0.36, 0.8), point < 0 and chance.happens(0.3)
        forms = {label: chance.choice(each) for label, each in FORMS.items()}
        proportional, grouped = chance.happens(0.03), chance.mostly_small(0.4) * chance.happens(0.2)
        x, size, segments = float(MARGIN), height, self._design.segments(height)
        for place, character in enumerate(text):
            if place == max(first_small, 1):
                size, x = round(zoom * height), x + chance.mostly_small(0.3) * height
                top, segments = top + (height - size) * (not raised), self._design.segments(size)
            if proportional and character == "1" and place:
                x -= (self._design.width - self._design.stem) * size
            lit = chance.choice(LETTERS) if character == OTHER else forms[character]
            self._digit(segments, round(x), top, lit, among=text[max(place - 1, 0) : place + 2])
            x += self._design.width * size
            room = self._room * size
            if place == colon:
                room += chance.uniform(0.1, 0.3) * size
                self._colon(x + room / 2, top, size)
            else:
                wanted = (self._dot + 0.03) * size
                room = max(room, wanted * chance.uniform(0.6, 1)) if place == point else room
                offset = min(room / 2, wanted * chance.uniform(0.55, 1.1))
                self._point(x + offset, top + size, size, place == point)
            if chance.happens(0.02):  # a pointer or a speck, clear of the place of a point
                y = top + size * chance.uniform(1.02, 1.25)
                middle = x - self._design.width * size * chance.uniform(0.2, 0.8)
                self._dot_at(self.printed, middle, y, size * chance.uniform(0.03, 0.07))
            if chance.happens(0.01) and place < count - 1:  # the frame around a meter's decimals
                corner = round(x + room / 2), top - size // 8
                cv2.rectangle(self.printed, corner, (corner[0] + size, top + 9 * size // 8), 1, 1)
            x += room + grouped * size * ((count - place) % 3 == 1)
        if with_unit:
            tall = round(HEIGHT * chance.triangular(0.18, 0.8, 0.3))
            y = top + chance.choice([0, 1, 1, chance.random()]) * (size - tall)
            self._include(*self._write(chance.choice(UNITS), round(x), round(y), tall))

    def _text(self, count: int) -> str:
        chance = self._chance
        text = "".join(chance.choices(string.digits, [12, 13, *[10] * 8], k=count))
        if chance.happens(0.02):  # a test of all segments
            return "8" * count
        if count > 1 and chance.happens(0.4):
            blanks = chance.randint(1, max(count // 2, 1))
            text = chance.choice("  0") * blanks + text[blanks:]
            if chance.happens(0.35):
                text = " " * (blanks - 1) + "-" + text[blanks:]
        if chance.happens(0.12) and count > 1:
            place = chance.randrange(count)
            text = text[:place] + chance.choice([OTHER] * 3 + [" ", "-"]) + text[place + 1 :]
        return text if text.strip() else text[:-1] + "0"

    def _digit(self, segments: np.ndarray, x: int, y: int, lit: str, among: str) -> None:
        _, height, width = segments.shape
        if x + width >= self.lit.shape[1]:
            return
        place, stem = np.s_[y : y + height, x : x + width], self._design.stem * height
        lit = NAMES if self.switched_off else lit
        strengths = [(name in lit) * self._chance.uniform(0.85, 1) for name in NAMES]
        shown = (np.float32(strengths)[:, None, None] * segments).max(axis=0)
        self.unlit[place] = np.maximum(self.unlit[place], segments.max(axis=0))
        self.lit[place] = np.maximum(self.lit[place], shown)
        label = upright = SPELLS.get(frozenset(lit), OTHER)
        if self.upside_down and label == "1":  # only a neighbour shows on which side it stands
            label = OTHER if among.strip("1 -") else label
        elif self.upside_down:
            label = SPELLS.get(frozenset(lit.translate(TURNED)), OTHER)
        box = x + (width - stem) * (upright == "1"), y, x + width, y + height
        if upright == "-":
            middle = y + self._design.waist * height
            box = x + stem / 2, middle - stem / 2, x + width - stem / 2, middle + stem / 2
        if label != " ":
            self._mark(label, box, stem)
        if label != " " or self._chance.happens(0.7):
            self._include(box[0], y, box[2], y + height)

    def _point(self, x: float, bottom: int, size: int, lit: bool) -> None:
        radius = self._dot * size / 2
        y = bottom - radius + self._drop * size
        self._dot_at(self.unlit, x, y, radius)
        if lit or self.switched_off:
            self._dot_at(self.lit, x, y, radius)
            if self._comma:
                tail = np.array([[x + radius, y], [x - radius, y + 3.5 * radius], [x - radius, y]])
                cv2.fillConvexPoly(self.lit, tail.round().astype(np.int32), 1)
            box = x - radius, y - radius, x + radius, y + radius
            self._mark(HIGH_POINT if self.upside_down else ".", box, radius)
            self._include(*box)

    def _colon(self, x: float, top: int, size: int) -> None:
        radius, apart = self._dot * size / 2, self._chance.uniform(0.14, 0.28) * size
        upper, lower = top + size / 2 - apart, top + size / 2 + apart
        for y in upper, lower:
            self._dot_at(self.lit, x, y, radius)
        self._mark(":", (x - radius, upper - radius, x + radius, lower + radius), radius)

    def _dot_at(self, layer: np.ndarray, x: float, y: float, radius: float) -> None:
        left, top, side = int(x - radius) - 1, int(y - radius) - 1, int(2 * radius) + 4
        part = layer[top : top + side, left : left + side]
        down = abs(top + np.arange(part.shape[0])[:, None] + 0.5 - y)
        across = abs(left + np.arange(part.shape[1]) + 0.5 - x)
        apart = np.hypot(across, down) if self._round else 1.1 * np.maximum(across, down)
        np.maximum(part, (radius - apart + 0.5).clip(0, 1), out=part, casting="same_kind")

    def _mark(self, label: str, box: tuple[float, float, float, float], stroke: float) -> None:
        if not self.switched_off:
            self.marks.append(Mark(label, box, stroke))

    def _include(self, *box: float) -> None:
        self.extent = np.r_[
            np.minimum(self.extent[:2], box[:2]), np.maximum(self.extent[2:], box[2:])
        ]

    def _legends(self) -> None:
        """Put words, pointers and bars above, below and before the digits."""
        chance = self._chance
        left, top, right, bottom = self.extent.astype(int)
        for _ in range(chance.choice([0, 0, 1, 2, 4])):
            tall, gap = round(HEIGHT * chance.uniform(0.12, 0.45)), chance.randint(3, HEIGHT // 3)
            x, y = chance.randint(left - 20, right), chance.choice([top - gap - tall, bottom + gap])
            if chance.happens(0.6):
                self._write(word(chance), x, y, tall)
                continue
            step, wide = chance.randint(5, 45), chance.uniform(0.2, 0.9)
            for start in range(x, right, step)[: chance.randint(1, 12)]:
                stop, narrowing = start + step * wide, step * wide / 2 * (gap % 2)
                corners = (
                    [start, y],
                    [stop, y],
                    [stop - narrowing, y + 5],
                    [start + narrowing, y + 5],
                )
                cv2.fillConvexPoly(self.printed, np.array(corners).astype(np.int32), 1)
        if chance.happens(0.12):
            tall = round(HEIGHT * chance.uniform(0.15, 0.4))
            label = lettering(chance, chance.choice(UNITS), tall)
            y = top + chance.choice([0, 0, HEIGHT - tall])
            self._include(*stamp(self.printed, label, max(left - 4 - label.shape[1], 0), y))

    def _write(self, text: str, x: int, y: int, height: int) -> tuple[int, int, int, int]:
        return stamp(self.printed, lettering(self._chance, text, height), x, y)


def word(chance: Chance) -> str:
    if chance.happens(0.25):
        return chance.choice(UNITS)
    letters = chance.choice([string.ascii_uppercase, string.ascii_letters, "IlOoSBZDGUgbiE.-"])
    return "".join(chance.choices(letters, k=chance.randint(1, 8)))


def lettering(chance: Chance, text: str, height: int) -> np.ndarray:
    """Set text in a font that comes with Matplotlib, at any weight and width."""
    font, bold, spacing = chance.choice(FONTS), chance.choice([0, 0, 1, 2]), chance.randint(0, 7)
    ink = np.hstack([np.pad(_letter(each, font, bold), ((0, 0), (0, spacing))) for each in text])
    ink = ink[ink.any(axis=1)]
    width = max(round(ink.shape[1] * height / max(len(ink), 20) * chance.scale(0.6, 1.3)), 1)
    size = width, min(height, len(ink) * height // 20 + 1)
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)


def stamp(layer: np.ndarray, ink: np.ndarray, x: int, y: int) -> tuple[int, int, int, int]:
    part = layer[y : y + len(ink), x : x + ink.shape[1]]
    np.maximum(part, ink[: len(part), : part.shape[1]], out=part)
    return x, y, x + part.shape[1], y + len(part)


@cache
def _letter(character: str, name: str, bold: int) -> np.ndarray:
    picture = Image.new("L", (60, 60))
    font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/{name}.ttf", 42)
    ImageDraw.Draw(picture).text((6, 2), character, 255, font, stroke_width=bold)
    ink = np.asarray(picture, np.float32) / 255
    return ink[:, ink.any(axis=0)]
