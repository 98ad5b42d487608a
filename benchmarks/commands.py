"""Whole processes: many files, start-up, compilation, and how cost grows with the job."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

import nnrecall
from benchmarks import data, drawn_boards
from benchmarks.timing import Race, measure

NNRECALL = Path(sys.executable).with_name("nnrecall")
SAMPLES = Path(__file__).parent.parent / "samples"


def _write(folder, pictures, labels=None):
    for i, picture in enumerate(pictures):
        path = Path(folder, "" if labels is None else str(labels[i]), f"{i:06}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path)
    return folder


def fastest(runs, *commands):
    """Take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [min(each) for each in zip(*rounds, strict=True)]


def many_files():
    mnist = data.data_set("mnist/mnist")

    def right(usage):
        labels = [line.split("\t")[2] for line in usage.output.splitlines()]
        return f"{np.mean(labels == mnist['test_y'].astype(str)):.2%} right"

    with TemporaryDirectory() as home:
        files, commands = _write(Path(home, "files"), mnist["test_x"]), []
        for match in ("pixels", "auto"):
            nnrecall.train(mnist["train_x"], mnist["train_y"], match=match).save(Path(home, match))
            commands.append([NNRECALL, "classify", files, "-m", Path(home, match)])
        packed = np.packbits(mnist["train_x"].reshape(-1, 784) > 127, axis=1)
        np.savez(stored := Path(home, "peer.npz"), patterns=packed, labels=mnist["train_y"])
        script = [sys.executable, Path(__file__).with_name("faiss_script.py"), stored, files]
        restore = ["sh", "-c", 'exec "$@" -o "$(mktemp -dp "$0")"', home, NNRECALL, "restore"]
        *ours, restored, peer = fastest(5, *commands, [*restore, *commands[1][2:]], script)
    works = (
        "`classify --match pixels`, 10,000 PNG files, 60,000 patterns",
        "Default `classify`, the same files",
    )
    for work, usage in zip(works, ours, strict=True):
        yield Race(
            work, "Pillow and faiss script", usage.seconds, peer.seconds, right(usage), right(peer)
        )
    yield Race("Default `restore`, the same files", "`classify`", restored.seconds, ours[1].seconds)


def noisy_copies():
    patterns = data.glyphs()[:10]
    with TemporaryDirectory() as home:
        noisy = data.flipped(np.tile(patterns, (200, 1, 1)), 0.1, np.random.default_rng(0))
        nnrecall.train(patterns, range(10)).save(model := Path(home, "model"))
        command = [NNRECALL, "classify", _write(Path(home, "files"), noisy), "-m", model]
        ours, textbook = fastest(5, command, [*command, "--match", "pixels"])
    work = "Default `classify`, 2,000 noisy copies of ten digits"
    return Race(work, "`--match pixels`", ours.seconds, textbook.seconds)


def start_up():
    with TemporaryDirectory() as home:
        nnrecall.train(SAMPLES / "digits").save(model := Path(home, "model"))
        noisy, drawn = SAMPLES / "noisy/digits/7.bmp", SAMPLES / "letters/S.png"
        works = {
            "`restore` of one small picture": [
                "restore",
                noisy,
                "-m",
                model,
                "-o",
                Path(home, "7.bmp"),
            ],
            "`classify` of one small picture, by pixels": ["classify", noisy, "-m", model],
            "`classify` of one small picture, by strokes": ["classify", drawn, "-m", model],
            "`--help`": ["--help"],
        }
        imports = [sys.executable, "-c", "import numpy, PIL.Image, click"]
        *ours, peer = fastest(30, *([NNRECALL, *each] for each in works.values()), imports)
    for work, usage in zip(works, ours, strict=True):
        yield Race(work, "`import numpy, PIL.Image, click`", usage.seconds, peer.seconds)


def compilation():
    digits = data.data_set("optdigits/optdigits_orig")
    with TemporaryDirectory() as home:
        nnrecall.train(digits["train_x"], digits["train_y"]).save(model := Path(home, "model"))
        command = [NNRECALL, "evaluate", "-m", model]
        first, later = (
            measure(command, env=os.environ | {"NUMBA_CACHE_DIR": home}) for _ in range(2)
        )
    seconds = {"First run": f"{first.seconds:.1f} s", "Later runs": f"{later.seconds:.1f} s"}
    yield {"Work": "`evaluate` on 1,934 examples, with an empty cache"} | seconds
    with TemporaryDirectory() as home:
        glyphs = [SAMPLES / "digits", SAMPLES / "letters"]
        nnrecall.train(glyphs, label_from="name").save(Path(home, "model.nnr"))
        command = [NNRECALL, "restore", SAMPLES / "pages/noisy.png", "--force", "-o", "page.png"]
        first, later = (
            measure(command, cwd=home, env=os.environ | {"NUMBA_CACHE_DIR": home}) for _ in range(2)
        )
    seconds = {"First run": f"{first.seconds:.1f} s", "Later runs": f"{later.seconds:.1f} s"}
    yield {"Work": "`restore` of the noisy sample page, with an empty cache"} | seconds


def scaling():
    """Each job at one size and at ten times the files, patterns or pixels."""
    with TemporaryDirectory() as home:
        small, large = (dict(_jobs(Path(home, str(scale)), scale)) for scale in (1, 10))
    for work, one in small.items():
        ten = large[work]
        yield {
            "Work, at 1x": work,
            "Time": f"{one.seconds:.2f} s",
            "At 10x": f"{ten.seconds:.2f} s",
            "Memory": f"{one.megabytes:.0f} MB",
            "Memory at 10x": f"{ten.megabytes:.0f} MB",
        }


