"""`read` on the cells of tables that a browser has drawn, taught from a strip on the same page."""

import json

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import outside

MARGIN = 5  # pixels around a strip


def accuracy():
    folder = outside("data/screens")
    shots = [name for name in json.loads((folder / "boxes.json").read_text()) if name[:2] == "r_"]
    for kind in "number", "words":
        pairs = [pair for shot in shots for pair in readings(folder, shot, kind)]
        right = np.array([each.text == text for text, each in pairs])
        sure = np.array([each.status == "match" for _, each in pairs])
        yield {
            "Cells": kind,
            "Count": len(pairs),
            "Right": f"{right.mean():.1%}",
            "Right and sure": f"{(right & sure).mean():.1%}",
            "Sure and wrong": (sure & ~right).sum(),
        }


def readings(folder, shot, kind):
    """Return each cell's text, and its reading."""
    page = Image.open(folder / f"{shot}.png").convert("RGB")
    texts = json.loads((folder / "boxes.json").read_text())[shot]["texts"]

    def cut(x, y, width, height, margin):
        return page.crop((x - margin, y - margin, x + width + margin, y + height + margin))

    _, strip, box = texts[kind == "words"]
    model = nnrecall.train([cut(*box, MARGIN)], text=strip)
    cells = [(text, cut(*box, -2)) for each, text, box in texts if each == kind]
    return list(zip((text for text, _ in cells), model.read([x for _, x in cells]), strict=True))
