"""Checking what an engine is given. Messages use the words that scikit-learn's users know."""

import numpy as np

from nnrecall.arrays import Array, ArrayLike
from nnrecall.errors import NnrecallError


class NotNumbersError(NnrecallError, TypeError):
    pass


def as_rows(X: ArrayLike) -> Array:
    """Return `X` as finite numbers of shape (samples, units), in the type that it came in."""
    if hasattr(X, "toarray"):
        raise NnrecallError("sparse matrices are not supported: pass X.toarray()")
    try:
        rows = np.asarray(X)
    except ValueError:
        raise NnrecallError("the rows differ in length") from None
    try:
        rows = rows.astype(np.float64) if rows.dtype == object else rows
    except (TypeError, ValueError) as error:
        raise NotNumbersError(str(error)) from None
    if rows.dtype.kind not in "biuf":
        kind = "Complex" if rows.dtype.kind == "c" else rows.dtype
        raise NotNumbersError(f"{kind} data not supported: expected real numbers")
    if rows.ndim != 2:
        raise NnrecallError(f"Reshape your data to (samples, units), from {rows.shape}")
    if not rows.shape[1]:
        raise NnrecallError(f"0 feature(s) (shape={rows.shape}) while a minimum of 1 is required.")
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        raise NnrecallError("the samples hold NaN or infinity")
    return rows


def as_labels(y: ArrayLike | None, count: int) -> Array:
    """Return one label a sample, given in a row or in a column."""
    if y is None:
        raise NnrecallError("this engine requires y to be passed, but the target y is None")
    if (labels := np.asarray(y)).shape not in ((count,), (count, 1)):
        raise NnrecallError(f"{count} samples, but labels of shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise NnrecallError("the labels y hold NaN or infinity")
    return labels.ravel()
