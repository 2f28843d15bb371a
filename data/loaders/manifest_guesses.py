"""Guessing the options that a manifest needs. A guess is only shown to the user, and never used in a run."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hashbench.data.files.formats.cells import is_absent, is_vector, is_word
from hashbench.data.files.formats.table import Table
from hashbench.data.raw import photos

_TEXT_HEADING = re.compile(r"(?i).*(text|caption|descri|sentence|comment|title|prompt).*")
_LABEL_HEADING = re.compile(r"(?i).*(label|class|categor|tag|target|concept|type|kind|genre|species).*")
_SAMPLE_ROWS = 200
_MAX_DEPTH = 3


def guess_columns(table: Table) -> dict[str, Any]:
    """Return the likely keys of the option `columns`, for a table that was read as text."""
    samples = {}
    for place, heading in table.columns.names.items():
        cells = [cell for cell in table.texts(place)[:_SAMPLE_ROWS] if not is_absent(cell)]
        if heading and cells:
            samples[heading] = cells
    images = [heading for heading, cells in samples.items() if _are_mostly_images(cells)]
    others = {heading: cells for heading, cells in samples.items() if heading not in images}
    columns: dict[str, Any] = {"image": images[0]} if images else {}

    wordy = [heading for heading, cells in others.items() if is_word(cells[0]) and not is_vector(cells[0])]
    texts = [heading for heading in wordy if _TEXT_HEADING.fullmatch(heading)]
    texts = texts or [heading for heading in wordy if not _LABEL_HEADING.fullmatch(heading)]
    if texts:
        columns["text"] = max(texts, key=lambda heading: sum(cell.count(" ") for cell in others[heading]))
        del others[columns["text"]]

    flags = [heading for heading, cells in others.items() if set(cells) <= {"0", "1"}]
    repeating = [heading for heading, cells in others.items() if len(set(cells)) <= len(cells) / 2]
    labels = [heading for heading in others if _LABEL_HEADING.fullmatch(heading) and heading not in flags]
    if labels:
        columns["labels"] = labels[0]
    elif len(flags) > 1:
        columns["labels"] = flags
    elif len(repeating) == 1 or len(others) == 1:
        columns["labels"] = (repeating or list(others))[0]
    return columns


def _are_mostly_images(cells: list[str]) -> bool:
    return 2 * sum(cell.lower().endswith(photos.SUFFIXES) for cell in cells) > len(cells)


def folder_of_images(near: Path, names: Sequence[str]) -> Path | None:
    """Return the folder in which the most of these images lie. The search starts at `near` and its parent."""
    sample = names[:: 1 + len(names) // 20]
    parent = Path(os.path.normpath(near / ".."))
    folders = [near, parent, *sorted(parent.glob("*/"))]
    for depth in range(1, _MAX_DEPTH + 1):
        folders += sorted(near.glob("*/" * depth))
    counts = [sum(os.path.isfile(folder / name) for name in sample) for folder in folders]
    return folders[counts.index(max(counts))] if any(counts) else None


def as_yaml(value: Any) -> str:
    """Return a value as a config would have it, on one line and with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w./-]*", value)
    if is_plain and value.lower() not in ("true", "false", "null"):
        return str(value)
    return json.dumps(value, ensure_ascii=False)
