"""Bringing the content of an older model file up to today's format."""

from typing import Any

import numpy as np

from nnrecall.arrays import Array


def migrated(saved: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """What a later format adds is left out here, and is then learned from the examples."""
    return _from_version_1(saved, arrays) if saved["version"] == 1 else saved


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
        "limits": None,
        "descriptors": {},
    }
