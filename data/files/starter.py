"""Describing a user's file for `hashbench data info`.

If the names and the shapes of the variables are clear enough, the description ends in an entry for a config.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.entries import ONLY
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.tables import is_table, read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.list_columns import holds_vectors
from hashbench.data.files.parts import role_of, stem_of, usual_parts
from hashbench.data.labels import LABEL_HEADING

_MASK_NAMES = ("present", "observed", "mask")
_LABEL_NAME = re.compile(r"(?i)(.*[_.])?(\w*labels?|l|lall|gt|gnd|truth|class(es)?|targets?)(\[0\])?")
_BLANK_ENTRY = "datasets: {loader: file, views: [FIRST, SECOND], labels: LABELS}"


def describe_file(path: Path, how: Variable) -> Iterator[str]:
    """Yield lines that say what the file holds, and how a config can use it."""
    example = str(path)
    if is_table(path.name):
        table = read_table(Source(path), how)
        yield from _describe_table(table)
        entry = _entry_for_lists(path, table)
    else:
        file = ArrayFile(Source(path))
        yield f"{path} is a file of arrays. {file.contents()}"
        entry = _config_entry(file) if len(file.entries) > 1 else None
        if ONLY not in file.entries:
            example += ":VARIABLE"
    if not entry:
        yield (
            "\n"
            "hashbench cannot propose a whole entry from this file alone. In the entry below, replace FIRST "
            "and SECOND with the features of two modalities, and LABELS with the labels. To name the data in "
            f"this file, write {example}.\n\n"
            f"{_BLANK_ENTRY}"
        )
        return
    yield (
        "\n"
        "An entry to paste into your config follows. `views` lists the features of each modality, so remove "
        "any array that you do not want.\n\n"
        "datasets:\n"
        "  - loader: file"
    )
    for key, value in entry.items():
        yield f"    {key}: {json.dumps(value, ensure_ascii=False)}"


def _describe_table(table: Table) -> Iterator[str]:
    columns = table.columns
    rows = len(table.lines)
    yield f"{table.name} holds {rows:,} rows, with {len(columns.numeric):,} columns of numbers."
    lists = [place for place in columns.texts if holds_vectors(table, place)]
    texts = [place for place in columns.texts if place not in columns.ids and place not in lists]
    for kind, places in ("ids", columns.ids), ("lists of numbers", lists), ("text", texts):
        if places:
            yield f"These columns hold {kind}: {abridged(table.headings(places), 10)}."
    if table.remark:
        yield table.remark


def _entry_for_lists(path: Path, table: Table) -> dict[str, Any] | None:
    """Guess the entry for a table that has a column of lists for each view. Return None unless it loads."""
    names = {place: name for place, name in table.columns.names.items() if place not in table.columns.ids}
    labels = [name for name in names.values() if LABEL_HEADING.fullmatch(name)]
    views = [name for place, name in names.items() if holds_vectors(table, place) and name not in labels]
    labels = labels or [name for name in names.values() if name not in views]
    if len(labels) > 1 or len(views) < 2:
        return None
    entry = {"path": str(path), "views": views}
    if labels:
        entry["labels"] = labels[0]
    with suppress(InputError, ValueError):
        _check_loads(entry)
        return entry
    return None


def _check_loads(entry: dict[str, Any]) -> None:
    loader = File.model_validate(entry)
    dataset = loader.with_queries(loader.parse(loader.sources()))
    if dataset.facts.unread_labels:
        raise InputError("its names do not say which array holds the labels")


def _config_entry(file: ArrayFile) -> dict[str, Any] | None:
    """Guess a config's entry for the file. Return None unless the entry really loads."""
    with suppress(InputError, ValueError):
        entry: dict[str, Any] = {"path": str(file.source.path)}
        usual = usual_parts(file)
        if not usual:
            entry |= _guess_variables(file)
        has_parts = "parts" in entry or "query" in usual
        if not has_parts:
            loader = File.model_validate(entry)
            own_split = loader.parse(loader.sources()).facts.own_split
            if own_split:
                entry["queries"] = json.loads(own_split)
        _check_loads(entry)
        return entry
    return None


def _guess_variables(file: ArrayFile) -> dict[str, Any]:
    """Return the key `parts` if the names show a fixed split, and otherwise `views` and `labels`."""
    parts = {}
    for role in "query", "database", "train":
        names = [name for name in file.shapes if role_of(name) == role]
        if len(names) >= 3:  # A part needs two views and the labels.
            parts[role] = _guess_part(file, names)
    if "query" in parts and len(parts) > 1:
        return {"parts": parts}
    return _guess_part(file, list(file.shapes))


def _guess_part(file: ArrayFile, names: list[str]) -> dict[str, Any]:
    """Guess which of these variables are the `views`, the `labels` and the mask `observed`.

    The labels and the mask are known by their names. The views are the other matrices of numbers that have
    as many examples as the labels.
    """
    if not any(_may_name_labels(name) for name in names):
        return {"views": _guess_pairs(file, names)}
    labels = _guess_labels(names)
    masks = [name for name in names if stem_of(name).lower() in _MASK_NAMES]
    examples = max(file.shapes[labels])
    if role_of(labels):
        # Every part of a split must list its views in the same order.
        names = sorted(names, key=lambda name: stem_of(name).lower())
    views = []
    for name in names:
        if name == labels or name in masks or file.entries[name].holds_names:
            continue
        shape = file.shapes[name]
        if examples in shape and len(shape) == 2 and min(shape) > 1:
            views.append(name)
    views_in_cells = [name for name in views if name.endswith("]")]
    if not views_in_cells and any("miss" in name.lower() for name in views):
        raise InputError("one of its matrices may be a mask, with either meaning of 1")
    part = {"views": views_in_cells or views, "labels": labels}
    if masks:
        part["observed"] = masks[0]
    return part


def _may_name_labels(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(stem_of(name))) or stem_of(name).lower() == "y"


def _guess_pairs(file: ArrayFile, names: list[str]) -> list[Any]:
    """Guess the views of a file that has no labels: two matrices, of which the shorter may have `rows`."""
    names = sorted((name for name in names if not file.entries[name].holds_names), key=stem_of)
    matrices = [name for name in names if len(file.shapes[name]) == 2 and min(file.shapes[name]) > 1]
    if len(matrices) != 2:
        raise InputError("its names do not say which arrays are the views")
    if set(file.shapes[matrices[0]]) & set(file.shapes[matrices[1]]) and len(names) == 2:
        return matrices
    for vector in names:
        length = np.prod(file.shapes[vector])
        for shorter, longer in matrices, matrices[::-1]:
            is_of_captions = length in file.shapes[longer] and length not in file.shapes[shorter]
            if vector not in matrices and is_of_captions and length > min(file.shapes[shorter]):
                return [{"variable": shorter, "rows": vector}, longer]
    return matrices


def _guess_labels(names: list[str]) -> str:
    found = [name for name in names if _LABEL_NAME.fullmatch(stem_of(name))]
    if not found:
        # Beside a name such as L, Y is the second view. Only without such a name is Y the labels.
        found = [name for name in names if stem_of(name).lower() == "y"]
    if len(found) != 1:
        raise InputError("its names do not say which array holds the labels")
    return found[0]
