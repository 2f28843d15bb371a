"""The entries that rows cite from a user's own BibTeX file."""

import re
from pathlib import Path

from hashbench.core.bibtex import Bibliography, clean_entry
from hashbench.core.errors import InputError, suggest
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.catalog import LOADERS
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.storage.plans import PlannedRow

_MAX_BYTES = 20_000_000


def key_of(entry: str) -> str:
    found = re.search(r"(?i)@(?!string|comment|preamble)\w+\s*\{\s*([\w:./+-]+)\s*,", entry)
    return found[1] if found else ""


def shipped_entries() -> dict[str, str]:
    entries = [kind.citation for kind in METHODS.values()] + [kind.citation for kind in LOADERS.values()]
    return {key_of(entry): entry for entry in entries if entry}


def with_citations(rows: list[PlannedRow], bibliography: str | None) -> list[PlannedRow]:
    """Give each row the entry that it cites, with only the fields that a bibliography prints.

    A `cite` is looked up in the user's file, and then among hashbench's own entries.
    """
    users_entries = Bibliography(_read(Path(bibliography)) if bibliography else "")
    users_keys = [key for key in users_entries.keys if key_of(f"@misc{{{key},")]
    shipped = shipped_entries()

    def citation(row: PlannedRow) -> str:
        if not row.cite:
            # A user may have pasted a plug-in's `citation` from a reference manager.
            return row.citation if row.builtin else clean_entry(row.citation)
        if row.cite in users_keys:
            return users_entries.entry(row.cite)
        if bibliography and row.cite not in shipped:
            raise InputError(
                f"methods.{row.name}.cite: {bibliography} has no entry '{row.cite}'. "
                f"{suggest(row.cite, dict.fromkeys([*shipped, *users_keys]))}"
            )
        return shipped.get(row.cite, "")

    return [row.replace(citation=citation(row)) for row in rows]


def _read(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"bibliography: {path} is no file of at most {_MAX_BYTES:,} bytes. Paths are relative to the "
            "config."
        )
    with Source(path).text() as text:
        return text.read()
