"""Photos of displays: lit, dirtied, mirrored in their glass, and taken with a poor camera."""

import colorsys

import cv2
import numpy as np

from training.chance import Chance
from training.displays.framing import FINE, Glyph, View, framed
from training.displays.panels import lettering, stamp, word

NO_DISPLAY = 0.09


def photo(chance: Chance, height: int, width: int) -> tuple[np.ndarray, list[Glyph]]:
    """Return 8-bit RGB, and the glyphs that it shows."""
    draw = _something_else if chance.happens(NO_DISPLAY) else framed
    view = draw(chance, height, width)
    roughness = 0 if chance.happens(0.05) else chance.triangular(0.1, 1, 0.7)
    colours = (_lcd if chance.happens(0.62) else _led)(chance, view, roughness)
    if chance.happens(0.6) and not view.switched_off:
        colours = _mixed(colours, _bezel(chance, view), 1 - view.glass)
    if roughness:
        colours = _in_light(chance, _dirtied(chance, colours, view), view, roughness)
    return _taken(chance, colours, view.digit, roughness), view.glyphs


def _lcd(chance: Chance, view: View, roughness: float) -> np.ndarray:
    """Segments take a share of the light. Some cast a shadow on the reflector behind them."""
    shape, digit = view.lit.shape, view.digit
    contrast = chance.uniform(0.95 - 0.8 * roughness, 0.97)
    ghost = chance.mostly_small(0.3) * chance.happens(0.4)
    ink = np.maximum(
        view.lit, np.maximum(ghost * view.unlit, chance.uniform(0.6, 1) * view.printed)
    )
    if chance.happens(0.3 * roughness):
        shadow = _blurred(_moved(chance, ink, 0.09 * digit), 0.02 * digit)
        ink = np.maximum(ink, chance.uniform(0.1, 0.45) * shadow)
    ink *= (1 + 0.25 * roughness * chance.random() * chance.clouds(shape, 2 * digit)).clip(0.4, 1.1)
    contrast = chance.uniform(0.02, 0.08) if view.switched_off else contrast
    light = 1 - (contrast * ink).clip(0, 1)
    if chance.happens(0.5 * roughness):
        sunlit = _blurred(_moved(chance, view.glass, 0.4 * digit), chance.scale(0.01, 0.15) * digit)
        light *= 1 - chance.uniform(0.2, 0.7) * (1 - sunlit)
    glass = _colour(chance, chance.mostly_small(0.8)) * (1 - chance.mostly_small(0.88))
    return glass * light


def _led(chance: Chance, view: View, roughness: float) -> np.ndarray:
    """Segments glow, and overexposed they spill into the other colours."""
    hue = chance.choice([0, 0, 0, 0.08, 0.16, 0.33, chance.random(), chance.random()])
    colour = _colour(chance, chance.choice([1, 0.9, 0.8, chance.random()]), hue)
    ink = np.maximum(view.lit, chance.uniform(0.3, 1) * view.printed)
    ink *= 1 + 0.2 * roughness * chance.random() * chance.clouds(ink.shape, view.digit / 3)
    if chance.happens(0.15):  # single diodes show through
        ink *= (1 + chance.uniform(0.1, 0.35) * chance.clouds(ink.shape, view.digit / 12)).clip(0.2)
    for reach, most in (0.04, 0.7), (0.2, 0.9):
        if chance.happens(0.7 * roughness):
            glow = _blurred(ink, reach * chance.scale(0.6, 1.5) * view.digit)
            ink = ink + chance.mostly_small(most) * glow
    exposure = chance.uniform(0.02, 0.08) if view.switched_off else chance.scale(0.3, 2)
    light = exposure * ink
    lit = colour * light + chance.uniform(0.2, 1) * (light - 0.9).clip(0)
    if chance.happens(0.12) and not view.switched_off:  # their colour floods the window
        flood = _blurred(view.lit, chance.uniform(0.08, 0.3) * view.digit) * chance.uniform(1, 5)
        swollen = (_blurred(view.lit, 0.03 * view.digit) * chance.uniform(1, 2.5)).clip(0, 1)
        lit = np.maximum(colour * flood, chance.uniform(0.7, 1.3) * swollen * (1 + colour) / 1.6)
    pale = _colour(chance, chance.mostly_small(0.4))
    unlit, strongest = chance.choice([(colour, 0.3), (pale, 0.3 + 0.25 * np.ptp(colour))])
    ghost = chance.mostly_small(strongest) * min(exposure, 1) * chance.happens(0.6)
    behind = chance.choice([colour, pale, _colour(chance, 0.8)]) * chance.mostly_small(0.5)
    return lit + behind * min(exposure, 1) + unlit * (ghost * view.unlit * (1 - view.lit))


