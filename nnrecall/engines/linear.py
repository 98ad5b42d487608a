"""A layer of linear units. Weights have one row a unit, and the bias is the last column."""

import numpy as np

from nnrecall.arrays import Array, spans
from nnrecall.errors import NnrecallError


def augmented(samples: Array) -> Array:
    """Return the rows with a 1 appended: int8 if that loses nothing, else float64."""
    dtype = np.int8 if np.can_cast(samples.dtype, np.int8) else np.float64
    rows = np.ones((len(samples), samples.shape[1] + 1), dtype=dtype)
    rows[:, :-1] = samples
    return rows


def net_inputs(samples: Array, weights: Array, exact: bool = True) -> Array:
    """Return w·y in shape (samples, units), where y is a sample with a 1 appended.

    If `exact`, each is a dot product of its own. A matrix product is faster, but rounds a row
    according to its place in the batch, which would make and break ties.
    """
    sums = np.empty((len(samples), len(weights)), dtype=weights.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        for span in spans(len(samples), samples.shape[1], 1 << 16):
            rows = np.ascontiguousarray(samples[span], dtype=weights.dtype)
            products = (
                np.vecdot(rows[:, None], weights[:, :-1]) if exact else rows @ weights[:, :-1].T
            )
            sums[span] = products + weights[:, -1]
    if not np.isfinite(sums).all():
        raise NnrecallError("the net's sums overflow: scale the samples down, or lower the rate")
    return sums


def unit_count(classes: int) -> int:
    """Two classes share one unit, which is positive for the first. Others have one each."""
    return 1 if classes == 2 else classes


def desired_signs(targets: Array, units: int) -> Array:
    """Return r in shape (samples, units): +1 at the unit of a sample's class, else -1."""
    return np.where(targets[:, None] == np.arange(units), np.int8(1), np.int8(-1))


def scores_by_class(outputs: Array, classes: int) -> Array:
    return np.hstack([outputs, -outputs]) if classes == 2 else outputs
