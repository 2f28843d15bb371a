"""A paper's experimental section in LaTeX, and a two-column article that sets it."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace

from hashbench.experiment.storage.plans import Plan, PlannedRow
from hashbench.report import references
from hashbench.report.captions import data_with_remarks
from hashbench.report.citations import key_of
from hashbench.report.document import Document, Picture
from hashbench.report.notes import TIES, star_sentence
from hashbench.report.render import latex
from hashbench.report.render.latex_text import escape
from hashbench.report.results import in_order
from hashbench.report.studies import sensitivity_to
from hashbench.report.words import joined

_MAX_WAITING_FLOATS = 12
"""LaTeX holds back only so many floats, so a page is cleared after this many figures."""

MAIN = r"""% In this folder: pdflatex main && bibtex main && pdflatex main && pdflatex main
\documentclass[twocolumn]{article}
\usepackage{booktabs, graphicx}
\newcommand{\results}{..}
\begin{document}
\input{section}
\clearpage
\bibliographystyle{plain}
\bibliography{\results/references}
\end{document}
"""


def section(document: Document, plan: Plan, prefix: str) -> str:
    """`prefix` begins the labels of the tables and figures."""
    protocol = document.protocol
    lines = [
        r"% Needs booktabs and graphicx. \results is the folder that holds the figures.",
        r"\providecommand{\results}{.}",
        r"\section{Experiments}",
        r"\subsection{Experimental setup}",
        *_paragraph(_data(plan, protocol.data)),
        *_paragraph([*_methods(plan), *map(escape, protocol.methods)]),
        *_paragraph(_evaluation(document, plan)),
        r"\subsection{Results}",
        *_paragraph(_about_tables(document, prefix)),
        *_paragraph(_about_figures(document, prefix)),
    ]
    for table in document.tables:
        source = latex.render(replace(table, note=table.note.in_section()), f"{prefix}-{table.name}")
        lines += ["", source.strip()]
    for place, picture in enumerate(document.pictures, 1):
        lines += ["", *_figure(picture, prefix)]
        if place % _MAX_WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _paragraph(sentences: list[str]) -> list[str]:
    """A user's long name may have no place to break at, and `sloppypar` keeps it inside the column."""
    if not sentences:
        return []
    text = textwrap.fill(" ".join(sentences), 110, break_long_words=False, break_on_hyphens=False)
    return [r"\begin{sloppypar}", text, r"\end{sloppypar}"]


def _data(plan: Plan, details: list[str]) -> list[str]:
    """The `details` begin with the sizes of the first data set."""
    datasets = [escape(data_with_remarks(data)) + _cited(data.citation) for data in plan.datasets]
    if len(datasets) == 1 and details:
        details = ["It" + details[0].removeprefix(plan.datasets[0].title), *details[1:]]
    return [f"We evaluate on {joined(datasets)}.", *map(escape, details)]


def _methods(plan: Plan) -> list[str]:
    rows = {row.name: row for row in in_order(plan) if not row.is_reference}.values()
    sweeps = [row for row in rows if row.swept and (row.sweep_of or row.ablation)]
    unswept = [row for row in rows if row not in sweeps]
    ours = [row for row in unswept if row.ours and not row.ablation]
    rivals = [row for row in unswept if not (row.ours or row.ablation)]
    quoted = [row for row in rivals if row.kind == "quoted"]
    ablations = [row for row in unswept if row.ablation]
    sentences = []
    if ours or rivals:
        verb = "compare" if len(ours) + len(rivals) > 1 else "evaluate"
        compared = " with ".join(_cited_names(side) for side in (ours, rivals) if side)
        sentences.append(f"We {verb} {compared}.")
    if quoted:
        sentences.append(f"The scores of {_names(quoted)} are quoted from the literature.")
    if ablations:
        noun = "variants" if len(ablations) > 1 else "variant"
        quoted_names = joined([f"``{_name(row)}''" for row in ablations])
        sentences.append(f"An ablation study adds the {noun} {quoted_names}.")
    if sweeps:
        sentences.append(f"We study the sensitivity of {escape(sensitivity_to(sweeps))}.")
    return sentences


def _evaluation(document: Document, plan: Plan) -> list[str]:
    lengths = plan.datasets[0].axes["bits"]
    bits = "1 bit" if lengths == [1] else f"{joined([str(bits) for bits in lengths])} bits"
    sentences = []
    if document.metrics:
        sentences.append(f"We report {escape(joined(document.metrics))} for codes of {bits}.")
    for sentence in [*document.protocol.meaning, *document.protocol.evaluation]:
        if sentence == TIES:
            sentences.append(f"{escape(TIES.removesuffix('.'))}{_cited(references.TIES)}.")
        else:
            sentences.append(escape(sentence))
    if any(table.note.star for table in document.tables):
        sentences.append(escape(star_sentence(plan)))
    return sentences


def _about_tables(document: Document, prefix: str) -> list[str]:
    sentences = []
    for table in document.tables:
        label = f"tab:{prefix}-{table.name}"
        subject = rf"Table~\ref{{{label}}}"
        part_count = len(latex.parts_of(table))
        if part_count > 1:
            subject += rf", which continues as far as Table~\ref{{{label}-{part_count}}},"
        sentences.append(f"{subject} {escape(table.study.purpose)}.")
        if table.leaders:
            sentences.append(escape(table.leaders))
    return sentences


def _about_figures(document: Document, prefix: str) -> list[str]:
    return [
        rf"Figure~\ref{{fig:{prefix}-{picture.name}}} {escape(picture.study.purpose)}."
        for picture in document.pictures
    ]


def _name(row: PlannedRow) -> str:
    return row.latex or escape(row.name)


def _names(rows: Iterable[PlannedRow]) -> str:
    return joined([_name(row) for row in rows])


def _cited_names(rows: Iterable[PlannedRow]) -> str:
    return joined([_name(row) + _source(row) for row in rows])


def _source(row: PlannedRow) -> str:
    """A paper that a method only builds on must not be cited as if it had proposed the method."""
    if row.cite:
        return rf"~\cite{{{row.cite}}}"
    cited = _cited(row.citation)
    return f" (after{cited})" if cited and not row.is_published else cited


def _cited(entry: str) -> str:
    return rf"~\cite{{{key_of(entry)}}}" if key_of(entry) else ""


def _figure(picture: Picture, prefix: str) -> list[str]:
    size = r"width=\linewidth, height=0.7\textheight, keepaspectratio"
    environment = "figure*" if picture.wide else "figure"
    caption = f"{picture.caption} {picture.note.in_section().whole}"
    return [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[{size}]{{\results/{picture.name}.pdf}}",
        rf"\caption{{{escape(caption.strip())}}}",
        rf"\label{{fig:{prefix}-{picture.name}}}",
        rf"\end{{{environment}}}",
    ]