def _bezel(chance: Chance, view: View) -> np.ndarray:
    shape = view.lit.shape
    rim = _blurred(view.glass, chance.scale(0.02, 0.3) * view.digit) > 0.1
    shade = 1 + chance.about_zero(0.9) * rim + 0.1 * chance.clouds(shape, view.digit)
    if chance.happens(0.4):
        shade += chance.uniform(-1, 1) * _clutter(chance, shape, view.digit)
    return _colour(chance, chance.mostly_small(1)) * (chance.random() * shade).astype(np.float32)


def _dirtied(chance: Chance, colours: np.ndarray, view: View) -> np.ndarray:
    """Add scratches and specks. A speck where a point might be teaches the net to doubt."""
    if chance.happens(0.55):
        return colours
    (height, width), dirt = view.lit.shape, np.zeros(view.lit.shape, np.uint8)
    for _ in range(chance.choice([0, 0, 1, 2, 5])):
        ends = [(chance.randrange(width), chance.randrange(height)) for _ in range(2)]
        cv2.line(dirt, *ends, chance.randint(60, 255), chance.choice([1, 1, 2]), cv2.LINE_AA)
    for _ in range(round(chance.mostly_small(5) * width / height)):
        place = chance.randrange(width), chance.randrange(height)
        radii = [round(view.digit * (0.01 + chance.mostly_small(0.06))) for _ in range(2)]
        cv2.ellipse(dirt, place, radii, chance.uniform(0, 180), 0, 360, chance.randint(80, 255), -1)
    level = chance.choice([0, chance.random(), float(colours.max())])
    return _mixed(colours, np.float32(level), dirt * np.float32(chance.uniform(0.3, 1) / 255))


def _in_light(chance: Chance, colours: np.ndarray, view: View, roughness: float) -> np.ndarray:
    shape, digit = view.lit.shape, view.digit
    colours = colours * np.exp(chance.mostly_small(0.45) * chance.clouds(shape, 3 * digit))
    if chance.happens(0.25 * roughness):  # a shadow with an edge
        colours *= 1 - chance.uniform(0.2, 0.7) * _patches(chance, shape, 3 * digit)
    contrast = float(np.ptp(colours[:, ::4, ::4].mean(axis=0)))
    for _ in range(2):
        if chance.happens(0.4 * roughness):
            draw = chance.choice([_patches, _patches, _spot, _clutter])
            mirrored = _blurred(draw(chance, shape, digit), chance.scale(0.01, 0.15) * digit)
            strength = chance.mostly_small(1.5 if draw is _spot else 0.8) * contrast
            colours += _colour(chance, chance.mostly_small(0.6)) * (strength * mirrored)
    if chance.happens(0.3):
        colours *= 1 + chance.mostly_small(0.12) * chance.clouds(shape, chance.scale(2, 12))
    if chance.happens(0.3 * roughness):  # haze
        colours = _mixed(colours, np.float32(chance.uniform(0.3, 1)), chance.uniform(0.2, 0.75))
    return colours


