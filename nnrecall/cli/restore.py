"""`nnrecall restore`"""

import os
from typing import Any

import click
from click.core import ParameterSource

from nnrecall.cli import options
from nnrecall.cli.printing import report
from nnrecall.cli.terminal import say, write_picture
from nnrecall.settings import SCAN
lazy from nnrecall.api.model import load_for_pictures
lazy from nnrecall.api.restoration import Restoration
lazy from nnrecall.api.restore import Restorer, animator
lazy from nnrecall.api.restore_scans import ScanRestorer
lazy from nnrecall.running.batches import Work
lazy from nnrecall.running.outputs import Outputs, Packer


@click.command()
@options.model
@options.output("[default: STEM.restored.EXT beside the input]")
@click.option(
    "-e", "--engine", metavar="NAME", help="One of the model's engines, or scan, which needs none."
)
@options.match
@click.option(
    "--mask", metavar="IMAGE", type=options.PATH, help="Its dark pixels are missing in the input."
)
@click.option("--two-level", is_flag=True, help="Black and white, whatever the model holds.")
@click.option("--tones", is_flag=True, help="With scan: the ink in its own grey or colour.")
@options.trace("the states and energies of the Hopfield net")
@click.option("--animate", metavar="FILE.gif", type=options.PATH, help="Film the net settling.")
@options.pictures
@options.form()
@options.running
def restore(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    output: str | None,
    animate: str | None,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Clean scans, and repair damaged pictures.

    \b
      nnrecall restore scan.jpg
      nnrecall restore book.pdf -o clean.pdf
      nnrecall distort 7.bmp --flip 0.3 -o - | nnrecall restore -o 7.png

    Without a model, the engine is scan.

    Records: input, status, label, output, flipped, margin, steps, energy.
    """
    inputs = options.inputs(paths, files_from, null)
    restorer = _restorer(model_path, quiet, animate=animate is not None, **settings)
    also_read = [model_path, settings["mask"]]
    outputs = Outputs(inputs, force=force, also_read=also_read, stdout=write_picture)
    packers: list[Packer[Restoration]] = [outputs.pictures_to(output, "restored")]
    if animate is not None:
        packers.append(animator(animate, inputs.several))
    batches = outputs.run(restorer, Restoration, packers, jobs)
    report(
        batches, Restoration.COLUMNS, inputs, form, quiet, options.writes_to_stdout(output, inputs)
    )


def _restorer(
    model_path: str, quiet: bool, engine: str | None, **settings: Any
) -> Work[Restoration]:
    """Return `scan` if it is named, or if neither an engine nor a model is to be had."""
    unnamed = (
        click.get_current_context().get_parameter_source("model_path") is ParameterSource.DEFAULT
    )
    if engine == SCAN:
        options.refuse(f"on {SCAN}", "model_path")
    elif engine or not unnamed or os.path.lexists(model_path):
        return Restorer(load_for_pictures(model_path), engine=engine, **settings)
    elif not quiet:
        say([f"there is no {model_path}, so the engine is {SCAN}"])
    return ScanRestorer(**settings)
