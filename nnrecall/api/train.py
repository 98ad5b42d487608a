"""Training: from pictures to examples, and from examples to a model."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from PIL import Image

from nnrecall.api.model import Model, load
from nnrecall.api.plan import Plan, check_effect, engines_of, settings_of
from nnrecall.arrays import Array, size_text
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.image import colour
from nnrecall.image.alignment import resized
from nnrecall.image.levels import as_levels
from nnrecall.image.shading import may_be_shaded
from nnrecall.image.threshold import is_photograph, two_level
from nnrecall.io.files import locked
from nnrecall.io.inputs import Inputs
from nnrecall.model.examples import Example, Examples
from nnrecall.model.index import Index
from nnrecall.model.storage import model_bytes, table_bytes
from nnrecall.model.trained import Trace
from nnrecall.running.batches import (
    Failure,
    Item,
    Watch,
    Work,
    all_or_nothing,
    by_depth,
    greys_of,
    process,
)
from nnrecall.running.labels import Labels, Origin, normal_label
from nnrecall.running.outputs import Outputs
from nnrecall.settings import DEFAULT_ENGINES, MAX_PATTERN_BITS, listed, parse_numbers
lazy from nnrecall.api.tables import TableModel, trained_on_table
lazy from nnrecall.api.transcribing import Transcriber, transcript_of
lazy from nnrecall.text.font import font_of
lazy from nnrecall.text.teach import sheet_examples, strip_examples

COLOURS_KEPT, THUMBNAIL = 512**2, 256  # a larger picture keeps its colours only as a thumbnail
SMOOTHING_MATTERS = 256**2  # in a larger drawing, the grey of its edges tells nothing more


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
    table: Any = None,
    add_to: Any = None,
    remove: Sequence[str] | str = (),
    jobs: int = 1,
    **options: Any,
) -> Any:
    """Learn from paths of files and folders, Pillow images or 2-D arrays.

    `labels` has one label for each item of `images`; without it, labels come from the paths.
    `engines` are names or engine objects, and further keywords are their options. `size` is
    (width, height). With `add_to`, the new model also holds all of that one's examples, but for
    the classes in `remove`. `text` (with `grid`, for a sheet) teaches a font, as do lines with
    `transcripts` in STEM.gt.txt. With `grey`, colour is no evidence. A shape that
    is turned by up to `turn` degrees (or "any"), or with `mirror` is mirrored, is the same class.
    A `table` file of numbers takes the place of pictures, and gives a `TableModel`.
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
    labelled = Labels.for_inputs(inputs, labels, label_from)
    return Training(plan, inputs, labelled, jobs, table=table).run(add_to)


def model_of_patterns(patterns: Any, grey: bool = False) -> Model:
    """Return a model that is only for finding. Files are labelled by their names."""
    inputs = Inputs(patterns)
    if not inputs.items:
        raise NnrecallError("there is no pattern to find")
    return Training(
        Plan(["hamming"], grey=grey, whole=True), inputs, Labels(source="name")
    ).on_pictures(None)


def find(images: Any, pattern: Any, *, grey: bool = False, **options: Any) -> list[Any]:
    """Find one pattern or several, with no model. Options are those of `Model.find`.

    With `grey`, shape alone counts, in any ink.
    """
    return model_of_patterns(pattern, grey).find(images, **options)


def locate(image: Any, pattern: Any, *, grey: bool = False, **options: Any) -> Any:
    """Return the best sure find of `find`, or None. A picture that cannot be read raises."""
    return model_of_patterns(pattern, grey).locate(image, **options)


