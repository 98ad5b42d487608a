"""Reading lines and displays, beside Tesseract and ssocr on the same pictures."""

import json
import os
import shutil
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import nnrecall
from benchmarks.data import MissingInputError, outside
from benchmarks.drawn_displays import draw_segments, draw_with_font, photograph, random_number
from benchmarks.timing import Race, best_of

ALPHABET = string.digits + string.ascii_uppercase + ".-"
SIZES = 14, 16, 20, 32
FONT_FOLDER = Path("/usr/share/fonts")
# The reader's constants were chosen on other fonts and seeds; see docs/benchmarks.md.
FONTS = {
    "monospaced": [
        "FiraCode-Regular",
        "JetBrainsMono-Regular",
        "NotoSansMono-Regular",
        "Inconsolata",
    ],
    "proportional": [
        "NotoSans-Regular",
        "OpenSans-Regular",
        "Roboto-Regular",
        "NotoSerif-Regular",
        "Cantarell-Regular",
    ],
}
DISPLAY_FONTS = "DSEG7Modern*.ttf"
FIRST_SEED = 10_000
RENDERINGS = "anti-aliased", "two-level", "sub-pixel"
ONE_THREAD = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}

Row = dict[str, Any]
Answer = tuple[str, bool]  # the text, and whether it was given as sure


def lines(count: int = 40) -> list[Row]:
    """Teach each font and size from one strip without spaces, then read `count` random codes."""
    rows = []
    for kind, fonts in FONTS.items():
        for rendering in RENDERINGS:
            runs: dict[str, list[tuple[float, list[Answer]]]] = {"nnrecall": [], "Tesseract": []}
            truth = []
            for seed, (font, size) in enumerate((font, size) for font in fonts for size in SIZES):
                with tempfile.TemporaryDirectory() as folder:
                    codes, paths = _write_codes(Path(folder), font, size, rendering, count, seed)
                    truth += codes
                    runs["nnrecall"].append(best_of(1, lambda paths=paths: _ours(paths)))
                    runs["Tesseract"].append(
                        best_of(1, lambda paths=paths: _tesseract(paths, ALPHABET))
                    )
            for reader, results in runs.items():
                answers = [answer for _, some in results for answer in some]
                seconds = sum(seconds for seconds, _ in results)
                rows.append(_row(f"{kind}, {rendering}", reader, truth, answers, seconds))
    return rows


def displays(count: int = 100) -> list[Row]:
    """Read made-up displays, and the photos under NNRECALL_DATA if that is set."""
    readers = {
        "nnrecall": lambda paths: _ours(paths, "--font", "seven-segment"),
        "Tesseract": lambda paths: _tesseract(paths, string.digits + ".-"),
        "ssocr": _ssocr,
    }
    with tempfile.TemporaryDirectory() as folder:
        return [
            _row(name, reader, truth, *best_of(1, lambda read=read, paths=paths: read(paths))[::-1])
            for name, truth, paths in _display_sets(Path(folder), count)
            for reader, read in readers.items()
        ]


def race(count: int = 200) -> Race:
    """Time both whole processes on one thread, each given all the lines in one call."""
    with tempfile.TemporaryDirectory() as folder:
        codes, paths = _write_codes(
            Path(folder), FONTS["monospaced"][0], 16, RENDERINGS[0], count, 0
        )
        ours, our_answers = best_of(5, lambda: _ours(paths))
        peer, peer_answers = best_of(5, lambda: _tesseract(paths, ALPHABET))
    exact = (f"{_exact(codes, each):.1%} exact" for each in (our_answers, peer_answers))
    return Race(f"`read`, {count} lines in one call", "Tesseract", ours, peer, *exact)


def _exact(truth: list[str], answers: list[Answer]) -> float:
    return sum(answer == (text, True) for text, answer in zip(truth, answers, strict=True)) / len(
        truth
    )


def _row(
    pictures: str, reader: str, truth: list[str], answers: list[Answer], seconds: float
) -> Row:
    pairs = list(zip(truth, answers, strict=True))
    return {
        "Pictures": pictures,
        "Count": len(truth),
        "Reader": reader,
        "Exact": f"{_exact(truth, answers):.1%}",
        "Right but unsure": sum(answer == (text, False) for text, answer in pairs),
        "Misread": sum(sure and read != text for text, (read, sure) in pairs),
        "Time": f"{seconds:.2f} s",
    }


