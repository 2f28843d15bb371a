"""What a user's file holds, and a data set entry for it to paste and edit."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.entries import ONLY
from hashbench.data.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.variables import guessed_parts

_MASKS = ("present", "observed", "mask")


def describe_file(path: Path) -> Iterator[str]:
    file = ArrayFile(Source(path))
    yield f"{path}. {file.contents()}"
    if file.entries:
        yield "\nAn entry to paste and edit. Check which arrays are the views and which the labels:\n"
        yield "datasets:\n  - loader: file"
        yield from (
            f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in _entry(file).items()
        )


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

    lengths = Counter(length for shape in file.shapes.values() for length in set(shape) if length > 1)
    examples = max(lengths, key=lambda length: (lengths[length], length), default=0)
    names = [name for name, shape in file.shapes.items() if examples in shape and len(shape) <= 2]
    masks = [name for name in names if name.lower() in _MASKS]
    # Tags are 0/1 too, so of all that may be labels, the narrowest is taken.
    by_size = sorted((name for name in names if name not in masks), key=lambda name: sum(file.shapes[name]))
    labels = next((name for name in by_size if _may_be_labels(file, name)), "LABELS")
    views = [name for name in names if name not in (labels, *masks) and min(*file.shapes[name], 2) == 2]
    views = [name for name in views if len(file.shapes[name]) == 2 and not file.entries[name].holds_names]
    views += ["FIRST_VIEW", "SECOND_VIEW"][len(views) :]
    return {"path": path, "views": views, "labels": labels} | ({"observed": masks[0]} if masks else {})


def _may_be_labels(file: ArrayFile, name: str) -> bool:
    with suppress(InputError):
        array = file[name]
        label_matrices((name, array.T if array.shape[:1] == (1,) else array))
        return True
    return False
