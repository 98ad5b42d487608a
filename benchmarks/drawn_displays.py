"""Made-up photos of seven-segment displays, with the faults of real ones."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

HEIGHT = 120
FORMS = "abcdef bc abdeg abcdg bcfg acdfg acdefg,cdefg abc,abcf abcdefg abcdfg,abcfg".split()
DIGITS = {str(digit): forms.split(",") for digit, forms in enumerate(FORMS)}


def random_number(rng: np.random.Generator) -> str:
    digits = "".join(map(str, rng.integers(10, size=rng.integers(2, 8))))
    point = rng.integers(1, len(digits) + 1)
    sign = "-" * (rng.random() < 0.25)
    return sign + f"{digits[:point]}.{digits[point:]}".rstrip(".")


def draw_segments(text: str, rng: np.random.Generator) -> tuple[Image.Image, Image.Image]:
    """Return the lit segments and all segments, white on black, in a random design."""
    stroke, width = rng.uniform(0.08, 0.17) * HEIGHT, rng.uniform(0.26, 0.48) * HEIGHT
    width += stroke * 1.2
    gap, half = rng.uniform(0.005, 0.025) * HEIGHT, stroke / 2
    dot = stroke * rng.uniform(0.85, 1.2)
    pitch = width + dot + rng.uniform(0.05, 0.2) * HEIGHT
    lit = {digit: rng.choice(forms) for digit, forms in DIGITS.items()} | {"-": "g", "E": "adefg"}
    cells = text.replace(".", "")
    size = int(pitch * len(cells) + 2 * HEIGHT), 3 * HEIGHT
    pictures = Image.new("L", size), Image.new("L", size)
    on, every = map(ImageDraw.Draw, pictures)
    corners = [
        complex(x, y) for y in (half, HEIGHT / 2, HEIGHT - half) for x in (half, width - half)
    ]
    ends = {
        "a": (0, 1),
        "b": (1, 3),
        "c": (3, 5),
        "d": (4, 5),
        "e": (2, 4),
        "f": (0, 2),
        "g": (2, 3),
    }
    origin = complex(HEIGHT - pitch, HEIGHT)
    for character in text:
        if character == ".":
            x, y = origin.real + (width + pitch - dot) / 2, 2 * HEIGHT - dot
            (on.ellipse if rng.random() < 0.5 else on.rectangle)((x, y, x + dot, y + dot), fill=255)
            continue
        origin += pitch
        for name, (first, second) in ends.items():
            a, b = origin + corners[first], origin + corners[second]
            along = (b - a) / abs(b - a)
            a, b, up, down = (
                a + gap * along,
                b - gap * along,
                half * along * (1 + 1j),
                half * along * (1 - 1j),
            )
            outline = [(p.real, p.imag) for p in (a, a + up, b - down, b, b - up, a + down)]
            for pen in [every, on][: 1 + (name in lit.get(character, ""))]:
                pen.polygon(outline, fill=255)
    return pictures


def draw_with_font(text: str, path: Path) -> tuple[Image.Image, Image.Image]:
    font = ImageFont.truetype(path, HEIGHT)
    size = int(font.getlength(text) + 2 * HEIGHT), 3 * HEIGHT
    pictures = Image.new("L", size), Image.new("L", size)
    for picture, shown in zip(pictures, [text, "8." * len(text.replace(".", ""))], strict=True):
        ImageDraw.Draw(picture).text((HEIGHT, 2 * HEIGHT), shown, fill=255, font=font, anchor="ls")
    return pictures


def photograph(
    lit: Image.Image, every: Image.Image, rng: np.random.Generator, slant: float = 0
) -> Image.Image:
    """Add ghost segments, legends, a bezel, tilt, uneven light, glare, blur and noise."""
    ghost = rng.uniform(0, 0.22) * (rng.random() < 0.5)
    marks = Image.fromarray(
        np.maximum(np.asarray(lit), (np.asarray(every) * ghost).astype(np.uint8))
    )
    shear = 1, slant, -slant * 1.5 * HEIGHT, 0, 1, 0
    marks = marks.transform(marks.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR)
    left, top, right, bottom = HEIGHT - 10, HEIGHT, marks.width - HEIGHT, 2 * HEIGHT
    pen, small = ImageDraw.Draw(marks), ImageFont.load_default(int(rng.uniform(0.2, 0.3) * HEIGHT))
    if rng.random() < 0.3:
        pen.text((right + 12, bottom), "kWh", fill=255, font=small, anchor="ls", stroke_width=1)
        right += 65
    if rng.random() < 0.3:
        pen.text((left + 60, top - 12), "AUTO  HOLD", fill=255, font=small, anchor="ls")
        top -= 30
    glass = (
        np.array([left, top, right, bottom]) + [-1, -1, 1, 1] * rng.uniform(0.12, 0.3, 4) * HEIGHT
    )
    bezel = Image.new("L", marks.size, int(rng.uniform(100, 255) * (rng.random() < 0.6)))
    ImageDraw.Draw(bezel).rectangle(glass.tolist(), fill=0)
    marks = Image.fromarray(np.maximum(np.asarray(marks), np.asarray(bezel)))
    tilt = rng.uniform(-4, 4)
    rise = abs(np.sin(np.radians(tilt))) * (right - left) / 2
    marks = marks.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=bezel.getpixel((0, 0)))
    view = glass + [-1, -1, 1, 1] * (rng.uniform(-0.05, 0.15, 4) * HEIGHT + [0, rise, 0, rise])
    marks = marks.crop(np.clip(view, 0, marks.size * 2).tolist())

    sharp = np.asarray(marks.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 2.5)))) / 255
    y, x = np.mgrid[-1 : 1 : marks.height * 1j, -1 : 1 : marks.width * 1j]
    light = (
        1 + rng.uniform(-0.3, 0.3) * x + rng.uniform(-0.15, 0.15) * y - rng.uniform(0, 0.15) * x * x
    )
    if rng.random() < 0.6:
        levels = rng.uniform(110, 190) * light * (1 - rng.uniform(0.35, 0.85) * sharp)
    else:
        glow = np.asarray(marks.filter(ImageFilter.GaussianBlur(9))) / 255 * rng.uniform(0, 0.6)
        levels = light * (rng.uniform(5, 50) + rng.uniform(70, 220) * (sharp + glow * (1 - sharp)))
    spot = np.exp(-((x - rng.uniform(-1, 1)) ** 2) / 0.05 - (y - rng.uniform(-1, 1)) ** 2 / 0.5)
    levels += (255 - levels) * spot * rng.uniform(0, 0.45) * (rng.random() < 0.4)  # glare
    photo = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    zoom = rng.uniform(0.3, 1.2)
    photo = photo.resize((int(photo.width * zoom), int(photo.height * zoom)))
    noisy = np.asarray(photo) + rng.normal(0, rng.uniform(1, 6), photo.size[::-1])
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=80)
    return Image.open(file)
