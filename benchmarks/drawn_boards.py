"""Made-up circuit boards in two levels, as an inspection camera sees them, with defects."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 640
DEFECTS = "break", "bridge", "nick", "spur", "pinhole", "speck"


def layout(seed):
    """Return True for copper: tracks that bend by 45 degrees, and pads."""
    random, picture = np.random.default_rng(seed), Image.new("1", (SIDE, SIDE))
    pitch = int(random.integers(36, 56))
    width, pen = round(pitch * random.uniform(0.3, 0.5)), ImageDraw.Draw(picture)
    bend, drop = random.integers(150, 400), random.integers(40, 120)
    for y in range(-drop, SIDE, pitch):
        start, stop = (
            x if random.random() < 0.5 else edge
            for x, edge in zip(
                (random.integers(30, 120), random.integers(540, 610)), (-20, SIDE + 20), strict=True
            )
        )
        x = bend - 0.41 * (y - SIDE / 2) * 0.5
        points = [(start, y), (x, y), (x + drop, y + drop), (max(stop, x + drop), y + drop)]
        pen.line(points, 1, width, "curve")
        for centre in points[::3]:
            pen.circle(centre, 0.42 * pitch, 1)
            pen.circle(centre, 0.12 * pitch, 0)
    return np.asarray(picture.transpose(seed % 7))


def photographed(copper, seed):
    """Return True for light pixels, with edges that wander by a pixel or two."""
    random = np.random.default_rng(seed)
    blurred = Image.fromarray(copper * np.uint8(255)).filter(ImageFilter.GaussianBlur(2))
    moved = blurred.rotate(0, Image.Resampling.BILINEAR, translate=tuple(random.uniform(-1, 1, 2)))
    coarse = Image.fromarray(random.normal(size=(SIDE // 6,) * 2).astype(np.float32))
    jitter = np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC)).clip(-2.5, 2.5)
    return np.asarray(moved) + 30 * jitter < 128 + random.uniform(-20, 20)


def damaged(copper, count, seed):
    """Return the copper with defects of 8 to 25 pixels, and the middle of each as (x, y)."""
    random, copper, places = np.random.default_rng(seed), copper.copy(), []
    y, x = np.indices(copper.shape)
    while len(places) < count:
        place, kind = random.integers(20, SIDE - 20, 2), random.choice(DEFECTS)
        length, angle = random.uniform(8, 25), random.uniform(0, np.pi)
        width = random.uniform(8, max(length / 2, 9))
        along, across = (
            (x - place[0]) * np.cos(each) + (y - place[1]) * np.sin(each)
            for each in (angle, angle + np.pi / 2)
        )
        spot = np.hypot(along / length, across / width) < 0.5
        adds = kind in ("bridge", "spur", "speck")
        share = (copper[spot] != adds).mean()
        apart = all(np.abs(place - other).max() > 50 for other in places)
        if apart and (share == 1 if kind in ("pinhole", "speck") else 0.65 < share < 0.95):
            copper[spot] = adds
            places.append(place)
    return copper, places
