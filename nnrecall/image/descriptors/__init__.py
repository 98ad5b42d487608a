"""Ways to describe a picture besides its strokes. Each module here is one, and is found by name.

It has `OF_INK`, whether it takes the density of the ink or else the greys of the `squared` picture;
`ANY_POSE`, whether turns and mirroring leave it as it is; `describe(pictures)`, which gives rows of
numbers; `MIXED_UNITS`, whether those must be brought to one scale; and
`prior(solid, shaded)`, its weight where examples are too few to show that. Those two
say, from 0 to 1, how far the examples are silhouettes, and how far they have continuous tones.
Under 0, it is not worth a trial.
"""

import pkgutil
from importlib import import_module
from types import ModuleType


def names() -> list[str]:
    return sorted(each.name for each in pkgutil.iter_modules(__path__))


def descriptor(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
