"""Tables for Markdown and for the terminal."""

import html
import re
import textwrap

from hashbench.report.grid import Cell, Table


def escape(text: str) -> str:
    """Text that Markdown shows as it reads."""
    return re.sub(r"([\\`*_\[\]|#$~])", r"\\\1", html.escape(text, quote=False))


def markdown_rows(header: list[str], rows: list[list[str]]) -> str:
    """A table of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def markdown(table: Table) -> str:
    def cell(item: Cell) -> str:
        text = f"**{escape(item.text)}**" if item.bold else escape(item.text)
        return text + (f"<sup>{escape(item.mark)}</sup>" if item.mark else "")

    rows = []
    for block in table.blocks:
        rows += [[f"*{escape(block.title)}*", *[""] * len(table.columns)]] * bool(block.title)
        rows += [[escape(name), *map(cell, cells)] for name, cells in block.rows]
    header = [table.corner, *("<br>".join(map(escape, column)) for column in table.columns)]
    return f"{markdown_rows(header, rows)}\n\n{escape(table.caption)}"


def terminal(table: Table) -> str:
    def cell(item: Cell) -> str:
        mark = item.mark if item.mark in ("", "*") else f"({item.mark})"
        return f"{'>' if item.bold else ' '}{item.text}{mark}"

    rows = [(name, list(map(cell, cells))) for block in table.blocks for name, cells in block.rows]
    first = max(len(table.corner), *(len(name) for name, _ in rows))
    widths = [max(len(cells[i]) for _, cells in rows) + 1 for i in range(len(table.columns))]
    spans = []
    for level in table.header():
        start, placed = 0, []
        for text, span in level:
            widths[start + span - 1] += max(0, len(text) + 2 - sum(widths[start : start + span]))
            placed.append((f" {text}", slice(start, start + span)))
            start += span
        spans.append(placed)

    def line(name: str, cells: list[tuple[str, slice]]) -> str:
        return (
            name.ljust(first + 1) + "".join(text.ljust(sum(widths[span])) for text, span in cells)
        ).rstrip()

    caption = table.caption.replace("Best in bold.", ">: best.").replace("superscript", "note")
    lines = textwrap.wrap(caption, 100)
    lines += ["", *(line(table.corner if level is spans[-1] else "", level) for level in spans)]
    for block in table.blocks:
        lines.append((f"{block.title} " if block.title else "").ljust(first + sum(widths), "-"))
        lines += [
            line(name, [(cell(c), slice(i, i + 1)) for i, c in enumerate(cells)])
            for name, cells in block.rows
        ]
    return "\n".join(lines)
