"""`nnrecall demo`"""

import os

import click

from nnrecall.cli import options
from nnrecall.cli.records import Printer
from nnrecall.cli.show import blocks
from nnrecall.cli.terminal import escaped, write

SHOWN = 7


@click.command()
@click.argument("folder", metavar="[DIR]", default="nnrecall-demo", type=options.PATH)
@options.force
def demo(folder: str, force: bool) -> None:
    """Draw the samples, then train, damage, restore and classify.

    \b
      nnrecall demo

    Everything is written to DIR, by default nnrecall-demo.
    """
    import shlex

    import numpy as np

    from nnrecall.api.demo import demo
    from nnrecall.api.samples import NOISE

    tour = demo(folder, force)
    write(f"Flipped {NOISE:.0%} of the pixels of ten digits and a page, and restored them:\n\n")
    halves = blocks(tour.noisy[SHOWN]), blocks(np.asarray(tour.restored[SHOWN].image))
    write(
        "".join(
            f"{before}    {after}".rstrip() + "\n" for before, after in zip(*halves, strict=True)
        )
    )
    write("\n")
    Printer(("input", "status", "label", "flipped"), "table").print(
        [each.record() for each in tour.restored]
    )
    write("\nA picture that lies between classes is reported as such:\n\n")
    Printer(("input", "status", "label", "distance"), "table").print(
        [each.record() for each in tour.ties]
    )
    sheet, model, noisy = (
        escaped(shlex.quote(os.path.join(folder, name)))
        for name in ("before-after.png", "model.nnr", os.path.join("noisy", "digits"))
    )
    write(f"\nOpen {sheet}, then try:\n  nnrecall classify -m {model} {noisy}\n")
