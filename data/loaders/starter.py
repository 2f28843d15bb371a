"""What a user's file holds, and a data set entry for it to paste and edit."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.entries import ONLY
from hashbench.data.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.variables import guessed_parts

_MASKS = ("present", "observed", "mask")
_ROLES = {"query": "test|te|query|q", "database": "database|db|retrieval|re", "train": "train|tr"}
"""Words that mark a variable as one part of a fixed split, as in train_x1 or I_te."""


def describe_file(path: Path) -> Iterator[str]:
    file = ArrayFile(Source(path))
    yield f"{path}. {file.contents()}"
    if file.entries:
        yield "\nAn entry to paste and edit. Check which arrays are the views and which the labels:\n"
        yield "datasets:\n  - loader: file"
        yield from _lines(_entry(file), indent=4)


def _lines(entry: dict[str, Any], indent: int) -> Iterator[str]:
    for key, value in entry.items():
        if isinstance(value, dict):
            yield f"{' ' * indent}{key}:"
            yield from _lines(value, indent + 2)
        else:
            yield f"{' ' * indent}{key}: {json.dumps(value, ensure_ascii=False)}"


def _entry(file: ArrayFile) -> dict[str, object]:
    path = str(file.source.path)
    if len(file.entries) == 1:
        name = next(iter(file.entries))
        own = path if name == ONLY else f"{path}:{name}"
        if _may_be_labels(file, name):
            return {"views": ["FIRST_VIEW.npy", "SECOND_VIEW.npy"], "labels": own}
        return {"views": [own, "SECOND_VIEW.npy"], "labels": "LABELS.npy"}
    with suppress(InputError):
        if guessed_parts(file):
            return {"path": path}
    parts = {
        role: _part(file, names)
        for role, words in _ROLES.items()
        if len(names := [n for n in file.shapes if re.search(rf"(?i)(^|[_.])({words})([_.]|$)", n)]) >= 3
    }
    if "query" in parts and len(parts) > 1:
        return {"path": path, "parts": parts}
    return {"path": path} | _part(file, list(file.shapes))


def _part(file: ArrayFile, candidates: list[str]) -> dict[str, object]:
    """The views and labels among those of these variables that have the commonest length."""
    lengths = Counter(length for name in candidates for length in set(file.shapes[name]) if length > 1)
    examples = max(lengths, key=lambda length: (lengths[length], length), default=0)
    names = [name for name in candidates if examples in file.shapes[name] and len(file.shapes[name]) <= 2]
    masks = [name for name in names if name.lower() in _MASKS]
    # Tags are 0/1 too, so of all that may be labels, the narrowest is taken.
    by_size = sorted((name for name in names if name not in masks), key=lambda name: sum(file.shapes[name]))
    labels = next((name for name in by_size if _may_be_labels(file, name)), "LABELS")
    views = [name for name in names if name not in (labels, *masks) and min(*file.shapes[name], 2) == 2]
    views = [name for name in views if len(file.shapes[name]) == 2 and not file.entries[name].holds_names]
    views += ["FIRST_VIEW", "SECOND_VIEW"][len(views) :]
    return {"views": views, "labels": labels} | ({"observed": masks[0]} if masks else {})


def _may_be_labels(file: ArrayFile, name: str) -> bool:
    with suppress(InputError):
        array = file[name]
        label_matrices((name, array.T if array.shape[:1] == (1,) else array))
        return True
    return False
