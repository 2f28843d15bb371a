"""Describing a user's file for `hashbench data info`.

If the names and the shapes of the variables are clear enough, the description ends in an entry for a config.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.entries import ONLY
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import SUFFIXES, read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.parts import role_of, stem_of, usual_parts
from hashbench.data.files.row_numbers import queries_option

_MASK_NAMES = ("present", "observed", "mask")
_LABEL_NAME = re.compile(r"(?i)(.*[_.])?(\w*labels?|l|lall|gt|gnd|truth|class(es)?|targets?)(\[0\])?")
_BLANK_ENTRY = "datasets: {loader: file, views: [FIRST, SECOND], labels: LABELS}"


def describe_file(path: Path) -> Iterator[str]:
    """Yield lines that say what the file holds, and how a config can use it."""
    example = str(path)
    if path.suffix.lower() in SUFFIXES:
        yield from _describe_table(Source(path))
    else:
        file = ArrayFile(Source(path))
        yield f"{path}. {file.contents()}"
        entry = _config_entry(file) if len(file.entries) > 2 else None
        if entry:
            yield "\nAn entry to paste. Remove any view that you do not want:\n\ndatasets:\n  - loader: file"
            for key, value in entry.items():
                yield f"    {key}: {json.dumps(value, ensure_ascii=False)}"
            return
        if ONLY not in file.entries:
            example += ":VARIABLE"
    yield f"\nThis alone does not settle a data set. Name each array, as {example}, in:\n\n{_BLANK_ENTRY}"


def _describe_table(source: Source) -> Iterator[str]:
    table = read_table(source, Variable())
    yield f"{source}. It holds {len(table.lines):,} rows, with {len(table.numeric):,} columns of numbers."
    if table.ids:
        yield f"Ids in the columns: {abridged(table.headings(table.ids))}."
    texts = [place for place in table.texts if place not in table.ids]
    if texts:
        yield f"Text in the columns: {abridged(table.headings(texts))}."
    yield table.remark


def _config_entry(file: ArrayFile) -> dict[str, Any] | None:
    """Guess a config's entry for the file. Return None unless the entry really loads."""
    with suppress(InputError, ValueError):
        entry: dict[str, Any] = {"path": str(file.source.path)}
        usual = usual_parts(file)
        if not usual:
            entry |= _guess_variables(file)
        has_parts = "parts" in entry or "query" in usual
        if not has_parts:
            labels = usual["all"].labels.variable if usual else entry["labels"]
            queries = queries_option(file, max(file.entry(labels).shape))
            if queries:
                entry["queries"] = queries
        loader = File.model_validate(entry)
        loader.parse(loader.sources())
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


def _guess_labels(names: list[str]) -> str:
    found = [name for name in names if _LABEL_NAME.fullmatch(stem_of(name))]
    if not found:
        # Beside a name such as L, Y is the second view. Only without such a name is Y the labels.
        found = [name for name in names if stem_of(name).lower() == "y"]
    if len(found) != 1:
        raise InputError("its names do not say which array holds the labels")
    return found[0]
