"""From a plan and its stored runs to one document, and from that to all the files of a report."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from hashbench.core.anonymous import anonymous
from hashbench.core.files import slug
from hashbench.core.mathematics import as_typed
from hashbench.experiment.config import yamlfile
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.shelf import put_report, report_folder, shows_more
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey
from hashbench.report import comparison, sheets
from hashbench.report.appendix import sections
from hashbench.report.captions import protocol
from hashbench.report.document import Document, Picture, Table
from hashbench.report.figures.pictures import pictures
from hashbench.report.references import bibliography
from hashbench.report.render import html, latex, markdown, section, terminal
from hashbench.report.results import Results
from hashbench.report.tables import tables
from hashbench.report.warnings import warnings

Named = TypeVar("Named", Table, Picture)


@dataclass(frozen=True)
class Written:
    """What the terminal shows."""

    tables: str
    warnings: list[str]
    where: str


def write_report(store: Store, plan: Plan) -> Written:
    """The plan's own results, whatever else writes to the folder."""
    results = Results(plan, survey(store, plan))
    folder = report_folder(store, plan)
    document = _document(results, store, folder)
    files = _files(results, document)
    shown = as_typed("\n\n\n".join(map(terminal.render, document.tables)))

    folder, done = report_folder(store, plan), len(results.survey.done)
    if shows_more(folder, plan, done):
        where = f"The report in {folder} has more finished runs, and was left as it is."
        return Written(shown, document.warnings, where)
    if folder == store.folder:
        files |= {f"{what}/index.csv": sheets.index(results, store, what) for what in plan.wanted.keep}
    put_report(store, folder, plan, done, {name: content for name, content in files.items() if content})

    # Another command may have taken the folder, or finished more runs, while these files were being written.
    current = store.stored_plan()
    if folder == store.folder and current and current.identity != plan.identity:
        write_report(store, current)
        return write_report(store, plan)
    if not results.survey.complete and survey(store, plan).complete:
        return write_report(store, plan)
    return Written(shown, document.warnings, f"Tables, figures and report.html are in {folder}")


def _document(results: Results, store: Store, folder: Path) -> Document:
    drawn, not_drawn = pictures(results, store, folder)
    return Document(
        title=results.plan.name,
        warnings=[*map(as_typed, warnings(results)), *not_drawn],
        tables=_with_file_names(
            table for table in (*tables(results), *comparison.comparison_tables(results)) if table.rows
        ),
        pictures=_with_file_names(drawn),
        sections=sections(results),
        config=yamlfile.dump(anonymous(results.plan.config)),
        protocol=protocol(results, points) if (points := results.select(results.plan.wanted.metrics)) else "",
    )


def _with_file_names(items: Iterable[Named]) -> list[Named]:
    named: dict[str, Named] = {}
    for item in items:
        stem, number = slug(item.name), 1
        while stem in named:
            number += 1
            stem = f"{slug(item.name)}-{number}"
        named[stem] = replace(item, name=stem)
    return list(named.values())


def _files(results: Results, document: Document) -> dict[str, str | bytes | None]:
    """By name. A file with nothing to say is None."""
    plan, prefix = results.plan, slug(results.plan.name)
    sources = {table.name: latex.render(table, f"{prefix}-{table.name}") for table in document.tables}
    files: dict[str, str | bytes | None] = {
        "runs.csv": sheets.runs(results),
        "summary.csv": sheets.summary(results),
        "tests.csv": sheets.tests(results),
        "times.csv": sheets.times(results),
        "curves.csv": sheets.curves(results),
        "objectives.csv": sheets.objectives(results),
        "tuning.csv": sheets.choices(results),
        "comparison.csv": comparison.comparison_sheet(results),
        "references.bib": bibliography(plan),
        "report.md": as_typed(markdown.render(document)),
        "report.html": as_typed(html.render(document, sources)),
    }
    files |= {f"{name}.tex": source for name, source in sources.items()}
    for picture in document.pictures:
        files |= {f"{picture.name}.pdf": picture.pdf, f"{picture.name}.png": picture.png}
    if plan.section:
        files |= {
            "section/section.tex": section.section(document, plan, prefix),
            "section/main.tex": section.MAIN,
        }
    return files
