"""`nnrecall train`"""

import os
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import click

from nnrecall.cli import options
from nnrecall.cli.printing import Printer, as_json
from nnrecall.cli.summaries import facts
from nnrecall.cli.terminal import escaped, say, showing_progress, with_progress, write
from nnrecall.errors import NnrecallError
lazy from nnrecall.api.inspect import contents
lazy from nnrecall.api.model import Model
lazy from nnrecall.api.plan import Plan
lazy from nnrecall.api.tables import TableModel
lazy from nnrecall.api.train import Training, train_file
lazy from nnrecall.engines import engine_class, engine_names
lazy from nnrecall.engines.options import declared_options
lazy from nnrecall.io.inputs import Inputs
lazy from nnrecall.io.numbers import read_matrix
lazy from nnrecall.running.labels import Labels

COLUMNS = ("model", "examples", "classes", "width", "height")
MOST_CLASSES_LISTED = 100


class WithEngineOptions(click.Command):
    """Adds one flag for each option that an installed engine declares."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        own = super().get_params(ctx)
        taken = {name for param in own for name in param.opts}
        return own + [flag for flag in self._engine_flags if flag.opts[0] not in taken]

    @cached_property
    def _engine_flags(self) -> list[click.Parameter]:
        helps: dict[str, dict[str, list[str]]] = {}
        switches = set()
        for engine in engine_names():
            try:
                declared = declared_options(engine_class(engine))
            except NnrecallError:  # a broken plug-in, which says so when it is asked for
                continue
            for option in declared:
                default = "" if option.default is None else f" [default: {option.default}]"
                help = option.metadata["help"] + default
                helps.setdefault(option.name, {}).setdefault(help, []).append(engine)
                if isinstance(option.default, bool):
                    switches.add(option.name)
        return [_flag(name, each, name in switches) for name, each in helps.items()]


def _flag(name: str, helps: dict[str, list[str]], is_switch: bool) -> click.Option:
    flag = name.replace("_", "-")
    help = " ".join(f"({', '.join(engines)}) {text}" for text, engines in helps.items())
    spelling = f"--{flag}/--no-{flag}" if is_switch else f"--{flag}"
    metavar = None if is_switch else "VALUE"
    return click.Option([spelling, f"engine_{name}"], default=None, help=help, metavar=metavar)


@click.command(cls=WithEngineOptions)
@options.model
@click.option(
    "-e",
    "--engine",
    "engines",
    metavar="NAME",
    multiple=True,
    help="hopfield, hamming, perceptron, rosenblatt, lms, mlp, kohonen, patches or a plug-in; "
    "repeatable. [default: hopfield and hamming]",
)
@options.match
@click.option("--size", metavar="WxH", help="Scale every picture to fit this, now and later.")
@click.option("--add", is_flag=True, help="Add to the model instead of starting anew.")
@click.option("--remove", metavar="LABEL", multiple=True, help="Drop a class from the model.")
@options.labels
@click.option("--text", metavar="TEXT", help="Learn a font from a strip that shows this text.")
@click.option("--grid", metavar="COLSxROWS", help="With --text: the picture is a sheet of cells.")
@click.option(
    "--transcripts", is_flag=True, help="Learn a font from lines whose text is in STEM.gt.txt."
)
@click.option("--turn", metavar="DEGREES|any", help="A shape turned this far is the same class.")
@click.option("--mirror", is_flag=True, help="So is its mirror image.")
@click.option("--grey", is_flag=True, help="Colour is no evidence, now and later.")
@options.table
@click.option(
    "--initial-weights",
    metavar="FILE",
    type=options.PATH,
    help="A table of weights to start from: one row a unit, with any bias last.",
)
@options.trace("the steps of learning")
@options.pictures
@options.form("a summary in words")
@options.running
def train(
    paths: tuple[str, ...],
    files_from: str | None,
    null: bool,
    model_path: str,
    add: bool,
    label: str | None,
    labels_file: str | None,
    table: str | None,
    initial_weights: str | None,
    label_from: str | None,
    trace: bool,
    form: str | None,
    force: bool,
    jobs: int | None,
    quiet: bool,
    **asked: Any,
) -> None:
    """Learn from files and folders, and write a model.

    \b
      nnrecall train samples/digits
      nnrecall train --add new-seven.png --label 7
      nnrecall train strip.png --text "0123456789.-"
      nnrecall train --table xor.csv -e mlp --trace

    The model holds the training pictures. An engine's option applies to every named engine
    that has it.
    """
    flags = {name: asked.pop(name) for name in list(asked) if name.startswith("engine_")}
    given = {name.removeprefix("engine_"): v for name, v in flags.items() if v is not None}
    if initial_weights is not None:
        given["initial_weights"] = read_matrix(initial_weights)
    plan, labels = Plan(options=given, **asked), Labels(label, labels_file, label_from)
    needs_no_pictures = (
        table
        or labels_file
        or plan.remove
        or (add and (plan.engines or given or plan.match or plan.grey or plan.turn or plan.mirror))
    )
    if needs_no_pictures and not paths and not files_from:
        inputs = Inputs()
    else:
        inputs = options.inputs(paths, files_from, null)
    inputs = labels.complete(inputs)
    watch = partial(with_progress, total=inputs.count, quiet=quiet)
    training = Training(plan, inputs, labels, jobs, watch, say if trace else None, table)
    training.also_read.append(initial_weights)
    training.while_fitting = partial(showing_progress, lambda: 1, quiet or trace)
    if add and not quiet and not os.path.exists(model_path):
        say([f"warning: there is no {model_path} to add to, so it is started anew"])
    model = train_file(model_path, training, add=add or bool(plan.remove), force=force)
    for name, old, new in [] if quiet else training.relabelled:
        say([f"{training.full_names.get(name, '-')}: relabelled from {old} to {new}"])
    say(f"warning: {each}" for each in training.passed_over)
    _report(model_path, model, training.full_names, form, quiet)


def _report(
    path: str, model: Model | TableModel, full_names: dict[str, str], form: str | None, quiet: bool
) -> None:
    say(f"warning: {each}" for each in ([] if quiet else model.warnings(full_names)))
    if form == "json":
        write(as_json({"model": path} | model.inspect(closest_pairs=False)) + "\n")
    elif form and not quiet:
        held = model.inspect(closest_pairs=False)
        Printer(COLUMNS, form).print([held | {"model": path, "classes": len(model.classes)}])
    elif not quiet:
        write("".join(escaped(line) + "\n" for line in _account(path, model)))


def _account(path: str, model: Model | TableModel) -> Iterator[str]:
    yield f"{path}: {contents(model)}"
    if classes := model.classes:
        more = len(classes) - MOST_CLASSES_LISTED
        rest = f" and {more} more" if more > 0 else ""
        yield f"classes: {', '.join(classes[:MOST_CLASSES_LISTED])}{rest}"
    yield from (f"{name}: {facts(learned)}" for name, learned in model.reports().items())
