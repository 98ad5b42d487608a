"""The steps of the networks, as lines that a student can check by hand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nnrecall.arrays import Mask
from nnrecall.engines.hamming import Hamming, run_network
from nnrecall.io.grids import format_grid
from nnrecall.recognition.candidates import Match
from nnrecall.vision.frames import Shape

if TYPE_CHECKING:
    from nnrecall.api.model import Model
    from nnrecall.api.restore import Restoration

MOST_CLASSES = 12  # of more, only the most similar are printed
EVERY_STEP_UNTIL = 40  # later steps are printed when a unit dies
MOST_PIXELS = 64 * 64


def classification_trace(model: Model, match: Match) -> Iterator[str]:
    classes = model.examples.classes
    if not match.plain or match.view is None:
        ranking = ", ".join(classes[rank.target] for rank in match.ranking[:MOST_CLASSES])
        by = match.by if match.details is None else "the trained network"
        yield f"ranked by {by}, not by Maxnet: {ranking}" if ranking else "nothing fits"
        return
    net = model.classifier("hamming")
    assert isinstance(net, Hamming)
    similarities = net.similarities(match.view[None])[0]
    shown = np.sort(np.argsort(-similarities, kind="stable")[:MOST_CLASSES])
    yield f"classes: {_listed(classes[i] for i in shown)} (ε = 1/{len(classes)})"
    alive, line = np.intp(0), ""
    for step, layers in enumerate(run_network(similarities)):
        died, alive = alive != np.count_nonzero(layers.activity), np.count_nonzero(layers.activity)
        if line and step <= EVERY_STEP_UNTIL + 1:
            yield line
        line = (
            f"step {step}: a = {_listed(f'{a:.6g}' for a in layers.activity[shown])}; "
            f"Σ0..Σ3 = {_listed(layers.counters, ' ')}; X = {_listed(layers.latch[shown] * 1, ' ')}"
        )
        if step > EVERY_STEP_UNTIL and died:
            yield line
            line = ""
    if line:
        yield line
    yield f"winners: {_listed(classes[i] for i in np.flatnonzero(layers.winners))}"


def restoration_trace(
    frame: Shape, match: Match, result: Restoration, steps: list[tuple[Mask, float]]
) -> Iterator[str]:
    if not steps and result.status == "tie":
        yield f"the picture is equally near to {_listed(result.labels)}: the net did not run"
    elif not steps:
        yield f"matched by {match.by}: the net did not run" if match.by else "nothing fits"
    for step, (state, energy) in enumerate(steps):
        changed = f", {np.count_nonzero(state != steps[step - 1][0])} units changed" if step else ""
        yield f"step {step}: energy {energy + 0.0:.6g}{changed}"
        if state.size <= MOST_PIXELS:
            yield from format_grid(state.reshape(frame)).splitlines()


def _listed(items: Iterable[Any], separator: str = ", ") -> str:
    return separator.join(map(str, items))
