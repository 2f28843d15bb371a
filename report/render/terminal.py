"""Writing a table as plain text for the terminal."""

import textwrap

from hashbench.report.document import Cell, Table

_PARAGRAPH_WIDTH = 100


def render(table: Table) -> str:
    """Return the table with its caption and note. Signs take the place of bold type and underlining."""
    name_width = max(len(table.corner), *(len(row.label) for row in table.rows))
    column_widths = _column_widths(table)

    lines = textwrap.wrap(table.caption, _PARAGRAPH_WIDTH)
    lines.append("")

    *upper_levels, lowest_level = table.header()
    for level in upper_levels:
        lines.append(_line("", name_width, _padded_headings(level, column_widths)))
    lines.append(_line(table.corner, name_width, _padded_headings(lowest_level, column_widths)))

    for block in table.blocks:
        title = f"{block.title} " if block.title else ""
        lines.append(title.ljust(name_width + sum(column_widths), "-"))
        for row in block.rows:
            cells = [_cell(cell).ljust(width) for cell, width in zip(row.cells, column_widths, strict=True)]
            lines.append(_line(row.label, name_width, cells))

    note = table.full_note(bold=">: best.", underlined="_: second best.")
    lines.append("")
    lines.extend(textwrap.wrap(note, _PARAGRAPH_WIDTH))
    return "\n".join(lines)


def _column_widths(table: Table) -> list[int]:
    """Return the width of each column. A heading that is wider than its columns widens the last one."""
    widths = []
    for column in range(len(table.columns)):
        longest_cell = max(len(_cell(row.cells[column])) for row in table.rows)
        widths.append(longest_cell + 1)
    for level in reversed(table.header()):
        start = 0
        for text, span in level:
            end = start + span
            heading_width = len(text) + 2  # A heading has a space on each side.
            shortfall = heading_width - sum(widths[start:end])
            widths[end - 1] += max(0, shortfall)
            start = end
    return widths


def _padded_headings(level: list[tuple[str, int]], column_widths: list[int]) -> list[str]:
    """Return the headings of one level, each padded to the width of the columns that it spans."""
    headings = []
    start = 0
    for text, span in level:
        end = start + span
        headings.append(f" {text}".ljust(sum(column_widths[start:end])))
        start = end
    return headings


def _line(name: str, name_width: int, padded_cells: list[str]) -> str:
    line = name.ljust(name_width + 1) + "".join(padded_cells)
    return line.rstrip()


def _cell(cell: Cell) -> str:
    if cell.bold:
        sign = ">"
    elif cell.underlined:
        sign = "_"
    else:
        sign = " "
    # A terminal has no superscripts, so any mark but a star goes in brackets.
    mark = cell.mark if cell.mark in ("", "*") else f"({cell.mark})"
    return sign + cell.text + mark
