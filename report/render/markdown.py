"""Writing the report as Markdown."""

import html
import re

from hashbench.report.document import Cell, Document, Picture, Section, Table


def render(document: Document) -> str:
    """Return the report as Markdown. A heading that would have nothing under it is left out."""
    warning_list = "\n".join(f"- {_escape(warning)}" for warning in document.warnings)
    paragraphs_by_heading = {
        "Summary": [_escape(paragraph) for paragraph in document.summary],
        "Warnings": [warning_list],
        "Tables": [_table(table) for table in document.tables],
        "Figures": [_picture(picture) for picture in document.pictures],
    }
    for section in document.sections:
        paragraphs_by_heading[section.title] = _section(section)

    parts = [f"# {_escape(document.title)}"]
    for heading, paragraphs in paragraphs_by_heading.items():
        if any(paragraphs):
            parts.append(f"## {heading}")
            parts.extend(paragraphs)
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    """Escape every character that has a meaning in Markdown or in HTML."""
    without_tags = html.escape(text, quote=False)
    return re.sub(r"([\\`*_\[\]|#$~])", r"\\\1", without_tags)


def _grid(header: list[str], rows: list[list[str]]) -> str:
    """Return a Markdown table. The text of its cells must already be Markdown."""
    rule = ["---"] * len(header)
    lines = ["| " + " | ".join(cells) + " |" for cells in [header, rule, *rows]]
    return "\n".join(lines)


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    if cell.bold:
        text = f"**{text}**"
    if cell.underlined:
        text = f"<ins>{text}</ins>"
    if cell.mark:
        text += f"<sup>{_escape(cell.mark)}</sup>"
    return text


def _table(table: Table) -> str:
    # A Markdown table has one row of headings, so a column's headings are stacked in one cell.
    header = [_escape(table.corner)]
    for column in table.columns:
        header.append("<br>".join(_escape(heading) for heading in column))

    rows = []
    for block in table.blocks:
        if block.title:
            empty_cells = [""] * len(table.columns)
            rows.append([f"*{_escape(block.title)}*", *empty_cells])
        for row in block.rows:
            cells = [_cell(cell) for cell in row.cells]
            rows.append([_escape(row.label), *cells])

    paragraphs = [
        f"### {_escape(table.study.title)}",
        _escape(table.caption),
        _grid(header, rows),
        _escape(table.full_note()),
        f"The LaTeX source is in `{table.name}.tex`.",
    ]
    return "\n\n".join(paragraphs)


def _picture(picture: Picture) -> str:
    paragraphs = [
        f"### {_escape(picture.study.title)}",
        f"![{picture.name}]({picture.name}.png)",
        f"{_escape(picture.caption)} {_escape(picture.note.whole)}",
        f"The version for a paper is `{picture.name}.pdf`.",
    ]
    return "\n\n".join(paragraphs)


def _section(section: Section) -> list[str]:
    """Return the section's table, if it has one, and then its paragraphs."""
    paragraphs = [_escape(paragraph) for paragraph in section.paragraphs]
    if not section.rows:
        return paragraphs
    rows = []
    for row in section.rows:
        rows.append([_escape(text) for text in row])
    header = [_escape(heading) for heading in section.header]
    return [_grid(header, rows), *paragraphs]
