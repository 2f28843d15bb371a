"""Converting labels, in any of the forms in which files hold them, to one boolean matrix."""

import json
import re
import unicodedata
from collections import Counter
from itertools import compress
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.lists import is_list, list_items
from hashbench.data.sparse import as_dense

NO_LABEL = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "?")
"""A cell with one of these texts has no label."""
LABEL_HEADING = re.compile(
    r"(?i)(label|class|classe|category|categorie|tag|target|concept)s?([_ ]?(id|name))?|[xy]|v1"
)
"""This matches the usual headings of a column of labels."""
_LIST_SEPARATORS = "|;,\n\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{IDEOGRAPHIC COMMA} /"
_FLAGS = {"0": False, "1": True, "-1": False, "false": False, "true": True}
_MAX_CELLS = 2_000_000_000
_LIST_PUNCTUATION = " []{}()'\""
"""These characters are stripped from each name in a list such as ['cat', 'dog']."""


def label_matrices(
    *named: tuple[str, Any], split: Literal[False] | str | None = None, unlabelled: object = None
) -> list[np.ndarray]:
    """Return booleans (examples x labels) for each named array. A column means the same label in each result.

    An array is a column of class numbers or names, or has one row of 0/1 or -1/+1 flags for each example.
    An example has no label if its class is NaN, an empty name or `unlabelled`, or if it has no flag set.

    Args:
        named: Pairs of a name, for messages, and an array.
        split: The text between several names in one cell. False says that no cell holds several names,
            not even one such as ['cat', 'dog'].
        unlabelled: The class that means "no label". False says that no class means that.
    """
    arrays = [_checked(name, given) for name, given in named]
    names = " and ".join(name for name, _ in named)
    if all(labels.shape[1] > 1 and labels.dtype.kind != "U" and not labels.any() for labels in arrays):
        raise InputError(f"no example in {names} has a label. Check that you named the right variable.")
    if all((labels[:, 1:] == labels[:, :1]).all() for labels in arrays):
        arrays = [labels[:, :1] for labels in arrays]  # Some files repeat the classes for each view.
    if len({labels.shape[1] for labels in arrays}) > 1:
        widths = " and ".join(str(labels.shape[1]) for labels in arrays)
        raise InputError(
            f"{names} have {widths} columns. Give the labels in the same form in each array, with the same "
            "number of columns."
        )
    if len({labels.dtype.kind == "U" for labels in arrays}) > 1:
        raise InputError(
            f"among {names}, some arrays hold class names and others hold numbers. Give all the labels in "
            "one form."
        )
    if arrays[0].shape[1] > 1:
        return [_from_flags(name, labels) for (name, _), labels in zip(named, arrays, strict=True)]
    column = np.concatenate(arrays)[:, 0]
    if column.dtype.kind == "U":
        flags = _from_names(names, column, split, unlabelled)
    else:
        flags = _from_numbers(names, column, unlabelled)
    if not flags.any():
        raise InputError(f"no example in {names} has a label. Check that you named the right variable.")
    ends = np.cumsum([len(labels) for labels in arrays])
    return np.split(flags, ends[:-1])


def _checked(name: str, given: Any) -> np.ndarray:
    """Return the labels as a dense matrix of whole numbers or of names, and refuse anything else."""
    labels: Any = given if issparse(given) else np.asarray(given)
    if labels.dtype == object and all(isinstance(item, str) for item in labels.ravel()):
        labels = labels.astype(str)
    if labels.ndim not in (1, 2) or 0 in labels.shape or labels.dtype.kind not in "biufUS":
        raise InputError(f"{name} must be a column of classes or a 0/1 matrix; its shape is {labels.shape}.")
    columns = labels.shape[1] if labels.ndim == 2 else 1
    _check_size(name, labels.shape[0], columns)
    labels = as_dense(labels)
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8", "backslashreplace")
    if labels.dtype.kind == "f" and (np.isinf(labels) | (np.abs(labels - np.round(labels)) > 0)).any():
        raise InputError(
            f"{name} holds fractions or infinite values, which cannot be labels. Give whole class numbers, "
            "class names or a 0/1 matrix. If a table's cells such as 1,3 list several classes, write "
            '`split: ","` beside the table\'s `path`.'
        )
    return labels.reshape(len(labels), -1)


def _from_numbers(name: str, column: np.ndarray, unlabelled: object) -> np.ndarray:
    classes = np.unique(column[~np.isnan(column)])
    if unlabelled is None and len(classes) > 2 and classes[0] == -1:
        raise _unclear_minus_one(name)
    if type(unlabelled) is int:
        classes = classes[classes != unlabelled]
    _check_size(name, len(column), len(classes))
    return column[:, None] == classes


def _unclear_minus_one(name: str) -> InputError:
    return InputError(
        f"in {name}, -1 may be a class or mean that there is no label. In a config, write `unlabelled: -1` "
        "for no label, or `unlabelled: false` for a class, beside the labels' `variable` or `path`. Outside "
        "a config, use NaN for no label, or add 1 to every class if -1 is a class."
    )


