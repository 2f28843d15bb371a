"""Writing a table as LaTeX for `\\input`. The result needs booktabs and no other package.

LaTeX does not make a table fit its page, so this module estimates the table's size. If the table is too
wide, the gaps between its columns narrow, its font shrinks and its headings are broken into lines. A table
that is still too wide, or is too tall, is split into several tables.
"""

from dataclasses import replace
from itertools import pairwise

from hashbench.report.document import Block, Cell, Row, Table
from hashbench.report.render.headings import wrapped
from hashbench.report.render.latex_text import escape, width

# These lengths are in points, for an article with a 10 pt font.
_PAPER_COLUMN_WIDTH = 229
"""This is the width of one column in a paper that has two."""
_PAGE_WIDTH = 345
"""This is the width of the text in a paper that has one column, which is the narrowest usual page."""
_USUAL_GAP = 12
_MIN_GAP = 5
_POINTS_PER_EM = {"normalsize": 10, "small": 9.25, "footnotesize": 8.5, "scriptsize": 7.97}
"""The width of text is estimated in ems. An em is this many points in each of LaTeX's font sizes."""

_BOLD_SCALE = 1.15
_SUPERSCRIPT_SCALE = 0.8
_CITATION_EMS = 2.5

_MAX_LINES = 44
_MAX_ROWS_PER_BLOCK = 38
_EXTRA_LINES_PER_BLOCK = 2
"""A block's title and the rule above it take about this many lines."""


def render(table: Table, label: str) -> str:
    """Return the LaTeX of one table, or of several if the table is too large for a page."""
    parts = parts_of(table)
    sources = []
    for number, part in enumerate(parts, start=1):
        caption = table.caption if number == 1 else f"{table.caption} (Continued.)"
        part_label = label if number == 1 else f"{label}-{number}"
        note = table.full_note() if number == len(parts) else ""
        sources.append(_table_environment(replace(part, caption=caption), note, part_label))
    return "\n".join(sources)


def parts_of(table: Table) -> list[Table]:
    """Return the tables that one table is set as. The later ones have a number after their label."""
    parts = []
    for narrow_part in _split_columns(_wrap_headings_to_fit(table)):
        parts += _split_rows(narrow_part)
    return parts


def _table_environment(table: Table, note: str, label: str) -> str:
    """Return a table with its caption and note. A wide table spans both columns of a paper."""
    if _width_in_points(table, "normalsize") <= _PAPER_COLUMN_WIDTH:
        environment = "table"
        available_width = _PAPER_COLUMN_WIDTH
    else:
        environment = "table*"
        available_width = _PAGE_WIDTH

    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\caption{{{escape(table.caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\smallskip",
        *_tabular(table, available_width),
    ]
    if note:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {escape(note)}}}")
    lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines) + "\n"


def _tabular(table: Table, available_width: float) -> list[str]:
    """Return the lines of the grid itself, from its opening to its closing."""
    alignments = "l" + "c" * len(table.columns)
    content = [r"\toprule", *_header(table), *_body(table), r"\bottomrule"]

    if _width_in_points(table, "normalsize", _USUAL_GAP) <= available_width:
        return [rf"\begin{{tabular}}{{{alignments}}}", *content, r"\end{tabular}"]

    # The columns spread over whatever width there is, and the font shrinks only on a page too narrow.
    lines = [rf"\setlength{{\tabcolsep}}{{{_MIN_GAP / 2:g}pt}}"]
    for font_size, smaller_size in pairwise(_POINTS_PER_EM):
        needed_width = _width_in_points(table, font_size)
        if needed_width > available_width:
            lines.append(rf"\ifdim\linewidth<{needed_width:.0f}pt \{smaller_size}\fi")
    lines.append(rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{alignments}}}")
    return [*lines, *content, r"\end{tabular*}"]


def _header(table: Table) -> list[str]:
    """Return the lines of the headings. A heading of an upper level has a rule over the columns below it."""
    upper_levels = table.header()[:-1]
    lines = []
    for level in upper_levels:
        headings = []
        rules = []
        start = 2  # LaTeX counts columns from 1, and the first column holds the rows' names.
        for text, span in level:
            headings.append(rf"\multicolumn{{{span}}}{{c}}{{{_heading(text)}}}")
            if text:
                rules.append(rf"\cmidrule(lr){{{start}-{start + span - 1}}}")
            start += span
        lines.append(_line("", headings))
        lines.append("".join(rules))

    lowest_headings = [_heading(column[-1]) for column in table.columns]
    lines.append(_line(escape(table.corner), lowest_headings))
    return lines


def _heading(text: str) -> str:
    """Return one heading. A heading of several lines becomes a small tabular of its own."""
    if "\n" not in text:
        return escape(text)
    lines = r"\\".join(escape(line) for line in text.split("\n"))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"


def _body(table: Table) -> list[str]:
    long_marks = _long_marks(table)
    lines = []
    for block in table.blocks:
        lines.append(r"\addlinespace" if block.continues else r"\midrule")
        if block.title:
            span = len(table.columns) + 1
            lines.append(rf"\multicolumn{{{span}}}{{l}}{{\emph{{{escape(block.title)}}}}} \\")
        for row in block.rows:
            cells = [_cell(cell, mark) for cell, mark in zip(row.cells, long_marks, strict=True)]
            lines.append(_line(_row_name(row), cells))
    return lines


