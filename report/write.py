"""From a plan and its stored runs to one document, and from that to all the files of a report."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from hashbench.core.anonymous import anonymous
from hashbench.core.files import slug
from hashbench.experiment.config import yamlfile
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.report_folder import put_report, read_listing, report_folder, shows_more
from hashbench.experiment.storage.status import Statuses, are_all_done, run_statuses
from hashbench.experiment.storage.store import Store
from hashbench.report import comparison, csv_files
from hashbench.report.appendix import sections
from hashbench.report.document import Document, Picture, Protocol, Table
from hashbench.report.figures.drawn import EarlierFigures
from hashbench.report.figures.pictures import pictures
from hashbench.report.mathematics import as_typed
from hashbench.report.notes import protocol
from hashbench.report.references import bibliography
from hashbench.report.render import html, latex, markdown, section
from hashbench.report.results import Results
from hashbench.report.studies import told_apart
from hashbench.report.summary import summary
from hashbench.report.tables import tables
from hashbench.report.warnings import about_empty_tables, warnings
from hashbench.report.words import metrics_in_sentence

Named = TypeVar("Named", Table, Picture)


class Report(NamedTuple):
    document: Document
    folder: Path
    is_written: bool
    """False if the folder already has a report with more finished runs."""


def write_report(store: Store, plan: Plan, statuses: Statuses, redraw: bool = False) -> Report:
    """Write the plan's own report, whatever else writes to the folder.

    A figure whose content has not changed is drawn again only if `redraw` asks for that.
    """
    results = Results(plan, statuses)
    folder = report_folder(store, plan)
    earlier_figures = EarlierFigures(folder, {} if redraw else read_listing(folder))
    document = _document(results, store, earlier_figures)
    files = _files(results, document)

    folder = report_folder(store, plan)  # Drawing takes a while, so this may have changed.
    done = len(results.finished)
    if shows_more(folder, plan, done):
        return Report(document, folder, is_written=False)
    files |= {f"{what}/index.csv": csv_files.index(results, store, what) for what in [*plan.keep, "logs"]}
    contents = {name: content for name, content in files.items() if content}
    drawn_from = {f"{picture.name}.pdf": picture.drawn_from for picture in document.pictures}
    put_report(store, folder, plan, done, contents, drawn_from)

    if _is_overtaken(store, plan, folder, results):
        return write_report(store, plan, run_statuses(store, plan))
    return Report(document, folder, is_written=True)


def _is_overtaken(store: Store, plan: Plan, folder: Path, results: Results) -> bool:
    """Return whether another command took the folder, or finished the last runs, during the writing.

    In the first case this report has just replaced that command's, so that one is written again.
    """
    current = store.stored_plan()
    if folder == store.folder and current and current.identity != plan.identity:
        write_report(store, current, run_statuses(store, current))
        return True
    return not results.is_complete and are_all_done(run_statuses(store, plan))


def _document(results: Results, store: Store, earlier_figures: EarlierFigures) -> Document:
    plan = results.plan
    all_tables = [*tables(results), *comparison.comparison_tables(results)]
    all_pictures, figure_warnings = pictures(results, store, earlier_figures)
    points = results.select(plan.metrics)
    shown_tables = _with_own_titles(_with_file_names(table for table in all_tables if table.rows))
    return Document(
        title=plan.name,
        summary=summary(results, shown_tables),
        warnings=[
            *map(as_typed, warnings(results)),
            *about_empty_tables(results, shown_tables),
            *figure_warnings,
        ],
        tables=shown_tables,
        pictures=_with_own_titles(_with_file_names(all_pictures)),
        sections=sections(results),
        config=yamlfile.dump(anonymous(plan.config)),
        metrics=metrics_in_sentence(points),
        protocol=protocol(results, points) if points else Protocol(),
    )


def _with_own_titles(items: list[Named]) -> list[Named]:
    studies = [item.study for item in items]
    return [replace(item, study=told_apart(item.study, studies)) for item in items]


def _with_file_names(items: Iterable[Named]) -> list[Named]:
    """Name each item as its file is named. Where two names give one file name, the later gets a number."""
    named: dict[str, Named] = {}
    for item in items:
        stem = slug(item.name)
        number = 1
        while stem in named:
            number += 1
            stem = f"{slug(item.name)}-{number}"
        named[stem] = replace(item, name=stem)
    return list(named.values())


def _files(results: Results, document: Document) -> dict[str, str | bytes | None]:
    """Return each file's content by its name. A file with nothing to say has None."""
    plan = results.plan
    prefix = slug(plan.name)
    sources = {table.name: latex.render(table, f"{prefix}-{table.name}") for table in document.tables}
    files: dict[str, str | bytes | None] = {
        "runs.csv": csv_files.runs(results),
        "summary.csv": csv_files.summary(results),
        "tests.csv": csv_files.tests(results),
        "times.csv": csv_files.times(results),
        "curves.csv": csv_files.curves(results),
        "objectives.csv": csv_files.objectives(results),
        "tuning.csv": csv_files.choices(results),
        "comparison.csv": comparison.comparison_csv(results),
        "references.bib": bibliography(plan),
        "report.md": as_typed(markdown.render(document)),
        "report.html": as_typed(html.render(document, sources)),
    }
    for name, source in sources.items():
        files[f"{name}.tex"] = source
    for picture in document.pictures:
        files[f"{picture.name}.pdf"] = picture.pdf
        files[f"{picture.name}.png"] = picture.png
    if plan.section:
        files["section/section.tex"] = section.section(document, plan, prefix)
        files["section/main.tex"] = section.MAIN
    return files
