"""Tables for \\input, which need booktabs and no other package."""

from dataclasses import replace
from itertools import groupby

from hashbench.report.document import Block, Cell, Row, Table
from hashbench.report.render.headings import wrapped
from hashbench.report.render.latex_text import escape, width

# In points, for a 10 pt article: one column of two, and the text of a page with one column.
_COLUMN, _NARROW_PAGE = 229, 345
_USUAL_GAP, _LEAST_GAP = 12, 5
_SIZES = {"normalsize": 10, "small": 9.25, "footnotesize": 8.5, "scriptsize": 7.97}
"""The width of an em at each size."""
_MOST_LINES = 44


def render(table: Table, label: str) -> str:
    """One float or, for a table too large for a page, several."""
    parts = [piece for part in _narrow_parts(_with_short_lines(table)) for piece in _short_parts(part)]
    floats = []
    for place, part in enumerate(parts):
        caption = table.caption if place == 0 else f"{table.caption} (Continued.)"
        note = table.full_note() if place == len(parts) - 1 else ""
        floats.append(
            _float(replace(part, caption=caption, note=note), f"{label}-{place + 1}" if place else label)
        )
    return "\n".join(floats)


def _float(table: Table, label: str) -> str:
    ems, gaps = _ems(table), len(table.columns) + 1
    environment = "table" if 10 * ems + _LEAST_GAP * gaps <= _COLUMN else "table*"
    room = _COLUMN if environment == "table" else _NARROW_PAGE
    lines = [rf"\begin{{{environment}}}[tp]", r"\centering", rf"\caption{{{escape(table.caption)}}}"]
    lines += [rf"\label{{tab:{label}}}", r"\smallskip"]

    # Long marks take room after their number, so their column is set flush left to keep the digits in line.
    columns = "l" + "".join("l" if _has_long_mark(table, i) else "c" for i in range(len(table.columns)))
    if 10 * ems + _USUAL_GAP * gaps <= room:
        opening, closing = rf"\begin{{tabular}}{{{columns}}}", r"\end{tabular}"
    else:
        # The columns spread over whatever width there is, and the type shrinks only on a page too narrow.
        lines.append(rf"\setlength{{\tabcolsep}}{{{_LEAST_GAP / 2:g}pt}}")
        for em, smaller in zip(_SIZES.values(), list(_SIZES)[1:], strict=False):
            if (needed := em * ems + _LEAST_GAP * gaps) > room:
                lines.append(rf"\ifdim\linewidth<{needed:.0f}pt \{smaller}\fi")
        opening = rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{columns}}}"
        closing = r"\end{tabular*}"

    lines += [opening, r"\toprule", *_header(table)]
    for block in table.blocks:
        lines.append(r"\addlinespace" if block.continues else r"\midrule")
        if block.title:
            lines.append(rf"\multicolumn{{{gaps}}}{{l}}{{\emph{{{escape(block.title)}}}}} \\")
        for row in block.rows:
            cells = [_cell(cell, kind == "l") for cell, kind in zip(row.cells, columns[1:], strict=True)]
            lines.append(_line(_name(row), cells))
    lines += [r"\bottomrule", closing]
    if table.note.strip():
        lines.append(
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {escape(table.note)}}}"
        )
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def _header(table: Table) -> list[str]:
    *spanning, last = table.header()
    lines = []
    for level in spanning:
        lines.append(_line("", [rf"\multicolumn{{{span}}}{{c}}{{{_heading(text)}}}" for text, span in level]))
        start, rules = 2, ""
        for text, span in level:
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if text else ""
            start += span
        lines.append(rules)
    return [*lines, _line(escape(table.corner), [_heading(text) for text, span in last for _ in range(span)])]


def _heading(text: str) -> str:
    lines = r"\\".join(map(escape, text.split("\n")))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{lines}\end{{tabular}}" if "\n" in text else lines


