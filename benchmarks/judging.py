"""The judge: on pairs cut from real screenshots, and through `classify` on drawn boards."""

import json

import numpy as np
from PIL import Image

import nnrecall
from benchmarks.data import outside
from benchmarks.drawn_boards import damaged, layout, photographed
from nnrecall.image.observation import Making
from nnrecall.image.pose import Pose
from nnrecall.image.templates import Template
from nnrecall.match.judge import light
from nnrecall.match.judge.net import MARGIN
from nnrecall.match.judge.overlay import Overlay
from nnrecall.match.judge.registration import aligned

ROOM = 3  # pixels around a control, as a user would cut it
COPIES = dict.fromkeys(
    ["moved", "dx10", "dx25", "dx50", "dx75", "subpx", "otheraa", "otheraa_subpx"], 1
)
COPIES |= {"s125": 1.25, "s125_moved": 1.25, "s150": 1.5, "s150_moved": 1.5, "s200": 2}
LOOK_ALIKES = {"absent": 1, "s125_absent": 1.25, "s150_absent": 1.5, "s200_absent": 2}


def pairs():
    for work, shots in ("True copies", COPIES), ("Look-alikes", LOOK_ALIKES):
        passed = [passes for _, passes in screen_pairs(shots)]
        yield {"Controls on a web page": work, "Pairs": len(passed), "Passed": sum(passed)}


def screen_pairs(shots):
    """Yield whether each control of the plain screenshot passes at its place in each other one."""
    folder = outside("data/screens")
    boxes = json.loads((folder / "boxes.json").read_text())
    base = np.asarray(Image.open(folder / "base.png").convert("RGB"))
    for shot, scale in shots.items():
        picture = np.asarray(Image.open(folder / f"{shot}.png").convert("RGB"))
        making = Making.of(picture)
        for name, there in (boxes[shot].get("controls") or boxes[shot]["look_alikes"]).items():
            x, y, width, height = boxes["base"]["controls"][name]
            left, top = round(x) - ROOM, round(y) - ROOM
            example = base[top : round(y + height) + ROOM, left : round(x + width) + ROOM]
            pose = Pose.upright(np.add(there[:2], np.multiply(scale, (left - x, top - y))), scale)
            template = Template.of(example).padded(MARGIN)
            stack = Template.stack([template], template.shape)
            overlay = Overlay(stack, picture, aligned(stack, picture, pose[None])[0])
            recoloured = light.change(overlay, np.array([False]), making)[0] > 1
            yield f"{shot} {name}", overlay.odds()[1].max() <= 0 and not recoloured


def boards(count=40, first=100):
    sound, sure, boxed, false = [], [], [], 0
    for seed in range(first, first + count):
        copper = layout(seed)
        faulty, places = damaged(copper, 3 + seed % 10, seed)
        model = nnrecall.train([photographed(copper, 3 * seed)], ["good"])
        good, bad = model.classify(
            [photographed(copper, 3 * seed + 1), photographed(faulty, 3 * seed + 2)]
        )
        sound.append(good.status == "match")
        sure.append(bad.status == "match")
        boxes = np.reshape(bad.differences, (-1, 1, 4))
        hits = (np.abs(boxes[..., :2] + boxes[..., 2:] / 2 - places) <= boxes[..., 2:] / 2 + 8).all(
            axis=2
        )
        boxed += hits.any(axis=0).tolist()
        false += np.count_nonzero(~hits.any(axis=1))
    yield {
        "Boards": count,
        "Sound and sure": f"{np.mean(sound):.0%}",
        "Faulty and sure": sum(sure),
        "Defects boxed": f"{np.mean(boxed):.1%} of {len(boxed)}",
        "False boxes a board": f"{false / count:.2f}",
    }
