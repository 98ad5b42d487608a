"""Arguments and options that several commands share."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any
lazy from glob import glob

import click
from click.core import ParameterSource

from nnrecall.settings import LABEL_SOURCES, MATCHES
lazy from nnrecall.io.inputs import STDIN, Inputs
lazy from nnrecall.running.batches import use_cores

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(readable=False)  # completes in the shell; the job itself reports bad files


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _limit_threads(ctx: click.Context, param: click.Parameter, count: int | None) -> int | None:
    if count is not None and not ctx.resilient_parsing:
        use_cores(count)
    return count


def expanded(ctx: click.Context, param: click.Parameter, paths: Sequence[str]) -> tuple[str, ...]:
    """Expand `*` and `?` on Windows, whose shells do not. Click would expand labels too."""
    if os.name != "nt":
        return tuple(paths)
    return tuple(
        name for each in paths for name in sorted(glob(each.replace("[", "[[]"))) or [each]
    )


paths = _together(
    click.argument("paths", metavar="[IMAGE]...", nargs=-1, type=PATH, callback=expanded),
    click.option("--files-from", metavar="FILE|-", type=PATH, help="Read more paths, one a line."),
    click.option("-0", "--null", is_flag=True, help="Those paths end in NUL, not a newline."),
)
pictures = _together(
    paths, click.option("--threshold", metavar="auto|0..255", help="Darker than this is dark.")
)
labels = _together(
    click.option("--label", metavar="TEXT", help="The label of every picture."),
    click.option(
        "--labels", "labels_file", metavar="FILE", type=PATH, help="CSV or TSV of paths and labels."
    ),
    click.option(
        "--label-from",
        type=click.Choice(LABEL_SOURCES),
        help="auto takes the folder's name if there are several, else the file's stem.",
    ),
)
model = click.option(
    "-m",
    "--model",
    "model_path",
    metavar="FILE",
    type=PATH,
    default="model.nnr",
    envvar="NNRECALL_MODEL",
    show_default=True,
    show_envvar=True,
    help="The model file.",
)
table = click.option(
    "--table",
    metavar="FILE",
    type=PATH,
    help="Rows of numbers in place of pictures; the label is last, or headed `label`.",
)
OF_PICTURES = "paths", "files_from", "null", "threshold", "match"
engine = click.option("-e", "--engine", metavar="NAME", help="Which of the model's engines to use.")
match = click.option(
    "--match",
    type=click.Choice(MATCHES),
    help="How pictures are compared; pixels is the textbook. [default: the model's, else auto]",
)
crop = click.option(
    "--crop",
    metavar="[NAME=]X,Y,W,H",
    multiple=True,
    callback=lambda ctx, param, crops: crops or None,
    help="Take only this region. Repeat it for several.",
)
force = click.option("--force", is_flag=True, help="Replace files that hold something else.")
jobs = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 1024),
    callback=_limit_threads,
    help="Cores to use. [default: all]",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Print only errors; the exit code tells.")
running = _together(force, jobs, quiet)
seed = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Seed of every random choice.",
)


def form(default: str = "table on a terminal, else tsv") -> Decorator:
    formats = click.Choice(["table", "tsv", "csv", "json"])
    return click.option("--format", "form", type=formats, help=f"[default: {default}]")


def trace(steps: str) -> Decorator:
    return click.option("--trace", is_flag=True, help=f"Print {steps} to standard error.")


def output(help: str) -> Decorator:
    return click.option("-o", "--output", metavar="FILE|DIR|-", type=PATH, help=help)


def refuse(when: str, *names: str) -> None:
    """Fail if any of these parameters was typed, since it would have no effect."""
    context = click.get_current_context()
    for param in context.command.params:
        typed = context.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
        if param.name in names and typed and context.params[param.name or ""] != ():
            shown = max(param.opts, key=len) if isinstance(param, click.Option) else "a picture"
            context.fail(f"{shown} has no effect {when}")


def inputs(paths: Sequence[str], files_from: str | None, null: bool) -> Inputs:
    """Return the inputs named, or else the pictures piped in."""
    if not paths and not files_from:
        if not _stdin_has_data():
            context = click.get_current_context()
            example = (context.command.help or "").partition("\b")[2].strip().splitlines()[0]
            raise click.UsageError(f"there is nothing to read. For example: {example}")
        paths = [STDIN]
    if files_from == STDIN and STDIN in paths:
        raise click.UsageError("standard input cannot hold both pictures and their names")
    return Inputs(paths, files_from, null)


def writes_to_stdout(target: str | None, inputs: Inputs) -> bool:
    """Say whether pictures go to standard output, so that records must go to standard error."""
    return target == "-" or (target is None and "-" in inputs.paths)


def _stdin_has_data() -> bool:
    stdin: Any = sys.stdin
    if stdin is None or stdin.isatty():
        return False
    return not hasattr(stdin.buffer, "peek") or bool(stdin.buffer.peek(1))
