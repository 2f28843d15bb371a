"""A paper's experimental section in LaTeX, and a two-column article that sets it."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace

from hashbench.experiment.storage.plans import Plan, PlannedRow
from hashbench.report.citations import key_of
from hashbench.report.document import Document, Note, Picture
from hashbench.report.references import TIES
from hashbench.report.render import latex
from hashbench.report.render.latex_text import escape
from hashbench.report.results import in_order
from hashbench.report.words import STAR_MEANS, joined, measure_label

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
    opening = [*_data(plan), *_methods(plan), *_measures(plan), escape(document.protocol)]
    marks = [cell.mark for table in document.tables for row in table.rows for cell in row.cells]
    if any("*" in mark for mark in marks):
        opening.append(f"In the tables, a star marks a score that is {escape(STAR_MEANS)}.")
    lines = [
        r"% Needs booktabs and graphicx. \results is the folder that holds the figures.",
        r"\providecommand{\results}{.}",
        r"\section{Experiments}",
        r"\begin{sloppypar}",
        *(textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False) for text in opening),
        r"\end{sloppypar}",
    ]
    for table in document.tables:
        note = Note(table.note.in_section, table.note.in_section)
        lines += ["", latex.render(replace(table, note=note), f"{prefix}-{table.name}").strip()]
    for place, picture in enumerate(document.pictures, 1):
        lines += ["", *_figure(picture, prefix)]
        if place % _MAX_WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _data(plan: Plan) -> list[str]:
    datasets = [escape(data.title) + _cited(data.citation) for data in plan.datasets]
    sentences = [f"We evaluate on {joined(datasets)}."]
    shares = plan.datasets[0].axes["pdr"]
    if any(shares):
        listed = joined([f"{share:g}" for share in shares])
        sentences.append(
            f"The partial data ratio (PDR) is the share of training examples that lack a modality: {listed}."
        )
    return sentences


def _methods(plan: Plan) -> list[str]:
    rows = {row.name: row for row in in_order(plan) if not row.is_reference}.values()
    ours = [row for row in rows if row.ours and not row.ablation]
    rivals = [row for row in rows if not (row.ours or row.ablation)]
    quoted = [row for row in rivals if row.kind == "quoted"]
    ablations = [row for row in rows if row.ablation]
    sentences = []
    if ours or rivals:
        verb = "compare" if len(ours) + len(rivals) > 1 else "evaluate"
        compared = " with ".join(_cited_names(side) for side in (ours, rivals) if side)
        sentences.append(f"We {verb} {compared}.")
    if quoted:
        sentences.append(
            f"The scores of {_names(quoted)} are quoted from other papers, and were not run here."
        )
    if ablations:
        noun = "variants" if len(ablations) > 1 else "variant"
        sentences.append(f"The ablation study has the {noun} {_names(ablations)}.")
    return sentences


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


def _measures(plan: Plan) -> list[str]:
    metrics = joined([escape(measure_label(name)) for name in plan.metrics])
    bits = joined(list(map(str, plan.datasets[0].axes["bits"])))
    return [
        f"We report {metrics} at {bits} bits. {_relevance(plan)}",
        f"Items at one distance have no order, so a score is the mean over all their orders{_cited(TIES)}.",
    ]


def _relevance(plan: Plan) -> str:
    by_pairs = [escape(data.title) for data in plan.datasets if data.relevance == "pairs"]
    if len(by_pairs) == len(plan.datasets):
        return "Only a query's own partner is relevant to it."
    sentence = "An item is relevant to a query if they share a label."
    return f"{sentence} On {joined(by_pairs)}, only a query's own partner is." if by_pairs else sentence


def _cited(entry: str) -> str:
    return rf"~\cite{{{key_of(entry)}}}" if key_of(entry) else ""


def _figure(picture: Picture, prefix: str) -> list[str]:
    size = r"width=\linewidth, height=0.7\textheight, keepaspectratio"
    environment = "figure*" if picture.wide else "figure"
    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[{size}]{{\results/{picture.name}.pdf}}",
        rf"\caption{{{escape(picture.caption)}}}",
        rf"\label{{fig:{prefix}-{picture.name}}}",
    ]
    if picture.note.in_section:
        note = escape(picture.note.in_section)
        lines.append(rf"\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {note}}}")
    lines.append(rf"\end{{{environment}}}")
    return lines
