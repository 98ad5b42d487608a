"""Training: from pictures to examples, and from examples to a model."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from nnrecall.api.model import Model, load
from nnrecall.arrays import Array, size_text
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.io.files import locked
from nnrecall.io.inputs import Inputs
from nnrecall.model.examples import Example, Examples
from nnrecall.model.index import Index
from nnrecall.model.storage import model_bytes
from nnrecall.model.trained import Settings, Trace
from nnrecall.running.batches import (
    Failure,
    Item,
    T,
    Watch,
    Work,
    all_or_nothing,
    by_depth,
    greys_of,
    process,
)
from nnrecall.running.labels import Labels, Origin, normal_label
from nnrecall.running.outputs import Outputs
from nnrecall.settings import (
    DEFAULT_ENGINES,
    MAX_PATTERN_BITS,
    MAX_SIDE,
    listed,
    parse_numbers,
    parse_turn,
)
from nnrecall.vision import colour
from nnrecall.vision.alignment import resized
from nnrecall.vision.levels import as_levels
from nnrecall.vision.threshold import is_photograph, two_level
from nnrecall.vision.tones import may_be_shaded

COLOURS_KEPT, THUMBNAIL = 512**2, 256  # a larger picture keeps its colours only as a thumbnail
SMOOTHING_MATTERS = 256**2  # in a larger drawing, the grey of its edges tells nothing more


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
    def teaches_font(self) -> bool:
        return self.text is not None or self.transcripts


def train(
    images: Any = (),
    labels: Any = None,
    *,
    engines: Sequence[str | Engine] | str | Engine = (),
    match: str | None = None,
    size: Any = None,
    threshold: int | str | None = None,
    label_from: str | None = None,
    text: str | None = None,
    grid: Any = None,
    grey: bool = False,
    transcripts: bool = False,
    turn: float | str | None = None,
    mirror: bool = False,
    add_to: Model | None = None,
    remove: Sequence[str] | str = (),
    jobs: int = 1,
    **options: Any,
) -> Model:
    """Learn from paths of files and folders, Pillow images or 2-D arrays.

    `labels` has one label for each item of `images`; without it, labels come from the paths.
    `engines` are names or engine objects, and further keywords are their options. `size` is
    (width, height). With `add_to`, the new model also holds all of that one's examples, but for
    the classes in `remove`. `text` (with `grid`, for a sheet) teaches a font, as do lines with
    `transcripts` in STEM.gt.txt. With `grey`, colour is no evidence. A shape that
    is turned by up to `turn` degrees (or "any"), or with `mirror` is mirrored, is the same class.
    """
    removed = list(map(str, listed(remove)))
    plan = Plan(
        listed(engines),
        options,
        match,
        size,
        threshold,
        removed,
        text,
        grid,
        grey,
        transcripts,
        turn,
        mirror,
    )
    inputs = Inputs(images)
    return Training(plan, inputs, Labels.for_inputs(inputs, labels, label_from), jobs).run(add_to)


def model_of_patterns(patterns: Any) -> Model:
    """Return a model that is only for finding. Files are labelled by their names."""
    inputs = Inputs(patterns)
    if not inputs.items:
        raise NnrecallError("there is no pattern to find")
    return Training(Plan(["hamming"], whole=True), inputs, Labels(source="name")).run(None)


def find(images: Any, pattern: Any, **options: Any) -> list[Any]:
    """Find one pattern or several, with no model. Options are those of `Model.find`."""
    return model_of_patterns(pattern).find(images, **options)


def train_file(path: str, training: Training, *, add: bool, force: bool) -> Model:
    """Train and save. With `add`, no other process changes the model in between."""
    training.inputs.watches_outputs = os.path.exists(path)
    model = None if add else training.run(None)
    with locked(path):
        if model is None:
            model = training.run(
                load(path) if os.path.exists(path) or training.plan.remove else None
            )
        outputs = Outputs(training.inputs, force=add or force, also_read=[training.labels.table])
        outputs.write(path, model_bytes(model), "use --add to add to it, or --force to replace it")
    return model


class Training:
    def __init__(
        self,
        plan: Plan,
        inputs: Inputs,
        labels: Labels,
        jobs: int | None = 1,
        watch: Watch = iter,
        trace: Trace | None = None,
    ) -> None:
        if plan.teaches_font and (labels.label or labels.table or labels.each or labels.source):
            raise NnrecallError("the text gives the labels, so no others can be given")
        self.plan, self.inputs, self.labels = plan, labels.complete(inputs), labels
        self.inputs.pass_over_non_examples()
        self._jobs, self._watch, self._trace = jobs, watch, trace
        self.full_names: dict[str, str] = {}
        """A model keeps only the end of each path. This holds the whole of the new ones."""
        self.relabelled: list[tuple[str, str, str]] = []
        """The name, the old label and the new one of each stored picture that was added again."""
        self.passed_over: list[str] = []
        """The lines that could not be aligned with their transcripts, and why."""

    def run(self, old: Model | None) -> Model:
        if self.labels.source == "none" and not (self.plan.engines or old):
            self.plan = self.plan._replace(engines=["kohonen"])
        self._engines, self._settings = _engines(self.plan, old), _settings(self.plan, old)
        if self._trace and not any(engine.traces for engine in self._engines.values()):
            raise NnrecallError(f"--trace has no steps to show for {' or '.join(self._engines)}")
        kept = self._kept_examples(old)
        self.in_colour = self.plan.teaches_font or self._settings.match != "pixels"
        found = self._transcribed() if self.plan.transcripts else self._gathered(self)
        if not kept and not found:
            raise NnrecallError(
                "that would leave no class" if old else "there are no pictures to learn"
            )
        new = self._named(found, self.labels)
        index = self._index(self._not_relabelled(kept, new) + new)
        grouped = self._groups_units(old) and not any(index.examples.classes)
        model = Model(index, self._settings._replace(grouped=grouped), self._engines)
        model.fit(self._trace)
        if model.examples.metrics and not model.engine(model.default_engine).stores_patterns:
            from nnrecall.reading.font import font_of

            font_of(model)  # has the classifier learn the glyphs, so that `read` need not
        return model

    def _groups_units(self, old: Model | None) -> bool:
        """Whoever chooses a map's lattice wants its units for answers."""
        by_name = all(isinstance(each, str) for each in self.plan.engines)
        chosen = "lattice" in (self.plan.options or {}) or not by_name
        return not chosen and (old.settings.grouped if old else "kohonen" in self._engines)

    def _gathered(self, work: Work[T]) -> list[T]:
        return all_or_nothing(self._watch(process(self.inputs, work, self._jobs)))

    def _transcribed(self) -> list[tuple[Origin, list[Example]]]:
        from nnrecall.api.transcribing import Transcriber

        self.inputs.pass_over_transcripts()
        transcriber = Transcriber(self._settings.threshold)
        self.passed_over = transcriber.passed_over
        return transcriber.examples(self._gathered(transcriber))

    @property
    def _clusters(self) -> bool:
        return all(engine.clusters for engine in self._engines.values())

    def __call__(self, items: list[Item]) -> list[tuple[Origin, list[Example]] | Failure]:
        return by_depth(items, self._examples_of)

    def _examples_of(self, items: list[Item]) -> Sequence[tuple[Origin, list[Example]] | Failure]:
        if self.plan.text is not None:
            return [
                (Origin.of(item.source), self._glyphs(item, normal_label(self.plan.text)))
                for item in items
            ]
        greys = self._settings.sized(greys_of(items))
        patterns, levels = two_level(greys, self._settings.threshold), as_levels(greys)
        toned: Array = np.zeros(len(items), dtype=bool)
        if self._settings.match != "pixels":
            toned |= (levels + np.uint8(1) > 1).any(axis=(1, 2))  # neither 0 nor 255
            if levels[0].size > SMOOTHING_MATTERS and not self.plan.whole:
                coloured = [item.picture.colours is not None for item in items]
                toned &= is_photograph(levels) | may_be_shaded(levels, patterns) | coloured
        return [
            (
                Origin.of(item.source),
                [
                    Example(
                        "",
                        item.picture.name,
                        pattern,
                        tones if keep else None,
                        (),
                        self._colours(item),
                    )
                ],
            )
            for item, pattern, tones, keep in zip(items, patterns, levels, toned, strict=True)
        ]

    def _colours(self, item: Item) -> Array | None:
        """Return RGBA, if the picture has more to it than its grey."""
        if (pixels := item.picture.colours) is None:
            return None
        if pixels.shape[2] == 3 and (self._settings.grey or not colour.has_colour(pixels)):
            return None
        if size := self._settings.size:
            pixels = np.dstack([resized(plane, size) for plane in np.moveaxis(pixels, 2, 0)])
        image = Image.fromarray(pixels).convert("RGBA")
        if image.width * image.height > COLOURS_KEPT and not self.plan.whole:
            image.thumbnail((THUMBNAIL, THUMBNAIL))
        return np.asarray(image)

    def _glyphs(self, item: Item, text: str) -> list[Example]:
        from nnrecall.reading.teach import sheet_examples, strip_examples

        name, pixels, threshold = item.picture.name, item.picture.pixels, self._settings.threshold
        if self.plan.grid is None:
            return strip_examples(name, pixels, text, threshold)
        columns, rows = parse_numbers("grid", "COLSxROWS", self.plan.grid, least=1)
        return sheet_examples(name, pixels, text, columns, rows, threshold)

    def _named(self, found: list[tuple[Origin, list[Example]]], labels: Labels) -> list[Example]:
        origins = [origin for origin, _ in found]
        texts = [""] * len(found)
        if found and not self.plan.teaches_font:
            nameless = not any(origin.is_file for origin in origins)
            whole = all(engine.any_size for engine in self._engines.values())
            unasked = not (labels.label or labels.each)
            if unasked and (
                (nameless and self._clusters) or (whole and not (labels.source or labels.table))
            ):
                labels.source = "none"
            texts = labels.of(origins, self._settings.label_from)
            if self._settings.label_from is None:
                self._settings = self._settings._replace(label_from=labels.source)
        folders = {os.path.dirname(origin.name) for origin in origins}
        full = {folder: os.path.abspath(folder) for folder in folders}
        common = os.path.commonpath(list(full.values())) if full else ""
        short = {folder: path[len(common) :].lstrip(os.sep) for folder, path in full.items()}
        examples = []
        for (origin, unnamed), label in zip(found, texts, strict=True):
            folder = os.path.dirname(origin.name)
            for example in unnamed:
                name = ""
                if origin.is_file:
                    name = os.path.join(short[folder], example.name[len(folder) :].lstrip(os.sep))
                    self.full_names[name] = example.name
                examples.append(Example(example.label or label, name, *example[2:]))
        return examples

    def _kept_examples(self, old: Model | None) -> list[Example]:
        examples = [e._replace(label=normal_label(e.label)) for e in (old.examples if old else ())]
        removed = set(map(normal_label, self.plan.remove))
        for label in sorted(removed - {example.label for example in examples if example.label}):
            raise NnrecallError(f"the model has no class {label!r} to remove")
        return [example for example in examples if example.label not in removed]

    def _not_relabelled(self, kept: list[Example], new: list[Example]) -> list[Example]:
        """A stored picture takes a label that it is given, or that of a folder it has moved to."""
        stated = bool(self.labels.label or self.labels.table or self.labels.each)
        if not kept or self.plan.teaches_font:  # two characters may well share a glyph
            return kept

        def key(example: Example) -> tuple[Any, ...]:
            return example.content, stated or os.path.basename(example.name) or example.label

        again: dict[tuple[Any, ...], dict[str, str]] = {}
        for example in new:
            again.setdefault(key(example), {})[example.label] = example.name
        unchanged = []
        for example in kept:
            if (names := again.get(key(example))) and example.label not in names:
                self.relabelled += [(name, example.label, label) for label, name in names.items()]
            else:
                unchanged.append(example)
        return unchanged

    def _index(self, examples: list[Example]) -> Index:
        if len(labelled := {bool(example.label) for example in examples}) > 1:
            raise NnrecallError("pictures with and without labels cannot share a model")
        if labelled == {False} and not self._clusters:
            raise NnrecallError("only -e kohonen and -e patches can learn without labels")
        shapes = {example.pattern.shape: example for example in examples}
        if len(shapes) > 1 and self._settings.match == "pixels":
            sizes = [
                f"{self.full_names.get(each.name, each.name) or 'one'} is {size_text(shape)}"
                for shape, each in list(shapes.items())[:2]
            ]
            raise NnrecallError(f"{' but '.join(sizes)}: --match pixels needs one size, or --size")
        frame = np.max(list(shapes), axis=0)
        if len(examples) * int(frame.prod()) > MAX_PATTERN_BITS:
            raise NnrecallError(
                f"{len(examples)} pictures of up to {size_text(frame)} are more than the limit of "
                f"{MAX_PATTERN_BITS:,} pixels: use --size"
            )
        return Index.of(Examples.collect(examples))


def _engines(plan: Plan, old: Model | None) -> dict[str, Engine]:
    """Return unfitted engines: the old model's and those named, with the options applied."""
    engines = {name: replace(engine) for name, engine in (old.engines if old else {}).items()}
    for each in plan.engines or (() if old else DEFAULT_ENGINES):
        if not isinstance(each, str):
            engines[_name_of(each)] = replace(each)
        elif each not in engines:
            engines[each] = engine_class(each)()
    for option, value in (plan.options or {}).items():
        having = [each for each in engines.values() if option in {f.name for f in fields(each)}]
        if not having:
            raise NnrecallError(f"{option} is not an option of {' or '.join(engines)}")
        for engine in having:
            engine.set_params(**{option: value})
    return {name: engine.set_params(**engine.settings()) for name, engine in engines.items()}


def _name_of(engine: Engine) -> str:
    from contextlib import suppress

    from nnrecall.engines import engine_names

    for name in engine_names():
        with suppress(NnrecallError):  # a broken plug-in
            if type(engine) is engine_class(name):
                return name
    raise NnrecallError(f"{type(engine).__name__} is neither built in nor an installed plug-in")


def _settings(plan: Plan, old: Model | None) -> Settings:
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
