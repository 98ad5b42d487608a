"""`nnrecall demo`"""

import os
from typing import Any
lazy import shlex

import click

from nnrecall.cli import options
from nnrecall.cli.printing import Printer
from nnrecall.cli.terminal import escaped, write
lazy from nnrecall.api.demo import run_demo

JOBS = {
    "restore: a stained letter, and a page with a fifth of its pixels flipped": (
        "input",
        "status",
        "flipped",
    ),
    "classify: two noisy digits, and one between two classes": ("input", "status", "label"),
    "find: icons on a screen": ("input", "status", "label", "x", "y"),
    "read: a display": ("input", "status", "text"),
}


@click.command()
@click.argument("folder", metavar="[DIR]", default="nnrecall-demo", type=options.PATH)
@options.force
def demo(folder: str, force: bool) -> None:
    """Draw the samples, and run the four jobs on them.

    \b
      nnrecall demo

    Everything is written to DIR, by default nnrecall-demo.
    """
    results: Any
    for title, results in zip(JOBS, run_demo(folder, force), strict=True):
        write(f"{title}\n")
        Printer(JOBS[title], "table").print([each.record() for each in results])
        write("\n")
    picture, model, noisy = (
        escaped(shlex.quote(os.path.join(folder, name)))
        for name in ("jobs.png", "model.nnr", os.path.join("noisy", "digits"))
    )
    write(f"Open {picture}, then try:\n  nnrecall classify -m {model} {noisy}\n")
