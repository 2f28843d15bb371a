"""The parts of report.md that are neither a table of scores nor a figure."""

from collections import Counter, defaultdict
from statistics import median

from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.records import Provenance
from hashbench.report.plain import escape, markdown_rows
from hashbench.report.results import Results
from hashbench.report.words import SYNTHETIC, method_label


def warnings(results: Results) -> list[str]:
    survey, plan = results.survey, results.plan
    found = [f"{data.title}: {SYNTHETIC}" for data in plan.datasets if data.summary.facts.synthetic]
    found += [f"{data.title}: {text}" for data in plan.datasets for text in data.summary.facts.warnings]
    if not survey.complete:
        found.append(
            f"UNFINISHED: {len(survey.done)} of {len(plan.runs)} runs are done; "
            f"{len(survey.failed)} failed and "
            f"{len(survey.missing)} are missing. Marked cells have fewer seeds than planned."
        )
    found += [
        f"{path.parent.name}/{path.name} is damaged or cut short, and is left out." for path in survey.damaged
    ]
    collapsed = Counter(
        (run.method, run.dataset)
        for run, result in survey.done
        if any(cell.collapsed for cell in result.scores.results)
    )
    found += [
        f"The codes of {method} on {dataset} collapsed to one value in {count} of its runs, which "
        "then score chance."
        for (method, dataset), count in collapsed.items()
    ]
    if len(platforms := _platforms(results)) > 1:
        found.append(
            f"These runs mix {len(platforms)} CPU types or sets of library versions, which can "
            "move a score by "
            "about 0.005. report.md lists them under Provenance."
        )
    if "models" in plan.keep:
        unsaved = {run.method: result.fit.unsaveable for run, result in survey.done if result.fit.unsaveable}
        found += [f"The models of {method} were not kept: {reason}." for method, reason in unsaved.items()]
    if plan.tune:
        untuned = dict.fromkeys(method.name for method in plan.methods if not method.grid)
        found += [f"{name} was not tuned: it has no grid, or its entry turns tuning off." for name in untuned]
    return found


def data_notes(results: Results) -> str:
    lines = []
    for data in results.plan.datasets:
        counts = [
            cell.unanswerable_queries
            for run, result in results.survey.done
            if run.dataset == data.name
            for cell in result.scores.results
        ]
        notes = [
            f"{data.summary.features[0]:,} and {data.summary.features[1]:,} features; digest "
            f"{data.summary.digest[:12]}.",
            *data.summary.facts.caveats,
            *data.summary.facts.notes,
        ]
        if any(counts):
            notes.append(
                f"Up to {max(counts):,} queries a run have no relevant item; they score 0 and stay "
                "in the mean."
            )
        if results.plan.published and not data.summary.facts.paper:
            notes.append("No published value is shown, as this is not the paper's data in the paper's shape.")
        lines.append(f"- {escape(data.title)}: {escape(' '.join(notes))}")
    return "\n".join(lines)


def fit_times(results: Results) -> str:
    seconds = defaultdict(list)
    for run, result in results.survey.done:
        seconds[run.dataset, (run.method, run.params), run.bits].append(result.fit.fit_seconds or 0)
    lengths = results.plan.bits
    rows = [
        [escape(data.title), escape(method_label(results, row))]
        + [f"{median(times):.2f}" if (times := seconds[data.name, row, bits]) else "" for bits in lengths]
        for data in results.plan.datasets
        for row in results.methods
    ]
    table = markdown_rows(["Data", "Method", *(f"{bits} bits" for bits in lengths)], rows)
    return (
        f"{table}\n\nMedian seconds on one core, without tuning. Shared work counts for the first run "
        "that needs it."
    )


def tuning(results: Results) -> str:
    chosen: defaultdict[tuple[str, tuple[str, str]], dict[str, str]] = defaultdict(dict)
    for run, result in results.survey.done:
        if result.fit.tuning:
            chosen[run.dataset, (run.method, run.params)][result.fit.tuning.key] = spelled(
                result.fit.tuning.best
            )
    rows = []
    for (dataset, row), choices in chosen.items():
        ((commonest, count),) = Counter(choices.values()).most_common(1)
        grid = "; ".join(
            f"{key}: {', '.join(map(str, values))}" for key, values in results.methods[row].grid.items()
        )
        texts = (
            results.datasets[dataset].title,
            method_label(results, row),
            grid,
            commonest,
            f"{count} of {len(choices)}",
        )
        rows.append(list(map(escape, texts)))
    table = markdown_rows(["Data", "Method", "Grid", "Commonest choice", "Times"], rows)
    return f"{table}\n\ntuning.csv has every choice." if rows else ""


def provenance(results: Results) -> str:
    rows = [[*map(escape, platform), str(count)] for platform, count in sorted(_platforms(results).items())]
    return markdown_rows(["CPU", "BLAS", "Versions", "Runs"], rows)


def _platforms(results: Results) -> Counter[tuple[str, str, str]]:
    def describe(made: Provenance) -> tuple[str, str, str]:
        return (
            made.cpu,
            made.blas,
            ", ".join(f"{name} {version}" for name, version in sorted(made.versions.items())),
        )

    return Counter(describe(result.fit.provenance) for _, result in results.survey.done)
