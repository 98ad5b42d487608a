"""Reading lines and displays, beside RapidOCR, Tesseract and ssocr on the same pictures."""

import json
import os
import shutil
import string
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import nnrecall
from benchmarks.data import MissingInputError, outside
from benchmarks.drawn_displays import draw_segments, draw_with_font, photograph, random_number
from benchmarks.drawn_pages import page, speckled, taught
from benchmarks.timing import Race, best_of, cores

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
    _recogniser()
    for kind, fonts in FONTS.items():
        for rendering in RENDERINGS:
            runs: dict[str, list[tuple[float, list[Answer]]]] = defaultdict(list)
            truth = []
            for seed, (font, size) in enumerate((font, size) for font in fonts for size in SIZES):
                with tempfile.TemporaryDirectory() as folder:
                    codes, paths = _write_codes(Path(folder), font, size, rendering, count, seed)
                    truth += codes
                    runs["nnrecall"].append(best_of(1, lambda paths=paths: _ours(paths)))
                    runs["Tesseract"].append(
                        best_of(1, lambda paths=paths: _tesseract(paths, ALPHABET))
                    )
                    runs["RapidOCR"].append(
                        best_of(1, lambda paths=paths: _rapidocr(paths, ALPHABET))
                    )
            for reader, results in runs.items():
                answers = [answer for _, some in results for answer in some]
                seconds = sum(seconds for seconds, _ in results)
                rows.append(_row(f"{kind}, {rendering}", reader, truth, answers, seconds))
    return rows


def speckled_pages() -> Iterator[Row]:
    """Each line is also read alone, since a page is only as sure as its worst glyph."""
    fonts = [
        f"{name}.ttf" for name in ("NotoSerif-Regular", "Roboto-Regular", "NotoSansMono-Regular")
    ]
    for share in 0.05, 0.1, 0.2:
        ours, peer, sure, misread = [], [], 0, 0
        for name in fonts:
            model, shown = taught(name, 24), page(name, 24, seed=FIRST_SEED)
            noisy, truth = speckled(shown.light, share), "\n".join(shown.lines)
            ours.append(_characters_wrong(truth, model.read([noisy])[0].text))
            with tempfile.NamedTemporaryFile(suffix=".png") as file:
                Image.fromarray(noisy).convert("L").filter(ImageFilter.MedianFilter(3)).save(
                    file.name
                )
                peer.append(
                    _characters_wrong(truth, _run("tesseract", file.name, "-", "--psm", 6).strip())
                )
            rows = [noisy[25 + 35 * row :][:35] for row in range(len(shown.lines))]
            for line, each in zip(shown.lines, model.read(rows), strict=True):
                sure += each.status == "match"
                misread += each.status == "match" and each.text != line
        yield {
            "Flips": f"{share:.0%}",
            "Characters wrong": f"{np.mean(ours):.1%} (worst font {max(ours):.1%})",
            "Tesseract after a median filter": f"{np.mean(peer):.1%}",
            "Sure lines": f"{sure} of {len(fonts) * len(rows)}",
            "Sure and wrong": misread,
        }


def cheques() -> Iterator[Row]:
    """Teach nine lines and read the others, for each way of taking every sixth."""
    truth, paths = _labelled("cheque-lines")
    for first in range(4):
        with tempfile.TemporaryDirectory() as folder:
            for text, path in zip(truth[first::6], paths[first::6], strict=True):
                Path(shutil.copy(path, folder)).with_suffix(".gt.txt").write_text(text)
            model = nnrecall.train(folder, transcripts=True)
        others = [place for place in range(len(paths)) if place % 6 != first]
        with cores(1):
            seconds, read = best_of(2, lambda m=model, o=others: m.read([paths[i] for i in o]))
        answers = [(each.text, each.status == "match") for each in read]
        yield _row(
            f"from line {first + 1}", "nnrecall", [truth[i] for i in others], answers, seconds
        )
    seconds, answers = best_of(2, lambda: _rapidocr(paths, "0123456789"))
    digits = ["".join(filter(str.isdigit, each)) for each in truth]
    yield _row("all, digits alone", "RapidOCR", digits, answers, seconds)


