"""Drawing a table for the terminal, within its width. In a file or a pipe, the text is plain."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table as Grid
from rich.text import Text

from hashbench.report.document import Cell, Table
from hashbench.report.mathematics import as_typed

_MAX_GAP = 2
"""Columns are this many spaces apart where there is room, and otherwise one."""


def render(table: Table, is_brief: bool = False) -> str:
    """Return the table with its caption and its note. A brief note leaves out most of the protocol."""
    console = Console()
    sentences = [table.note.brief if is_brief else table.note.whole]
    if console.color_system:  # Only then is there bold type to explain.
        sentences.append(table.about_emphasis())
    with console.capture() as captured:
        console.print(_text(table.caption))
        for part in _parts_that_fit(table, console.width):
            console.print()
            for piece in _pieces(part, console.width):
                console.print(piece)
        console.print()
        console.print(_text(" ".join(sentences)))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _parts_that_fit(table: Table, width: int) -> list[Table]:
    """Halve the columns until each part fits."""
    if len(table.columns) == 1 or sum(_widths(table, width, gap=1)) <= width:
        return [table]
    left, right = table.halves()
    return _parts_that_fit(left, width) + _parts_that_fit(right, width)


def _widths(table: Table, max_width: int, gap: int) -> list[int]:
    """Return the width of the names' column and of each other column, with the gap that follows it."""
    longest_name = max(_length(table.corner), *(_length(row.label) for row in table.rows))
    names_width = min(longest_name, max_width // 2) + gap
    widths = []
    for column in range(len(table.columns)):
        widths.append(max(_cell(row.cells[column]).cell_len for row in table.rows) + gap)
    widths = table.widened_for_headings(widths, lambda heading: _length(heading) + gap)
    widths[-1] -= gap
    return [names_width, *widths]


def _pieces(table: Table, max_width: int) -> Iterator[RenderableType]:
    """Yield the headings and the blocks. A heading can span columns, so each level is a grid of its own."""
    gap = _MAX_GAP if sum(_widths(table, max_width, _MAX_GAP)) <= max_width else 1
    names_width, *widths = _widths(table, max_width, gap)
    levels = table.header()
    for level in levels:
        corner = table.corner if level is levels[-1] else ""
        spanned_widths = []
        start = 0
        for _, span in level:
            spanned_widths.append(sum(widths[start : start + span]))
            start += span
        headings = [_text(heading) for heading, _ in level]
        yield _grid([names_width, *spanned_widths], gap, [[_text(corner), *headings]])
    for block in table.blocks:
        rule = Rule(_text(block.title), align="left", style="none")
        yield _grid([min(names_width + sum(widths), max_width)], gap, [[rule]])
        rows = [[_text(row.label), *map(_cell, row.cells)] for row in block.rows]
        yield _grid([names_width, *widths], gap, rows)


def _grid(widths: list[int], gap: int, rows: Sequence[Sequence[RenderableType]]) -> Grid:
    """Each width but the last includes the gap."""
    grid = Grid.grid(padding=(0, gap, 0, 0))
    for width in widths[:-1]:
        grid.add_column(width=width - gap, overflow="fold")
    grid.add_column(width=widths[-1], overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _cell(cell: Cell) -> Text:
    style = ""
    if cell.bold:
        style = "bold"
    elif cell.underlined:
        style = "underline"
    # A terminal has no superscripts, so any mark but a star goes in brackets.
    mark = cell.mark if cell.mark in ("", "*") else f"({cell.mark})"
    return Text.assemble((cell.text, style), mark)


def _text(words: str) -> Text:
    """rich reads markup in a plain string, but not in a Text. A user's name may hold brackets."""
    return Text(as_typed(words))


def _length(words: str) -> int:
    return cell_len(as_typed(words))
