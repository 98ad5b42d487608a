"""`nnrecall restore`"""

from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.records import report
from nnrecall.cli.terminal import write_picture
lazy from nnrecall.api.model import load_for_pictures
lazy from nnrecall.api.restoration import Restoration
lazy from nnrecall.api.restore import Restorer, animator
lazy from nnrecall.running.outputs import Outputs, Packer


@click.command()
@options.model
@options.output("[default: STEM.restored.EXT beside the input]")
@options.engine
@options.match
@click.option(
    "--mask", metavar="IMAGE", type=options.PATH, help="Its dark pixels are missing in the input."
)
@click.option("--two-level", is_flag=True, help="Black and white, whatever the model holds.")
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
    """Repair damaged pictures and pages.

    \b
      nnrecall restore noisy.bmp
      nnrecall distort 7.bmp --flip 0.3 -o - | nnrecall restore -o 7.png

    Records: input, status, label, output, flipped, margin, steps, energy.
    """
    inputs = options.inputs(paths, files_from, null)
    restorer = Restorer(load_for_pictures(model_path), animate=animate is not None, **settings)
    also_read = [model_path, settings["mask"]]
    outputs = Outputs(inputs, force=force, also_read=also_read, stdout=write_picture)
    packers: list[Packer[Restoration]] = [outputs.pictures_to(output, "restored")]
    if animate is not None:
        packers.append(animator(animate, inputs.several))
    batches = outputs.run(restorer, Restoration, packers, jobs)
    report(
        batches, Restoration.COLUMNS, inputs, form, quiet, options.writes_to_stdout(output, inputs)
    )
