"""What is asked of a training, and the engines and settings that follow from it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any, NamedTuple

from nnrecall.engines import engine_class, engine_names
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.model.trained import Settings, TrainedModel
from nnrecall.settings import MAX_SIDE, parse_numbers, parse_turn


class Plan(NamedTuple):
    """What is asked of a training. What it leaves out, an existing model supplies."""

    engines: Sequence[str | Engine] = ()
    options: dict[str, Any] | None = None
    match: str | None = None
    size: Any = None
    threshold: int | str | None = None
    remove: Sequence[str] = ()
    text: str | None = None
    grid: Any = None
    grey: bool = False
    transcripts: bool = False
    turn: float | str | None = None
    mirror: bool = False
    whole: bool = False
    """Keep every level and colour, however large the pictures."""

    @property
    def concerns_pictures(self) -> bool:
        return self != Plan(self.engines, self.options, remove=self.remove)

    @property
    def teaches_font(self) -> bool:
        return self.text is not None or self.transcripts


def engines_of(
    plan: Plan, old: dict[str, Engine], usual: Sequence[str], traced: bool
) -> dict[str, Engine]:
    """Return unfitted engines: the old ones and those named. Options go first to those named."""
    engines, named = {name: replace(engine) for name, engine in old.items()}, []
    for each in plan.engines or (() if old else usual):
        named.append(name := each if isinstance(each, str) else _name_of(each))
        given = engines.get(name) or engine_class(name)() if isinstance(each, str) else each
        engines[name] = replace(given)
    for option, value in (plan.options or {}).items():
        having = [name for name in engines if option in {f.name for f in fields(engines[name])}]
        if not having:
            raise NnrecallError(f"{option} is not an option of {' or '.join(engines)}")
        for name in [name for name in having if name in named] or having:
            engines[name].set_params(**{option: value})
    if traced and not any(engine.traces for engine in engines.values()):
        raise NnrecallError(f"--trace has no steps to show for {' or '.join(engines)}")
    return {name: engine.set_params(**engine.settings()) for name, engine in engines.items()}


def settings_of(plan: Plan, old: TrainedModel | None) -> Settings:
    if not isinstance(plan.text, str | None):
        raise NnrecallError(f"text must be a string, not {plan.text!r}")
    if plan.transcripts and plan.text is not None:
        raise NnrecallError("--transcripts takes the text from files, so --text cannot be given")
    if plan.grid is not None and plan.text is None:
        raise NnrecallError("--grid needs --text, which says what the cells hold")
    settings = (old.settings if old else Settings()).overridden(plan.match, plan.threshold)
    settings = settings._replace(grey=settings.grey or bool(plan.grey))
    if plan.turn is not None:
        settings = settings._replace(turn=parse_turn(plan.turn))
    settings = settings._replace(mirror=settings.mirror or bool(plan.mirror))
    if (settings.turn or settings.mirror) and (plan.teaches_font or settings.match == "pixels"):
        raise NnrecallError("--turn and --mirror have no effect on a font or under --match pixels")
    if plan.size is not None:
        width, height = parse_numbers("size", "WxH", plan.size, least=1)
        if max(width, height) > MAX_SIDE:
            raise NnrecallError(f"size may be at most {MAX_SIDE}x{MAX_SIDE}")
        settings = settings._replace(size=(height, width))
    if plan.teaches_font and settings.size:
        raise NnrecallError("--size cannot be used for a font: glyphs keep the size they have")
    if old and settings.size != old.settings.size:
        raise NnrecallError("--size cannot change in a trained model: train a new one")
    return settings


def check_effect(plan: Plan, engines: dict[str, Engine]) -> None:
    """Refuse what only matters to matching, if no engine matches a picture with an example."""
    matching = {"--match": plan.match, "--turn": plan.turn, "--mirror": plan.mirror}
    if all(engine.any_size for engine in engines.values()):
        for option in (option for option, value in matching.items() if value):
            raise NnrecallError(f"{option} has no effect on {' or '.join(engines)}")


def _name_of(engine: Engine) -> str:
    for name in engine_names():
        with suppress(NnrecallError):  # a broken plug-in
            if type(engine) is engine_class(name):
                return name
    raise NnrecallError(f"{type(engine).__name__} is neither built in nor an installed plug-in")
