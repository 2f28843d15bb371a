"""The report as Markdown."""

import html
import re

from hashbench.report.document import Cell, Document, Picture, Section, Table


def render(document: Document) -> str:
    parts = {
        "Warnings": ["\n".join(f"- {_escape(warning)}" for warning in document.warnings)],
        "Tables": list(map(_table, document.tables)),
        "Figures": list(map(_picture, document.pictures)),
        **{section.title: _section(section) for section in document.sections},
    }
    body = "".join(
        f"\n## {title}\n\n" + "\n\n".join(texts) + "\n" for title, texts in parts.items() if any(texts)
    )
    return f"# {_escape(document.title)}\n{body}"


def _escape(text: str) -> str:
    """Text that Markdown shows as it reads."""
    return re.sub(r"([\\`*_\[\]|#$~])", r"\\\1", html.escape(text, quote=False))


def _grid(header: list[str], rows: list[list[str]]) -> str:
    """A table of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    if cell.bold:
        text = f"**{text}**"
    if cell.underlined:
        text = f"<ins>{text}</ins>"
    return text + (f"<sup>{_escape(cell.mark)}</sup>" if cell.mark else "")


def _table(table: Table) -> str:
    rows = []
    for block in table.blocks:
        if block.title:
            rows.append([f"*{_escape(block.title)}*", *[""] * len(table.columns)])
        rows += [[_escape(row.label), *map(_cell, row.cells)] for row in block.rows]
    header = [table.corner, *("<br>".join(map(_escape, column)) for column in table.columns)]
    parts = f"### {table.name}.tex", _escape(table.caption), _grid(header, rows), _escape(table.full_note())
    return "\n\n".join(parts)


def _picture(picture: Picture) -> str:
    name = picture.name
    return f"### {name}.pdf\n\n![{name}]({name}.png)\n\n{_escape(picture.caption)} {_escape(picture.note)}"


def _section(section: Section) -> list[str]:
    grid = [_grid(section.header, [list(map(_escape, row)) for row in section.rows])] if section.rows else []
    return [*grid, *map(_escape, section.paragraphs)]
