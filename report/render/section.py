"""A paper's experimental section in LaTeX, and a two-column article that sets it."""

from hashbench.experiment.storage.plans import Plan
from hashbench.report.document import Document, Picture
from hashbench.report.references import TIES, key_of
from hashbench.report.render.latex_text import escape
from hashbench.report.words import joined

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
    datasets = [escape(data.title) + _cited(data.citation) for data in plan.datasets]
    first_entries = {row.builtin or row.name: row for row in reversed(plan.rows) if row.is_run}
    methods = [
        (row.latex or escape(row.name)) + _cited(row.citation)
        for row in plan.rows
        if row in first_entries.values()
    ]
    lines = [
        r"% Needs booktabs and graphicx. \results is the folder that holds the tables and figures.",
        r"\providecommand{\results}{.}",
        r"\section{Experiments}",
        r"\begin{sloppypar}",
        f"We compare {joined(methods)} on {joined(datasets)}.",
        f"Every score is its expected value over all orders within ties{_cited(TIES)}.",
        "The note of each table and figure states its protocol.",
        r"\end{sloppypar}",
        "",
        *(rf"\input{{\results/{table.name}.tex}}" for table in document.tables),
    ]
    for place, picture in enumerate(document.pictures, 1):
        lines += ["", *_figure(picture, prefix)]
        if place % 12 == 0:  # LaTeX holds back only so many floats.
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _cited(entry: str) -> str:
    return rf"~\cite{{{key_of(entry)}}}" if key_of(entry) else ""


def _figure(picture: Picture, prefix: str) -> list[str]:
    size = r"width=\linewidth, height=0.7\textheight, keepaspectratio"
    environment = "figure*" if picture.wide else "figure"
    return [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[{size}]{{\results/{picture.name}.pdf}}",
        rf"\caption{{{escape(picture.caption)}}}",
        rf"\label{{fig:{prefix}-{picture.name}}}",
        rf"\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {escape(picture.note)}}}",
        rf"\end{{{environment}}}",
    ]
