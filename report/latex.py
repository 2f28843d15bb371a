"""Tables for \\input, which need booktabs and no other package."""

import unicodedata

from hashbench.report.grid import Cell, Table

_WIDE_FROM = 48  # Characters in a row past which a table spans both columns of a paper.
_TIGHT_FROM = 68  # And past which it needs smaller type to fit a one-column page.
_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\`{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "²": "$^2$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "\N{RIGHTWARDS ARROW}": r"$\to$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega"
_SPECIAL |= {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): f"$\\{name}$" for name in _GREEK.split()}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Text that pdflatex sets as it reads. A character that it has no glyph for shows as its code point."""

    def one(character: str) -> str:
        if character in _SPECIAL or character.isascii():
            return _SPECIAL.get(character, character)
        parts = unicodedata.normalize("NFD", character)
        if parts[0].isalpha() and parts[0].isascii() and parts[1:] in _ACCENTS:
            return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
        return f"(U+{ord(character):04X})"

    return "".join(map(one, unicodedata.normalize("NFC", text)))


def render(table: Table, label: str) -> str:
    rows = [row for block in table.blocks for row in block.rows]
    width = len(table.columns)
    longest_marks = [max((cells[i].mark for _, cells in rows), key=len) for i in range(width)]
    characters = max(len(name) + sum(len(cell.text) + 1 for cell in cells) for name, cells in rows)
    characters += sum(len(mark[1:]) for mark in longest_marks)
    environment = "table*" if characters > _WIDE_FROM else "table"
    size, gap = ("scriptsize", 2.5) if characters > _TIGHT_FROM else ("footnotesize", 3.5)
    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\caption{{{escape(table.caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\smallskip\{size}\setlength{{\tabcolsep}}{{{gap}pt}}",
        rf"\begin{{tabular}}{{l{'c' * width}}}",
        r"\toprule",
    ]
    *spanning, last = table.header()
    for level in spanning:
        lines.append(_line("", [rf"\multicolumn{{{span}}}{{c}}{{{escape(text)}}}" for text, span in level]))
        start, rules = 2, ""
        for _, span in level:
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}"
            start += span
        lines.append(rules)
    # TeX gives all the excess of a long heading to its last column, so the columns share it out here.
    share = max((len(text) / span for level in spanning for text, span in level), default=0)
    even = share > max(len(cell.text) for _, cells in rows for cell in cells) + 2
    headings = [
        (
            rf"\makebox[{share / 2 - 0.6:.1f}em]{{{escape(text)}}}"
            if even and len(text) < share
            else escape(text)
        )
        + _room(mark)
        for (text, _), mark in zip(last, longest_marks, strict=True)
    ]
    lines.append(_line(table.corner, headings))
    for block in table.blocks:
        lines.append(r"\midrule")
        if block.title:
            lines.append(rf"\multicolumn{{{width + 1}}}{{l}}{{\emph{{{escape(block.title)}}}}} \\")
        lines += [_line(name, list(map(_cell, cells, longest_marks))) for name, cells in block.rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", rf"\end{{{environment}}}", ""])


def _line(name: str, cells: list[str]) -> str:
    return " & ".join([escape(name), *cells]) + r" \\"


def _cell(cell: Cell, longest_mark: str) -> str:
    text = escape(cell.text)
    text = "$-$" + text[1:] if text.startswith("-") else text
    text = rf"\textbf{{{text}}}" if cell.bold else text
    return (
        text
        + (rf"\rlap{{\textsuperscript{{{escape(cell.mark)}}}}}" if cell.mark else "")
        + _room(longest_mark)
    )


def _room(mark: str) -> str:
    """Marks take no width, so that digits line up. A column with a long one leaves room for it."""
    return rf"\phantom{{\textsuperscript{{{escape(mark[1:])}}}}}" if len(mark) > 1 else ""
