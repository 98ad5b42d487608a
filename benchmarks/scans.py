"""Restoring real scans with no model, beside the classical thresholds and unpaper."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import MissingInputError, outside
from benchmarks.drawn_pages import page, speckled
from benchmarks.timing import Race, measure

IN_VIEW, UNSEEN = ("2011", "2016", "2019"), ("2009",)
RUINED = 70  # an F-measure under this
A4 = {300: (2480, 3508), 600: (4960, 7016)}


def accuracy():
    for years in *zip(IN_VIEW), IN_VIEW, UNSEEN:
        paths = _pages(*years)
        for name, method in (
            METHODS.items() if years in (IN_VIEW, UNSEEN) else [("nnrecall", _our_ink)]
        ):
            f, psnr, drd = np.transpose([_scores(method(path), _truth(path)) for path in paths])
            sure = np.array([name != "nnrecall" or not _ours(path).doubt for path in paths])
            yield {
                "Pages": f"{', '.join(years)} ({len(paths)})",
                "Method": name,
                "F-measure": f"{f.mean():.1f}",
                "PSNR": f"{psnr.mean():.1f}",
                "DRD": f"{drd.mean():.1f}",
                "Sure": sure.sum() if name == "nnrecall" else "",
                f"Sure, and under {RUINED}": (sure & (f < RUINED)).sum(),
            }


def legibility():
    """Tesseract's reading of the truth picture stands for the text."""
    for years in IN_VIEW, UNSEEN:
        paths = [path for path in _pages(*years) if path.stem.startswith("P")]
        texts = [_tesseract(Image.fromarray(~_truth(path))) for path in paths]

        def wrong(copy, paths=paths, texts=texts):
            edits = map(_edits, (_tesseract(copy(path)) for path in paths), texts)
            return sum(edits) / sum(map(len, texts))

        copies = {name: partial(_as_image, method) for name, method in METHODS.items()}
        copies["nnrecall `--tones`"] = lambda path: nnrecall.restore(path, tones=True)[0].image
        untouched = wrong(Image.open)
        yield {
            "Printed pages": f"{paths[0].parent.name} ({len(paths)})",
            "Untouched": f"{untouched:.1%}",
        } | {name: f"{wrong(copy) / untouched:.2f}x" for name, copy in copies.items()}


def speed():
    """Whole processes, on formats that unpaper reads."""
    stained = np.asarray(Image.open(outside("data/scans/2011/P04.png")))
    ours = [sys.executable, "-m", "nnrecall", "restore", "-e", "scan", "--force", "-j"]
    with tempfile.TemporaryDirectory() as folder:
        for dpi, (width, height) in A4.items():
            grey = np.tile(stained, (10, 3))[:height, :width]
            fax = speckled(page(None, 42 * dpi // 300, 11, width, height).light, 0.001)
            for kind, pixels, name in ("grey", grey, "a4.pgm"), ("two-level", fax, "a4.pbm"):
                Image.fromarray(pixels).save(f"{folder}/{name}")
                peer = [_program("unpaper"), "--overwrite", name, f"peer-{name}"]
                runs = [
                    min(measure(each, cwd=folder) for _ in "12")
                    for each in ([*ours, 1, name], peer)
                ]
                sizes = (f"{run.megabytes:.0f} MB" for run in runs)
                work = f"A4 at {dpi} dpi, {kind}, one thread"
                yield Race(work, "unpaper", *(run.seconds for run in runs), *sizes)


def _pages(*years):
    paths = [path for year in years for path in sorted(outside(f"data/scans/{year}").glob("*.png"))]
    return [path for path in paths if ".gt." not in path.name]


def _truth(path):
    return np.asarray(Image.open(path.with_suffix(".gt.png")).convert("L")) < 128


@cache
def _ours(path):
    return nnrecall.restore(path)[0]


def _our_ink(path):
    return ~np.asarray(_ours(path).image)


def _doxa(algorithm, path):
    import doxapy

    grey = np.array(Image.open(path).convert("L"))
    method = doxapy.Binarization(getattr(doxapy.Binarization.Algorithms, algorithm))
    method.initialize(grey)
    method.to_binary(binary := np.empty_like(grey))
    return binary < 128


@cache
def _unpaper(path):
    """Its filters, without the steps that move the page, which would cost it every pixel."""
    still = "--no-deskew --no-mask-center --no-border-align --layout none".split()
    with tempfile.TemporaryDirectory() as folder:
        Image.open(path).convert("L").save(f"{folder}/in.pgm")
        command = [_program("unpaper"), *still, "--type", "pbm", "in.pgm", "out.pbm"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return ~np.asarray(Image.open(f"{folder}/out.pbm"))


METHODS = {
    "nnrecall": _our_ink,
    **{name: partial(_doxa, name.upper()) for name in ("Otsu", "Sauvola", "ISauvola")},
    "unpaper": _unpaper,
}


def _as_image(method, path):
    return Image.fromarray(~method(path))


def _scores(ink, truth):
    """Return the F-measure, the PSNR, and the distance-reciprocal distortion of Lu, Kot and Shi."""
    wrong = ink != truth
    f = 200 * (ink & truth).sum() / (ink.sum() + truth.sum())
    distances = np.hypot(*np.indices((5, 5)) - 2)
    weights = np.divide(1, distances, out=np.zeros((5, 5)), where=distances > 0)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(truth, 2, "edge"), (5, 5))[wrong]
    distortion = ((around != ink[wrong][:, None, None]) * weights).sum() / weights.sum()
    rows, columns = np.array(truth.shape) // 8
    blocks = truth[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).sum(axis=(1, 3))
    return f, -10 * np.log10(wrong.mean()), distortion / np.count_nonzero(blocks % 64)


def _tesseract(image):
    with tempfile.TemporaryDirectory() as folder:
        image.save(path := Path(folder, "page.png"))
        command, one_thread = (
            [_program("tesseract"), path, "-", "--psm", "6"],
            {"OMP_THREAD_LIMIT": "1"},
        )
        run = subprocess.run(
            command, env=os.environ | one_thread, capture_output=True, text=True, check=True
        )
    return " ".join(run.stdout.split())


def _edits(read, text):
    """Return Levenshtein's distance."""
    row = range(len(text) + 1)
    for i, seen in enumerate(read, 1):
        above, row = row, [i]
        for j, true in enumerate(text):
            row.append(min(above[j] + (seen != true), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def _program(name):
    if not shutil.which(name):
        raise MissingInputError(f"{name} is not installed")
    return name
