"""`nnrecall inspect`"""

import click

from nnrecall.cli import options
from nnrecall.cli.printing import Printer, as_json
from nnrecall.cli.summaries import facts
from nnrecall.cli.terminal import write
lazy from nnrecall.api.model import load
lazy from nnrecall.drawing.figures import figure_bytes
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.running.outputs import Outputs

MOST_LISTED = 40


@click.command()
@options.model
@click.option(
    "-o",
    "--output",
    metavar="PICTURE",
    type=options.PATH,
    help="Draw the patterns, the weights, the decision boundary or the map.",
)
@options.engine
@options.form()
@options.force
def inspect(
    model_path: str, output: str | None, engine: str | None, form: str | None, force: bool
) -> None:
    """Say what a model holds, or draw it.

    \b
      nnrecall inspect -o patterns.png
    """
    if output is None:
        options.refuse("without -o", "engine")
    model = load(model_path)
    if output is not None:
        data = figure_bytes(model.draw(engine), output)
        Outputs(Inputs(), force=force, also_read=[model_path]).write(output, data)
    held = model.inspect()
    if form == "json":
        write(as_json(held) + "\n")
        return
    engines, pairs = held.pop("engines"), held.pop("closest_pairs", ())
    del held["examples_by_class"]
    if limits := held.pop("limits", None):
        classes = list(limits["distance"].items())
        listed = [f"{label}: {limit}" for label, limit in classes[:MOST_LISTED]]
        held["distance limits"] = ", ".join(listed + ["..."] * (len(classes) > MOST_LISTED))
        held["shape sizes"] = "{} to {} pixels".format(*limits["sizes"])
    if expected := held.pop("expected", None):
        held["expected"] = "{right:.0%} right, {sure:.0%} sure".format(**expected)
    if "descriptors" in held:
        held["descriptors"] = facts(held["descriptors"] or {})
    for name, learned in engines.items():
        held[name] = facts(learned.pop("options") | learned)
    rows = [{"property": name, "value": value} for name, value in held.items()]
    for each in pairs:
        rows.append({"property": f"differ in {each['distance']} pixels", "value": each["labels"]})
    Printer(["property", "value"], form).print(rows)
