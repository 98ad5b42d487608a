"""Restoring pages, pictures that were never stored, photographs and icons."""

import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import MissingInputError, data_set
from benchmarks.drawn_pages import filter_errors, page, scanned, speckled, taught
from benchmarks.timing import Race, best_of, cores, measure

# The constants were chosen on DejaVu and Liberation, and on Omniglot's first small set.
FONTS = [
    ("NotoSerif-Regular.ttf", 24),
    ("Roboto-Regular.ttf", 26),
    ("Cantarell-Regular.otf", 28),
    ("JetBrainsMono-Regular.ttf", 32),
]
FLIPS = 0.05, 0.1, 0.2
A4 = 2480, 3508
ICONS = Path("/usr/share/icons/Tango/32x32")
OPENCV = """
import cv2, sys
cv2.setNumThreads(int(sys.argv[1]))
cv2.imwrite("peer.png", cv2.fastNlMeansDenoising(cv2.imread("noisy.png", 0), h=50))
"""


def pages():
    fonts = [taught(*each) for each in FONTS]
    shown = [page(*each, seed=11) for each in FONTS]
    memories = [_memory(page(*each, seed=12, width=1200, height=900).light) for each in FONTS]
    clean, others = [each.light for each in shown], memories[1:] + memories[:1]
    scans = [scanned(each.grey) for each in shown]
    yield _row("A page in a taught font", fonts, clean)
    wrong = [f"{_misnamed(fonts, shown, share):.2%}" for share in FLIPS]
    yield _cells("The same: glyphs that are sure and wrong", wrong)
    yield _row("The same, printed and scanned", fonts, scans)
    yield _row("`patches`, taught another page of the font", memories, clean)
    yield _row("`patches`, taught another font and size", others, clean)
    sheets = [_sheet(name) for name in ("Japanese_(katakana)", "Sanskrit", "Tagalog")]
    yield _row(
        "`patches`, Omniglot, taught two other alphabets",
        [_memory(_sheet("Greek"), _sheet("Latin"))] * 3,
        sheets,
    )
    changed = max(
        m.restore([light])[0].flipped / light.size for m, light in zip(memories, clean, strict=True)
    )
    yield _cells(f"`patches` changes {changed:.3%} of a clean page", [""] * 3)


def tones():
    orl = data_set("orl/orl")
    photos, names, stored = orl["images"], orl["labels"].astype(str), orl["shot"] <= 5
    model = nnrecall.train(list(photos[stored]), list(names[stored]))
    for half, hidden in ("lower", np.s_[56:]), ("upper", np.s_[:56]), ("left", np.s_[:, :46]):
        known = np.ones(photos.shape[1:], dtype=bool)
        known[hidden] = False
        for kind, which in ("stored", stored), ("unseen", ~stored):
            results = model.restore(list(photos[which] * known), mask=known)
            right = [each.label == name for each, name in zip(results, names[which], strict=True)]
            yield _outcome(f"ORL, {kind} photos, {half} half masked: named", results, right)
    if not (paths := sorted(each for each in ICONS.rglob("*.png") if not each.is_symlink())):
        raise MissingInputError("Debian's tango-icon-theme is not installed")
    chosen = np.random.default_rng(11).choice(paths, 30, replace=False)
    icons = [np.asarray(Image.open(each).convert("RGBA")) for each in chosen]
    model = nnrecall.train(list(map(Image.fromarray, icons)), list(map(str, range(30))))
    quarter = np.indices((32, 32)).max(axis=0) < 16
    torn = [icon * ~np.rot90(quarter, turn)[..., None] for turn, icon in enumerate(icons)]
    results = model.restore(list(map(Image.fromarray, torn)))
    exact = [np.array_equal(each.image, icon) for each, icon in zip(results, icons, strict=True)]
    yield _outcome("30 icons with a quarter torn off: restored exactly", results, exact)


def speed():
    import cv2

    name, size = FONTS[0][0], 42  # ten points at 300 dpi
    noisy = speckled(page(name, size, 11, *A4).light, 0.1)
    models = {"font": taught(name, size), "patches": _memory(page(name, size, 12, *A4).light)}
    for threads in 1, 2:
        cv2.setNumThreads(threads)
        peer, _ = best_of(2, lambda: cv2.fastNlMeansDenoising(noisy * np.uint8(255), h=50))
        for kind, model in models.items():
            with cores(threads):
                ours, _ = best_of(3, lambda model=model: model.restore([noisy]))
            yield Race(f"A4 with {kind}, from Python, {threads} thread(s)", "OpenCV", ours, peer)
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(noisy).save(f"{folder}/noisy.png")
            script = min(measure([sys.executable, "-c", OPENCV, threads], cwd=folder) for _ in "12")
            for kind, model in models.items():
                model.save(f"{folder}/model.nnr")
                command = [sys.executable, "-m", "nnrecall", "restore", "noisy.png", "--force"]
                run = min(measure([*command, "-j", threads], cwd=folder) for _ in "123")
                sizes = (f"{each.megabytes:.0f} MB" for each in (run, script))
                work = f"A4 with {kind}, whole process, {threads} thread(s)"
                yield Race(work, "OpenCV", run.seconds, script.seconds, *sizes)


def _memory(*pictures):
    return nnrecall.train(list(pictures), engines="patches")


def _sheet(alphabet, rows=6, columns=8):
    drawings = data_set("omniglot/background_small2")
    own = drawings["images"][drawings["alphabet"] == alphabet]
    cells = np.random.default_rng(0).permutation(own)[: rows * columns] > 127
    return np.block([list(row) for row in cells.reshape(rows, columns, *cells.shape[1:])])


def _row(work, models, pictures):
    cells = []
    for share in FLIPS:
        ratios = []
        for model, clean in zip(models, pictures, strict=True):
            noisy = speckled(clean, share)
            errors = np.count_nonzero(np.asarray(model.restore([noisy])[0].image) != clean)
            ratios.append(errors / filter_errors(noisy, clean))
        cells.append(f"{np.mean(ratios):.3f} ({max(ratios):.3f})")
    return _cells(work, cells)


def _cells(work, cells):
    return {"Work": work} | {
        f"{share:.0%} flips": each for share, each in zip(FLIPS, cells, strict=True)
    }


def _misnamed(models, shown, share):
    wrong = total = 0
    for model, each in zip(models, shown, strict=True):
        objects = model.restore([speckled(each.light, share)])[0].objects
        truth, read = "".join(each.lines).replace(" ", ""), [each["label"] for each in objects]
        for kind, _, _, start, stop in SequenceMatcher(None, truth, read, False).get_opcodes():
            wrong += (kind != "equal") * sum(
                each["status"] == "match" for each in objects[start:stop]
            )
        total += len(truth)
    return wrong / total


def _outcome(work, results, right):
    right, sure = np.array(right), np.array([not each.doubt for each in results])
    shares = {"Right": right, "Right and sure": right & sure, "Sure and wrong": sure & ~right}
    return {"Work": work} | {name: f"{each.mean():.1%}" for name, each in shares.items()}
