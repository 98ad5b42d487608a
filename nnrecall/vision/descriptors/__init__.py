"""Ways to describe a picture besides its strokes. Each module here is one, and is found by name.

It has `PHOTOGRAPHS`, the kind that it is for; `ANY_POSE`, whether turns and mirroring leave it as
it is; `describe(pictures)`, which turns ink density or grey levels into rows of numbers; and
`lone_weight(pictures)`, what it should count for where examples are too few to show that.
"""

import pkgutil
from importlib import import_module
from types import ModuleType


def names() -> list[str]:
    return sorted(each.name for each in pkgutil.iter_modules(__path__))


def descriptor(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
