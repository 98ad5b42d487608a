"""The command line. Commands import the rest late, so that `--help` starts without NumPy."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from importlib import import_module
from typing import Any, NoReturn

import click

from nnrecall import __version__
from nnrecall.cli.terminal import complain, lost_output
from nnrecall.errors import NnrecallError

GROUPS = {
    "Everyday jobs": ("demo", "train", "restore", "classify", "find", "read", "evaluate"),
    "Tools for study": ("inspect", "show", "distort", "pair"),
}
COMMANDS = [name for names in GROUPS.values() for name in names]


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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:8}", c.get_short_help_str(80)) for c in commands])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes():
            try:
                return super().parse_args(ctx, args)
            except OSError as error:  # from printing the help or the version
                raise lost_output(sys.stdout, error) from None

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(ctx)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Catch what a user can cause, before Click turns some of it into 1, which means unsure."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        _fail("there is not enough memory for this job")
    except (NnrecallError, EOFError) as error:
        _fail(str(error))
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:  # it came from printing a command's help
            _fail(str(lost_output(sys.stdout, error)))
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    with suppress(NnrecallError):  # standard error may be lost too
        complain(message)
    sys.exit(2)


def _refuse_repeats(ctx: click.Context, arguments: list[str]) -> None:
    """Click keeps only the last value of an option, so parse once with every option repeatable."""
    params = [copy(param) for param in ctx.command.get_params(ctx)]
    single = [each for each in params if isinstance(each, click.Option) and not each.multiple]
    for param in params:
        param.type, param.callback, param.envvar = click.UNPROCESSED, None, None
    for option in single:
        option.multiple, option.default = True, ()
    lenient = click.Command(None, params=params, add_help_option=False)
    given = lenient.make_context(None, list(arguments), resilient_parsing=True).params
    for option in single:
        values = list(dict.fromkeys(given.get(option.name or "") or ()))
        if len(values) > 1:
            name = max(option.opts, key=len)
            ctx.fail(f"{name} takes one value, but was given {values[0]!r} and {values[1]!r}")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nnrecall", message="%(prog)s %(version)s")
def cli() -> None:
    """Show it a few bitmaps; it repairs, names, finds and reads them in other pictures.

    \b
      nnrecall train samples/digits
      nnrecall restore noisy.bmp
      nnrecall classify scans/ -o labelled/
      nnrecall find screenshot.png --pattern button.png
      nnrecall read meter.jpg --font seven-segment

    Exit status: 0 if every answer is sure, 1 if some are not, 2 on an error.
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the program silently
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # a job is done, or refused in our own words
    # The cores go to our own workers. BLAS threads would only spin beside them, and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["MPLBACKEND"] = "agg"  # a notebook hands down one that we may not have
    bytes(30 << 20)  # once it has freed such a block, glibc reuses smaller ones, and spares faults
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    try:
        _run()
    except SystemExit as end:
        if isinstance(end.code, int) and threading.active_count() == 1:
            _leave(end.code)
        raise  # workers are still running, and the interpreter must stop them


def _run() -> None:
    try:
        cli(prog_name="nnrecall", windows_expand_args=False)
    except Exception as error:
        _fail(f"unexpected {type(error).__name__}: {error}")


def _leave(code: int) -> NoReturn:
    """Skip taking the interpreter apart, which is a tenth of a small job."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError, ValueError:
            code = 2
    os._exit(code)


def _interrupt(*_: object) -> None:
    """Tidy up at the first Ctrl-C. A second would break off the tidying, so it leaves at once."""
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    raise KeyboardInterrupt
