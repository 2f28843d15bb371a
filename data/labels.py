"""Labels in the shapes that files hold them, as one boolean matrix."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError

_MOST_CELLS = 2_000_000_000


def label_matrices(*named: tuple[str, Any]) -> list[np.ndarray]:
    """Booleans (examples x labels) for each named array, with the same meaning of the columns in all.

    An array is a column of classes, or has one row an example of 0/1 or -1/+1 flags.
    """
    arrays = []
    for name, given in named:
        labels: Any = given if issparse(given) else np.asarray(given)
        if labels.ndim not in (1, 2) or 0 in labels.shape or labels.dtype.kind not in "biufUS":
            raise InputError(
                f"{name} must be a column of classes or a 0/1 matrix; its shape is {labels.shape}."
            )
        _check_size(name, labels.shape[0], labels.shape[-1] if labels.ndim == 2 else 1)
        labels = labels.toarray() if issparse(labels) else labels
        if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.round(labels))).all():
            raise InputError(
                f"{name} holds fractions, NaN or infinite values, so it is not labels. Give whole class "
                "numbers or 0/1 flags; an example with no label is a row of zeros."
            )
        arrays.append(labels.reshape(len(labels), -1))
    names = " and ".join(name for name, _ in named)
    if len({labels.shape[1] for labels in arrays}) > 1:
        widths = " and ".join(str(labels.shape[1]) for labels in arrays)
        raise InputError(f"{names} have {widths} columns. Give them the same labels, in the same form.")
    joined = np.concatenate(arrays)
    if joined.shape[1] == 1:
        classes, index = np.unique(joined[:, 0], return_inverse=True)
        _check_size(names, len(joined), len(classes))
        flags = index[:, None] == np.arange(len(classes))
    else:
        flags = joined == 1
        if not ((flags | (joined == 0)).all() or (flags | (joined == -1)).all()):
            raise InputError(
                f"{names} has several columns, so it must hold only 0/1 (or only -1/+1) flags. "
                "Give one column of classes, or one column for each label."
            )
    return np.split(flags, np.cumsum([len(labels) for labels in arrays])[:-1])


def _check_size(name: str, examples: int, labels: int) -> None:
    if examples * labels > _MOST_CELLS:
        raise InputError(
            f"{name} has {labels:,} labels for {examples:,} examples, past the limit of {_MOST_CELLS:,} "
            "for their product. Check that it holds classes and not identifiers."
        )
