"""A trained model: its examples, its settings and its engines."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nnrecall.arrays import Array, Grey, Words, bipolar, unpack
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.engines.memory import Memory
from nnrecall.errors import NnrecallError
from nnrecall.io.files import write_file
from nnrecall.io.inputs import Inputs
from nnrecall.model.examples import Examples
from nnrecall.model.index import MIN_UNITS, Gallery
from nnrecall.settings import MATCHES, check_choice, parse_threshold
from nnrecall.vision.frames import Shape, resized
from nnrecall.vision.strokes import CODE_BITS

if TYPE_CHECKING:
    from nnrecall.api.classify import Classification
    from nnrecall.api.read import Reading
    from nnrecall.api.restore import Restoration


class Settings(NamedTuple):
    match: str = "auto"
    size: Shape | None = None
    """The (height, width) to which every picture is first resized."""
    threshold: int | None = None
    label_from: str | None = None

    def overridden(self, match: str | None, threshold: int | str | None) -> Settings:
        return self._replace(
            match=check_choice("match", match or self.match, MATCHES),
            threshold=self.threshold if threshold is None else parse_threshold(threshold),
        )

    def sized(self, greys: Grey) -> Grey:
        return (
            greys if self.size is None else np.array([resized(each, self.size) for each in greys])
        )


class Model:
    """What `train` makes and `load` opens.

    Methods that take `images` accept paths of files and folders, Pillow images and 2-D arrays,
    and give one result a picture. A picture that cannot be read gets the status `error`.
    """

    def __init__(self, gallery: Gallery, settings: Settings, engines: dict[str, Engine]) -> None:
        self.gallery, self.settings, self.engines = gallery, settings, engines
        for engine in engines.values():
            if isinstance(engine, Memory):
                self._share_patterns(engine)

    @property
    def examples(self) -> Examples:
        return self.gallery.examples

    @property
    def classes(self) -> list[str]:
        """The labels, sorted. A map trained without labels has none."""
        return [label for label in self.examples.classes if label]

    @property
    def default_engine(self) -> str:
        """The one that classifies unless another is named: the first but for a Hopfield net."""
        return next((name for name in self.engines if name != "hopfield"), "hopfield")

    def classify(self, images: Any, *, jobs: int = 1, **options: Any) -> list[Classification]:
        """Name each picture. Options: `engine`, `match`, `threshold`, `top`, `max_distance`."""
        from nnrecall.api.classify import Classification, Classifier

        return _answer_all(images, Classifier(self, **options), Classification, jobs)

    def restore(self, images: Any, *, jobs: int = 1, **options: Any) -> list[Restoration]:
        """Repair each picture. Options: `engine`, `match`, `threshold`, `mask`."""
        from nnrecall.api.restore import Restoration, Restorer

        return _answer_all(images, Restorer(self, **options), Restoration, jobs)

    def evaluate(self, images: Any = (), labels: Any = None, **options: Any) -> dict[str, Any]:
        """Score labelled pictures or, given none, each example against all the others."""
        from nnrecall.api.evaluate import evaluate
        from nnrecall.running.labels import Labels

        inputs = Inputs(images)
        return evaluate(self, inputs, Labels.for_inputs(inputs, labels), **options)

    def read(self, images: Any, **options: Any) -> list[Reading]:
        """Read each picture's lines of text. Options: `crop`, `length`, `threshold`."""
        from nnrecall.api.read import read

        return read(images, self, **options)

    def inspect(self) -> dict[str, Any]:
        """Return what the model holds: classes, settings, engines and closest pairs."""
        from nnrecall.api.inspect import summary

        return summary(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, replacing any file there. It holds the training pictures."""
        from nnrecall.model.storage import model_bytes

        write_file(os.fspath(path), model_bytes(self), replace=True)

    def classifier(self, name: str | None = None) -> Engine:
        """Return the engine of this name. Any model can serve as a Hopfield or a Hamming net."""
        name = name or self.default_engine
        if name in self.engines:
            return self.engines[name]
        engine = engine_class(name)()
        if not isinstance(engine, Memory):
            raise NnrecallError(
                f"the model has no {name} engine, only {', '.join(self.engines)}: "
                f"add one with `train --add -e {name}`"
            )
        return self._share_patterns(engine)

    def learns_strokes(self, match: str) -> bool:
        """Say whether trained networks see stroke codes under this matching, or else pixels."""
        return match == "strokes" or (match == "auto" and self.gallery.units >= MIN_UNITS)

    def stored_rows(self, match: str) -> Words:
        return self.gallery.codes if self.learns_strokes(match) else self.gallery.pixels.patterns

    def as_samples(self, rows: Words, match: str) -> Array:
        return bipolar(
            unpack(rows, CODE_BITS if self.learns_strokes(match) else self.gallery.units)
        )

    def training_set(
        self, engine: Engine, match: str, which: Array | None = None
    ) -> tuple[Array, Array | None]:
        """Return the samples and targets from which an engine learns some examples, or all."""
        which = np.arange(len(self.examples)) if which is None else which
        rows, targets = self.stored_rows(match)[which], self.examples.targets[which]
        if engine.needs_labels and self.learns_strokes(match) and self.gallery.has_small_classes:
            poses = [rows, *self.gallery.posed_codes(which)]
            rows, targets = np.concatenate(poses), np.tile(targets, len(poses))
        return self.as_samples(rows, match), targets if self.classes else None

    def fitted_for(self, engine: Engine, match: str) -> Engine:
        """Return the engine, or a copy trained anew if it has not learned what `match` shows it."""
        same_input = self.learns_strokes(match) == self.learns_strokes(self.settings.match)
        if isinstance(engine, Memory) or (same_input and hasattr(engine, "classes_")):
            return engine
        return replace(engine).fit(*self.training_set(engine, match))

    def _share_patterns(self, engine: Memory) -> Memory:
        classes = np.arange(len(self.examples.classes))
        return engine.adopt(self.gallery.pixels, classes, self.gallery.units)


def _answer_all(images: Any, work: Any, kind: Any, jobs: int) -> list[Any]:
    from nnrecall.running.outputs import Outputs

    batches: Iterable[list[Any]] = Outputs(Inputs(images)).run(work, kind, jobs=jobs)
    return list(chain.from_iterable(batches))
