"""`find` on a browser's screenshots, and on pictures from cameras and scanners."""

import json
from functools import cache

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import outside
from benchmarks.timing import Race, best_of, cores

MARGIN = 3  # pixels around a control, as a user would cut it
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
        yield {
            "Controls": work,
            "Count": len(alone),
            "Sure": f"{np.mean(alone == 'match'):.0%}",
            "Reported": f"{np.mean(alone != ''):.0%}",
            "Sure, with all in one model": f"{np.mean(together == 'match'):.0%}",
            "Sure elsewhere": sum(statuses(*each, True)[1].count("match") for each in shots),
        }


def statuses(source, shot, one_model, folder=None):
    """Return the status at each control's place, or "", and those of the records elsewhere."""
    folder = folder or outside("data/screens")
    boxes = json.loads((folder / "boxes.json").read_text())
    page, picture = (Image.open(folder / f"{x}.png").convert("RGB") for x in (source, shot))
    options = {} if page.width == picture.width else {"scale": "1:2"}
    cuts = {
        name: page.crop((x - MARGIN, y - MARGIN, x + w + MARGIN, y + h + MARGIN))
        for name, (x, y, w, h) in boxes[source]["controls"].items()
    }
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


def scenes():
    for row in _rows():
        records = nnrecall.find(
            [row["scene"]], [row["pattern"]], scale=row["scale"], turn=row["turn"]
        )

        def near(places, found, row=row):
            centres = np.reshape([each.centre for each in found], (-1, 2))
            apart = np.reshape(places, (-1, 1, 2)) - centres
            return np.linalg.norm(apart, axis=2) <= row["tolerance"]

        sure = [each for each in records if each.status == "match"]
        yield {
            "Scene": row["name"],
            "Objects": len(row["centres"]),
            "Sure": near(row["centres"], sure).any(axis=1).sum(),
            "Reported": near(row["centres"], records).any(axis=1).sum(),
            "False and sure": (~near(row["centres"] + row["ignore"], sure).any(axis=0)).sum(),
            "Other doubts": (~near(row["centres"] + row["ignore"], records).any(axis=0)).sum(),
        }
