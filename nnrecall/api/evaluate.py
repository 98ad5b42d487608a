"""Measuring a model on labelled pictures."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from nnrecall.api.classify import Classifier
from nnrecall.api.distort import Distorter
from nnrecall.api.scoring import Response, folds_for, joined, method_of, score, score_strangers
from nnrecall.api.suspects import suspects
from nnrecall.arrays import Array, Grey, spans
from nnrecall.errors import NnrecallError
from nnrecall.image.threshold import two_level
from nnrecall.io.inputs import Inputs
from nnrecall.model.trained import TrainedModel
from nnrecall.running.batches import Failure, Item, Watch, by_depth, greys_of, process
from nnrecall.running.labels import Labels, Origin, normal_label
from nnrecall.settings import listed, parse_share

type Answers = list[list[Response]]
"""A picture's answers: for each engine, as it is and then at each rate of flips."""


def evaluate(
    model: TrainedModel,
    inputs: Inputs,
    labels: Labels,
    *,
    engines: Sequence[str] = (),
    noise: Sequence[float | str] = (),
    strangers: Inputs | None = None,
    seed: int = 0,
    jobs: int | None = 1,
    watch: Watch = iter,
    **options: Any,
) -> dict[str, Any]:
    """Return the first engine's scores, with those of every engine under `engines`."""
    model.require_classes("be evaluated")
    rates = [parse_share("noise", rate) for rate in listed(noise)]
    panel = _Panel(model, listed(engines), rates, seed, options)
    inputs, classes = labels.complete(inputs), list(map(normal_label, model.classes))
    errors: list[str] = []
    outsiders = strangers and _answered(strangers, panel.without_noise(), jobs, watch, errors)[1]
    if named := bool(inputs.items or inputs.files_from):
        origins, answers = _answered(inputs, panel, jobs, watch, errors)
        truths = labels.of(origins, model.settings.label_from, set(classes))
        methods = dict.fromkeys(panel.classifiers, "test pictures")
    else:
        truths = [classes[target] for target in model.examples.targets]
        answers, methods = panel.answer_examples(watch)
    reports = {}
    for e, name in enumerate(panel.classifiers):
        clean, *noisy = zip(*(each[e] for each in answers), strict=True)
        report = reports[name] = score(truths, clean) | {"engine": name, "method": methods[name]}
        if rates:
            curve = zip(rates, noisy, strict=True)
            report["noise"] = [{"flip": p} | _figures(score(truths, each)) for p, each in curve]
        if outsiders:
            report["strangers"] = score_strangers([each[e][0] for each in outsiders])
        if not named:
            report["suspects"] = suspects(truths, clean)
    return joined(reports, set(truths) - set(classes), errors)


def _answered(
    inputs: Inputs, panel: _Panel, jobs: int | None, watch: Watch, errors: list[str]
) -> tuple[list[Origin], list[Answers]]:
    """Return the pictures' origins and answers, and add to `errors` those that have none."""
    found = [each for batch in watch(process(inputs, panel, jobs)) for each in batch]
    failures = [each.message for each in found if isinstance(each, Failure)]
    if not (pairs := [each for each in found if not isinstance(each, Failure)]):
        raise NnrecallError(failures[0] if failures else "there are no pictures to evaluate")
    errors += failures
    return [origin for origin, _ in pairs], [answers for _, answers in pairs]


def _figures(scores: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if isinstance(value, int | float)}


