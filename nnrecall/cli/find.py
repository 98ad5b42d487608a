"""`nnrecall find`"""

from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import report
from nnrecall.cli.terminal import say, write_picture
lazy from nnrecall.api.find import Find, Finds, Seeker
lazy from nnrecall.api.model import load_for_pictures
lazy from nnrecall.api.train import model_of_patterns
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.running.outputs import Outputs
lazy from nnrecall.running.regions import Regions


@click.command()
@options.model
@click.option(
    "--pattern",
    "patterns",
    metavar="IMAGE",
    type=options.PATH,
    multiple=True,
    callback=options.expanded,
    help="A file or folder to look for, in place of a model; repeatable.",
)
@click.option("--label", metavar="TEXT", multiple=True, help="Report only this class; repeatable.")
@click.option("--scale", metavar="MIN:MAX", help="Look for copies of these sizes too, such as 1:2.")
@click.option("--turn", metavar="DEGREES|any", help="Look for copies turned this far either way.")
@click.option("--grey", is_flag=True, help="With --pattern: shape alone counts, in any ink.")
@click.option(
    "--top",
    metavar="K",
    type=click.IntRange(1),
    help="Add the best refused places, up to K records.",
)
@options.crop
@options.output("Write copies with a labelled box around each object.")
@options.paths
@options.form()
@options.running
def find(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    patterns: tuple[str, ...],
    grey: bool,
    crop: tuple[str, ...] | None,
    output: str | None,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Find taught pictures anywhere in larger ones.

    \b
      nnrecall find screenshot.png --pattern button.png
      nnrecall find tray.jpg --turn any -o boxes.png

    One record an object: input, status, label, x, y, width, height. As with grep, a picture that
    holds none prints nothing, and the exit code is then 1.
    """
    inputs = options.inputs(paths, files_from, null)
    if patterns:
        options.refuse("with --pattern", "model_path")
    else:
        options.refuse("without --pattern; train the model with --grey", "grey")
    model = model_of_patterns(patterns, grey) if patterns else load_for_pictures(model_path)
    seeker = Seeker(model, draw=output is not None, **settings)
    for label in [] if quiet or not patterns else seeker.plain_classes():
        say([f"warning: {label} is plain, so it is found only where it has an edge all round"])
    sources = [each.name for arrival in Inputs(patterns).arrivals() for each in arrival]
    regions, also_read = Regions(crop), [model_path, *sources]
    outputs = Outputs(
        inputs, regions=regions, force=force, also_read=also_read, stdout=write_picture
    )
    packers = [] if output is None else [outputs.pictures_to(output, "found")]
    batches = outputs.run(seeker, Finds, packers, jobs)
    report(batches, Find.COLUMNS, inputs, form, quiet, pictures_on_stdout=output == "-")
