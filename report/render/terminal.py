"""Tables for the terminal."""

import textwrap

from hashbench.report.document import Cell, Table

_WIDTH = 100


def render(table: Table) -> str:
    first = max(len(table.corner), *(len(row.label) for row in table.rows))
    widths = [max(len(_cell(row.cells[i])) for row in table.rows) + 1 for i in range(len(table.columns))]
    levels: list[list[tuple[str, slice]]] = []
    for level in reversed(table.header()):
        start, placed = 0, []
        for text, span in level:
            widths[start + span - 1] += max(0, len(text) + 2 - sum(widths[start : start + span]))
            placed.append((f" {text}", slice(start, start + span)))
            start += span
        levels.insert(0, placed)

    def line(name: str, cells: list[tuple[str, slice]]) -> str:
        return (
            name.ljust(first + 1) + "".join(text.ljust(sum(widths[span])) for text, span in cells)
        ).rstrip()

    lines = [*textwrap.wrap(table.caption, _WIDTH), ""]
    lines += [line(table.corner if level is levels[-1] else "", level) for level in levels]
    for block in table.blocks:
        lines.append((f"{block.title} " if block.title else "").ljust(first + sum(widths), "-"))
        for row in block.rows:
            lines.append(
                line(row.label, [(_cell(cell), slice(i, i + 1)) for i, cell in enumerate(row.cells)])
            )
    note = table.full_note(bold=">: best.", underlined="_: second best.")
    return "\n".join([*lines, "", *textwrap.wrap(note, _WIDTH)])


def _cell(cell: Cell) -> str:
    sign = ">" if cell.bold else "_" if cell.underlined else " "
    return sign + cell.text + (cell.mark if cell.mark in ("", "*") else f"({cell.mark})")
