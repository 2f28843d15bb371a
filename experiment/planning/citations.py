"""The entries that rows cite from a user's own BibTeX file."""

import re
from pathlib import Path

from hashbench.core.errors import InputError, suggest
from hashbench.data.formats.sources import Source
from hashbench.data.loaders.catalog import LOADERS
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.storage.plans import PlannedRow

_MOST_BYTES = 20_000_000


def key_of(entry: str) -> str:
    found = re.search(r"(?i)@(?!string|comment|preamble)\w+\s*\{\s*([\w:./+-]+)\s*,", entry)
    return found[1] if found else ""


def shipped_entries() -> dict[str, str]:
    entries = [kind.citation for kind in METHODS.values()] + [kind.citation for kind in LOADERS.values()]
    return {key_of(entry): entry for entry in entries if entry}


def with_citations(rows: list[PlannedRow], bibliography: str | None) -> list[PlannedRow]:
    """A row with a `cite` gets that entry, from the user's file or else from hashbench's own."""
    known = shipped_entries() | (_entries(Path(bibliography)) if bibliography else {})
    for row in rows:
        if bibliography and row.cite and row.cite not in known:
            raise InputError(
                f"methods.{row.name}.cite: {bibliography} has no entry '{row.cite}'. "
                f"{suggest(row.cite, known)}"
            )
    return [row.model_copy(update={"citation": known.get(row.cite, "")}) if row.cite else row for row in rows]


def _entries(path: Path) -> dict[str, str]:
    """By key. Each follows the @string abbreviations that it may use."""
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise InputError(
            f"bibliography: {path} is no file of at most {_MOST_BYTES:,} bytes. Paths are relative to the "
            "config."
        )
    with Source(path).text() as text:
        content = re.sub(r"(?m)^\s*%.*", "", text.read())
    blocks, depth, start = [], 0, 0
    for mark in re.finditer(r"[@{}]", content):
        start = mark.start() if mark[0] == "@" and depth == 0 else start
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        if mark[0] == "}" and depth == 0:
            blocks.append(content[start : mark.end()])
    strings = {
        found[1]: block for block in blocks if (found := re.match(r"(?i)@string\s*\{\s*([^\s=]+)", block))
    }
    return {
        key_of(block): " ".join(
            [*(own for name, own in strings.items() if name.lower() in block.lower()), block]
        )
        for block in blocks
        if key_of(block)
    }
