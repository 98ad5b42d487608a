"""How well and how fast `find` does, beside OpenCV's `matchTemplate`."""

import sys
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import nnrecall
from benchmarks import data, screens
from benchmarks.accuracy import FONTS
from benchmarks.commands import NNRECALL, fastest
from benchmarks.data import CHARACTERS
from benchmarks.timing import Race, best_of, cores

THEMES = "Tango/32x32", "silk/16x16"
SCREENS = 5  # of each theme, each with other icons
SEED = 7


def accuracy():
    icon_rows = [
        ("50 icons with transparency, on any background", {}, {}),
        ("The same after JPEG at quality 75", {"quality": 75}, {}),
        ("The same at 125%, with `--scale 1:2`", {"scale": 1.25}, {"scale": "1:2"}),
        ("The same at 150%, with `--scale 1:2`", {"scale": 1.5}, {"scale": "1:2"}),
    ]
    for work, drawing, options in icon_rows:
        for theme in THEMES:
            scenes = list(icon_scenes(theme, **drawing))
            peer = "" if options else _opencv_at_its_best(scenes[:2])
            yield _row(f"{work}: {theme.partition('/')[0]}", found_in(scenes, **options), peer)
    yield _row("Ten silhouettes at any angle, with `--turn any`", found_in(trays(), turn="any"))
    yield _row("62 glyphs strewn on a page with 10% flips", found_in(noisy_pages(FONTS)))
    for name, sheets in ("HASY", hasy_sheets), ("Omniglot", omniglot_sheets):
        scenes, cut = zip(*sheets(), strict=True)
        work = f"Sheets of 50 {name} symbols, counting `unsure` (`classify`: {np.mean(cut):.1%})"
        yield _row(work, found_in(scenes, counted=("match", "unsure")))
    none = (each for theme in THEMES for each in icon_scenes(theme, 10, shown=False))
    yield _row("20 screens that hold none of the patterns", found_in(none))


def _row(work, counts, peer=""):
    things, found, false = counts
    ours = f"{found / things:.1%}" if things else "", f"{false / things:.1%}" if things else false
    return {"Work": work, "Found and sure": ours[0], "False and sure": ours[1], "OpenCV": peer}


def found_in(scenes, counted=("match",), **options):
    """Count the taught things, those found, and the finds that are sure and false."""
    counts = np.zeros(3, dtype=int)
    for patterns, labels, page, things in scenes:
        records = nnrecall.train(patterns, labels).find(page, **options)
        shown = [each for each in records if each.status in counted]
        rights = [_is_one_of(things, r.label, *r.centre, r.angle) for r in shown]
        false = sum(r.status == "match" for r, ok in zip(shown, rights, strict=True) if not ok)
        counts += sum(bool(each.label) for each in things), len({*rights} - {None}), false
    return counts


def _is_one_of(things, label, x, y, angle=0):
    for thing in things:
        near = max(abs(thing.x - x), abs(thing.y - y)) <= thing.size / 3
        if near and thing.label == label and abs((thing.angle - angle + 180) % 360 - 180) <= 3:
            return thing
    return None


def icon_scenes(theme, count=SCREENS, shown=True, seed=SEED, taught=50, **drawing):
    random, icons = np.random.default_rng(seed), screens.icons(theme)
    for _ in range(count):
        chosen = [icons[i] for i in random.permutation(len(icons))[: 2 * taught]]
        page = screens.screen(random, chosen[:taught] * shown, chosen[taught:], **drawing)
        yield chosen[:taught], range(taught), *page


def trays(seed=SEED, count=5):
    """Leaves are nearly symmetric, so these are letters of other scripts, made large and bold."""
    random, font = np.random.default_rng(seed), "DejaVuSans-Bold.ttf"
    for _ in range(count):
        characters = random.permutation(list("FGJLPQRfghjkrty2457აბგდევზთკლპჟრ"))[:20]
        shapes = [255 - data.glyph(each, font, zoom=3) for each in characters]
        yield shapes[:10], range(10), *screens.tray(random, shapes[:10], shapes[10:], count=80)


def noisy_pages(fonts, seed=SEED):
    random = np.random.default_rng(seed)
    for font in fonts:
        glyphs, order = data.glyphs(font) * np.uint8(255), random.permutation(186) % 62
        page, things = screens.sheet(random, glyphs[order], [CHARACTERS[i] for i in order], 255)
        yield glyphs, CHARACTERS, data.flipped(page[None] > 0, 0.1, random)[0], things


def _sheet(random, known, labels, asked, truths, paper):
    """Return a scene, and the share of its cells that `classify` names."""
    results = nnrecall.train(known, labels).classify(asked)
    right = np.mean([each.label for each in results] == truths.astype(str))
    return (known, labels, *screens.sheet(random, asked, truths, paper)), right


