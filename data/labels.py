"""Labels in the shapes that files hold them, as one boolean matrix."""

import re
import unicodedata
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError

_MOST_CELLS = 2_000_000_000


def label_matrices(*named: tuple[str, Any]) -> list[np.ndarray]:
    """Booleans (examples x labels) for each named array, with the same meaning of the columns in all.

    An array is a column of class numbers or names, or has one row of 0/1 or -1/+1 flags for each example.
    An example has no label if its class is NaN or an empty name, or if none of its flags is set.
    """
    arrays = [_checked(name, given) for name, given in named]
    names = " and ".join(name for name, _ in named)
    if len({labels.shape[1] for labels in arrays}) > 1:
        widths = " and ".join(str(labels.shape[1]) for labels in arrays)
        raise InputError(f"{names} have {widths} columns. Give them the same labels, in the same form.")
    if len({labels.dtype.kind == "U" for labels in arrays}) > 1:
        raise InputError(f"of {names}, some hold names and some numbers. Give them all in one form.")
    joined = np.concatenate(arrays)
    flags = _from_classes(names, joined[:, 0]) if joined.shape[1] == 1 else _from_flags(names, joined)
    return np.split(flags, np.cumsum([len(labels) for labels in arrays])[:-1])


def _checked(name: str, given: Any) -> np.ndarray:
    labels: Any = given if issparse(given) else np.asarray(given)
    if labels.dtype == object and all(isinstance(item, str) for item in labels.ravel()):
        labels = labels.astype(str)
    if labels.ndim not in (1, 2) or 0 in labels.shape or labels.dtype.kind not in "biufUS":
        raise InputError(f"{name} must be a column of classes or a 0/1 matrix; its shape is {labels.shape}.")
    _check_size(name, labels.shape[0], labels.shape[-1] if labels.ndim == 2 else 1)
    labels = labels.toarray() if issparse(labels) else labels
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8", "backslashreplace")
    if labels.dtype.kind == "U":
        labels = np.char.strip(labels)
    if labels.dtype.kind == "f" and (np.isinf(labels) | (np.abs(labels - np.round(labels)) > 0)).any():
        raise InputError(
            f"{name} holds fractions or infinite values, so it is not labels. Give whole class numbers, "
            "class names or 0/1 flags. In a column of classes, NaN marks an example with no label."
        )
    return labels.reshape(len(labels), -1)


def _unlabelled(classes: np.ndarray) -> np.ndarray:
    if classes.dtype.kind == "U":
        return np.isin(np.char.lower(classes), ("", "nan"))
    return np.isnan(classes)


def _from_classes(name: str, column: np.ndarray) -> np.ndarray:
    classes = np.unique(column[~_unlabelled(column)])
    if not len(classes):
        raise InputError(f"{name} has no label at all. Check that it is the right variable.")
    _check_size(name, len(column), len(classes))
    return column[:, None] == classes


def _from_flags(name: str, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "U":
        flags, blank = values == 1, np.isnan(values).all(axis=1, keepdims=True)
        if (flags | blank | (values == 0)).all() or (flags | blank | (values == -1)).all():
            return flags
    raise InputError(
        f"{name} has several columns, so it must hold only 0/1 (or only -1/+1) flags. "
        "Give one column of classes, or one column for each label."
    )


def _check_size(name: str, examples: int, labels: int) -> None:
    if examples * labels > _MOST_CELLS:
        raise InputError(
            f"{name} has {labels:,} labels for {examples:,} examples, past the limit of {_MOST_CELLS:,} "
            "for their product. Check that it holds classes and not identifiers."
        )


def label_doubts(*named: tuple[str, Any]) -> list[str]:
    """Warnings about classes that may not be meant as classes."""
    name, joined = named[0][0], np.concatenate([_checked(*item) for item in named])
    if joined.shape[1] > 1:
        return []
    classes = np.unique(joined[~_unlabelled(joined)])
    if len(classes) == 1:
        return [f"{name} has one class only, so every item is relevant to every query."]
    if classes.dtype.kind != "U":
        if classes[0] == -1 and len(classes) > 2:
            return [f"in {name}, -1 is taken for a class. If it means that there is no label, use NaN."]
        return []
    known, seen = set(classes.tolist()), dict[str, str]()
    for word in sorted(known):
        plain = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        if (twin := seen.setdefault(plain, word)) != word:
            return [
                f"in {name}, '{twin}' and '{word}' are taken for two classes. If they are one, "
                "spell them alike."
            ]
        parts = re.split(r"[\s,;|]+", word)
        if len(parts) > 1 and set(parts) <= known:
            return [f"in {name}, '{word}' is taken for one class. For several labels, give a 0/1 matrix."]
    return []
