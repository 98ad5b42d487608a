"""`nnrecall distort`"""

from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import report
from nnrecall.cli.terminal import write_picture
lazy from nnrecall.api.distort import Distorter, Distortion
lazy from nnrecall.running.outputs import Outputs


@click.command()
@options.output("[default: STEM.distorted.EXT beside the input]")
@click.option("--flip", metavar="P", help="Flip exactly this share of the pixels.")
@click.option("--fade", metavar="P", help="Remove exactly this share of the ink.")
@click.option("--erase", is_flag=True, help="Wipe out one quarter of the shape.")
@click.option("--shift", metavar="DX,DY", help="Move it right and down by so many pixels.")
@options.seed
@options.pictures
@options.form()
@options.running
def distort(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    output: str | None,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **damage: Any,
) -> None:
    """Damage pictures, repeatably.

    \b
      nnrecall distort 7.bmp --flip 0.3 -o noisy.bmp

    Asked for no kind of damage, it flips a tenth of the pixels.

    Records: input, status, output, flipped.
    """
    inputs = options.inputs(paths, files_from, null)
    outputs = Outputs(inputs, force=force, stdout=write_picture)
    packers = [outputs.pictures_to(output, "distorted")]
    batches = outputs.run(Distorter(**damage), Distortion, packers, jobs)
    report(
        batches, Distortion.COLUMNS, inputs, form, quiet, options.writes_to_stdout(output, inputs)
    )