def _from_names(
    name: str, column: np.ndarray, split: Literal[False] | str | None, unlabelled: object
) -> np.ndarray:
    """Return the flags for a column of texts. Each distinct text is parsed only once."""
    distinct, cell_of_row = np.unique(np.char.strip(column), return_inverse=True)
    cells = distinct.tolist()
    lists = [_names_in(cell, split) for cell in cells]
    if split is None:
        _refuse_lists(name, cells, lists)
        _refuse_intervals(name, lists)
    rows_of_flags = _as_rows_of_flags(lists)
    if rows_of_flags is not None:
        return rows_of_flags[cell_of_row]

    no_label = {""} if unlabelled is False else set(NO_LABEL)
    if unlabelled is not None and unlabelled is not False:
        no_label.add(_class_name(str(unlabelled)))
    spellings = sorted({spelling for names in lists for spelling in names})
    column_of_class: dict[str, int] = {}
    for class_name in map(_class_name, spellings):
        if class_name not in no_label:
            column_of_class.setdefault(class_name, len(column_of_class))
    if unlabelled is None and len(column_of_class) > 2 and "-1" in column_of_class:
        raise _unclear_minus_one(name)
    _check_size(name, len(column), len(column_of_class))

    flags = np.zeros((len(cells), len(column_of_class)), bool)
    for row, names in enumerate(lists):
        for class_name in map(_class_name, names):
            if class_name in column_of_class:
                flags[row, column_of_class[class_name]] = True
    return flags[cell_of_row]


def _names_in(cell: str, split: Literal[False] | str | None) -> list[str]:
    """Return the names in a cell. Unless `split` is False, a cell in square brackets is a list."""
    if split is False:
        return [cell]
    names = list_items(cell) if is_list(cell) else [cell]
    if split:
        return [part for name in names for part in _parts(name, split)]
    return names


def _parts(text: str, separator: str) -> list[str]:
    return [part.strip(_LIST_PUNCTUATION) for part in text.split(separator)]


def _as_rows_of_flags(lists: list[list[str]]) -> np.ndarray | None:
    """Return the flags if each cell held a whole row of them, such as "0 1 1", and not a list of names."""
    rows = [[_FLAGS.get(_class_name(part)) for part in parts] for parts in lists]
    is_filled = [any(normalised_name(part) not in NO_LABEL for part in parts) for parts in lists]
    filled = list(compress(rows, is_filled))
    widths = set(map(len, filled))
    if len(widths) != 1 or widths == {1} or any(None in row for row in filled):
        return None
    flags = np.zeros((len(lists), len(filled[0])), bool)
    flags[is_filled] = filled
    return flags


def normalised_name(name: str) -> str:
    """Return a name without differences of case, spacing, Unicode form or closing punctuation."""
    words = unicodedata.normalize("NFKC", name).casefold().split()
    return " ".join(words).rstrip(".,;")


def _class_name(spelling: str) -> str:
    """Return the normalised name, without the .0 that pandas adds to whole numbers in a column with gaps."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", normalised_name(spelling))


def _refuse_lists(name: str, cells: list[str], names_of_cells: list[list[str]]) -> None:
    """Refuse cells that look like lists of names, such as "cat|dog", when the user has not said so.

    If "cat|dog" were read as one class, it would not be relevant to "cat".
    """
    classes = {normalised_name(one) for names in names_of_cells for one in names} - set(NO_LABEL)
    plain_cells = [cell for cell in cells if not is_list(cell) and normalised_name(cell) in classes]
    for separator in _LIST_SEPARATORS:
        suspects = [cell for cell in plain_cells if separator in cell]
        if not suspects:
            continue
        parts_of = {one: _distinct_parts(one, separator) for names in names_of_cells for one in names}
        lists = {normalised_name(one): parts for one, parts in parts_of.items() if parts}
        counts = Counter(part for parts in lists.values() for part in parts)
        for cell in suspects:
            parts = parts_of[cell]
            is_shared = any(counts[part] > 1 for part in parts)
            # Classes such as "red wine" and "white wine" share a word too, so a space needs more evidence.
            like_tags = parts <= classes or len(lists) > len(counts) or parts <= {"0", "1"}
            if len(parts) > 1 and is_shared and (like_tags or separator not in " /"):
                raise InputError(
                    f"in {name}, {cell!r} may be one class or a list of several. In a config, write `split: "
                    f"{json.dumps(separator, ensure_ascii=False)}` for a list, or `split: false` for one "
                    "class, beside the labels' `variable` or `path`. Outside a config, give the labels as a "
                    "0/1 matrix or as class numbers."
                )


def _refuse_intervals(name: str, lists: list[list[str]]) -> None:
    """Refuse cells such as [0, 10], [10, 20] and [20, 30], which may be ranges or lists of two classes."""
    pairs = [names for names in lists if any(names)]
    if len(pairs) < 3 or any(len(names) != 2 for names in pairs):
        return
    starts = {start for start, _ in pairs}
    ends = {end for _, end in pairs}
    form_a_chain = len(starts) == len(ends) == len(pairs) and len(starts - ends) == 1
    if form_a_chain and not any(map(str.isalpha, starts)):
        raise InputError(
            f"in {name}, [{', '.join(pairs[0])}] may be one class or a list of two. In a config, write "
            '`split: false` for one class, or `split: ","` for a list, beside the labels\' `variable` or '
            "`path`."
        )


def _distinct_parts(text: str, separator: str) -> set[str]:
    return {normalised_name(part) for part in _parts(text, separator)} - set(NO_LABEL)


def _from_flags(name: str, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "U":
        flags = values == 1
        is_blank_row = np.isnan(values).all(axis=1, keepdims=True)
        for unset in 0, -1:
            if (flags | is_blank_row | (values == unset)).all():
                return flags
    raise InputError(
        f"{name} has several columns, so it must hold only 0/1 (or only -1/+1) flags. "
        "Give one column of classes, or one column for each label."
    )


def _check_size(name: str, examples: int, labels: int) -> None:
    if examples * labels > _MAX_CELLS:
        raise InputError(
            f"{name} has {labels:,} different labels for {examples:,} examples, so the matrix of labels "
            f"would be past the limit of {_MAX_CELLS:,} entries. Check that the array holds classes and not "
            "identifiers."
        )
