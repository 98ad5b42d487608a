"""Made-up pages of text, their fonts' strips, and what scanners and noise do to them."""

import string
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import nnrecall
from benchmarks.data import font

CHARACTERS = string.ascii_letters + string.digits + ".,:;!?()'-"
WORDS = """
    the of and to in a is that for it with as was on be by at this from or have not are which one
    all but their will there would been when who more if out up said what about into than can only
    other new some could time these two may then first any like now such over even most made after
    also many before must through back years where much your way well down should because each just
    invoice quarter harbour village question journey exactly frozen public method balance delivery
    Monday August Berlin Quebec Jack Olivia Henry Zurich Paris Vienna Kenya India London Egypt
""".split()


class Page(NamedTuple):
    grey: np.ndarray
    lines: list[str]

    @property
    def light(self):
        return self.grey >= 128


def write(pen, corner, text, face, fill=0):
    """Set text without ligatures, which would be glyphs of their own."""
    pen.text(corner, text, fill, face, features=["-liga", "-calt"] if face.layout_engine else None)


def taught(name, size, characters=CHARACTERS):
    face, text = font(name, size), " ".join(characters)
    strip = Image.new("L", (int(face.getlength(text)) + 2 * size, 2 * size), 255)
    write(ImageDraw.Draw(strip), (size, size // 3), text, face)
    return nnrecall.train([strip], text=text)


def page(name, size, seed, width=1000, height=700):
    random, face = np.random.default_rng(seed), font(name, size)
    picture, lines = Image.new("L", (width, height), 255), []
    for top in range(size, height - 2 * size, round(1.45 * size)):
        words = [_word(random)]
        while face.getlength(" ".join([*words, word := _word(random)])) < width - 2 * size:
            words.append(word)
        lines.append(" ".join(words))
        write(ImageDraw.Draw(picture), (size, top), lines[-1], face)
    return Page(np.asarray(picture), lines)


def _word(random):
    word = str(random.integers(10_000)) if random.random() < 0.08 else random.choice(WORDS)
    return word + random.choice([*".,.,:;!?"]) * (random.random() < 0.12)


def scanned(grey):
    """Turn by a degree, which also moves each glyph by a part of a pixel; blur; threshold."""
    turned = Image.fromarray(grey).rotate(1, Image.Resampling.BICUBIC, fillcolor=255)
    return np.asarray(turned.filter(ImageFilter.GaussianBlur(0.7))) >= 140


def speckled(light, share, seed=0):
    return light ^ (np.random.default_rng(seed).random(light.shape) < share)


def filter_errors(noisy, clean):
    """Count the wrong pixels of a median, or of the best blur and threshold for this very page."""
    picture = Image.fromarray(noisy).convert("L")
    fewest = np.count_nonzero(
        (np.asarray(picture.filter(ImageFilter.MedianFilter(3))) > 0) != clean
    )
    for radius in 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.4, 1.7, 2, 2.5:
        levels = np.asarray(picture.filter(ImageFilter.GaussianBlur(radius)))
        paper, ink = (np.bincount(levels[side], minlength=256).cumsum() for side in (clean, ~clean))
        fewest = min(fewest, (paper + ink[-1] - ink).min())
    return int(fewest)
