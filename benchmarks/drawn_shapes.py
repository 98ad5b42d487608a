"""Silhouettes that are bent and cut, pictures that are turned, and faces lit from one side."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from benchmarks import data

SIDE = 300
# None of these was looked at while the descriptors were written.
FONT, SYMBOLS = "NotoSansSymbols2-Regular.ttf", "🐕🐈🐟🐦🐿🕊🕷🌶🗡🛠🛩🛥🏍🏎🗝🖈🖋🕯🛎🛋🎙🕹🗺🏖🏝🎖🌪🛰🖐🗲"


def silhouette(symbol):
    """Return a symbol in white on black, with its narrow gaps closed and its holes filled."""
    picture = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(picture).text((SIDE / 2, SIDE / 2), symbol, 255, data.font(FONT, 150), "mm")
    picture = picture.filter(ImageFilter.MaxFilter(5)).point(lambda level: 255 * (level > 127))
    ImageDraw.floodfill(picture, (0, 0), 128)
    return np.asarray(picture) != 128


def varied(shape, random, posed, side=128):
    """Bend a silhouette, and perhaps cut it. With the chance `posed`, turn or mirror it too."""
    knots = (Image.fromarray(random.normal(0, 7, (5, 5)).astype(np.float32)) for _ in "yx")
    moves = [each.resize((SIDE, SIDE), Image.Resampling.BICUBIC) for each in knots]
    y, x = (np.indices(shape.shape) + moves).round().clip(0, SIDE - 1).astype(int)
    picture = Image.fromarray(shape[y, x] * np.uint8(255))
    if random.random() < 0.3:
        ImageDraw.Draw(picture).circle(tuple(random.choice(np.argwhere(shape.T))), 12, fill=0)
    if random.random() < posed / 2:
        picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    angle = random.uniform(-180, 180) if random.random() < posed else random.normal(0, 5)
    return np.asarray(picture.rotate(angle).resize((side, side), Image.Resampling.BICUBIC)) > 127


def turned(grey, degrees):
    """Turn anticlockwise. The corner's level is taken for the paper's."""
    picture = Image.fromarray(grey)
    return np.asarray(picture.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=int(grey[0, 0])))


def lit_from_the_side(face, random):
    """Shade a photograph as an egg with a nose, under a lamp 50 to 85 degrees to one side."""
    height, width = face.shape
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    egg = np.sqrt((1.25 - x**2 - 0.6 * y**2).clip(0.02)) / 2
    nose = 0.13 * np.exp(-((x / 0.13) ** 2) - ((y - 0.1) / 0.28) ** 2)
    down, across = np.gradient(width * (egg + nose))
    side, up = (
        random.choice([-1, 1]) * np.radians(random.uniform(50, 85)),
        random.uniform(-0.5, 0.5),
    )
    light = (np.cos(side) - across * np.sin(side) - down * up) / np.sqrt(1 + across**2 + down**2)
    shaded = face * (1.2 * light.clip(0) + 0.04) + random.normal(0, 1, face.shape)
    return shaded.clip(0, 255).astype(np.uint8)


def leaf(teeth, random, side=128):
    """Leaves differ in their fine teeth, and far more in their shape, which tells nothing."""
    angles = np.linspace(0, 2 * np.pi, 720)
    lobes = sum(0.06 * np.sin(k * angles + random.uniform(0, 7)) for k in (2, 3, 4))
    radius = 0.34 * side * (1 + lobes + 0.04 * np.sin(teeth * angles + random.uniform(0, 7)))
    rim = side / 2 + radius * [np.cos(angles), np.sin(angles)]
    picture = Image.new("1", (side, side), 1)
    ImageDraw.Draw(picture).polygon([*map(tuple, rim.T)], 0)
    return np.asarray(picture)


def leaves(count, seed, side=128):
    random, labels = np.random.default_rng(seed), np.repeat([20, 30, 44], count)
    return [leaf(each, random, side) for each in labels], [*map(str, labels)]