def _jobs(home, scale):
    mnist = data.data_set("mnist/mnist")
    known = _write(home / "known", mnist["train_x"][: 6000 * scale], mnist["train_y"])
    asked = _write(home / "asked", mnist["test_x"][:1000], mnist["test_y"])
    many = _write(
        home / "many", np.tile(mnist["test_x"], (scale, 1, 1)), np.tile(mnist["test_y"], scale)
    )

    def run(model, *arguments):
        return measure([NNRECALL, *arguments, "-m", home / model, "--force"])

    yield "`train`, 6,000 files", run("grown", "train", known)
    nnrecall.train(mnist["train_x"][:6000], mnist["train_y"][:6000]).save(home / "fixed")
    random, side = np.random.default_rng(0), round(320 * scale**0.5)
    blobs = [Image.fromarray(random.random((16, 16)) < 0.7).resize((side, side)) for _ in range(5)]
    big = _write(home / "big", map(np.asarray, blobs), range(5))
    noisy = _write(home / "noisy", data.flipped(np.array(blobs), 0.2, random), range(5))
    yield "`train`, five pictures of 0.1 megapixels", run("wide", "train", big)
    for command, *options in (["classify"], ["restore", "-o", home / "out"], ["evaluate"]):
        yield f"`{command}`, 10,000 files", run("fixed", command, many, *options)
        yield f"`{command}`, 6,000 patterns", run("grown", command, asked, *options)
        yield f"`{command}`, 0.1 megapixels", run("wide", command, noisy, *options)
    yield from _reading_jobs(home, scale, run)
    yield from _whole_picture_jobs(home, scale, run)
    yield from _scanned_jobs(home, scale, run)


def _whole_picture_jobs(home, scale, run):
    def sample(name):
        return np.asarray(Image.open(SAMPLES / name))

    screen = _write(home / "screen", [np.tile(sample("screen.png"), (4 * scale, 4, 1))])
    nnrecall.train(SAMPLES / "icons").save(home / "icons")
    yield "`find`, a screen of 2 megapixels", run("icons", "find", screen)
    clean = np.tile(sample("pages/clean.png"), (4 * scale, 3))
    page = _write(home / "speckled", data.flipped(clean[None], 0.1, np.random.default_rng(0)))
    nnrecall.train([SAMPLES / "digits", SAMPLES / "letters"], label_from="name").save(
        home / "glyphs"
    )
    nnrecall.train(SAMPLES / "pages/other.png", engines="patches").save(home / "patches")
    usage = run("glyphs", "restore", page, "-o", home / "retouched")
    yield "`restore`, a page of 1 megapixel in a taught font", usage
    meters = _write(home / "meters", [sample("meter.png")] * 100 * scale)
    yield "`read`, 100 displays", measure([NNRECALL, "read", meters, "--font", "seven-segment"])


def _scanned_jobs(home, scale, run):
    stained = Image.open(SAMPLES / "pages/stained.png").convert("L")
    page = _write(
        home / "stained", [np.resize(np.tile(stained, (1, 2))[:, :1000], (1000 * scale, 1000))]
    )
    scan = [NNRECALL, "restore", "-e", "scan", "--force"]
    yield "`restore -e scan`, 1 megapixel", measure([*scan, page, "-o", home / "scanned"])
    stained.save(
        book := home / "book.pdf", save_all=True, append_images=[stained] * (10 * scale - 1)
    )
    yield "The same, a PDF of 10 small pages", measure([*scan, book, "-o", home / "clean.pdf"])
    copper = drawn_boards.layout(0)
    nnrecall.train([drawn_boards.photographed(copper, 0)], ["good"]).save(home / "board")
    boards = (drawn_boards.photographed(copper, 1 + seed) for seed in range(4 * scale))
    yield (
        "`classify` by the judge, 4 boards",
        run("board", "classify", _write(home / "boards", boards)),
    )
    strip = np.tile(Image.open(SAMPLES / "pages/clean.png"), (1, 9))[:, :4960]
    speckled = data.flipped(np.resize(strip, (1, 702 * scale, 4960)), 0.1, np.random.default_rng(0))
    usage = run("patches", "restore", _write(home / "fine", speckled), "-o", home / "mended")
    yield "`patches`, a tenth of A4 at 600 dpi", usage


def _reading_jobs(home, scale, run):
    random, alphabet = np.random.default_rng(0), data.CHARACTERS[:36]

    def page(lines):
        picture = Image.new("L", (400, 30 * len(lines) + 10), 255)
        for row, line in enumerate(lines):
            ImageDraw.Draw(picture).text(
                (8, 30 * row + 8), line, 0, data.font("DejaVuSansMono.ttf", 16)
            )
        return np.asarray(picture)

    def codes(count):
        return ["".join(random.choice(list(alphabet), 10)) for _ in range(count)]

    nnrecall.train(page([alphabet]), text=alphabet).save(home / "font")
    texts = codes(20 * scale)
    lines = _write(home / "transcribed", (page([each]) for each in texts))
    for path, text in zip(sorted(lines.iterdir()), texts, strict=True):
        path.with_suffix(".gt.txt").write_text(text)
    yield "`train --transcripts`, 20 lines", run("learned", "train", lines, "--transcripts")
    files = _write(home / "lines", (page([code]) for code in codes(200 * scale)))
    yield "`read`, 200 files", run("font", "read", files)
    yield (
        "`read`, a page of 20 lines",
        run("font", "read", _write(home / "page", [page(codes(20 * scale))])),
    )
