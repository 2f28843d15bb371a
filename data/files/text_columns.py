"""Columns and lines whose text is used as it stands, such as file names and captions."""

from hashbench.data.files.formats.cells import has_stray_bytes, is_absent, printable
from hashbench.data.files.formats.lines import line_error
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.lists import quoted_items


def legible_texts(source: Source, table: Table, how: Variable, place: int) -> list[str]:
    """Return a column's cells, with an empty string for a mark such as NA. Undecoded bytes are refused."""
    cells = table.plain_texts(place)
    for row, cell in enumerate(cells):
        if has_stray_bytes(cell):
            raise table.error(row, not_legible(cell, how.encoding, how.example(source, "encoding: cp1252")))
    return ["" if is_absent(cell) else cell for cell in cells]


def legible_lines(source: Source, encoding: str | None, beside: str) -> list[str]:
    """Return a text file's lines, and refuse undecoded bytes. The option `encoding` goes `beside` this."""
    with source.text(encoding, errors="surrogateescape") as text:
        lines = list(text)
    for number, line in enumerate(lines, 1):
        if has_stray_bytes(line) or "\0" in line:
            likely = "utf-16" if "\0" in line else "cp1252"
            example = f"{{{beside}, encoding: {likely}}}"
            raise line_error(source, number, not_legible(line.strip(), encoding, example))
    return lines


def not_legible(text: str, encoding: str | None, example: str) -> str:
    """Return the message that refuses a text. `example` shows where the option `encoding` goes."""
    return (
        f"'{printable(text[:60])}' is not {encoding or 'UTF-8'} text. Save the file as UTF-8, or state its "
        f"encoding, as in {example}."
    )


def captions_in(cell: str) -> list[str]:
    """Return the captions of a cell. Only a list in which every item has quotes holds several."""
    captions = quoted_items(cell)
    if captions is None:
        captions = [cell]
    return [caption for caption in captions if not is_absent(caption)]
