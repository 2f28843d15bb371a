"""What a user's file holds and, where its names and shapes settle one, a data set entry for it."""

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
from hashbench.data.files.parts import role_of, usual_parts
from hashbench.data.files.row_numbers import stated_in

_MASKS = ("present", "observed", "mask")
_LABELS = re.compile(r"(?i)(.*[_.])?(\w*labels?|l|lall|gt|gnd|truth|class(es)?|targets?)(\[0\])?")
_FORM = "datasets: {loader: file, views: [FIRST, SECOND], labels: LABELS}"


def describe_file(path: Path) -> Iterator[str]:
    if path.suffix.lower() in SUFFIXES:
        yield from _describe_table(Source(path))
    else:
        file = ArrayFile(Source(path))
        yield f"{path}. {file.contents()}"
        if len(file.entries) > 2 and (entry := _entry(file)):
            yield "\nAn entry to paste. Remove any view that you do not want:\n\ndatasets:\n  - loader: file"
            yield from (f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
            return
    example = f"{path}:VARIABLE" if path.suffix.lower() not in SUFFIXES and ONLY not in file.entries else path
    yield f"\nThis alone does not settle a data set. Name each array, as {example}, in:\n\n{_FORM}"


def _describe_table(source: Source) -> Iterator[str]:
    table = read_table(source, Variable())
    yield f"{source}. It holds {len(table.lines):,} rows, with {len(table.numeric):,} columns of numbers."
    for what, places in (
        ("Ids", table.ids),
        ("Text", [place for place in table.texts if place not in table.ids]),
    ):
        if places:
            yield f"{what} in the columns: {abridged(table.headings(places))}."
    yield table.remark


def _entry(file: ArrayFile) -> dict[str, Any] | None:
    """It is given only if it loads."""
    with suppress(InputError, ValueError):
        entry: dict[str, Any] = {"path": str(file.source.path)}
        if not (usual := usual_parts(file)):
            entry |= _named(file)
        if "parts" not in entry and (not usual or "all" in usual):
            labels = usual["all"].labels.variable if usual else entry["labels"]
            rows = stated_in(file, max(file.entry(labels).shape))
            entry |= {"queries": rows} if rows else {}
        loader = File.model_validate(entry)
        loader.parse(loader.sources())
        return entry
    return None


def _named(file: ArrayFile) -> dict[str, Any]:
    by_role = {
        role: [name for name in file.shapes if role_of(name)[0] == role]
        for role in ("query", "database", "train")
    }
    parts = {role: _part(file, names) for role, names in by_role.items() if len(names) >= 3}
    return {"parts": parts} if "query" in parts and len(parts) > 1 else _part(file, list(file.shapes))


def _part(file: ArrayFile, names: list[str]) -> dict[str, Any]:
    """The labels go by their name. The views are the matrices of numbers that have as many examples."""
    stems = {name: role_of(name)[1] for name in sorted(names, key=lambda name: role_of(name)[1].lower())}
    # Y is the second view beside L or XAll, and otherwise the labels.
    found = [name for name in names if _LABELS.fullmatch(stems[name])] or [
        n for n in names if stems[n].lower() == "y"
    ]
    if len(found) != 1:
        raise InputError("its names do not say which array holds the labels")
    examples, masks = max(file.shapes[found[0]]), [name for name in names if stems[name].lower() in _MASKS]
    views = [
        name
        for name in (stems if role_of(found[0])[0] else names)
        if name not in (*found, *masks) and not file.entries[name].holds_names
        if examples in (shape := file.shapes[name]) and len(shape) == 2 and min(shape) > 1
    ]
    in_cells = [name for name in views if name.endswith("]")]
    if not in_cells and any("miss" in name.lower() for name in views):
        raise InputError("one of its matrices may be a mask, with either meaning of 1")
    return {"views": in_cells or views, "labels": found[0]} | ({"observed": masks[0]} if masks else {})
