"""The model, as Python programs use it. Each method imports its job when it is first called."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from nnrecall.api.showing import ShowsItself
from nnrecall.errors import FileError
from nnrecall.io.files import write_file
from nnrecall.io.inputs import Inputs
from nnrecall.model.storage import model_bytes, open_model
from nnrecall.model.trained import TrainedModel
from nnrecall.running.outputs import Outputs
from nnrecall.running.records import Results
from nnrecall.running.regions import Regions
from nnrecall.settings import SCAN, check_choice
lazy from nnrecall.api.classify import Classification, Classifier
lazy from nnrecall.api.evaluate import evaluate
lazy from nnrecall.api.find import Find, find_all, locate
lazy from nnrecall.api.inspect import reports, summary, warnings
lazy from nnrecall.api.read import Reading, read
lazy from nnrecall.api.restoration import Restoration
lazy from nnrecall.api.restore import Restorer
lazy from nnrecall.api.restore_scans import ScanRestorer
lazy from nnrecall.api.tables import TableModel
lazy from nnrecall.running.labels import Labels
lazy from nnrecall.running.records import Result


class Model(TrainedModel, ShowsItself):
    """What `train` makes and `load` opens.

    Methods that take `images` accept paths of files and folders, Pillow images and 2-D arrays,
    and give one result a picture. A picture that cannot be read gets the status `error`.
    """

    def classify(
        self, images: Any, *, crop: Any = None, grid: Any = None, jobs: int = 1, **options: Any
    ) -> list[Classification]:
        """Name each picture, or each `crop` of it, or each cell of a `grid`.

        Options: `engine`, `match`, `threshold`, `mask`, `top`, `max_distance`.
        """
        return _answer_all(images, Classifier(self, **options), Classification, jobs, crop, grid)

    def restore(self, images: Any, *, jobs: int = 1, **options: Any) -> list[Restoration]:
        """Repair each picture. Options: `engine`, `match`, `threshold`, `mask`, `two_level`."""
        if options.get("engine") == SCAN:
            return restore(images, jobs=jobs, **options)
        return _answer_all(images, Restorer(self, **options), Restoration, jobs)

    def find(self, images: Any, **options: Any) -> list[Result]:
        """Return a record an object. Options: `label`, `scale`, `turn`, `top`, `crop`, `jobs`."""
        return find_all(self, images, **options)

    def locate(self, image: Any, **options: Any) -> Find | None:
        """Return the best sure find of `find`, or None. A picture that cannot be read raises."""
        return locate(self, image, **options)

    def evaluate(
        self, images: Any = (), labels: Any = None, *, strangers: Any = None, **options: Any
    ) -> dict[str, Any]:
        """Score labelled pictures or, given none, each example against all the others."""
        inputs = Inputs(images)
        options["strangers"] = None if strangers is None else Inputs(strangers)
        return evaluate(self, inputs, Labels.for_inputs(inputs, labels), **options)

    def read(self, images: Any, **options: Any) -> list[Reading]:
        """Read each picture's lines of text. Options: `crop`, `length`, `threshold`."""
        return read(images, self, **options)

    def inspect(self, closest_pairs: bool = True) -> dict[str, Any]:
        """Return what the model holds: classes, settings, engines and closest pairs."""
        return summary(self, closest_pairs)

    def warnings(self, full_names: Mapping[str, str]) -> Iterator[str]:
        return warnings(self, full_names)

    def reports(self) -> dict[str, dict[str, Any]]:
        """Return what each engine says of its training. A map that only groups says nothing."""
        return {} if self.settings.grouped else reports(self.engines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, replacing any writable file there. It holds the training pictures."""
        write_file(os.fspath(path), model_bytes(self), replace=True)


def restore(images: Any, *, jobs: int = 1, **options: Any) -> list[Restoration]:
    """Clean scanned or photographed pages, with no model: one result a page, with its `image`.

    That is black and white, or with `tones=True` the ink in its own grey or colour on white.
    """
    check_choice("without a model, engine", options.pop("engine", None) or SCAN, [SCAN])
    return _answer_all(images, ScanRestorer(**options), Restoration, jobs)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model file, of pictures or of a table. Nothing in it is run as code."""
    return open_model(path, Model, _table_model)


def load_for_pictures(path: str) -> Model:
    if not isinstance(model := load(path), Model):
        raise FileError(path, "this model has learned a table, so it takes only --table")
    return model


def load_for_table(path: str) -> TableModel:
    if isinstance(model := open_model(path, Model, _table_model), Model):
        raise FileError(path, "this model has learned pictures: train one with --table")
    return model


def _table_model(*content: Any) -> TableModel:
    return TableModel(*content)


def _answer_all(
    images: Any, work: Any, kind: Any, jobs: int, crop: Any = None, grid: Any = None
) -> list[Any]:
    outputs = Outputs(Inputs(images), regions=Regions(crop, grid), previews=True)
    return Results(result for batch in outputs.run(work, kind, jobs=jobs) for result in batch)
