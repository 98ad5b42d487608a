"""Engine options. Each is one dataclass field; flags, help and saved settings derive from it."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import Field, field, fields
from typing import Any

from nnrecall.errors import NnrecallError

MOST_STEPS = 10**12  # times the samples, it still fits 64 bits

type Check = Callable[[Any], Any]
"""Turns a value, or its text from the command line, into the option's own type, or raises."""


def option[T](default: T, help: str, check: Check | None = None) -> T:
    """Declare an option. A field without help, such as `initial_weights`, has no flag."""
    return field(default=default, metadata={"help": help, "check": check})


def declared_options(engine: Any) -> list[Field[Any]]:
    """Return the fields of an engine, or of its class, that have a flag and are saved."""
    return [each for each in fields(engine) if "help" in each.metadata]


def checked(declared: Field[Any], value: Any) -> Any:
    """Return `value` in the type that the option declares."""
    check = declared.metadata.get("check")
    try:
        if check is not None:
            return check(value)
        default: Any = declared.default
        return value if default is None else type(default)(value)
    except (TypeError, ValueError, OverflowError) as error:
        wanted = error if isinstance(error, NnrecallError) else "a number of the right kind"
        raise NnrecallError(f"{declared.name} must be {wanted}, not {value!r}") from None


def one_of(*choices: str) -> Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise NnrecallError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return value

    return check


def whole_number(least: int, most: float = MOST_STEPS) -> Check:
    def check(value: Any) -> int:
        is_whole = hasattr(value, "__index__") or re.fullmatch(r"\d+", str(value))
        if not is_whole or int(value) < least:
            raise NnrecallError(f"a whole number of {least} or more")
        if int(value) > most:
            raise NnrecallError(f"at most {most:,}")
        return int(value)

    return check


def number(above: float, below: float = math.inf) -> Check:
    def check(value: Any) -> float:
        if not above < float(value) < below:
            upper = f" and below {below:g}" if below < math.inf else ""
            raise NnrecallError(f"a number above {above:g}{upper}")
        return float(value)

    return check


def zero_or_more(value: Any) -> float:
    if not 0 <= float(value) < math.inf:
        raise NnrecallError("a number of 0 or more")
    return float(value)


def sizes(value: Any) -> tuple[int, ...]:
    """Read 64, (64, 32), "64,32" or "10x10" as a tuple of sizes."""
    if isinstance(value, str):
        parts = [int(part) if part.strip().isdecimal() else 0 for part in re.split("[,xX]", value)]
    else:
        parts = [operator.index(part) for part in (value if hasattr(value, "__len__") else [value])]
    if any(part < 1 for part in parts):
        raise NnrecallError("whole numbers of 1 or more, such as 64,32 or 10x10")
    return tuple(parts)


def optional(check: Check) -> Check:
    """Also accept None, or "auto", which leave the choice to the engine."""
    return lambda value: None if value is None or str(value) == "auto" else check(value)


def yes_or_no(value: Any) -> bool:
    answers = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    if str(value).lower() not in answers:
        raise NnrecallError("yes or no")
    return answers[str(value).lower()]


def epochs_option() -> int | None:
    help = "Most passes over the samples; by default more for a small set."
    return option(None, help, optional(whole_number(1)))


def seed_option() -> int:
    return option(0, "Seed of every random choice.", whole_number(0, math.inf))


def order_option(things: str) -> str:
    return option("random", f"Order of {things}: random or index.", one_of("random", "index"))
