"""What every engine has in common: scikit-learn's manners, and ties that stay visible."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from nnrecall.arrays import Array, Mask, Words, bipolar, pack, unpack
from nnrecall.engines.options import checked, declared_options
from nnrecall.errors import NnrecallError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from nnrecall.engines.search import PatternIndex

Watcher = Callable[[Mask, float], object]
"""Is shown the state and the energy of one cue, at the start and after each change."""


class Recall(NamedTuple):
    """What a restorer made of each cue."""

    states: Words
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


@dataclass(kw_only=True, eq=False)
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

    def learn(self, samples: Array, targets: Array) -> None:
        """Set the learned state. `targets` holds each sample's index into `classes_`."""
        raise NotImplementedError

    def class_scores(self, samples: Array) -> Array:
        """Return shape (samples, classes). The highest score wins, and equal ones tie."""
        raise NotImplementedError

    def adopt(self, index: PatternIndex, classes: Array, units: int) -> Self:
        """Use patterns that are packed already, so that engines can share one copy."""
        raise NotImplementedError

    def settle(
        self, cues: Words, known: Mask | None = None, watch: Watcher | None = None
    ) -> Recall:
        """Restore packed cues. An engine that has steps and an energy to show overrides this."""
        restorer: Any = self
        samples = bipolar(unpack(cues, self.n_features_in_))
        states = np.asarray(restorer.restore(samples, known=known))
        if states.shape != samples.shape:
            raise NnrecallError(
                f"{type(self).__name__}.restore gave shape {states.shape}, not {samples.shape}"
            )
        everywhere = np.ones(len(cues), dtype=bool)
        return Recall(pack(states > 0), ran=everywhere, settled=everywhere, cycled=~everywhere)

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

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of rows that `predict` gets right."""
        named, labels = self.predict(X), np.ravel(y)
        if labels.shape != named.shape:
            raise NnrecallError(f"{len(named)} samples, but labels of shape {np.shape(y)}")
        return float(np.mean(named == labels))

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

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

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
        if y is None and self.needs_labels:
            raise NnrecallError(f"{type(self).__name__} needs a label for each sample")
        labels = np.arange(len(samples)) if y is None else np.asarray(y)
        if labels.shape != (len(samples),):
            raise NnrecallError(f"{len(samples)} samples, but labels of shape {labels.shape}")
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
                f"rows have {samples.shape[1]} units, but {self.n_features_in_} were learned"
            )
        return samples


def as_rows(X: ArrayLike) -> Array:
    """Return `X` as finite numbers of shape (samples, units), in the type that it came in."""
    try:
        rows = np.asarray(X)
    except ValueError:
        raise NnrecallError("the rows differ in length") from None
    if rows.ndim != 2 or not rows.shape[1] or rows.dtype.kind not in "biuf":
        raise NnrecallError(
            f"expected numbers of shape (samples, units), not {rows.dtype} of shape {rows.shape}"
        )
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        raise NnrecallError("the samples hold NaN or infinity")
    return rows
