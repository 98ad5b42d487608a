"""`nnrecall evaluate`"""

import os
import sys
from functools import partial
from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import as_json
from nnrecall.cli.summaries import section
from nnrecall.cli.terminal import complain, say, with_progress, write
from nnrecall.settings import parse_share
lazy from nnrecall.api.capacity import FLIPPED, UNITS
lazy from nnrecall.api.capacity import capacity as measure_capacity
lazy from nnrecall.api.evaluate import evaluate as score_model
lazy from nnrecall.api.model import Model, load, load_for_table
lazy from nnrecall.drawing import figures, plots
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.running.labels import Labels
lazy from nnrecall.running.outputs import Outputs

USUAL_NOISE = "0,0.1,0.2,0.3,0.35,0.4,0.45,0.5"
_OF_A_MODEL = ("model_path", "engines", "match", "max_distance", "strangers", "threshold")
_OF_PICTURES = ("paths", "files_from", "label", "labels_file", "label_from")
_FIGURES = ("total", "correct", "unsure", "ties", "unknown", "accuracy", "sure_and_wrong")


@click.command()
@options.model
@click.option(
    "-e",
    "--engine",
    "engines",
    metavar="NAME",
    multiple=True,
    help="Repeat it to compare engines; one that the model lacks is trained for the occasion.",
)
@options.match
@click.option("--max-distance", metavar="N|N%", help="Call anything further away unknown.")
@click.option(
    "--noise",
    metavar="[P,P...]",
    is_flag=False,
    flag_value=USUAL_NOISE,
    help=f"Also test with these shares of the pixels flipped; given none, {USUAL_NOISE}.",
)
@click.option(
    "--strangers",
    metavar="PATH",
    type=options.PATH,
    multiple=True,
    callback=options.expanded,
    help="Also count how many of these pictures, of no taught class, are sure; repeatable.",
)
@click.option("--capacity", is_flag=True, help="Instead, compare the Hopfield rules' capacities.")
@click.option(
    "--size",
    "--units",
    "units",
    metavar="N",
    type=click.IntRange(10, 2000),
    help="With --capacity: the units of a pattern. [default: 400]",
)
@click.option(
    "--plot",
    metavar="FILE",
    type=options.PATH,
    help="Draw the confusion matrix, or the noise or capacity curves.",
)
@options.seed
@options.table
@options.labels
@options.pictures
@options.form("table")
@options.running
def evaluate(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    noise: str | None,
    strangers: tuple[str, ...],
    capacity: bool,
    plot: str | None,
    label: str | None,
    labels_file: str | None,
    table: str | None,
    units: int | None,
    label_from: str | None,
    form: str | None,
    force: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Measure accuracy and confusions on labelled pictures.

    \b
      nnrecall evaluate test/
      nnrecall evaluate test/ -e hamming -e perceptron --noise --plot noise.png

    With no pictures, each of the model's examples is tested against all the others.
    """
    if plot is not None:
        figures.check_figure_name(plot)
    if noise is not None and not noise.replace(".", "").isdigit() and os.path.exists(noise):
        paths, noise = (noise, *paths), USUAL_NOISE  # a bare --noise swallowed the first path
    labels = Labels(label, labels_file, label_from)
    inputs = labels.complete(Inputs(paths, files_from, null))
    inputs.watches_outputs = plot is not None
    if capacity:
        options.refuse("with --capacity", *_OF_A_MODEL, *_OF_PICTURES, "table")
        flipped = FLIPPED if noise is None else parse_share("with --capacity, noise", noise)
        measured = measure_capacity(settings["seed"], flipped, units or UNITS)
        report: dict[str, Any] = {"capacity": measured}
    else:
        options.refuse("without --capacity", "units")
        model = load(model_path) if table is None else load_for_table(model_path)
        if isinstance(model, Model):
            if not (inputs.items or files_from):
                options.refuse("without test pictures", *_OF_PICTURES)
            settings["strangers"] = Inputs(strangers) if strangers else None
            watch = partial(with_progress, total=lambda: inputs.count() or None, quiet=quiet)
            rates = noise.split(",") if noise else []
            report = score_model(model, inputs, labels, noise=rates, watch=watch, **settings)
        else:
            options.refuse("on a model of a table", *_OF_A_MODEL[2:], *_OF_PICTURES, "noise")
            report = model.evaluate(table, engines=settings["engines"])
    for error in report.get("errors", ()):
        complain(error)
    if plot is not None:
        Outputs(inputs, force=force, also_read=[model_path, labels_file, table, *strangers]).write(
            plot, figures.figure_bytes(plots.plot(report), plot)
        )
    if not quiet:
        _print(report, form)
    sys.exit(2 if report.get("errors") else 0)


def _print(report: dict[str, Any], form: str | None) -> None:
    """Print everything for people, by default; as TSV or CSV, only the main table."""
    if form == "json":
        write(as_json(report) + "\n")
        return
    form = form or "table"
    if curves := report.get("capacity"):
        rows = [
            {"patterns/units": load}
            | {rule: shares[i] for rule, shares in curves["recalled"].items()}
            for i, load in enumerate(curves["loads"])
        ]
        section(rows, form=form)
        return
    engines = list(report.get("engines", {"": report}).values())
    main = [
        _figures(each) | {"engine": each["engine"], "method": each["method"]} | _strangers(each)
        for each in engines
    ]
    noisy = [
        {"flip": row["flip"]}
        | _figures(row)
        | {"engine": each["engine"]}
        | (_strangers(each) if form != "table" else {})
        for each in engines
        for row in each.get("noise", ())
    ]
    if form != "table":
        section(noisy or main, form=form)
        return
    if suspects := report.get("suspects"):
        section(suspects)
        write("\n")
    section(main)
    section(noisy, "With pixels flipped:")
    for each in engines:
        section(each["worst_confusions"], f"Worst confusions of {each['engine']}:")
        section(each.get("strangers", {}).get("files", []), f"Strangers sure to {each['engine']}:")
        if limit := each["max_distance"]:
            refused = f"{limit['refuses_wrong']} wrong and {limit['refuses_right']} right answers"
            write(f"\n{each['engine']}: --max-distance {limit['suggested']} refuses {refused}.\n")
    if untrained := report["untrained_labels"]:
        say([f"warning: the model lacks {len(untrained)} of the labels, such as {untrained[0]}"])
    if not report["method"].startswith("test") and not report["correct"]:
        say(["warning: leaving one out needs several examples a class: name a test set"])


def _strangers(scores: dict[str, Any]) -> dict[str, Any]:
    counts = scores.get("strangers")
    return {"strangers": counts["total"], "strangers_sure": counts["sure"]} if counts else {}


def _figures(scores: dict[str, Any]) -> dict[str, Any]:
    return {name: round(scores[name], 4) for name in _FIGURES}
