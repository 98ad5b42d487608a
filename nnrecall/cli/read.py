"""`nnrecall read`"""

import sys
from collections.abc import Iterable
from typing import Any, NoReturn, TextIO

import click

from nnrecall.cli import options
from nnrecall.cli.printing import exit_code, report
from nnrecall.cli.terminal import complain, escaped, write, write_picture
lazy from nnrecall.api.model import load_for_pictures
lazy from nnrecall.api.read import Reader, Reading
lazy from nnrecall.running.outputs import Outputs
lazy from nnrecall.running.regions import Regions


@click.command()
@options.model
@click.option(
    "--font", type=click.Choice(["seven-segment"]), help="A built-in font; needs no model."
)
@options.crop
@click.option(
    "--length", metavar="N", type=click.IntRange(1), help="Refuse any other number of glyphs."
)
@options.output("Write copies with a labelled box around each glyph.")
@options.pictures
@options.form("the bare text")
@options.running
def read(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    crop: tuple[str, ...] | None,
    output: str | None,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Read whole lines of glyphs as text.

    \b
      nnrecall read screenshot.png --crop 40,10,200,24
      nnrecall read meter.jpg --font seven-segment

    Teach the font first: nnrecall train strip.png --text "0123456789.-"

    Prints the bare text, with U+FFFD for a glyph that is tied or unknown. With --format, the
    records are: input, status, text.
    """
    inputs = options.inputs(paths, files_from, null)
    if settings["font"]:
        options.refuse("with --font", "model_path")
    model = None if settings["font"] else load_for_pictures(model_path)
    reader = Reader(model, draw=output is not None, **settings)
    outputs = Outputs(
        inputs, regions=Regions(crop), force=force, also_read=[model_path], stdout=write_picture
    )
    packers = [] if output is None else [outputs.pictures_to(output, "read")]
    batches = outputs.run(reader, Reading, packers, jobs)
    if form or quiet:
        report(batches, Reading.COLUMNS, inputs, form, quiet, pictures_on_stdout=output == "-")
    _print_text(batches, sys.stderr if output == "-" else sys.stdout, settings["length"])


def _print_text(batches: Iterable[list[Reading]], stream: TextIO, length: int | None) -> NoReturn:
    """Print a line or more for every picture. The text shows no status, so doubt goes to stderr."""
    code = 0
    for batch in batches:
        lines = [line for reading in batch for line in reading.text.split("\n")]
        write("".join(escaped(line) + "\n" for line in lines), stream)
        for reading in batch:
            if reading.status != "match":
                count = len(reading.glyphs)
                why = reading.doubt if length in (None, count) else f"{count} glyphs, not {length}"
                complain(reading.error or f"{reading.input}: {reading.status} ({why})")
            code = max(code, exit_code(reading.status))
    sys.exit(code)
