"""All that training gives: the examples, the settings and the fitted engines."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Grey, Shape
from nnrecall.engines import engine_class
from nnrecall.engines.base import Engine
from nnrecall.errors import NnrecallError
from nnrecall.image.alignment import resized
from nnrecall.image.levels import standardised
from nnrecall.io.model_file import FORMAT_VERSION
from nnrecall.model.examples import Examples
from nnrecall.model.index import MIN_UNITS, Index
from nnrecall.model.limits import ShapeLimits, Trial
from nnrecall.model.reduction import Reduction, is_oversized
from nnrecall.model.shape_index import Mixture, ShapeIndex
from nnrecall.model.training_sets import Features, TrainingSet, TrainingSets, pupil
from nnrecall.settings import MATCHES, check_choice, parse_threshold
lazy from nnrecall.model.appearance import Appearance
lazy from nnrecall.model.stencils import Stencils
lazy from nnrecall.model.weighing import weighed

type Trace = Callable[[Iterable[str]], object]


class Settings(NamedTuple):
    match: str = "auto"
    size: Shape | None = None
    """To which every picture is first resized."""
    threshold: int | None = None
    label_from: str | None = None
    grey: bool = False
    """Colour is no evidence."""
    turn: float = 0
    mirror: bool = False
    """The degrees to either side, and whether mirrored, in which a shape is the same class."""
    grouped: bool = False
    """A map without labels answers with groups of its units."""

    def overridden(self, match: str | None, threshold: int | str | None) -> Settings:
        return self._replace(
            match=check_choice("match", match or self.match, MATCHES),
            threshold=self.threshold if threshold is None else parse_threshold(threshold),
        )

    def sized(self, greys: Grey) -> Grey:
        return (
            greys if self.size is None else np.array([resized(each, self.size) for each in greys])
        )


class TrainedModel:
    """An engine that learns has a network for each kind of features, fitted on first need."""

    def __init__(
        self,
        index: Index,
        settings: Settings,
        engines: dict[str, Engine],
        saved: Mapping[str, Array] | None = None,
    ) -> None:
        self.index, self.settings, self.engines = index, settings, engines
        self.reduction = (
            Reduction(index) if settings.match != "pixels" and is_oversized(index) else None
        )
        poses = settings.turn, settings.mirror
        self.shapes = ShapeIndex(self.reduction.index if self.reduction else index, poses, saved)
        self.training_sets = TrainingSets(index, self.shapes)
        self.networks: dict[tuple[str, Features], Engine] = {}
        self.format_version = FORMAT_VERSION
        """That of the file that it came from."""
        self._taught = np.arange(len(index))
        self.trial: Trial | None = None
        """How the examples fared when the views were weighed."""

    @property
    def examples(self) -> Examples:
        return self.index.examples

    @property
    def classes(self) -> list[str]:
        """The labels, sorted. A map trained without labels has none."""
        return [label for label in self.examples.classes if label]

    def require_classes(self, job: str) -> None:
        if not self.classes:
            engines = " and ".join(self.engines)
            raise NnrecallError(
                f"this {engines} model was trained without labels, so it cannot {job}"
            )

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance(self.index, self.settings.grey)

    @cached_property
    def stencils(self) -> Stencils | None:
        return Stencils.of(self.index) if self.classes else None

    @property
    def has_colours(self) -> bool:
        """Whether some examples have colour or transparency."""
        return len(self.examples.colours) > 0

    @property
    def has_tones(self) -> bool:
        """Whether its examples are photographs or in colour, so that two levels would lose much."""
        return self.index.of_photographs or (self.has_colours and self.appearance.in_colour)

    @property
    def compares_shapes(self) -> bool:
        """Whether it has a use for stroke codes and limits."""
        whole = all(engine.any_size for engine in self.engines.values())
        return self.settings.match != "pixels" and (bool(self.classes) or not whole)

    @cached_property
    def limits(self) -> ShapeLimits:
        """A file that lacks them lacks the views too, so those are chosen first."""
        if not self.examples.metrics and self.index.units >= MIN_UNITS:
            self.shapes.weights, self.trial = weighed(self.shapes)
        return ShapeLimits.learned(self.shapes.index, self.shapes)

    @property
    def weights(self) -> Mixture:
        """What the views count for. They are weighed with the limits."""
        return self.limits and self.shapes.weights

    def reduced(self) -> Self:
        """Return a copy that is only for searching the shrunk examples."""
        limits, other = self.limits, copy(self)
        other.index, other.reduction, other.limits = self.shapes.index, None, limits
        return other

    @property
    def default_engine(self) -> str:
        return default_classifier(self.engines)

    @property
    def default_restorer(self) -> str:
        able = (name for name, engine in self.engines.items() if engine.restores)
        return next(able, self.default_engine)

    def engine(self, name: str) -> Engine:
        return served_engine(name, self.engines)

    def features(self, name: str, match: str | None = None) -> list[Features]:
        """Return what an engine's networks see under a matching, the main one first."""
        engine, match = self.engine(name), match or self.settings.match
        if engine.stores_patterns or engine.restores or match == "pixels":
            return ["pixels"]
        if match == "strokes":
            return ["strokes"]
        if self.index.units < MIN_UNITS:
            return ["pixels"]
        return ["strokes" if match == "auto" else "pixels", "damage"]

    def groups(self, name: str) -> Array:
        """Return each example's class or, without labels, where the main network puts it."""
        if self.classes:
            return self.index.targets
        network, everything = self.network(name), np.arange(len(self.index))
        return network.predict(self.training_sets.plain(self.features(name)[0], everything))

    def network(
        self, name: str, features: Features | None = None, given: TrainingSet | None = None
    ) -> Engine:
        """Return the engine fitted on these features: from the examples, or a `given` set."""
        features = features or self.features(name)[0]
        if (name, features) not in self.networks:
            self.networks[name, features] = self._fitted(name, features, given)
        return self.networks[name, features]

    def fit(self, trace: Trace | None = None) -> None:
        """Fit every network that the model's own matching needs. The main ones can be traced."""
        for name, engine in self.engines.items():
            if self.can_wait(engine):
                continue
            main, *others = self.features(name)
            if (name, main) not in self.networks:
                self.networks[name, main] = self._fitted(name, main, trace=trace)
            self.engines[name] = self.networks[name, main]
            for features in others:
                self.network(name, features)

    def can_wait(self, engine: Engine) -> bool:
        """An engine that only searches the full frame may never be needed, and is costly."""
        return self.reduction is not None and engine.stores_patterns and engine.finds_nearest

    def with_engines(self, names: Iterable[str]) -> Self:
        """Return a copy that also has these engines, with their default options."""
        other = copy(self)
        missing = {name: engine_class(name)() for name in names if name not in self.engines}
        other.engines, other.networks = self.engines | missing, dict(self.networks)
        return other

    def taught_only(self, which: Array) -> Self:
        """Return a copy whose networks learn only these examples."""
        other = copy(self)
        if self.compares_shapes:
            other.limits = self.limits  # learned once for all such copies
        other.networks, other._taught = {}, which
        return other

    def _fitted(
        self,
        name: str,
        features: Features,
        given: TrainingSet | None = None,
        trace: Trace | None = None,
    ) -> Engine:
        engine = self.engine(name)
        engine = replace(engine) if features == self.features(name)[0] else pupil(engine, features)
        if engine.in_greys:
            levels = standardised(self.index.levels(self._taught))
            return engine.fit(levels, self.index.targets[self._taught])
        if (
            engine.stores_patterns
            and len(self._taught) == len(self.index)
            and not (trace and engine.traces)
        ):
            classes = np.arange(len(self.examples.classes))
            return engine.adopt(self.index.pixels, classes, self.index.units)
        if engine.any_size:
            return engine.fit([self.examples.patterns(np.array([i]))[0] for i in self._taught])
        if features == "damage":
            return engine.fit(*self.training_sets.damaged(self._taught, self.groups(name)))
        if features == "strokes":
            _ = self.weights  # which say what the network sees
        samples, targets = given or self.training_sets.of(engine, features, self._taught)
        labels = targets if self.classes else None
        if trace is None:
            return engine.fit(samples, labels)
        trace(engine.trace_fit(samples, labels))
        return engine


def default_classifier(engines: dict[str, Engine]) -> str:
    """Return the engine that classifies unless another is named. Restorers come last."""
    able = [name for name, engine in engines.items() if engine.classifies]
    return min(able, key=lambda name: engines[name].restores, default="hamming")


def served_engine(name: str, engines: dict[str, Engine]) -> Engine:
    """Return the engine of this name. Any model can serve one that only stores patterns."""
    engine = engines.get(name) or engine_class(name)()
    if name not in engines and not engine.stores_patterns:
        raise NnrecallError(
            f"the model has no {name} engine, only {', '.join(engines)}: "
            f"add one with `train --add -e {name}`"
        )
    return engine
