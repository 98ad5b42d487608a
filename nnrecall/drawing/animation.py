"""Filming a net as it settles, beside its falling energy."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nnrecall.arrays import Array, Mask, Shape, bipolar, pack
from nnrecall.drawing.figures import as_drawn, new_figure
from nnrecall.io.pictures import encode_animation
from nnrecall.match.recogniser import MATCHING, Answer
from nnrecall.match.render import painted
from nnrecall.model.trained import TrainedModel

MOST_FRAMES = 48
SIDE = 512  # a larger picture is thinned out
TURNED_DARK, TURNED_LIGHT = (178, 24, 43), (255, 170, 60)


class Film(NamedTuple):
    title: str
    pictures: Sequence[Array]
    """Two-level or grey."""
    steps: Sequence[int] = ()
    energies: Sequence[float] = ()
    step_name: str = ""
    """These three are empty if no net ran."""


def film_of(model: TrainedModel, answer: Answer, read: Mask, restored: Any, seen: Shape) -> Film:
    """Go unit by unit, unless the net updates all at once, or would end elsewhere that way."""
    net: Any = answer.run and model.network(answer.author or "", "pixels")
    if not answer.run or not hasattr(net, "trajectory"):
        return Film(f"Restored by {answer.author or MATCHING}", [read, np.asarray(restored)])
    cue, known = answer.run.cue.samples(model.index), answer.run.cue.known
    states = net.trajectory(cue, known, by_unit=True)
    if not np.array_equal(pack(states[-1:] > 0)[0], answer.run.state):
        states = net.trajectory(cue, known)
    singly = (np.count_nonzero(np.diff(states, axis=0), axis=1) == 1).all()
    steps = np.unique(np.linspace(0, len(states) - 1, MOST_FRAMES).round().astype(int))
    shown = pack(np.where(states[steps], states[steps], cue) > 0)
    pictures = [*painted(model.index, shown, [answer.match] * len(shown), seen, read.shape)]
    if states.dtype.kind == "f":  # continuous units, which fade to grey as they weaken
        strengths = np.abs(states[steps]).mean(axis=1)
        faded = (
            127.5 * (1 + s * bipolar(each)) for s, each in zip(strengths, pictures, strict=True)
        )
        pictures = [each.astype(np.uint8) for each in faded]
    title = f"{answer.author}, {net.settings().get('rule')} rule"
    energies = net.energy(states[steps])
    return Film(title, pictures, steps.tolist(), energies, "units changed" if singly else "sweeps")


def gif(film: Film) -> bytes:
    """Each frame marks the units that have changed since the one before."""
    thin = -(-max(film.pictures[0].shape) // SIDE)
    pictures = [each[::thin, ::thin] for each in film.pictures]
    with new_figure(9, 4.4, film.title) as figure:
        left, right = figure.subplots(1, 2)
        shown = left.imshow(
            _coloured(pictures[0], pictures[0]), interpolation="nearest", animated=True
        )
        left.set(title="State", xticks=[], yticks=[])
        if pictures[0].dtype == bool:
            keys = {"has turned dark": TURNED_DARK, "has turned light": TURNED_LIGHT}
            patches = [Patch(color=tuple(np.divide(c, 255)), label=key) for key, c in keys.items()]
            left.legend(
                handles=patches, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False
            )
        curve = _energy_axes(right, film)
        canvas: Any = figure.canvas
        canvas.draw()
        background, frames = canvas.copy_from_bbox(figure.bbox), []
        pairs = zip([pictures[0], *pictures], [*pictures, pictures[-1]], strict=True)
        for frame, (before, now) in enumerate(pairs):
            canvas.restore_region(background)
            shown.set_data(_coloured(before, now))
            curve.set_data(film.steps[: frame + 1], film.energies[: frame + 1])
            for each in shown, curve, *left.spines.values():
                figure.draw_artist(each)
            frames.append(as_drawn(figure))
    return encode_animation(frames)


def _energy_axes(axes: Any, film: Film) -> Any:
    if len(film.energies):
        axes.plot(film.steps, film.energies, color="0.85")
        axes.set(title="Energy", xlabel=film.step_name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    else:
        axes.text(
            0.5, 0.5, "No net ran, so there is no energy", ha="center", transform=axes.transAxes
        )
        axes.set_axis_off()
    return axes.plot(
        [],
        [],
        color="C0",
        marker="o",
        markevery=[-1] if len(film.steps) else None,
        lw=2,
        animated=True,
    )[0]


def _coloured(before: Array, now: Array) -> Array:
    if now.dtype != bool:
        return np.dstack([now] * 3)
    palette = np.array([(0, 0, 0), (255, 255, 255), TURNED_DARK, TURNED_LIGHT], dtype=np.uint8)
    return np.asarray(palette[now + 2 * (before != now)])
