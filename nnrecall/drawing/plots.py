"""Charts of an evaluation: the confusion matrix, noise curves and capacity curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nnrecall.drawing.figures import MARKERS, legible, new_figure

MOST_CLASSES = 64  # of more, those with the most mistakes are drawn


def plot(report: dict[str, Any]) -> Figure:
    """Draw the capacity curves if the report has them, else its noise curves or its confusions."""
    engines = report.get("engines") or {report.get("engine"): report}
    if "capacity" in report or "noise" in report:
        with new_figure(7, 5) as figure:
            if "capacity" in report:
                _capacity(figure.subplots(), report["capacity"])
            else:
                _noise(figure.subplots(), engines)
        return figure
    side = 4.5 + min(len(report["confusion"]), MOST_CLASSES) / 12
    with new_figure(side * len(engines), side) as figure:
        places = figure.subplots(1, len(engines), squeeze=False)[0]
        for axes, each in zip(places, engines.values(), strict=True):
            _confusion(axes, each)
    return figure


def _capacity(axes: Any, capacity: dict[str, Any]) -> None:
    axes.axvline(0.14, color="grey", linestyle=":", label="0.14 N")
    _curves(axes, capacity["loads"], capacity["recalled"])
    title = f"Recall of random patterns: N = {capacity['units']}, {capacity['flip']:.0%} flipped"
    axes.set(xlabel="patterns stored / N", ylabel="share recalled", title=title)


def _noise(axes: Any, engines: dict[str, Any]) -> None:
    flips = [row["flip"] for row in next(iter(engines.values()))["noise"]]
    _curves(
        axes,
        flips,
        {name: [row["accuracy"] for row in each["noise"]] for name, each in engines.items()},
    )
    axes.set(xlabel="share of pixels flipped", ylabel="accuracy", title="Accuracy under noise")


def _curves(axes: Any, xs: list[float], curves: dict[str, list[float]]) -> None:
    for i, (name, ys) in enumerate(curves.items()):
        axes.plot(xs, ys, marker=MARKERS[i % len(MARKERS)], fillstyle="none", label=name)
    axes.set_ylim(-0.03, 1.03)
    axes.grid(alpha=0.3)
    axes.legend()


def _confusion(axes: Any, report: dict[str, Any]) -> None:
    rows = report["confusion"]
    labels = sorted({*rows, *(given for row in rows.values() for given in row)})
    mistakes = {label: sum(row.values()) - row.get(label, 0) for label, row in rows.items()}
    labels = sorted(sorted(labels, key=lambda label: -mistakes.get(label, 0))[:MOST_CLASSES])
    counts = np.array([[rows.get(truth, {}).get(given, 0) for given in labels] for truth in labels])
    shade = np.log1p(counts)  # so that rare mistakes show beside the diagonal
    axes.imshow(shade, cmap="Blues", vmin=0, vmax=max(shade.max(), 1))
    names = list(map(legible, labels))
    size = 9 if len(labels) <= 20 else 6
    axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 2), size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    for (y, x), count in np.ndenumerate(counts):
        if count:
            colour = "white" if shade[y, x] > 0.6 * max(shade.max(), 1) else "black"
            axes.text(x, y, count, ha="center", va="center", color=colour, size=size - 1)
    title = f"{report['engine']}: {report['correct']} of {report['total']} right"
    axes.set(xlabel="label given", ylabel="true label", title=title)