def _line(name: str, cells: list[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"


def _row_name(row: Row) -> str:
    text = f"{{{row.latex}}}" if row.latex else escape(row.name)
    text += escape(row.details)
    if row.mark:
        text += rf"\textsuperscript{{{escape(row.mark)}}}"
    if row.cite:
        text += rf"~\cite{{{row.cite}}}"
    return text


def _cell(cell: Cell, long_mark: str) -> str:
    """`long_mark` is the widest mark of the cell's column, if that needs room of its own."""
    text = escape(cell.text)
    if cell.text.startswith("-"):
        text = "$-$" + text[1:]
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.underlined:
        text = rf"\underline{{{text}}}"
    # With \rlap a mark takes no room, and every cell of the column leaves the same room after its number.
    # The digits therefore stay in line.
    if cell.mark:
        text += rf"\rlap{{{_superscript(cell.mark)}}}"
    if long_mark and cell.text:
        text += rf"\hphantom{{{_superscript(long_mark)}}}"
    return text


def _superscript(mark: str) -> str:
    escaped = escape(mark).replace("{*}", "*")
    return rf"\textsuperscript{{{escaped}}}"


def _long_marks(table: Table) -> list[str]:
    """Return the widest mark of each column. A mark of one character fits in the gap, and does not count."""
    long_marks = []
    for column in range(len(table.columns)):
        marks = [row.cells[column].mark for row in table.rows]
        long_marks.append(max((mark for mark in marks if len(mark) > 1), key=width, default=""))
    return long_marks


def _fits_page(table: Table, font_size: str) -> bool:
    return _width_in_points(table, font_size) <= _PAGE_WIDTH


def _width_in_points(table: Table, font_size: str, gap: int = _MIN_GAP) -> float:
    """Estimate the table's width in this font size, with `gap` points for each column's margins."""
    column_count = len(table.columns) + 1
    return _POINTS_PER_EM[font_size] * _text_ems(table) + gap * column_count


def _text_ems(table: Table) -> float:
    """Estimate the width of the table's text, without the gaps between its columns."""
    names_ems = max(width(table.corner), *(_row_name_ems(row) for row in table.rows))
    titles_ems = max(width(block.title) for block in table.blocks)
    return max(names_ems + sum(_column_ems(table)), titles_ems)


def _row_name_ems(row: Row) -> float:
    ems = width(row.name + row.details + row.mark)
    if row.cite:
        ems += _CITATION_EMS
    return ems


def _column_ems(table: Table) -> list[float]:
    """Estimate the width of each column."""
    widths = []
    for column, long_mark in enumerate(_long_marks(table)):
        number_ems = max(_number_ems(row.cells[column]) for row in table.rows)
        widths.append(number_ems + _SUPERSCRIPT_SCALE * width(long_mark))
    return table.widened_for_headings(widths, width)


def _number_ems(cell: Cell) -> float:
    ems = width(cell.text)
    if cell.bold:
        ems *= _BOLD_SCALE
    return ems


def _wrap_headings_to_fit(table: Table) -> Table:
    """Break the headings into ever shorter lines until the table fits. If it never fits, leave them whole."""
    narrower = table
    for ems_per_column in 12, 9, 7, 5.5, 4.5, 3.5, 3:
        # Very short lines are hard to read, so the smallest font is preferred to them.
        font_size = "footnotesize" if ems_per_column > 4 else "scriptsize"
        if _fits_page(narrower, font_size):
            return narrower
        narrower = _wrap_headings(table, ems_per_column)
    return narrower if _fits_page(narrower, "scriptsize") else table


def _wrap_headings(table: Table, ems_per_column: float) -> Table:
    """Break each heading into lines that are no wider than the columns that the heading spans."""
    levels = []
    for level in table.header():
        heading_of_each_column = []
        for text, span in level:
            heading_of_each_column += [wrapped(text, ems_per_column * span)] * span
        levels.append(heading_of_each_column)
    return replace(table, columns=list(zip(*levels, strict=True)))


def _split_columns(table: Table) -> list[Table]:
    """Halve the table's columns, again and again, until each part fits a page in the smallest font."""
    if len(table.columns) == 1 or _fits_page(table, "scriptsize"):
        return [table]
    left, right = table.halves()
    return _split_columns(left) + _split_columns(right)


def _split_rows(table: Table) -> list[Table]:
    """Divide the table's rows into parts that each fit on a page."""
    pages: list[list[Block]] = [[]]
    for block in _split_long_blocks(table.blocks):
        if pages[-1] and _count_lines([*pages[-1], block]) > _MAX_LINES:
            pages.append([])
        if pages[-1]:
            pages[-1].append(block)
        else:
            # The first block on a page has no block above it to continue.
            pages[-1].append(replace(block, continues=False))
    return [replace(table, blocks=blocks) for blocks in pages]


def _split_long_blocks(blocks: list[Block]) -> list[Block]:
    short_blocks = []
    for block in blocks:
        for start in range(0, len(block.rows), _MAX_ROWS_PER_BLOCK):
            short_blocks.append(replace(block, rows=block.rows[start : start + _MAX_ROWS_PER_BLOCK]))
    return short_blocks


def _count_lines(blocks: list[Block]) -> int:
    return sum(len(block.rows) + _EXTRA_LINES_PER_BLOCK for block in blocks)
