"""The photographs and texts that `encode` and `search --among` are given."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hashbench.cli.arrays import named_array
from hashbench.cli.messages import tell
from hashbench.cli.progress import progress
from hashbench.core import progress as steps
from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import is_table, read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.text_columns import captions_in, legible_lines, legible_texts
from hashbench.data.raw import photos
from hashbench.data.raw.new_items import UnknownWordsWarning

_NAMES_AN_IMAGE = re.compile(r"(?i)\S*\.(jpe?g|png)(#\d+)?[,;|\t]")


def are_photographs(given: str) -> bool:
    return Path(given).is_dir() or given.lower().endswith(photos.SUFFIXES)


def image_paths(given: Sequence[str]) -> list[str]:
    """Return the paths of these photographs, and of all those below any folder among them."""
    paths = []
    for path in map(Path, given):
        if path.is_dir():
            names = photos.files_below(path)
            if not names:
                raise InputError(f"{path} holds no photograph. Check the path, and unpack any archive.")
            paths += [str(path / name) for name in names]
        elif path.exists():
            paths.append(str(path))
        else:
            raise InputError(f"{path} does not exist. Check the path.")
    return paths


def texts_in(reference: str) -> tuple[list[int], list[str]]:
    """Return the texts of a file's lines or of a table's column, and the row of each text, counted from 1.

    An empty row has no text, and a cell that lists captions has several.
    """
    how = named_array(reference)
    source = Source(Path(str(how.path)))
    if source.path.is_dir() or not source.path.exists():
        cause = "is a folder" if source.path.is_dir() else "does not exist"
        raise InputError(f"{source} {cause}. Give a file that has one text on each line.")
    name = source.name.lower().removesuffix(".gz")
    if name.endswith(".json"):
        raise InputError(f"{source} is JSON. Give a text file that has one text on each line, or a table.")
    is_plain = not is_table(name) or name.endswith(".txt")
    if is_plain and not (how.variable or how.column):
        texts_of_rows = [[line] for line in _lines(source, how)]
    else:
        texts_of_rows = [captions_in(cell) for cell in _column(source, how)]

    rows = []
    texts = []
    for row, own in enumerate(texts_of_rows, 1):
        for text in filter(None, map(str.strip, own)):
            rows.append(row)
            texts.append(text)
    if not texts:
        raise InputError(f"{source} holds no text. Put one on each line.")
    return rows, texts


def _lines(source: Source, how: Variable) -> list[str]:
    lines = legible_lines(source, how.encoding, f"path: {source.name}")
    if 2 * sum(bool(_NAMES_AN_IMAGE.match(line)) for line in lines) > len(lines):
        raise InputError(
            f"the lines of {source} begin with the names of images, which are no part of a text. Give the "
            f"file a header, and name its column of texts, as in {source}:caption."
        )
    return lines


def _column(source: Source, how: Variable) -> list[str]:
    named = [str(column) for column in how.column or filter(None, [how.variable])]
    table = read_table(source, how, headed=named)
    if len(table.columns.chosen) != 1:
        headings = abridged(table.headings(list(table.columns.names)), 10)
        raise InputError(
            f"{table.name} is a table, whose first row has {headings}. Name its column of texts, as in "
            f"{source}:HEADING. If it has no header, save it as a .txt file with one text on each line."
        )
    return legible_texts(source, table, how, table.columns.chosen[0])


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show how far an encoder has come, and print its warnings as plain lines."""
    with progress(0) as shown, warnings.catch_warnings(record=True) as caught:
        steps.listeners.append(shown.show_step)
        try:
            yield
        finally:
            steps.listeners.remove(shown.show_step)
    for warning in caught:
        if warning.category is UnknownWordsWarning:
            tell(f"Warning: {warning.message}")
