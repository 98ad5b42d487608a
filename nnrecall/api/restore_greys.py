"""Restoring by a net with grey states, which may end on a mixture of its pictures."""

from typing import Any

import numpy as np
from PIL import Image

from nnrecall.api.restoration import Restoration
from nnrecall.arrays import Array, Grey, Mask, size_text
from nnrecall.errors import NnrecallError
from nnrecall.image.levels import as_levels, standardised
from nnrecall.match.candidates import Match
from nnrecall.match.recogniser import Answer
from nnrecall.match.verdict import POOR_FIT, RIVAL, Ending, restoration_status
from nnrecall.model.trained import TrainedModel
from nnrecall.running.records import sole
lazy from nnrecall.drawing.animation import Film

PURE = 0.99  # the share of one class, from which a state is no mixture
NAMED = 0.05  # the least share of a class that is named in a mixture
MOST_NAMED = 3  # in a line of the trace


class GreyRestorer:
    """The net sees a picture as it lies. It is sure only of the class that matching found too."""

    def __init__(
        self, model: TrainedModel, engine: str, known: Mask | None, trace: bool, animate: bool
    ) -> None:
        self._index, self._classes, self._engine = model.index, model.examples.classes, engine
        self._net: Any = model.network(engine)
        self._stored = model.index.levels(np.arange(len(model.index)))
        self._known, self._trace, self._animate = known, trace, animate

    def __call__(self, name: str, grey: Grey, match: Match) -> Restoration:
        index, net, levels = self._index, self._net, as_levels(grey[None])[0]
        if grey.shape != index.frame:
            sizes = size_text(grey.shape), size_text(index.frame)
            raise NnrecallError(f"the picture is {sizes[0]} but a net with a beta needs {sizes[1]}")
        known = np.ones(index.frame, dtype=bool) if self._known is None else self._known
        cue = standardised(levels.reshape(1, -1), known.ravel())
        states = net.trajectory(cue)
        shares, energies = net.attention(states), net.energy(states)
        mixtures = (shares @ self._stored).round().astype(np.uint8).reshape(-1, *index.frame)
        by_class = np.array([np.bincount(index.targets, each) for each in shares])
        result = self._record(
            name, by_class[-1], match, len(states) <= net.max_sweeps, mixtures[-1] != levels
        )
        result.steps, result.energy = len(states) - 1, round(float(energies[-1]), 6)
        result.image = Image.fromarray(mixtures[-1])
        if self._trace:
            result.trace = tuple(map(self._line, range(len(states)), energies, by_class))
        if self._animate:
            pictures = [np.where(known, levels, np.uint8(128)), *mixtures[:-1]]
            title = f"{self._engine}, β = {net.beta:g}"
            result.film = Film(title, pictures, range(len(states)), energies, "sweeps")
        return result

    def _record(
        self, name: str, shares: Array, match: Match, settled: bool, changed: Mask
    ) -> Restoration:
        named = np.flatnonzero(shares >= min(NAMED, shares.max())).tolist()
        labels = [self._classes[i] for i in named]
        status, doubt = Answer(match, match.ranking).verdict
        if named != match.ranking.targets:
            status, doubt = "unsure", RIVAL
        ending: Ending | None = "spurious" if shares.max() < PURE else None
        ending = ending if settled else "unsettled"
        return Restoration(
            input=name,
            status=restoration_status(status, ending, bool(changed.any())),
            doubt=POOR_FIT if ending else doubt,
            label=None if ending else sole(labels),
            labels=labels,
            by=self._engine,
            flipped=int(np.count_nonzero(changed)),
        )

    def _line(self, step: int, energy: float, shares: Array) -> str:
        largest = np.argsort(-shares, kind="stable")[:MOST_NAMED]
        named = ", ".join(f"{self._classes[i]} {shares[i]:.1%}" for i in largest)
        return f"step {step}: energy {energy:.6g}, shares {named}"