def train_file(path: str, training: Training, *, add: bool, force: bool) -> Model | TableModel:
    """Train and save. With `add`, no other process changes the model in between."""
    training.inputs.watches_outputs = os.path.exists(path)
    model = None if add else training.run(None)
    with locked(path):
        if model is None:
            model = training.run(
                load(path) if os.path.exists(path) or training.plan.remove else None
            )
        data = model_bytes(model) if isinstance(model, Model) else table_bytes(model)
        outputs = Outputs(training.inputs, force=add or force, also_read=training.also_read)
        outputs.write(path, data, "use --add to add to it, or --force to replace it")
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
        table: Any = None,
    ) -> None:
        self.table = table
        self.also_read: list[str | None] = [labels.table, table]
        """The files besides the pictures that are inputs, and so may never be replaced."""
        self.while_fitting: Callable[[], AbstractContextManager[object]] = nullcontext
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

    def run(self, old: Model | TableModel | None) -> Model | TableModel:
        if self.table is None and isinstance(old, Model | None):
            return self.on_pictures(old)
        labels, pictures = self.labels, self.inputs.items or self.inputs.files_from
        if isinstance(old, Model) or pictures:
            raise NnrecallError("pictures and the rows of a table cannot share a model")
        if self.plan.concerns_pictures or labels.label or labels.source not in (None, "none"):
            raise NnrecallError("a table takes only engines, their options and --label-from none")
        return trained_on_table(self.table, self.plan, labels.source != "none", old, self._trace)

    def on_pictures(self, old: Model | None) -> Model:
        if self.labels.source == "none" and not (self.plan.engines or old):
            self.plan = self.plan._replace(engines=["kohonen"])
        self._engines = engines_of(
            self.plan, old.engines if old else {}, DEFAULT_ENGINES, self._trace is not None
        )
        self._settings = settings_of(self.plan, old)
        check_effect(self.plan, self._engines)
        kept = self._kept_examples(old)
        self.in_colour = self.plan.teaches_font or self._settings.match != "pixels"
        found = self._transcribed() if self.plan.transcripts else self._gathered(self)
        if not kept and not found:
            raise NnrecallError(
                "that would leave no class" if old else "there are no pictures to learn"
            )
        _refuse_truth_tables([origin for origin, _ in found])
        new = self._named(found, self.labels)
        index = self._index(self._not_relabelled(kept, new) + new)
        grouped = self._groups_units(old) and not any(index.examples.classes)
        model = Model(index, self._settings._replace(grouped=grouped), self._engines)
        with self.while_fitting():
            model.fit(self._trace)
        if model.examples.metrics and not model.engine(model.default_engine).stores_patterns:
            font_of(model)  # has the classifier learn the glyphs, so that `read` need not
        return model

    def _groups_units(self, old: Model | None) -> bool:
        """Whoever chooses a map's lattice wants its units for answers."""
        by_name = all(isinstance(each, str) for each in self.plan.engines)
        chosen = "lattice" in (self.plan.options or {}) or not by_name
        return not chosen and (old.settings.grouped if old else "kohonen" in self._engines)

    def _gathered[T](self, work: Work[T]) -> list[T]:
        return all_or_nothing(self._watch(process(self.inputs, work, self._jobs)))

    def _transcribed(self) -> list[tuple[Origin, list[Example]]]:
        self.inputs.pass_over_transcripts()
        transcriber = Transcriber(self._settings.threshold)
        self.passed_over = transcriber.passed_over
        lines = self._gathered(transcriber)
        self.also_read += [transcript_of(origin.name) for origin, _ in lines]
        return transcriber.examples(lines)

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
        if self._settings.match != "pixels" or any(e.in_greys for e in self._engines.values()):
            toned |= (levels + np.uint8(1) > 1).any(axis=(1, 2))  # neither 0 nor 255
            if levels[0].size > SMOOTHING_MATTERS and not self.plan.whole:
                coloured = [item.picture.colours is not None for item in items]
                toned &= is_photograph(levels) | may_be_shaded(levels, patterns) | coloured
        return [
            (
                Origin.of(item.source)._replace(typed=item.picture.typed),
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
        tinted = np.ptp(pixels, axis=2).any() if self.plan.whole else colour.has_colour(pixels)
        if pixels.shape[2] == 3 and (self._settings.grey or not tinted):
            return None
        if size := self._settings.size:
            pixels = np.dstack([resized(plane, size) for plane in np.moveaxis(pixels, 2, 0)])
        image = Image.fromarray(pixels).convert("RGBA")
        if image.width * image.height > COLOURS_KEPT and not self.plan.whole:
            image.thumbnail((THUMBNAIL, THUMBNAIL))
        return np.asarray(image)

    def _glyphs(self, item: Item, text: str) -> list[Example]:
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


def _refuse_truth_tables(origins: list[Origin]) -> None:
    """Ones alone are a vector, and light. But among rows of 0 and 1 they are meant to be dark."""
    typed = [(each.name, each.typed) for each in origins if each.typed]
    ones = [name for name, each in typed if each.cells == {"1"} and each.dark == "-1"]
    if ones and any(each.dark == "1" for _, each in typed):
        raise NnrecallError(
            f"{ones[0]}: ones alone are read as +1, which is the same picture as zeros alone. "
            "For rows of numbers use --table; for a dark picture, write the ones together (11)"
        )
