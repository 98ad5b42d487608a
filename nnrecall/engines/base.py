"""What every engine has in common: scikit-learn's manners, and ties that stay visible."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
lazy from sklearn.utils import ClassifierTags, Tags, TargetTags

from nnrecall.arrays import Array, ArrayLike, Mask, bipolar
from nnrecall.engines.checks import as_labels, as_rows
from nnrecall.engines.options import checked, declared_options
from nnrecall.errors import NnrecallError
lazy from nnrecall.engines.nearest import PatternIndex


class Recall(NamedTuple):
    """What a restorer made of each cue."""

    states: Array
    ran: Mask
    """Where it did not, the cue was equally near to several patterns."""
    settled: Mask
    cycled: Mask
    steps: Array | None = None
    """The number of sweeps that changed something, if the engine counts them."""
    energies: Array | None = None


class Mended(NamedTuple):
    """What an engine of `any_size` made of a picture."""

    light: Mask
    misfit: float
    """The share by which the ink differs from what it has learned, flips apart."""


@dataclass(kw_only=True, eq=False, repr=False)
class Engine:
    """A network that learns from rows of shape (samples, units) and names their classes.

    A new engine is a dataclass of options with `learn`, and `class_scores` or `restore` or both.
    Attributes that end in `_` are its learned state. They are saved with the model, so each
    must be a numeric array, a list of such arrays, or a value that JSON can hold.
    """

    needs_labels: ClassVar[bool] = True
    stores_patterns: ClassVar[bool] = False
    """It learns nothing but the patterns themselves, so it can `adopt` a model's."""
    any_size: ClassVar[bool] = False
    """It learns from whole pictures, not rows, and can `mend` one that it never stored."""

    @property
    def classifies(self) -> bool:
        return type(self).class_scores is not Engine.class_scores

    @property
    def restores(self) -> bool:
        """Whether it has `restore(samples, known=None)`, which returns bipolar states."""
        return hasattr(self, "restore")

    @property
    def clusters(self) -> bool:
        """Whether it can group samples that have no labels."""
        return not self.needs_labels and not self.stores_patterns

    @property
    def traces(self) -> bool:
        return type(self).trace_fit is not Engine.trace_fit

    @property
    def has_details(self) -> bool:
        return type(self).details is not Engine.details

    @property
    def finds_nearest(self) -> bool:
        """Whether it provably ends on the nearest stored pattern, so that a search can stand in."""
        return False

    @property
    def in_greys(self) -> bool:
        """Whether it restores grey levels, and says by its `attention` what it has mixed."""
        return False

    def learn(self, samples: Array, targets: Array) -> None:
        """Set the learned state. `targets` holds each sample's index into `classes_`."""
        raise NotImplementedError

    def class_scores(self, samples: Array) -> Array:
        """Return shape (samples, classes). The highest score wins, and equal ones tie."""
        raise NotImplementedError

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        """Use patterns that are packed already, so that engines can share one copy."""
        raise NotImplementedError

    def settle(self, X: ArrayLike, known: ArrayLike | None = None) -> Recall:
        """Restore cues. An engine that has steps and an energy to show overrides this."""
        if not self.restores:
            raise NnrecallError(f"{type(self).__name__} does not restore")
        restorer: Any = self
        states = np.asarray(restorer.restore(samples := self._queries(X), known=known))
        if states.shape != samples.shape:
            raise NnrecallError(
                f"{type(self).__name__}.restore gave shape {states.shape}, not {samples.shape}"
            )
        everywhere = np.ones(len(samples), dtype=bool)
        return Recall(bipolar(states > 0), ran=everywhere, settled=everywhere, cycled=~everywhere)

    def mend(self, light: Mask, known: Mask | None = None) -> Mended:
        raise NotImplementedError

    def unheld(self) -> Array:
        """Return the indices of the stored patterns that the engine does not keep as they are."""
        return np.arange(0)

    def report(self) -> dict[str, Any]:
        """Return facts about the training, fit for JSON. One named `warning` is shown as such."""
        return {}

    def details(self, samples: Array) -> list[dict[str, Any]]:
        """Return further fields for each sample's record, such as a map's winning unit."""
        return [{} for _ in samples]

    def input_weights(self) -> Array | None:
        """Return the weights that face the input, one row a unit, for drawing."""
        return None

    def trace_fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Iterator[str]:
        """Fit, yielding a line for each step of an engine that can show its steps."""
        self.fit(X, y)
        yield from ()

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the rows of `X`, whose classes are `y`."""
        self.learn(*self._prepare(X, y))
        return self

    def winners(self, X: ArrayLike) -> list[list[Any]]:
        """Return every best class of each row, sorted: more than one is a tie."""
        scores = self.class_scores(self._queries(X))
        return [self.classes_[row].tolist() for row in scores == scores.max(axis=1, keepdims=True)]

    def predict(self, X: ArrayLike) -> Array:
        """Return one class a row: on a tie the first, so see `winners` where that matters."""
        best: Array = self.class_scores(self._queries(X)).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the classes' scores. Of two, as in scikit-learn, half of the second one's lead."""
        scores = self.class_scores(self._queries(X))
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of rows that `predict` gets right."""
        named = self.predict(X)
        return float(np.mean(named == as_labels(y, len(named))))

    def settings(self) -> dict[str, Any]:
        """Return the declared options, checked."""
        options = declared_options(self)
        return {each.name: checked(each, getattr(self, each.name)) for each in options}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise NnrecallError(f"{type(self).__name__} has no option {name!r}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = ((each, getattr(self, each.name)) for each in fields(self))
        shown = (f"{f.name}={value!r}" for f, value in given if repr(value) != repr(f.default))
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_tags__(self) -> Any:
        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=self.needs_labels),
            classifier_tags=ClassifierTags(),
        )

    def _prepare(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Array, Array]:
        """Check options and data, and set `classes_`. Without labels each row is a class."""
        self.settings()
        samples = as_rows(X)
        if not len(samples):
            raise NnrecallError("there are no samples to learn from")
        unlabelled = y is None and not self.needs_labels
        labels = np.arange(len(samples)) if unlabelled else as_labels(y, len(samples))
        self.classes_: Array
        self.classes_, targets = np.unique(labels, return_inverse=True)
        self.n_features_in_: int = samples.shape[1]
        return samples, targets

    def _queries(self, X: ArrayLike) -> Array:
        if not hasattr(self, "classes_"):
            raise NnrecallError(f"this {type(self).__name__} is not fitted: call fit first")
        samples = as_rows(X)
        if samples.shape[1] != self.n_features_in_:
            raise NnrecallError(
                f"X has {samples.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return samples