def hasy_sheets(seed=SEED, test=True):
    random, hasy = np.random.default_rng(seed), data.data_set("hasy/hasy20")
    for _ in range(6):
        known, rest = np.split(random.permutation(np.flatnonzero(~hasy["test"])), [600])
        asked = random.permutation(np.flatnonzero(hasy["test"]) if test else rest)[:50]
        parts = (hasy[key][rows] for rows in (known, asked) for key in ("images", "labels"))
        yield _sheet(random, *parts, paper=0)


def omniglot_sheets(seed=SEED, part=1):
    random, drawings = (
        np.random.default_rng(seed),
        data.data_set(f"omniglot/background_small{part}"),
    )
    for alphabet in np.unique(drawings["alphabet"]):
        rows = np.flatnonzero(drawings["alphabet"] == alphabet)
        known = rows[drawings["drawer"][rows] <= 3]
        asked = random.permutation(np.setdiff1d(rows, known))[:50]
        parts = (drawings[key][rows] for rows in (known, asked) for key in ("images", "character"))
        yield _sheet(random, *parts, paper=255)


def _opencv_at_its_best(scenes):
    """Match with masks, in colour, and choose the threshold with the truth in hand."""
    import cv2

    hits, things = [], 0
    for patterns, _, page, truth in scenes:
        things += sum(bool(each.label) for each in truth)
        peaks = []
        for label, pattern in enumerate(map(np.asarray, patterns)):
            mask = (pattern[..., 3] > 200).astype(np.uint8)
            errors = cv2.matchTemplate(page, pattern[..., :3].copy(), cv2.TM_SQDIFF, mask=mask)
            errors /= max(mask.sum(), 1)
            rows, columns = np.nonzero(
                (errors == cv2.erode(errors, np.ones((9, 9)))) & (errors < 2500)
            )
            x, y = columns + pattern.shape[1] / 2, rows + len(pattern) / 2
            peaks += zip(errors[rows, columns], x, y, [str(label)] * len(x), strict=True)
        taken = np.zeros((0, 2))
        for error, x, y, label in sorted(peaks)[:2000]:
            if not (np.abs(taken - (x, y)).max(axis=1) < 8).any():
                taken = np.vstack([taken, (x, y)])
                hits.append((error, _is_one_of(truth, label, x, y) is not None))
    right = np.array([each for _, each in sorted(hits)])
    best = np.argmax(np.cumsum(2 * right - 1)) + 1
    return f"{right[:best].sum() / things:.1%} found, {(~right[:best]).sum() / things:.1%} false"


def _opencv(page, greys):
    import cv2

    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    return [np.nonzero(cv2.matchTemplate(grey, each, cv2.TM_CCOEFF_NORMED) > 0.9) for each in greys]


def speed():
    import cv2

    np.empty(30 << 20, np.uint8)  # glibc now keeps large blocks, which doubles OpenCV's speed

    for theme in THEMES:
        ((patterns, _, page, _),) = icon_scenes(theme, 1)
        for count in 50, 1:
            model = nnrecall.train(patterns[:count], range(count))
            greys = [np.asarray(each.convert("L")) for each in patterns[:count]]
            for threads in 1, 2:
                cv2.setNumThreads(threads)
                with cores(threads):
                    ours = best_of(7, lambda model=model, page=page: model.find(page))[0]
                    peer = best_of(3, lambda greys=greys, page=page: _opencv(page, greys))[0]
                work = f"`Model.find`, {count} of {theme.partition('/')[0]}, {threads} thread(s)"
                yield Race(work, "OpenCV", ours, peer)
    with TemporaryDirectory() as home:
        Image.fromarray(page).save(screen := Path(home, "screen.png"))
        patterns[0].save(pattern := Path(home, "pattern.png"))
        script = [sys.executable, Path(__file__).with_name("opencv_script.py"), screen, pattern]
        ours, peer = fastest(15, [NNRECALL, "find", screen, "--pattern", pattern], script)
    yield Race("`find --pattern`, a whole process", "OpenCV script", ours.seconds, peer.seconds)


def scaling():
    for size in (1920, 1080), (3840, 2160):
        for taught in 50, 500:
            count = size[0] * size[1] // 10_368  # 200 icons at full HD
            drawing = {"taught": taught, "size": size}
            patterns, labels, page, _ = _crowded(count, **drawing)
            model = nnrecall.train(patterns, labels)
            seconds = best_of(4, lambda model=model, page=page: model.find(page))[0]
            tracemalloc.start()
            model.find(page)
            megabytes = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            figures = {"Time": f"{seconds * 1000:.0f} ms", "Memory": f"{megabytes:.0f} MB"}
            yield {"Screen": f"{size[0]} x {size[1]}", "Patterns": taught} | figures


def _crowded(count, taught, size):
    random, icons = np.random.default_rng(SEED), screens.icons("silk/16x16")
    icons = [icons[i] for i in random.permutation(len(icons))]
    page = screens.screen(random, icons[:taught], icons[taught : 2 * taught], count, size=size)
    return icons[:taught], range(taught), *page
