"""Bringing the content of an older model file up to today's format."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array
from nnrecall.model.shape_index import SHARP


def migrated(saved: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """What a later format adds is left out here, and is then learned from the examples."""
    saved = _from_version_1(saved, arrays) if saved["version"] == 1 else saved
    return _from_version_2(saved) if saved["version"] <= 2 else saved


def _from_version_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Descriptors were weighed otherwise. Without limits, a model weighs its views anew."""
    on_strokes = any("strokes" in each["networks"] for each in saved["engines"])
    views = {
        "strokes": SHARP,
        "views": {},
        "slack": 1,
        "networks_see_views": not on_strokes,
        "trial": None,
    }
    return saved | views | {"limits": None}


def _from_version_1(saved: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """No colours were kept. An engine had one network: on strokes, if the frame allowed."""
    match, units = saved["settings"]["match"], arrays["shapes"].max(axis=0).prod()
    features = "strokes" if match == "strokes" or (match == "auto" and units >= 64) else "pixels"
    engines = [
        each | {"networks": {features: each["state"]} if each["state"] else {}}
        for each in saved["engines"]
    ]
    arrays["colour_shapes"], arrays["colours"] = 0 * arrays["shapes"], np.zeros(0, dtype=np.uint8)
    return saved | {
        "settings": saved["settings"]
        | {"grey": False, "turn": 0, "mirror": False, "grouped": False},
        "engines": engines,
    }
