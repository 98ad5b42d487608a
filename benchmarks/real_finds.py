"""`find` on a browser's screenshots, and on pictures from cameras and scanners."""

import json
from functools import cache, partial
from itertools import product

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import outside
from benchmarks.timing import Race, best_of, cores

MARGIN = 3  # pixels around a control, as a user would cut it
ACCEPTED = 0.8  # the correlation that is commonly taken for a match
SCREENS = {
    "Moved by a fraction of a pixel": [("base", x) for x in "dx10 dx25 dx50 dx75 subpx".split()],
    "Other hinting": [("base", "otheraa"), ("base", "otheraa_subpx")],
    "Moved at 125% and 150%": [("s125", "s125_moved"), ("s150", "s150_moved")],
    "Cut at 100%, sought at 125% to 200%": [("base", x) for x in ("s125", "s150", "s200")],
    "Under a cursor or a tooltip": [("base", "cursor"), ("base", "tip")],
    "Look-alikes": [("base", f"{x}absent") for x in ("", "s125_", "s150_", "s200_")],
    "Disabled, recoloured or behind a dialog": [("menu", "menu_off"), ("menu", "menu_modal")],
}


def screens():
    for work, shots in SCREENS.items():
        alone, together = (
            np.hstack([statuses(*each, one_model)[0] for each in shots]) for one_model in (0, 1)
        )
        theirs = np.array([score for each in shots for score in _correlations(*each)])
        yield {
            "Controls": work,
            "Count": len(alone),
            "Sure": f"{np.mean(alone == 'match'):.0%}",
            "Reported": f"{np.mean(alone != ''):.0%}",
            "Sure, with all in one model": f"{np.mean(together == 'match'):.0%}",
            "Sure elsewhere": sum(statuses(*each, True)[1].count("match") for each in shots),
            "OpenCV accepts": f"{np.mean(theirs >= ACCEPTED):.0%}",
        }


def _correlations(source, shot):
    """Yield the best correlation of each control around its place. OpenCV is told the scale."""
    import cv2

    folder = outside("data/screens")
    boxes = json.loads((folder / "boxes.json").read_text())
    page, picture = (Image.open(folder / f"{x}.png").convert("RGB") for x in (source, shot))
    for name, place in (boxes[shot].get("controls") or boxes[shot]["look_alikes"]).items():
        cut, zoom = _cut(page, boxes[source]["controls"][name], MARGIN), picture.width / page.width
        cut = cut.resize([round(side * zoom) for side in cut.size], Image.Resampling.BICUBIC)
        around = _cut(picture, place, max(cut.size))
        yield cv2.matchTemplate(np.asarray(around), np.asarray(cut), cv2.TM_CCOEFF_NORMED).max()


def _cut(picture, box, margin):
    x, y, width, height = box
    return picture.crop((x - margin, y - margin, x + width + margin, y + height + margin))


def statuses(source, shot, one_model, folder=None):
    """Return the status at each control's place, or "", and those of the records elsewhere."""
    folder = folder or outside("data/screens")
    boxes = json.loads((folder / "boxes.json").read_text())
    page, picture = (Image.open(folder / f"{x}.png").convert("RGB") for x in (source, shot))
    options = {} if page.width == picture.width else {"scale": "1:2"}
    cuts = {name: _cut(page, box, MARGIN) for name, box in boxes[source]["controls"].items()}
    groups = [list(cuts)] if one_model else [[name] for name in cuts]
    models = (nnrecall.train([cuts[name] for name in names], names) for names in groups)
    records = [each for model in models for each in model.find(picture, **options)]
    found = []
    for name, (x, y, w, h) in (boxes[shot].get("controls") or boxes[shot]["look_alikes"]).items():
        there = [r for r in records if 0 < r.centre[0] - x < w and 0 < r.centre[1] - y < h]
        found.append(min((r.status for r in there if name in r.labels), default=""))
        records = [r for r in records if not (r in there and name in r.labels)]
    return np.array(found), [each.status for each in records]


@cache
def _rows():
    folder = outside("data/scenes")
    rows = json.loads((folder / "truth.json").read_text())
    return [
        x | {key: np.asarray(Image.open(folder / x[key])) for key in ("scene", "pattern")}
        for x in rows
    ]


