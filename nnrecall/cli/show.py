"""`nnrecall show`"""

import sys

import click
lazy import numpy as np

from nnrecall.cli import options
from nnrecall.cli.terminal import complain, escaped, write
lazy from nnrecall.api.patterns import pattern_batches
lazy from nnrecall.arrays import Mask
lazy from nnrecall.io.typed import format_grid, format_vector
lazy from nnrecall.running.batches import Failure


@click.command()
@click.option("--vector", is_flag=True, help="One line a picture: 1 for light, -1 for dark.")
@options.pictures
@options.jobs
def show(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    threshold: str | None,
    vector: bool,
    jobs: int | None,
) -> None:
    """Print the two-level patterns that the engines see.

    \b
      nnrecall show 7.bmp
      nnrecall show 7.bmp > 7.txt

    Off a terminal they are grids of # and . that every command reads as pictures.
    """
    code, gap = 0, ""
    for batch in pattern_batches(options.inputs(paths, files_from, null), threshold, jobs):
        for pattern in batch:
            if isinstance(pattern, Failure):
                complain(pattern.message)
                code = 2
            elif vector:
                write(format_vector(pattern.light))
            elif sys.stdout.isatty():
                write(
                    "".join(f"{line}\n" for line in [escaped(pattern.name), *blocks(pattern.light)])
                )
            else:
                write(gap + format_grid(pattern.light))
                gap = "\n"
    sys.exit(code)


def blocks(light: Mask) -> list[str]:
    """Draw the dark pixels in block characters, two rows to a line."""
    dark = np.pad(~light, ((0, len(light) % 2), (0, 0)))
    return ["".join(row) for row in np.array(list(" ▀▄█"))[dark[::2] + 2 * dark[1::2]]]
