"""Settings that the command line and the Python API take in the same forms."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from nnrecall.errors import NnrecallError

MATCHES = ("auto", "pixels", "aligned", "strokes")
LABEL_SOURCES = ("auto", "name", "folder", "none")
MAX_PATTERN_BITS = 1 << 33  # examples times the pixels of the frame: 1 GB
MAX_SIDE = 4096
MAX_SCALE = 10
SCAN = "scan"  # the restorer that needs no model
DEFAULT_ENGINES = ("hopfield", "hamming")


def check_choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise NnrecallError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def listed(value: Any) -> list[Any]:
    """Return the items of a sequence, or a lone value as the only one."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def parse_threshold(value: int | str | None) -> int | None:
    """Return the level below which a pixel is dark, or None to find it for each picture."""
    if value in (None, "auto"):
        return None
    if not re.fullmatch(r"[0-9]{1,3}", str(value)) or int(str(value)) > 255:
        raise NnrecallError(f"threshold must be auto or a level from 0 to 255, not {value!r}")
    return int(str(value))


def parse_numbers(name: str, form: str, value: Any, least: float = -math.inf) -> tuple[int, ...]:
    """Return whole numbers given as a sequence or as text in a form such as WxH or DX,DY."""
    count = 1 + form.count(",") + form.count("x")
    try:
        numbers = tuple(map(int, re.split("[,xX×]", value) if isinstance(value, str) else value))
    except TypeError, ValueError:
        numbers = ()
    if len(numbers) != count or min(numbers) < least:
        bound = f" of {least} or more" if least > -math.inf else ""
        raise NnrecallError(f"{name} must be {form}, in whole numbers{bound}, not {value!r}")
    return numbers


def parse_share(name: str, value: float | str) -> float:
    """Return a share from 0 to 1, given as such or as a percentage like 30%."""
    text = str(value).strip()
    share = _number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise NnrecallError(f"{name} must be from 0 to 1, or from 0% to 100%, not {value!r}")
    return share


def parse_limit(value: float | str | None) -> tuple[float, float]:
    """Return the greatest distance allowed: in bits, and as a share of the bits compared."""
    if value is None:
        return math.inf, math.inf
    if str(value).endswith("%"):
        return math.inf, parse_share("max-distance", value)
    if not _number(str(value)) >= 0:
        raise NnrecallError(f"max-distance must be a number of bits or a percentage, not {value!r}")
    return float(value), math.inf


def parse_scales(value: Any) -> tuple[float, float]:
    """Return the least and the greatest scale, given as MIN:MAX, as a pair, or as one for both."""
    parts = value.split(":") if isinstance(value, str) else listed(1 if value is None else value)
    scales = [_number(str(each)) for each in parts]
    if len(scales) not in (1, 2) or not 1 / MAX_SCALE <= scales[0] <= scales[-1] <= MAX_SCALE:
        bounds = f"from {1 / MAX_SCALE} to {MAX_SCALE}"
        raise NnrecallError(f"scale must be MIN:MAX, {bounds}, such as 1:2, not {value!r}")
    return scales[0], scales[-1]


def parse_turn(value: Any) -> float:
    degrees = 180 if value == "any" else _number(str(value or 0))
    if not 0 <= degrees <= 360:
        raise NnrecallError(f"turn must be any, or degrees from 0 to 180, not {value!r}")
    return min(degrees, 180)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def parse_top(top: Any) -> int | None:
    if top is not None and not (hasattr(top, "__index__") and top >= 1):
        raise NnrecallError(f"top must be a whole number of 1 or more, not {top!r}")
    return top and int(top)