class _Panel:
    """The engines under test, which are all shown the same pictures and the same damage.

    One that the model lacks is trained for the comparison, with its defaults.
    """

    def __init__(
        self, model: TrainedModel, names: Sequence[str], rates: list[float], seed: int, options: Any
    ) -> None:
        self._model, self._options = model.with_engines(names), options
        self._distorters = [Distorter(flip=rate, seed=seed) for rate in rates]
        self.classifiers = {
            name: Classifier(self._model, engine=name, **options)
            for name in names or [model.default_engine]
        }

    def without_noise(self) -> _Panel:
        panel = copy(self)
        panel._distorters = []
        return panel

    @property
    def in_colour(self) -> bool:
        return any(each.in_colour for each in self.classifiers.values())

    def __call__(self, items: list[Item]) -> list[tuple[Origin, Answers]]:
        return by_depth(items, self._answer_items)

    def _answer_items(self, items: list[Item]) -> list[tuple[Origin, Answers]]:
        names, greys = [item.picture.name for item in items], greys_of(items)
        colours = [item.picture.colours for item in items]
        clean = [_answers(each, names, greys, None, colours) for each in self.classifiers.values()]
        answers = self._with_noise(names, greys, clean)
        return [(Origin.of(item.source), each) for item, each in zip(items, answers, strict=True)]

    def answer_examples(self, watch: Watch) -> tuple[list[Answers], dict[str, str]]:
        """Test each example on a model without it, and its damaged copies on the whole model."""
        examples, methods, clean = self._model.examples, {}, []
        for name in self.classifiers:
            found: dict[int, Response] = {}
            for batch in watch(self._left_out(name)):
                found.update(batch)
            clean.append(found)
            methods[name] = method_of(self._folds(name), len(examples))
        answers: dict[int, Answers] = {}
        for which in self._batches(np.arange(len(examples))):
            own = [[found[i] for i in which] for found in clean]
            names = [examples.names[i] for i in which]
            answers.update(
                zip(which, self._with_noise(names, examples.greys(which), own), strict=True)
            )
        return [answers[i] for i in range(len(examples))], methods

    def _left_out(self, engine: str) -> Iterator[list[tuple[int, Response]]]:
        examples, classifier = self._model.examples, self.classifiers[engine]
        if len(everything := np.arange(len(examples))) < 2:
            raise NnrecallError("leaving one out needs at least two examples: name test pictures")
        folds = self._folds(engine)
        for fold in range(folds):
            held = everything % folds == fold
            if folds > 1:
                rest = self._model.taught_only(everything[~held])
                classifier = Classifier(rest, engine=engine, **self._options)
            for which in self._batches(everything[held]):
                names, greys = [examples.names[i] for i in which], examples.greys(which)
                colours = [examples[i].colours for i in which] if classifier.in_colour else None
                answers = _answers(classifier, names, greys, which, colours)
                yield list(zip(which, answers, strict=True))

    def _folds(self, engine: str) -> int:
        """A search can skip an example. Weights must be learned again without it."""
        searches = self._model.engine(engine).finds_nearest
        return 1 if searches else folds_for(len(self._model.examples))

    def _batches(self, which: Array) -> Iterable[Array]:
        for places in self._model.examples.by_shape(which):
            yield from (which[places[span]] for span in spans(len(places), 1, 256))

    def _with_noise(
        self, names: list[str], greys: Grey, clean: list[list[Response]]
    ) -> list[Answers]:
        table = [[answers] for answers in clean]
        threshold = self._model.settings.overridden(None, self._options.get("threshold")).threshold
        patterns = two_level(greys, threshold) if self._distorters else greys
        for distorter in self._distorters:
            damaged = np.array([distorter.damage(each) for each in patterns]) * np.uint8(255)
            for row, classifier in zip(table, self.classifiers.values(), strict=True):
                row.append(_answers(classifier, names, damaged))
        return [[[rate[i] for rate in row] for row in table] for i in range(len(names))]


def _answers(
    classifier: Classifier,
    names: list[str],
    greys: Grey,
    skip: Array | None = None,
    colours: Any = None,
) -> list[Response]:
    return [
        Response(
            each.input,
            each.status,
            each.label and normal_label(each.label),
            None if each.distance is None else each.distance / classifier.bits_compared(each.by),
            each.margin,
            each.by,
            each.example,
        )
        for each in classifier.classify(names, greys, skip, colours)
    ]
