"""The forms of a font: glyphs with their place in a line, gathered from a model's examples."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array
from nnrecall.errors import NnrecallError
from nnrecall.image.coverage import SOLID, ink_layers
from nnrecall.image.paper import surrounds
from nnrecall.model.examples import Example
from nnrecall.text.guide import capital_height, guide, unlike_guide
from nnrecall.text.spacing import DEEPEST, USUAL_GAP

SAME_ZOOM = 0.1  # the share by which two strips' heights may differ
MARK_STROKE = 0.7  # a mark measures thinner than a letter of the same pen
THINNER, THICKER = 0.78, 1.22  # within these, marks have the zoom of the main strip


class Metrics(NamedTuple):
    """How a glyph sits in its line: what `Example.metrics` holds."""

    unit: float
    """The height of a capital, in pixels."""
    baseline: float
    """Its row in the glyph's picture."""
    left: float = -DEEPEST / 2
    """The room that the glyph claims on this side of its box, in units."""
    right: float = -DEEPEST / 2
    gap: float = USUAL_GAP
    """The usual distance between glyphs in its strip, in units."""
    rough: float = 0.0
    """1 if its edges are a guess: it touched a neighbour there, or was taught at another zoom."""


class Form(NamedTuple):
    """One way of writing a character."""

    label: str
    ink: Array
    metrics: Metrics
    example: int = -1


def taught_forms(examples: Sequence[Example]) -> list[Form]:
    """Return a model's examples as forms, all measured against its fullest strip."""
    strips: dict[object, list[Form]] = defaultdict(list)
    loose: list[Form] = []
    for number, example in enumerate(examples):
        grey: Array = np.uint8(255) * example.pattern if example.tones is None else example.tones
        if example.metrics:
            metrics = Metrics(*example.metrics)
            strips[example.name, metrics.unit].append(Form(example.label, ~grey, metrics, number))
        else:
            loose.append(Form(example.label, grey, Metrics(0, 0), number))
    for form in _inked(loose):
        strips[len(form.ink)].append(form)
    if not strips:
        raise NnrecallError("the model holds no glyphs; teach it with train STRIP --text TEXT")
    main, *others = sorted(map(_placed, strips.values()), key=len, reverse=True)
    return main + [form for strip in others for form in _in_step(strip, main)]


def _inked(pictures: list[Form]) -> list[Form]:
    """Turn grey into ink. A tight crop does not show its paper, but its label does."""
    guesses = [(each, [*ink_layers(each.ink)]) for each in pictures]
    forms = [each._replace(ink=inks[0]) for each, inks in guesses if inks]
    if all(surrounds(each.ink[None] < SOLID)[0] for each in forms):
        return forms
    ways = [
        [
            each._replace(ink=min(inks, key=lambda ink: sign * _likeness(ink, each.ink)))
            for each, inks in guesses
            if inks
        ]
        for sign in (1, -1)
    ]
    return min(
        forms, *ways, key=lambda way: sum(unlike_guide(each.label, each.ink) for each in way)
    )


def _likeness(one: Array, other: Array) -> float:
    return float(((one - one.mean()) * other).sum())


def _placed(strip: list[Form]) -> list[Form]:
    """Give pictures that came without a line the height and baseline usual for their labels."""
    if strip[0].metrics.unit:
        return strip
    guides = [guide(form.label) for form in strip]
    tops, bottoms = np.array([_extent(form) for form in strip]).T
    unit = capital_height([form.label for form in strip], bottoms - tops)
    widths = np.array([(form.ink >= SOLID).any(axis=0).sum() for form in strip]) / unit
    digits = np.array([form.label.isdigit() for form in strip])
    # Most fonts give all digits one width, so that a 1 has room to spare.
    rooms = digits * (widths[digits].max(initial=0) - widths) / 4 - DEEPEST / 2
    return [
        form._replace(metrics=Metrics(unit, bottom + each.bottom * unit, room, room))
        for form, each, bottom, room in zip(strip, guides, bottoms, rooms, strict=True)
    ]


def _in_step(strip: list[Form], main: list[Form]) -> list[Form]:
    """Rescale an added strip by what the main one knows: a lone point has no size of its own."""
    known = {form.label: form for form in main}
    tall = [form for form in strip if guide(form.label).height > 0.5]
    units = [
        np.ptp(_extent(form)) / np.ptp(_extent(twin)) * twin.metrics.unit
        for form in tall or strip
        if (twin := known.get(form.label))
    ]
    if units:
        unit = float(np.median(units))
    else:
        unit = tall[0].metrics.unit if tall else _unit_of_marks(strip, main)
    zoomed = abs(unit / main[0].metrics.unit - 1) > SAME_ZOOM
    in_step = []
    for form in strip:
        # A few glyphs show neither spacing nor baseline, so they take those of their twins.
        like = known.get(form.label, form) if len(strip) < 4 else form
        above = (like.metrics.baseline - _extent(like)[1]) / like.metrics.unit
        metrics = like.metrics._replace(unit=unit, baseline=_extent(form)[1] + above * unit)
        in_step.append(form._replace(metrics=metrics._replace(rough=form.metrics.rough or zoomed)))
    return in_step


def _unit_of_marks(strip: list[Form], main: list[Form]) -> float:
    """Take marks to have the zoom of the main strip, unless they are too thick or thin for it."""
    zoom = float(np.median([*map(_stroke, strip)]) / np.median([*map(_stroke, main)])) / MARK_STROKE
    return main[0].metrics.unit * (1.0 if THINNER < zoom < THICKER else zoom)


def _stroke(form: Form) -> float:
    """Return twice the area over the outline: a stroke's thickness, or 0.7 of that for a mark."""
    ink = np.pad(form.ink.astype(np.float32), 1)
    return float(2 * ink.sum() / np.hypot(np.diff(ink)[1:], np.diff(ink.T).T[:, 1:]).sum())


def _extent(form: Form) -> tuple[int, int]:
    rows = np.flatnonzero((form.ink >= SOLID).any(axis=1))
    return int(rows[0]), int(rows[-1]) + 1