def scenes(with_peer=True):
    for row in _rows():
        records = nnrecall.find(
            [row["scene"]], [row["pattern"]], scale=row["scale"], turn=row["turn"]
        )

        def near(places, found, row=row):
            centres = np.reshape(found, (-1, 2))
            apart = np.reshape(places, (-1, 1, 2)) - centres
            return np.linalg.norm(apart, axis=2) <= row["tolerance"]

        sure = [each.centre for each in records if each.status == "match"]
        peaks = (
            _opencv(*(row[x] for x in ("scene", "pattern", "scale", "turn"))) if with_peer else []
        )
        theirs = [centre for score, *centre in peaks if score >= ACCEPTED]
        yield {
            "Scene": row["name"],
            "Objects": len(row["centres"]),
            "Sure": near(row["centres"], sure).any(axis=1).sum(),
            "Reported": near(row["centres"], [x.centre for x in records]).any(axis=1).sum(),
            "False and sure": (~near(row["centres"] + row["ignore"], sure).any(axis=0)).sum(),
            "OpenCV: found": near(row["centres"], theirs).any(axis=1).sum(),
            "OpenCV: false": (~near(row["centres"] + row["ignore"], theirs).any(axis=0)).sum(),
        }


def speed():
    """Beside OpenCV's correlation over the same poses, on a pyramid, with one thread each."""
    import cv2

    cv2.setNumThreads(1)
    for row in (row for row in _rows() if (row["scale"] or row["turn"]) and row["centres"]):
        model, poses = (
            nnrecall.train([row["pattern"]], ["part"]),
            {x: row[x] for x in ("scale", "turn")},
        )
        with cores(1):
            ours = best_of(12, partial(model.find, [row["scene"]], **poses))[0]
        peer = best_of(3, partial(_opencv, row["scene"], row["pattern"], **poses))[0]
        yield Race(f"`Model.find` on {row['name']}", "OpenCV", ours, peer)


def _opencv(scene, pattern, scale, turn):
    """Search where the pattern is 16 to 32 pixels wide, and refine each peak at each level."""
    import cv2

    scene, pattern = (
        x if x.ndim == 2 else cv2.cvtColor(x, cv2.COLOR_RGB2GRAY) for x in (scene, pattern)
    )
    least, most = map(float, (scale or "1:1").split(":"))
    top = max(int(np.log2(least * np.sqrt(pattern.size) / 16)), 0)
    levels = [scene]
    for _ in range(top):
        levels.append(cv2.pyrDown(levels[-1]))

    def scores(picture, level, zoom, angle):
        small = cv2.resize(
            pattern, None, fx=zoom / 2**level, fy=zoom / 2**level, interpolation=cv2.INTER_AREA
        )
        matrix = cv2.getRotationMatrix2D(np.divide(small.shape[::-1], 2), angle, 1)
        small = cv2.warpAffine(small, matrix, small.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.matchTemplate(picture, small, cv2.TM_CCOEFF_NORMED), small.shape

    step = 2.2 * 2**top / max(pattern.shape)  # which moves the rim as far as one of our own steps
    zooms = np.geomspace(
        least, most, int(np.log(most / least) / (step / least)) + 1 + (most > least)
    )
    angles = np.arange(0, 360, np.degrees(step)) if turn else [0]
    peaks = []
    for zoom, angle in product(zooms, angles):
        found, shape = scores(levels[top], top, zoom, angle)
        y, x = np.nonzero((found > 0.6) & (found == cv2.dilate(found, np.ones((5, 5)))))
        peaks += [
            (found[b, a], a + shape[1] / 2, b + shape[0] / 2, zoom, angle)
            for a, b in zip(x, y, strict=True)
        ]
    kept = []
    for peak in sorted(peaks, reverse=True):
        if all(np.hypot(peak[1] - x, peak[2] - y) > 8 for _, x, y, *_ in kept):
            kept.append(peak)
    refined = []
    for score, x, y, zoom, angle in kept:
        for level in reversed(range(top)):
            size = np.int32(np.multiply(pattern.shape[::-1], 1.1 * zoom / 2**level) + 6)
            around, tried = cv2.getRectSubPix(levels[level], size.tolist(), (2 * x, 2 * y)), []
            for nudge in np.multiply((-1, 0, 1), step / 2 ** (top - level)):
                pose = zoom + nudge * (most > least), angle + np.degrees(nudge) * bool(turn)
                found, shape = scores(around, level, *pose)
                _, best, _, corner = cv2.minMaxLoc(found)
                tried.append((best, *((2 * x, 2 * y) + (shape[::-1] - size) / 2 + corner), *pose))
            score, x, y, zoom, angle = max(tried)
        refined.append((score, x, y))
    return refined
