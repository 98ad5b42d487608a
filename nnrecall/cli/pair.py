"""`nnrecall pair`"""

import sys
from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import Printer, as_json
from nnrecall.cli.terminal import complain, say, write
lazy from nnrecall.api.pair import pair as best_pairs


@click.command()
@click.option(
    "--points", metavar="FILE", type=options.PATH, help="Pair the rows of a CSV of coordinates."
)
@options.seed
@options.pictures
@options.form()
def pair(
    paths: tuple[str, ...], files_from: str | None, null: bool, form: str | None, **settings: Any
) -> None:
    """Pair pictures or points at least cost, with a Hopfield net.

    \b
      nnrecall pair samples/digits
      nnrecall pair --points towns.csv

    Prints one pair a line, and the cost to standard error; JSON holds both.
    """
    if settings["points"]:
        options.refuse("with --points", "threshold")
    only_points = settings["points"] and not paths and not files_from
    found = best_pairs(() if only_points else options.inputs(paths, files_from, null), **settings)
    if form == "json":
        write(as_json(found) + "\n")
    elif found["pairs"] is not None:
        rows = [{"first": first, "second": second} for first, second in found["pairs"]]
        Printer(["first", "second"], form).print(rows)
        say([f"cost {found['cost']:.10g}"])
    if found["pairs"] is None:
        complain("the network found no valid matching: try another --seed")
        sys.exit(1)