def displays(count: int = 100) -> Iterator[Row]:
    """Read made-up displays and real ones, in this process and on one thread."""
    readers = {
        "nnrecall": _our_displays,
        "RapidOCR": lambda paths: _rapidocr(paths, string.digits + ".-"),
        "Tesseract": lambda paths: _tesseract(paths, string.digits + ".-"),
        "ssocr": _ssocr,
    }
    with tempfile.TemporaryDirectory() as folder, cores(1):
        for name, truth, paths in _display_sets(Path(folder), count):
            for reader, read in readers.items():
                seconds, answers = best_of(2, lambda read=read, paths=paths: read(paths))
                yield _row(name, reader, truth, answers, seconds)


def race(count: int = 200) -> Iterator[Race]:
    """Time each reader on one thread, given all the lines in one call."""
    with tempfile.TemporaryDirectory() as folder, cores(1):
        codes, paths = _write_codes(
            Path(folder), FONTS["monospaced"][0], 16, RENDERINGS[0], count, 0
        )

        def from_python(paths: list[Path]) -> list[Answer]:
            readings = nnrecall.load(f"{folder}/model.nnr").read(paths)
            return [(each.text, each.status == "match") for each in readings]

        for how, our_read, peer, peer_read in (
            ("whole process", _ours, "Tesseract", _tesseract),
            ("from Python", from_python, "RapidOCR", _rapidocr),
        ):
            ours, our_answers = best_of(3, lambda read=our_read: read(paths))
            theirs, peer_answers = best_of(3, lambda read=peer_read: read(paths, ALPHABET))
            exact = (f"{_exact(codes, each):.1%} exact" for each in (our_answers, peer_answers))
            yield Race(f"`read`, {count} lines, {how}", peer, ours, theirs, *exact)


def _characters_wrong(truth: str, read: str) -> float:
    steps = SequenceMatcher(None, truth, read, False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in steps if kind != "equal") / len(truth)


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
        "Time a picture": f"{1000 * seconds / len(truth):.1f} ms",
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
    truth, paths = _labelled("displays")
    yield "nine photos", truth, paths
    changed = [each for path in paths for each in _changed(Image.open(path).convert("RGB"))]
    for index, each in enumerate(changed):
        each.save(folder / f"changed{index}.png")
    paths = [folder / f"changed{index}.png" for index in range(len(changed))]
    yield "the same halved, blurred or turned", np.repeat(truth, 4).tolist(), paths
    yield (
        "LED and pressure",
        *map(list.__add__, _labelled("displays-led"), _labelled("displays-pressure")),
    )
    yield "single digits", *_labelled("displays-digits")


def _changed(photo: Image.Image) -> Iterator[Image.Image]:
    yield photo.reduce(2)
    yield photo.filter(ImageFilter.GaussianBlur(photo.height / 70))
    for degrees in 3, -3:
        yield photo.rotate(
            degrees, Image.Resampling.BICUBIC, True, fillcolor=photo.getpixel((0, 0))
        )


def _labelled(name: str) -> tuple[list[str], list[Path]]:
    folder = outside(f"data/{name}").resolve()
    table = [line.split("\t") for line in (folder / "truth.tsv").read_text().splitlines()[1:]]
    return [row[1] for row in table], [folder / row[0] for row in table]


def _our_displays(paths: list[Path]) -> list[Answer]:
    """The labels leave out blank digits."""
    readings = nnrecall.read(paths, font="seven-segment")
    return [(each.text.replace(" ", ""), each.status == "match") for each in readings]


def _rapidocr(paths: list[Path], alphabet: str) -> list[Answer]:
    """Recognition only, with other characters stripped."""
    print(json.dumps(list(map(str, paths))), file=_recogniser().stdin, flush=True)
    read = json.loads(_recogniser().stdout.readline())
    texts = ["".join(each for each in text if each in alphabet) for text in read]
    return [(text, bool(text)) for text in texts]


@cache
def _recogniser() -> Any:
    """Start RapidOCR once, so that its start-up is not timed."""
    if not (python := os.environ.get("RAPIDOCR_PYTHON")):
        raise MissingInputError("RAPIDOCR_PYTHON is not set")
    command = python, "-P", Path(__file__).with_name("rapidocr_script.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, env=os.environ | ONE_THREAD, **pipes)
    if not process.stdout.readline():
        raise MissingInputError(f"RapidOCR does not start under {python}")
    return process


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
