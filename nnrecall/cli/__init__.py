"""The command line. Commands import the rest late, so that `--help` starts without NumPy."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from nnrecall import __version__
from nnrecall.cli.terminal import complain, lost_output
from nnrecall.errors import NnrecallError

COMMANDS = (
    "demo",
    "train",
    "restore",
    "classify",
    "read",
    "evaluate",
    "distort",
    "show",
    "inspect",
    "pair",
)


class Commands(click.Group):
    """Finds each command in its own module, and turns outcomes into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
            if cmd_name in COMMANDS
            else None
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)
        except MemoryError:
            complain("there is not enough memory for this job")
        except (NnrecallError, OSError) as error:
            complain(str(error))
        sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nnrecall", message="%(prog)s %(version)s")
def cli() -> None:
    """Show it a few bitmaps; it repairs damaged copies and names new pictures.

    \b
      nnrecall train samples/digits
      nnrecall restore noisy.bmp
      nnrecall classify scans/ -o labelled/

    Exit status: 0 if every answer is sure, 1 if some are not, 2 on an error.
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the program silently
    warnings.filterwarnings("ignore", module="PIL")  # a picture is read, or refused in one line
    # The cores go to our own workers. BLAS threads would only spin beside them, and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    try:
        cli(_expanded(sys.argv[1:]), prog_name="nnrecall", windows_expand_args=False)
    except OSError as error:  # from Click's own printing, since the commands report their own
        complain(str(lost_output(sys.stdout, error)))
        sys.exit(2)
    finally:
        gc.freeze()  # nor is there any point in collecting on the way out


def _expanded(arguments: list[str]) -> list[str]:
    """Expand wildcards where the shell does not. Click's way would misread `g[1].png`."""
    if os.name != "nt":
        return arguments
    from glob import glob

    found = (
        [] if os.path.exists(each) or "." not in each else sorted(glob(each)) for each in arguments
    )
    return [name for each, names in zip(arguments, found, strict=True) for name in names or [each]]
