"""Choosing the records of a text table that are examples, and checking their numbers of cells."""

from collections.abc import Iterator

from hashbench.data.files.formats.headings import cell_at
from hashbench.data.files.formats.lines import Line
from hashbench.data.files.formats.records import Records, TextFile

ABOUT_COMMENTS = (
    "A line that starts with # is a comment only above the first row of data. If this line is a comment, "
    "move it to the top of the file."
)


class RowFilter:
    """Decides which empty rows are examples, and refuses a row with too few or too many cells.

    A blank line is no example. A row of empty cells is an example that lacks this view, as pandas writes one.
    But if all such rows stand at the end of the file, they are only a spreadsheet's padding.

    Args:
        file: The table.
        used: The places of the columns that are in use.
        empty_rows: `keep` or `skip` overrides the rules above.
        allows_short_rows: Whether a row may leave out its last cells, as a row that was typed often does.
    """

    def __init__(self, file: Records, used: list[int], empty_rows: str | None, allows_short_rows: bool):
        self.file = file
        self.allows_short_rows = allows_short_rows
        self.empty_rows = empty_rows
        self.width = used[-1] + 1
        self.unused = sorted(set(range(self.width)) - set(used))
        self.empty_rows_kept = 0
        self.empty_rows_skipped = 0

    def examples(self, records: Iterator[Line]) -> Iterator[Line]:
        """Yield the records that are examples. An empty one is yielded with all its cells."""
        missing_row = self.file.separator.join(['""'] * self.width) + "\n"
        waiting: list[Line] = []
        for line, text in records:
            if self._is_filled(text):
                self.empty_rows_kept += len(waiting)
                yield from waiting
                waiting = []
                yield line, self._checked(line, text)
            elif self._may_be_example(is_blank_line=not text):
                waiting.append((line, missing_row))
            else:
                self.empty_rows_skipped += 1
        if self.empty_rows_kept or self.empty_rows == "keep":
            self.empty_rows_kept += len(waiting)
            yield from waiting
        else:
            self.empty_rows_skipped += len(waiting)

    def _may_be_example(self, is_blank_line: bool) -> bool:
        if self.empty_rows is None:
            return not is_blank_line
        return self.empty_rows == "keep"

    def _is_filled(self, text: str) -> bool:
        if text.strip(f'{self.file.separator} "\n'):
            return True
        # In a table of one column, pandas writes a missing value as "".
        return any(self.file.cells(text)) or (self.width == 1 and text == '""\n')

    def _checked(self, line: int, text: str) -> str:
        separator = self.file.separator
        if not self.unused and not text.startswith("#") and self.file.count_cells(text) == self.width:
            return text
        if text.startswith("# ") and isinstance(self.file, TextFile):
            raise self.file.error(
                line,
                "the line starts with #, so it may be a comment or a row of data. If the line is data, put "
                "its first cell between quotes. If the line is a comment, move it to the top of the file.",
            )
        if text.startswith("#") and self.file.has_open_quote(text):
            raise self.file.unclosed_quote(line)
        cells = self.file.cells(text)
        lacking = self.width - len(cells)
        has_stray_cells = any(cells[self.width :]) or any(cell_at(cells, place) for place in self.unused)
        if text.startswith("#") and (lacking > 0 or has_stray_cells):
            raise self.file.error(
                line, f"the line has {len(cells)} cells, and not {self.width}. {ABOUT_COMMENTS}"
            )
        if has_stray_cells or (lacking > 0 and not self.allows_short_rows):
            raise self.file.error(
                line,
                f"the line has {len(cells)} cells, and other lines have {self.width}. Correct the line, and "
                "put quotes around any cell that holds a separator. If this is the last line, the file may "
                "be cut short.",
            )
        return text.removesuffix("\n") + f'{separator}""' * lacking + "\n"

    def remark(self) -> str:
        """Return sentences that say what was done with the empty rows. Each begins with a space."""
        remark = ""
        if self.empty_rows_kept:
            remark += f" {self.empty_rows_kept} empty rows were read as examples."
            remark += " To leave those rows out, write `empty_rows: skip` beside the table's `path`."
        if self.empty_rows_skipped:
            remark += f" {self.empty_rows_skipped} empty rows were left out."
            remark += " To read those rows as examples, write `empty_rows: keep` beside the table's `path`."
        return remark
