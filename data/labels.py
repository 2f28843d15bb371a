"""Labels in the shapes that files hold them, as one boolean matrix."""

import re
import unicodedata
from collections import Counter
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError

NO_LABEL = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "?")
LABEL_HEADING = re.compile(
    r"(?i)(label|class|classe|category|categorie|tag|target|concept)s?([_ ]?(id|name))?|[xy]|v1"
)
_MOST_CELLS = 2_000_000_000
_AROUND = " []{}()'\""


def label_matrices(
    *named: tuple[str, Any], split: Literal[False] | str | None = None, unlabelled: object = None
) -> list[np.ndarray]:
    """Booleans (examples x labels) for each named array, with the same meaning of the columns in all.

    An array is a column of class numbers or names, or has one row of 0/1 or -1/+1 flags for each example.
    An example has no label if its class is NaN, an empty name or `unlabelled`, or if no flag of its is set.
    `split` stands between several names in one cell. For either, False says that there is no such thing.
    """
    arrays = [_checked(name, given) for name, given in named]
    names = " and ".join(name for name, _ in named)
    if all(labels.shape[1] > 1 and labels.dtype.kind != "U" and not labels.any() for labels in arrays):
        raise InputError(f"{names} has no label at all. Check that it is the right variable.")
    if all((labels[:, 1:] == labels[:, :1]).all() for labels in arrays):
        arrays = [labels[:, :1] for labels in arrays]  # Some files repeat the classes for each view.
    if len({labels.shape[1] for labels in arrays}) > 1:
        widths = " and ".join(str(labels.shape[1]) for labels in arrays)
        raise InputError(f"{names} have {widths} columns. Give them the same labels, in the same form.")
    if len({labels.dtype.kind == "U" for labels in arrays}) > 1:
        raise InputError(f"of {names}, some hold names and some numbers. Give them all in one form.")
    if arrays[0].shape[1] > 1:
        return [_from_flags(name, labels) for (name, _), labels in zip(named, arrays, strict=True)]
    column = np.concatenate(arrays)[:, 0]
    if column.dtype.kind == "U":
        flags = _from_names(names, column, split, unlabelled)
    else:
        flags = _from_numbers(names, column, unlabelled)
    if not flags.any():
        raise InputError(f"{names} has no label at all. Check that it is the right variable.")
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
    if labels.dtype.kind == "f" and (np.isinf(labels) | (np.abs(labels - np.round(labels)) > 0)).any():
        raise InputError(
            f"{name} holds fractions or infinite values, so it is not labels. Give whole class numbers, "
            "class names or 0/1 flags. In a column of classes, NaN marks an example with no label."
        )
    return labels.reshape(len(labels), -1)


def _from_numbers(name: str, column: np.ndarray, unlabelled: object) -> np.ndarray:
    classes = np.unique(column[~np.isnan(column)])
    if unlabelled is None and len(classes) > 2 and classes[0] == -1:
        raise InputError(
            f"in {name}, -1 may be a class or mean that there is no label. In a config, say which with "
            "`unlabelled: -1` or `unlabelled: false` beside the labels' `variable` or `path`. Elsewhere, "
            "put NaN for no label, or add 1 to every class."
        )
    if type(unlabelled) is int:
        classes = classes[classes != unlabelled]
    _check_size(name, len(column), len(classes))
    return column[:, None] == classes


def _from_names(
    name: str, column: np.ndarray, split: Literal[False] | str | None, unlabelled: object
) -> np.ndarray:
    cells, cell_of_row = np.unique(np.char.strip(column), return_inverse=True)
    if split is None:
        _refuse_lists(name, cells.tolist())
    lists = [
        [part.strip(_AROUND) for part in cell.split(split)] if split else [cell] for cell in cells.tolist()
    ]
    if len({len(parts) for parts in lists}) == 1 < len(lists[0]) and {*np.ravel(lists)} <= {"0", "1"}:
        return np.asarray(np.array(lists) == "1")[cell_of_row]
    absent = {*NO_LABEL, *([] if unlabelled is None or unlabelled is False else [plain(str(unlabelled))])}
    classes = dict.fromkeys(map(plain, sorted({part for parts in lists for part in parts})))
    places = {word: place for place, word in enumerate(word for word in classes if word not in absent)}
    _check_size(name, len(column), len(places))
    flags = np.zeros((len(cells), len(places)), bool)
    for row, parts in zip(flags, lists, strict=True):
        row[[places[word] for word in map(plain, parts) if word in places]] = True
    return flags[cell_of_row]


def plain(word: str) -> str:
    """Names that differ in case, spacing, Unicode form or a closing point are one class."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).rstrip(".,;")


def _refuse_lists(name: str, cells: list[str]) -> None:
    """Read as one class, a list would be relevant to no other list that shares a name with it."""
    whole = {plain(cell) for cell in cells} - set(NO_LABEL)
    for mark in "|;, ":
        lists = {cell: {part.strip(_AROUND) for part in cell.split(mark)} - {""} for cell in sorted(whole)}
        counts = Counter(part for parts in lists.values() for part in parts)
        for cell, parts in lists.items():
            is_shared = any(counts[part] > 1 for part in parts)
            # Names such as red wine and white wine share a word too.
            like_tags = mark != " " or parts <= whole or len(lists) > len(counts) or parts <= {"0", "1"}
            if len(parts) > 1 and is_shared and like_tags:
                raise InputError(
                    f"in {name}, '{cell}' may be one class or a list of several. In a config, say which with "
                    f'`split: "{mark}"` or `split: false` beside the labels\' `variable` or `path`. '
                    "Elsewhere, give a 0/1 matrix or class numbers."
                )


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
