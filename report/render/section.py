"""A paper's experimental section in LaTeX, and a two-column article that sets it."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace

from hashbench.experiment.planning.citations import key_of
from hashbench.experiment.storage.plans import Plan, PlannedRow
from hashbench.report.document import Document, Picture
from hashbench.report.references import TIES
from hashbench.report.render import latex
from hashbench.report.render.latex_text import escape
from hashbench.report.results import in_order
from hashbench.report.words import STAR, joined, measure_label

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
    has_stars = any(STAR in table.note for table in document.tables)
    opening = [
        *_data(plan),
        *_methods(plan),
        *_measures(plan),
        escape(document.protocol.replace(" Ties count at their expected value.", "")),
    ]
    opening += [f"In the tables, a star marks a score that is {escape(STAR.removeprefix('*: '))}"] * has_stars
    lines = [
        r"% Needs booktabs and graphicx. \results is the folder that holds the figures.",
        r"\providecommand{\results}{.}",
        r"\section{Experiments}",
        r"\begin{sloppypar}",
        *(textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False) for text in opening),
        r"\end{sloppypar}",
    ]
    for table in document.tables:
        note = " ".join(table.note.replace(table.protocol, "").replace(STAR, "").split())
        lines += ["", latex.render(replace(table, note=note), f"{prefix}-{table.name}").strip()]
    for place, picture in enumerate(document.pictures, 1):
        lines += ["", *_figure(picture, prefix)]
        if place % 12 == 0:  # LaTeX holds back only so many floats.
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _data(plan: Plan) -> list[str]:
    sentences = [
        f"We evaluate on {joined([escape(data.title) + _cited(data.citation) for data in plan.datasets])}."
    ]
    if any(shares := plan.datasets[0].axes["pdr"]):
        listed = joined([f"{share:g}" for share in shares])
        sentences.append(
            f"The partial data ratio (PDR) is the share of training examples that lack a modality: {listed}."
        )
    return sentences


def _methods(plan: Plan) -> list[str]:
    rows = list({row.name: row for row in in_order(plan) if row.kind != "chance"}.values())
    ours, ablations = (
        [row for row in rows if row.ours and not row.ablation],
        [row for row in rows if row.ablation],
    )
    rivals = [row for row in rows if not (row.ours or row.ablation)]
    compared = " with ".join(_named(some) for some in (ours, rivals) if some)
    sentences = (
        [f"We {'compare' if len(ours) + len(rivals) > 1 else 'evaluate'} {compared}."] if compared else []
    )
    if quoted := [row for row in rivals if row.kind == "quoted"]:
        sentences.append(
            f"The scores of {_named(quoted, cited=False)} are quoted from other papers, and were not run "
            "here."
        )
    if ablations:
        sentences.append(
            f"The ablation study has the {'variants' if ablations[1:] else 'variant'} "
            f"{_named(ablations, cited=False)}."
        )
    return sentences


def _named(rows: Iterable[PlannedRow], cited: bool = True) -> str:
    cites = {row: rf"~\cite{{{row.cite}}}" if row.cite else _source(row) for row in rows}
    return joined([(row.latex or escape(row.name)) + cite * cited for row, cite in cites.items()])


def _source(row: PlannedRow) -> str:
    """A paper that a method only builds on must not be cited as if it had proposed the method."""
    cited = _cited(row.citation)
    return f" (after{cited})" if cited and not row.is_published else cited


def _measures(plan: Plan) -> list[str]:
    metrics = joined([escape(measure_label(name)) for name in plan.wanted.metrics])
    bits = joined(list(map(str, plan.datasets[0].axes["bits"])))
    return [
        f"We report {metrics} at {bits} bits. An item is relevant to a query if they share a label.",
        f"Items at one distance have no order, so a score is the mean over all their orders{_cited(TIES)}.",
    ]


def _cited(entry: str) -> str:
    return rf"~\cite{{{key_of(entry)}}}" if key_of(entry) else ""


def _figure(picture: Picture, prefix: str) -> list[str]:
    size = r"width=\linewidth, height=0.7\textheight, keepaspectratio"
    environment = "figure*" if picture.wide else "figure"
    note = escape(picture.note.replace(picture.protocol, "").strip())
    return [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[{size}]{{\results/{picture.name}.pdf}}",
        rf"\caption{{{escape(picture.caption)}}}",
        rf"\label{{fig:{prefix}-{picture.name}}}",
        *[rf"\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright {note}}}"] * bool(note),
        rf"\end{{{environment}}}",
    ]
