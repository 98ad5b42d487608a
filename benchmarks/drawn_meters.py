"""Single digits of 20 x 32 pixels, as they are cut from photographs of many different meters."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from benchmarks import data

FONTS = (
    "DSEG7Classic-Regular.ttf DSEG7Classic-BoldItalic.ttf DSEG7Modern-Bold.ttf DejaVuSans.ttf "
    "DejaVuSansMono-Bold.ttf Roboto-Light.ttf RobotoCondensed-Regular.ttf NotoSerif-Regular.ttf"
).split()
SIZE, FINE = (20, 32), 4


def meter_digits(count, random):
    """Return pictures and their digits. Each meter shows five, light on dark or dark on light."""
    digits = random.integers(0, 10, count)
    seeds = random.integers(1 << 30, size=count // 5 + 1).repeat(5)
    return np.array(
        [_digit(d, seed, random) for d, seed in zip(digits, seeds, strict=False)]
    ), digits


def _digit(digit, seed, random):
    meter, (width, height) = np.random.default_rng(seed), np.multiply(SIZE, FINE).tolist()
    font = data.font(meter.choice(FONTS), 100)
    left, top, right, bottom = font.getbbox("8")
    glyph = Image.new("L", (right - left + 8, bottom - top + 8))
    ImageDraw.Draw(glyph).text((4 - left, 4 - top), str(digit), 255, font)
    size = np.multiply((width, height), meter.uniform((0.5, 0.6), (0.8, 0.88))).astype(int)
    corner = ((width, height) - size) / 2 + meter.normal(0, 4, 2) + random.normal(0, 3, 2)
    ink = Image.new("L", (width, height))
    ink.paste(glyph.resize(size.tolist()), corner.astype(int).tolist())
    ink = np.asarray(ink.rotate(meter.normal(0, 2), Image.Resampling.BILINEAR)) / 255
    paper = meter.uniform(30, 220)
    contrast = meter.uniform(0.3, 0.9) * (
        255 - paper if meter.random() < 1 - paper / 255 else -paper
    )
    levels = paper + contrast * ink
    for turns in range(4):  # the window's frame
        np.rot90(levels, turns)[: max(int(meter.normal(2, 8)), 0)] = meter.uniform(0, 200)
    y, x = np.indices(levels.shape) / height - 0.4
    levels *= 1 + meter.normal(0, 0.3) * x + meter.normal(0, 0.3) * y
    photo = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    small = photo.filter(ImageFilter.GaussianBlur(meter.uniform(1, 4))).reduce(FINE)
    return (small + random.normal(0, meter.uniform(1, 5), SIZE[::-1])).clip(0, 255).astype(np.uint8)
