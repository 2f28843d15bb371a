"""Guessing the options that a manifest needs. A guess is only shown to the user, and never used in a run."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from string import digits
from typing import Any

from hashbench.data.files.formats.cells import as_text, is_absent, is_vector, is_word
from hashbench.data.files.formats.table import Table
from hashbench.data.raw import photos

_TEXT_HEADING = re.compile(r"(?i).*(text|caption|descri|sentence|comment|title|prompt).*")
_LABEL_HEADING = re.compile(r"(?i).*(label|class|categor|tag|target|concept|type|kind|genre|species).*")
_IMAGE_NAME = re.compile(r"(?i)\.(jpe?g|png|tiff?|webp|bmp|gif)\b")
_SAMPLE_ROWS = 200
_MAX_DEPTH = 3


def guess_columns(table: Table) -> dict[str, Any]:
    """Return the likely keys of the option `columns`, for a table that was read as text."""
    if lacks_a_header(table):
        return {}
    samples = {}
    for place, heading in table.columns.names.items():
        first_cells = map(as_text, table.cells[place][:_SAMPLE_ROWS])
        cells = [cell for cell in first_cells if not is_absent(cell)]
        if heading and cells:
            samples[heading] = cells
    images = [heading for heading, cells in samples.items() if _are_mostly_images(cells)]
    others = {heading: cells for heading, cells in samples.items() if heading not in images}
    columns: dict[str, Any] = {"image": images[0]} if images else {}

    wordy = [heading for heading, cells in others.items() if is_word(cells[0]) and not is_vector(cells[0])]
    texts = [heading for heading in wordy if _TEXT_HEADING.fullmatch(heading)]
    texts = texts or [heading for heading in wordy if not _LABEL_HEADING.fullmatch(heading)]
    if texts:
        longest = max(texts, key=lambda heading: sum(cell.count(" ") for cell in others[heading]))
        # Headings such as caption_1 and caption_2 belong together.
        texts = [heading for heading in texts if heading.rstrip(digits) == longest.rstrip(digits)]
        columns["text"] = texts if len(texts) > 1 else longest
        others = {heading: cells for heading, cells in others.items() if heading not in texts}

    flags = [heading for heading, cells in others.items() if set(cells) <= {"0", "1"}]
    repeating = [heading for heading in wordy if heading in others and _repeats(others[heading])]
    labels = [heading for heading in others if _LABEL_HEADING.fullmatch(heading) and heading not in flags]
    if labels:
        columns["labels"] = labels[0]
    elif len(flags) > 1:
        columns["labels"] = flags
    elif len(repeating) == 1:
        columns["labels"] = repeating[0]
    return columns


def lacks_a_header(table: Table) -> bool:
    """Return whether the row that was taken for the header names an image, and so is an item."""
    return any(_IMAGE_NAME.search(heading) for heading in table.columns.names.values())


def _repeats(cells: list[str]) -> bool:
    return len(set(cells)) <= len(cells) / 2


def _are_mostly_images(cells: list[str]) -> bool:
    return 2 * sum(cell.lower().endswith(photos.SUFFIXES) for cell in cells) > len(cells)


def folders_of_images(manifest: Path, names: Sequence[str]) -> list[Path]:
    """Return the likeliest folders where these images' paths start. There may be none, or several.

    The search goes from the manifest's own folder to those below it, and then to those beside it.
    """
    sample = names[:: 1 + len(names) // 20]
    near = manifest.parent
    parent = Path(os.path.normpath(near / ".."))
    below = [folder for depth in range(1, _MAX_DEPTH + 1) for folder in sorted(near.glob("*/" * depth))]
    for folders in [near], below, [parent, *sorted(parent.glob("*/"))]:
        counts = {folder: sum(os.path.isfile(folder / name) for name in sample) for folder in folders}
        most = max(counts.values(), default=0)
        best = [folder for folder, count in counts.items() if 0 < count == most]
        named_alike = [folder for folder in best if folder.name == manifest.name.partition(".")[0]]
        if best:
            return named_alike or best
    return []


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
