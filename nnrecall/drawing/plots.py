"""Charts of an evaluation: the confusion matrix, noise curves and capacity curves."""

import os
from io import BytesIO
from typing import Any

import numpy as np

from nnrecall.errors import FileError, NnrecallError

PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp", "tif", "tiff")
MOST_CLASSES = 64  # of more, those with the most mistakes are drawn
LONGEST_TICK_LABEL = 16
_MARKERS = "osD^vPX"


def check_plot(path: str) -> str:
    """Return the format of a plot, or fail before any work is done."""
    from importlib.util import find_spec

    if (extension := os.path.splitext(path)[1][1:].lower()) not in PLOT_FORMATS:
        raise FileError(path, "a plot's name must end in .png, .svg, .pdf, .jpg, .webp or .tif")
    if find_spec("matplotlib") is None:
        raise NnrecallError("--plot needs Matplotlib: pip install matplotlib")
    return extension


def plot(report: dict[str, Any], path: str) -> bytes:
    """Draw the capacity curves if the report has them, else its noise curves or its confusions."""
    extension = check_plot(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    engines = report.get("engines") or {report.get("engine"): report}
    # Labels stay text, not formulas, and the same report gives the same bytes.
    with rc_context({"text.parse_math": False, "svg.hashsalt": "nnrecall"}):
        figure = Figure(layout="constrained", dpi=110)
        if "capacity" in report:
            _capacity(figure.subplots(), report["capacity"])
        elif "noise" in report:
            _noise(figure.subplots(), engines)
        else:
            side = 4.5 + min(len(report["confusion"]), MOST_CLASSES) / 12
            figure.set_size_inches(side * len(engines), side)
            for axes, each in zip(
                figure.subplots(1, len(engines), squeeze=False)[0], engines.values(), strict=True
            ):
                _confusion(axes, each)
        buffer = BytesIO()
        undated: Any = {
            "svg": {"metadata": {"Date": None}},
            "pdf": {"metadata": {"CreationDate": None}},
        }
        figure.savefig(buffer, format=extension, **undated.get(extension, {}))
    return buffer.getvalue()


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
        axes.plot(xs, ys, marker=_MARKERS[i % len(_MARKERS)], fillstyle="none", label=name)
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
    names = list(map(_tick_label, labels))
    size = 9 if len(labels) <= 20 else 6
    axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 2), size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    for (y, x), count in np.ndenumerate(counts):
        if count:
            colour = "white" if shade[y, x] > 0.6 * max(shade.max(), 1) else "black"
            axes.text(x, y, count, ha="center", va="center", color=colour, size=size - 1)
    title = f"{report['engine']}: {report['correct']} of {report['total']} right"
    axes.set(xlabel="label given", ylabel="true label", title=title)


def _tick_label(label: str) -> str:
    """Spell out what the font may lack, and keep both ends of what would crowd out the chart."""
    text = "".join(each if " " <= each <= "~" else ascii(each)[1:-1] for each in label)
    half = LONGEST_TICK_LABEL // 2
    return text if len(text) <= LONGEST_TICK_LABEL else f"{text[: half - 1]}\u2026{text[-half:]}"
