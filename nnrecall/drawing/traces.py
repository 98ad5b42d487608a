"""The steps of the networks, as lines that a student can check by hand."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nnrecall.arrays import Array, Mask, Shape
from nnrecall.engines.hamming import run_network
from nnrecall.engines.nearest import PatternIndex
from nnrecall.engines.training import spelled
from nnrecall.match.batch import Pictures
from nnrecall.match.recogniser import MATCHING, Answer
from nnrecall.model.trained import TrainedModel

MOST_CLASSES = 12  # of more, only the most similar are printed
EVERY_STEP_UNTIL = 40  # later steps are printed when a unit dies
MOST_PIXELS = 64 * 64


def classification_trace(
    model: TrainedModel, pictures: Pictures, answers: Sequence[Answer], row: int
) -> Iterator[str]:
    answer, index, classes = answers[row], model.index, model.examples.classes
    ranking = _listed(classes[each.target] for each in answer.ranking.candidates[:MOST_CLASSES])
    if answer.author is None:
        yield "nothing fits"
    elif answer.author == MATCHING:
        yield f"ranked by {answer.match.by}, not by Maxnet: {ranking}"
    elif answer.run:
        yield from restoration_trace(model, answer)
    elif not model.engine(answer.author).finds_nearest:
        yield f"ranked by the trained network, not by Maxnet: {ranking}"
    else:
        view = pictures.views(index, [each.match for each in answers], [row])
        unknown = 0 if view.known is None else np.count_nonzero(~view.known)
        window = ~np.uint64(0) if view.window is None else view.window
        seen = PatternIndex(index.pixels.patterns & window, index.targets)
        distances = seen.group_distances(view.pixels & window)[0]
        yield from _maxnet(index.units - distances - unknown / 2, classes)


def _maxnet(similarities: Array, classes: list[str]) -> Iterator[str]:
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


def restoration_trace(model: TrainedModel, answer: Answer) -> Iterator[str]:
    if answer.author is None:
        yield "nothing fits"
    elif answer.run and hasattr(net := model.network(answer.author, "pixels"), "trajectory"):
        cue = answer.run.cue
        yield from _sweeps(net, cue.samples(model.index), cue.known, model.index.frame)
    elif answer.author != MATCHING:
        yield f"{answer.author} has no steps to show"
    elif answer.ranking.winners > 1:
        tied = _listed(model.examples.classes[target] for target in answer.ranking.targets)
        yield f"the picture is equally near to {tied}: no net may break the tie"
    else:
        yield f"matched by {answer.match.by}: the net did not run"


def row_trace(network: Any, row: Array, classes: list[str]) -> Iterator[str]:
    """Show how a network answers one row of a table."""
    if hasattr(network, "trajectory"):
        yield from _sweeps(network, row[None], None, None)
    elif network.finds_nearest:
        yield from _maxnet(network.similarities(row[None])[0], classes)
    elif classes:
        scores = zip(classes[:MOST_CLASSES], network.class_scores(row[None])[0], strict=False)
        yield f"scores: {_listed(f'{label} {score + 0:.6g}' for label, score in scores)}"
    else:
        yield f"distances {spelled(-network.class_scores(row[None])[0].round(3))}"


def _sweeps(net: Any, cue: Array, known: Mask | None, frame: Shape | None) -> Iterator[str]:
    """Print states as grids, with ? for a unit that is unknown; without a frame, as vectors."""
    states = net.trajectory(cue, known)
    changes = np.count_nonzero(np.diff(np.sign(states), axis=0), axis=1)
    for step, (state, energy) in enumerate(zip(states, net.energy(states), strict=True)):
        count = changes[step - 1] if step else None
        changed = "" if count is None else f", {count} unit{'s' * int(count != 1)} changed"
        yield f"step {step}: energy {energy + 0.0:.6g}{changed}"
        if frame is None:
            yield spelled(state)
        elif state.size <= MOST_PIXELS:
            cells = np.array(list("#?."))[np.sign(state).astype(int) + 1]
            yield from map("".join, cells.reshape(frame))


def _listed(items: Iterable[Any], separator: str = ", ") -> str:
    return separator.join(map(str, items))