def _taken(chance: Chance, colours: np.ndarray, digit: float, roughness: float) -> np.ndarray:
    _, height, width = colours.shape
    picture = cv2.convertScaleAbs(cv2.merge(list(colours.clip(0, 1))), alpha=255)
    if roughness:
        gamma = np.linspace(0, 1, 256) ** chance.scale(0.65, 1.5)
        picture = cv2.LUT(picture, np.uint8(255 * gamma))
        picture = _blurred(picture, chance.mostly_small(0.075 * roughness) * digit)
        if chance.happens(0.15 * roughness):  # a shaking hand
            shaken = [_moved(chance, picture, 0.06 * digit) for _ in range(3)]
            picture = np.uint8(np.mean(shaken, axis=0, dtype=np.float32))
        zoom = min(max(chance.scale(14, 90) / digit, 0.25), 0.8)
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        grain = chance.arrays.standard_normal((*picture.shape[:2], chance.choice([1, 3])), "f")
        spread = chance.mostly_small(0.25 * roughness) * picture[::2, ::2].std(axis=(0, 1)).mean()
        picture = np.uint8((picture + grain * np.float32(spread + 1)).clip(0, 255))
        if chance.happens(0.2):  # sharpened
            picture = cv2.addWeighted(picture, 2, _blurred(picture, chance.uniform(1, 2.5)), -1, 0)
        if chance.happens(0.5):
            quality = [cv2.IMWRITE_JPEG_QUALITY, chance.randint(30, 95)]
            picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
    if chance.happens(0.15):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if roughness < 0.45 and chance.happens(0.5):
            grey = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1]
        picture = cv2.merge([grey] * 3)
    smooth = cv2.INTER_AREA if len(picture) > height // FINE else cv2.INTER_CUBIC
    return cv2.resize(picture, (width // FINE, height // FINE), interpolation=smooth)


def _something_else(chance: Chance, height: int, width: int) -> View:
    """Words, fences, blots and lines, which hold no glyph."""
    shape, digit = (FINE * height, FINE * width), FINE * chance.uniform(18, 36)
    draw = chance.choice(
        [_clutter, _fence, _fence, _sign, _sign, _sign, _sign, _patches, _scenery, _scenery]
    )
    blank = np.zeros(shape, np.float32)
    return View(draw(chance, shape, digit), blank, blank, blank + 1, [], digit)


def _sign(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    ink, tall = np.zeros(shape, np.float32), round(min(size, shape[0] - 2))
    x, y = chance.randrange(shape[1] // 3), chance.randrange(shape[0] - tall)
    stamp(ink, lettering(chance, word(chance), tall), x, y)
    return _leaning(chance, ink)


def _fence(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    ink, step = np.zeros(shape, np.float32), round(size * chance.scale(0.25, 1.2))
    top, bottom = (round(chance.mostly_small(0.3) * shape[0] * chance.happens(0.5)) for _ in "tb")
    thick = max(round(step * chance.uniform(0.08, 0.5)), 1)
    for x in range(chance.randrange(step), shape[1], step):
        ink[top : shape[0] - bottom, x : x + thick] = 1
    for y in chance.sample(range(shape[0]), chance.choice([0, 0, 0, 1, 2, 3])):
        ink[y : y + thick] = 1
    return _leaning(chance, ink)


def _scenery(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    tones = sum(chance.clouds(shape, size / fine) / fine**0.7 for fine in (1, 2, 4, 8))
    return (0.5 + chance.scale(0.2, 1) * tones).clip(0, 1)


def _clutter(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    ink = np.zeros(shape, np.float32)
    for _ in range(chance.randint(1, 6)):
        x, y = chance.randrange(shape[1]), chance.randrange(shape[0])
        reach = [round(size * chance.scale(0.1, 3)) for _ in "xy"]
        pen, kind = chance.choice([-1, chance.randint(1, 8)]), chance.randrange(3)
        if kind == 0:
            cv2.rectangle(ink, (x - reach[0], y - reach[1]), (x + reach[0], y + reach[1]), 1, pen)
        elif kind == 1:
            cv2.ellipse(ink, (x, y), reach, chance.uniform(0, 180), 0, 360, chance.random(), pen)
        else:
            stamp(ink, lettering(chance, word(chance), round(size * chance.scale(0.2, 0.8))), x, y)
    return _leaning(chance, ink)


def _patches(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    return (chance.clouds(shape, size * chance.scale(0.5, 3)) * chance.scale(1, 30)).clip(0, 1)


def _spot(chance: Chance, shape: tuple[int, int], size: float) -> np.ndarray:
    down, across = (
        np.exp(
            -np.square((np.arange(side) - chance.randrange(side)) / (size * chance.scale(0.08, 2)))
        )
        for side in shape
    )
    return _leaning(chance, np.outer(down, across).astype(np.float32))


def _leaning(chance: Chance, ink: np.ndarray) -> np.ndarray:
    shear = np.array([[1, chance.about_zero(0.4), 0], [chance.about_zero(0.15), 1, 0]])
    return cv2.warpAffine(ink, shear, ink.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _moved(chance: Chance, picture: np.ndarray, most: float) -> np.ndarray:
    shift = np.array([[1, 0, chance.uniform(-most, most)], [0, 1, chance.uniform(-most, most)]])
    return cv2.warpAffine(picture, shift, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _blurred(picture: np.ndarray, radius: float) -> np.ndarray:
    side = 2 * round(2 * radius) + 1
    return cv2.GaussianBlur(picture, (side, side), radius)


def _mixed(colours: np.ndarray, other: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return colours + (other - colours) * share


def _colour(chance: Chance, saturation: float, hue: float | None = None) -> np.ndarray:
    hue = chance.random() if hue is None else (hue + chance.about_zero(0.05)) % 1
    return np.float32(colorsys.hsv_to_rgb(hue, saturation, 1))[:, None, None]
