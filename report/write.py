"""All the files of a report, from a folder's plan and stored runs."""

from dataclasses import dataclass

from hashbench.core.files import slug
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.shelf import put_report, report_folder, shows_more
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey
from hashbench.report import latex, page, plain, published, sheets
from hashbench.report.figures import figures
from hashbench.report.results import Results
from hashbench.report.tables import tables


@dataclass(frozen=True)
class Written:
    tables: str
    """For the terminal."""
    warnings: list[str]
    where: str


def write_report(store: Store, plan: Plan) -> Written:
    """The plan's own results, whatever else writes to the folder."""
    results = Results(plan, survey(store, plan))
    files: dict[str, str | bytes | None] = {
        "runs.csv": sheets.runs(results),
        "summary.csv": sheets.summary(results),
        "tuning.csv": sheets.choices(results),
        "comparison.csv": published.comparison_sheet(results),
    }

    def unused(name: str, suffix: str) -> str:
        stem, number = slug(name), 1
        while stem + suffix in files:
            stem, number = f"{slug(name)}-{number + 1}", number + 1
        return stem

    all_tables, shown = [*tables(results), *published.comparison_tables(results)], []
    for table in all_tables:
        stem = unused(table.name, ".tex")
        files[f"{stem}.tex"] = latex.render(table, f"{slug(plan.name)}-{stem}")
        shown.append(f"### {stem}.tex\n\n{plain.markdown(table)}")
    drawn = []
    for picture in figures(results):
        stem = unused(picture.name, ".pdf")
        files |= {f"{stem}.pdf": picture.pdf, f"{stem}.png": picture.png}
        drawn.append(f"### {stem}.pdf\n\n![{stem}]({stem}.png)\n\n{plain.escape(picture.caption)}")

    warnings = page.warnings(results)
    sections = {
        "Warnings": "\n".join(f"- {plain.escape(warning)}" for warning in warnings),
        "Tables": "\n\n".join(shown),
        "Figures": "\n\n".join(drawn),
        "Tuning": page.tuning(results),
        "Data": page.data_notes(results),
        "Fit times": page.fit_times(results),
        "Provenance": page.provenance(results),
    }
    body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items() if text)
    files["report.md"] = f"# {plain.escape(plan.name)}\n{body}"
    terminal = "\n\n".join(map(plain.terminal, all_tables))

    folder, done = report_folder(store, plan), len(results.survey.done)
    if shows_more(folder, plan, done):
        return Written(
            terminal, warnings, f"The report in {folder} has more finished runs, and was left as it is."
        )
    if folder == store.folder:
        files |= {f"{what}/index.csv": sheets.index(results, store, what) for what in plan.keep}
    put_report(folder, plan, done, {name: content for name, content in files.items() if content})
    current = store.stored_plan()
    if folder == store.folder and current and current.identity != plan.identity:
        # Another config took the folder while these files were being written.
        write_report(store, current)
        return write_report(store, plan)
    return Written(terminal, warnings, f"Tables, figures and report.md are in {folder}")