def _line(name: str, cells: list[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"


def _name(row: Row) -> str:
    text = (f"{{{row.latex}}}" if row.latex else escape(row.name)) + escape(row.details)
    if row.mark:
        text += rf"\textsuperscript{{{escape(row.mark)}}}"
    return text + (rf"~\cite{{{row.cite}}}" if row.cite else "")


def _cell(cell: Cell, flush_left: bool) -> str:
    text = escape(cell.text)
    if cell.text.startswith("-"):
        text = "$-$" + text[1:]
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.underlined:
        text = rf"\underline{{{text}}}"
    if not cell.mark:
        return text
    mark = rf"\textsuperscript{{{escape(cell.mark).replace('{*}', '*')}}}"
    return text + (mark if flush_left else rf"\rlap{{{mark}}}")


def _has_long_mark(table: Table, column: int) -> bool:
    return any(len(row.cells[column].mark) > 1 for row in table.rows)


def _ems(table: Table) -> float:
    """The width of the text, without the gaps between columns."""

    def of(cell: Cell, column: int) -> float:
        mark = 0.8 * width(cell.mark) if cell.mark and long_marks[column] else 0
        return width(cell.text) * (1.15 if cell.bold else 1) + mark

    long_marks = [_has_long_mark(table, i) for i in range(len(table.columns))]
    widths = [max(of(row.cells[i], i) for row in table.rows) for i in range(len(table.columns))]
    for level in reversed(table.header()):
        start = 0
        for text, span in level:
            widths[start + span - 1] += max(0, width(text) - sum(widths[start : start + span]))
            start += span
    names = [width(row.name + row.details + row.mark) + (2.5 if row.cite else 0) for row in table.rows]
    titles = [width(block.title) for block in table.blocks]
    return max(max(width(table.corner), *names) + sum(widths), *titles)


def _fits(table: Table, size: str) -> bool:
    return _SIZES[size] * _ems(table) + _LEAST_GAP * (len(table.columns) + 1) <= _NARROW_PAGE


def _with_short_lines(table: Table) -> Table:
    """Headings are broken into ever shorter lines until the table fits, if that can be enough."""
    spans = [[span for _, span in level for _ in range(span)] for level in table.header()]
    shorter = table
    for ems in 12, 9, 7, 5.5, 4.5, 3.5, 3:
        if _fits(shorter, "footnotesize" if ems > 4 else "scriptsize"):
            return shorter
        columns = [
            tuple(wrapped(text, ems * spans[depth][i]) for depth, text in enumerate(column))
            for i, column in enumerate(table.columns)
        ]
        shorter = replace(table, columns=columns)
    return shorter if _fits(shorter, "scriptsize") else table


def _narrow_parts(table: Table) -> list[Table]:
    """The table, or its columns in parts if the smallest type would not make it fit."""
    count = len(table.columns)
    if count == 1 or _fits(table, "scriptsize"):
        return [table]
    sizes = [len(list(group)) for _, group in groupby(column[0] for column in table.columns)]
    cut = sum(sizes[: len(sizes) // 2]) or count // 2
    halves = []
    for kept in slice(cut), slice(cut, None):
        blocks = [
            replace(b, rows=[replace(row, cells=row.cells[kept]) for row in b.rows]) for b in table.blocks
        ]
        halves += _narrow_parts(replace(table, columns=table.columns[kept], blocks=blocks))
    return halves


def _short_parts(table: Table) -> list[Table]:
    """The table, or its rows in parts that each fit a page."""
    parts: list[list[Block]] = [[]]
    for block in table.blocks:
        for start in range(0, len(block.rows), _MOST_LINES - 6):
            piece = replace(block, rows=block.rows[start : start + _MOST_LINES - 6])
            if parts[-1] and sum(len(b.rows) + 2 for b in (*parts[-1], piece)) > _MOST_LINES:
                parts.append([])
            parts[-1].append(piece if parts[-1] else replace(piece, continues=False))
    return [replace(table, blocks=blocks) for blocks in parts]