def _write_codes(
    folder: Path, font: str, size: int, rendering: str, count: int, seed: int
) -> tuple[list[str], list[Path]]:
    """Write pictures of random codes, and beside them the model of their font."""
    rng = np.random.default_rng(FIRST_SEED + seed)
    fine = 4 if rendering == "sub-pixel" else 1
    face = ImageFont.truetype(_font_file(font), size * fine)
    # Fonts for programmers would else join ".-" or "--" into one glyph.
    features = ["-calt", "-liga"] if face.layout_engine == ImageFont.Layout.RAQM else None

    def draw(text: str) -> Image.Image:
        width = int(face.getlength(text, features=features)) + 2 * size * fine
        picture = Image.new("L", (width, 2 * size * fine), 255)
        pen = ImageDraw.Draw(picture)
        pen.fontmode = "1" if rendering == "two-level" else "L"
        corner = (np.array([size, size / 3]) + rng.random(2)) * fine
        pen.text(tuple(corner), text, fill=0, font=face, features=features)
        return picture.reduce(fine)

    nnrecall.train([draw(ALPHABET)], text=ALPHABET).save(folder / "model.nnr")
    codes = ["".join(rng.choice(list(ALPHABET), 10)) for _ in range(count)]
    paths = [folder / f"{index}.png" for index in range(count)]
    for code, path in zip(codes, paths, strict=True):
        draw(code).save(path)
    return codes, paths


def _font_file(name: str) -> Path:
    for path in FONT_FOLDER.rglob(f"{name}.[ot]tf"):
        return path
    raise MissingInputError(f"the font {name} is not installed")


def _display_sets(folder: Path, count: int) -> Iterator[tuple[str, list[str], list[Path]]]:
    fonts = sorted(FONT_FOLDER.rglob(DISPLAY_FONTS))
    numbers, paths = [], [folder / f"{index}.png" for index in range(count)]
    for index, path in enumerate(paths):
        rng = np.random.default_rng(FIRST_SEED + index)
        numbers.append(number := random_number(rng))
        if fonts and index % 2:
            photo = photograph(*draw_with_font(number, fonts[rng.integers(len(fonts))]), rng)
        else:
            photo = photograph(*draw_segments(number, rng), rng, slant=rng.uniform(0, 0.2))
        photo.save(path)
    yield "made-up displays", numbers, paths
    if os.environ.get("NNRECALL_DATA"):
        photos = outside("data/displays").resolve()
        table = [line.split("\t") for line in (photos / "truth.tsv").read_text().splitlines()[1:]]
        yield "display photos", [row[1] for row in table], [photos / row[0] for row in table]


def _run(*command: object, folder: Path | None = None, given: str = "") -> str:
    if not shutil.which(str(command[0])):
        raise MissingInputError(f"{command[0]} is not installed")
    arguments, environment = list(map(str, command)), os.environ | ONE_THREAD
    done = subprocess.run(
        arguments, cwd=folder, env=environment, input=given, capture_output=True, text=True
    )
    return done.stdout


def _ours(paths: list[Path], *options: str) -> list[Answer]:
    command = Path(sys.executable).with_name("nnrecall"), "read", "--jobs=1", "--format=json"
    output = _run(*command, *options, *paths, folder=paths[0].parent)
    return [
        (each["text"], each["status"] == "match") for each in map(json.loads, output.splitlines())
    ]


def _tesseract(paths: list[Path], alphabet: str) -> list[Answer]:
    """One line a picture, only the alphabet, no dictionaries, no second try in negative."""
    settings = ["load_system_dawg=0", "load_freq_dawg=0", "tessedit_do_invert=0"]
    settings.append(f"tessedit_char_whitelist={alphabet}")
    options = [part for setting in settings for part in ("-c", setting)]
    pages = _run(
        "tesseract", "-", "-", "--psm", 7, *options, given="".join(f"{path}\n" for path in paths)
    )
    texts = ["".join(page.split()) for page in pages.split("\f")[: len(paths)]]
    return [(text, bool(text)) for text in texts]


def _ssocr(paths: list[Path]) -> list[Answer]:
    """Untuned, but told the polarity: it has no way to find that out."""
    texts = []
    for path in paths:
        grey = np.asarray(Image.open(path).convert("L"))
        polarity = ["-f", "white"] if np.median(grey) < grey.mean() else []
        texts.append(_run("ssocr", "-d", -1, "-T", *polarity, path).strip())
    return [(text, bool(text) and "_" not in text) for text in texts]
