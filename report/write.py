"""All the files of a report, from a folder's plan and stored runs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hashbench.core.files import replacing, slug, write_text
from hashbench.experiment.storage.store import Store
from hashbench.report import latex, page, plain, published, sheets
from hashbench.report.figures import figures
from hashbench.report.results import Results
from hashbench.report.tables import tables

_LISTING = ".report-files"
_OUTPUTS = {".csv", ".tex", ".pdf", ".png"}


@dataclass(frozen=True)
class Written:
    tables: str
    """For the terminal."""
    warnings: list[str]


def write_report(folder: Path) -> Written:
    store = Store(folder)
    plan = store.plan()
    results = Results(plan, store.survey(plan.runs))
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
    _replace_report(folder, {name: content for name, content in files.items() if content})
    return Written("\n\n".join(map(plain.terminal, all_tables)), warnings)


def _replace_report(folder: Path, files: dict[str, str | bytes]) -> None:
    """Write the files, and remove those of the last report that this one lacks, lest they pass as current."""
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)
    with suppress(OSError, ValueError):
        earlier = set((folder / _LISTING).read_text().split()) - set(files)
        for path in folder.iterdir():
            if path.name in earlier and path.suffix in _OUTPUTS:
                path.unlink(missing_ok=True)
    write_text(folder / _LISTING, "\n".join(files) + "\n")
