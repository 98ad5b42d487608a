"""`nnrecall classify`"""

from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import report
from nnrecall.cli.terminal import write_picture
lazy from nnrecall.api.classify import Classification, Classifier
lazy from nnrecall.api.model import load_for_pictures, load_for_table
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.running.outputs import Outputs, Packer
lazy from nnrecall.running.regions import Regions
lazy from nnrecall.running.sorting import sorter

_OF_PICTURES = "output", "crop", "grid", "mask", "max_distance", "sort_into"


@click.command()
@options.model
@options.output("Write copies, captioned with their labels.")
@options.engine
@options.match
@options.crop
@click.option("--grid", metavar="COLSxROWS", help="Name each cell of the picture, or of each crop.")
@click.option(
    "--mask", metavar="IMAGE", type=options.PATH, help="Its dark pixels are missing in the input."
)
@click.option("--top", metavar="K", type=click.IntRange(1), help="Also list the best K classes.")
@click.option("--max-distance", metavar="N|N%", help="Call anything further away unknown.")
@click.option(
    "--sort-into", metavar="DIR", type=options.PATH, help="Copy each picture to DIR/LABEL/."
)
@options.trace("the steps of the net")
@options.table
@options.pictures
@options.form()
@options.running
def classify(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    crop: tuple[str, ...] | None,
    grid: str | None,
    output: str | None,
    sort_into: str | None,
    table: str | None,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Name pictures, and say when they tie or match nothing.

    \b
      nnrecall classify scans/ -o labelled/
      nnrecall classify 7.bmp --top 3 --format json
      nnrecall classify board.png --grid 8x8

    Records: input, status, label, distance, margin, by.
    """
    columns = Classification.COLUMNS + (("top",) if settings["top"] else ())
    if table is not None:
        options.refuse("with --table", *options.OF_PICTURES, *_OF_PICTURES)
        asked = {name: settings[name] for name in ("engine", "top", "trace")}
        results = load_for_table(model_path).classify(table, **asked)
        report(
            [[each] for each in results] if asked["trace"] else [results],
            columns,
            Inputs(),
            form,
            quiet,
        )
    inputs = options.inputs(paths, files_from, null)
    classifier = Classifier(load_for_pictures(model_path), caption=output is not None, **settings)
    also_read = [model_path, settings["mask"]]
    outputs = Outputs(
        inputs, regions=Regions(crop, grid), force=force, also_read=also_read, stdout=write_picture
    )
    packers: list[Packer[Classification]] = []
    if sort_into is not None:
        packers.append(sorter(outputs, sort_into))
    if output is not None:
        packers.append(outputs.pictures_to(output, "labelled"))
    batches = outputs.run(classifier, Classification, packers, jobs)
    report(batches, columns, inputs, form, quiet, pictures_on_stdout=output == "-")
