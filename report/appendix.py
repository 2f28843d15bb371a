"""The parts of a report that are neither a table of scores nor a figure."""

from collections import Counter, defaultdict
from statistics import median

from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.experiment.storage.records import Choice
from hashbench.report.captions import timing_note
from hashbench.report.document import Section
from hashbench.report.results import Results, grouped
from hashbench.report.words import joined, method_label


def sections(results: Results) -> list[Section]:
    found = _tuning(results), _data(results), _fit_times(results), _provenance(results)
    return [section for section in found if section.rows or not section.header]


def searches(results: Results) -> dict[tuple[str, PlannedRow], list[Choice]]:
    """The distinct searches of each data set and method."""
    found: defaultdict[tuple[str, PlannedRow], dict[str, Choice]] = defaultdict(dict)
    for run, result in results.survey.done:
        if choice := result.fit.tuning:
            found[run.at["dataset"], results.plan.rows[run.row]][choice.key] = choice
    return {key: list(choices.values()) for key, choices in found.items()}


def platforms(results: Results) -> Counter[tuple[str, str, str, str]]:
    """The CPU, BLAS, versions and any library and device of the method's own, with their numbers of runs."""
    counts: Counter[tuple[str, str, str, str]] = Counter()
    for _, result in results.survey.done:
        made = result.fit.provenance
        versions = ", ".join(f"{name} {version}" for name, version in sorted(made.versions.items()))
        counts[made.cpu, made.blas, versions, made.trained_with] += 1
    return counts


def _tuning(results: Results) -> Section:
    rows = []
    for (dataset, row), choices in searches(results).items():
        ((commonest, count),) = Counter(spelled(choice.best) for choice in choices).most_common(1)
        grid = [
            f"{key}: {', '.join(map(str, values))}" for key, values in row.parameters[dataset].grid.items()
        ]
        names = results.plan.data[dataset].title, method_label(row)
        rows.append([*names, "; ".join(grid), commonest.replace(";", ", "), f"{count} of {len(choices)}"])
    header = ["Data", "Method", "Grid", "Commonest choice", "Times"]
    return Section("Tuning", ["tuning.csv has every choice."], header, rows)


def _data(results: Results) -> Section:
    paragraphs = []
    for data in results.plan.datasets:
        summary = data.summary
        widths = joined([f"{width:,}" for width in summary.features])
        notes = [f"{widths} features; digest {summary.digest[:12]}."]
        notes += [f"{text[0].upper()}{text[1:]}." for text in summary.facts.caveats] + summary.facts.notes
        own = [result.scoring for run, result in results.survey.done if run.at["dataset"] == data.name]
        if most := max((cell.unanswerable_queries for scores in own for cell in scores.results), default=0):
            notes.append(
                f"Up to {most:,} queries a run have no relevant item; they score 0 and stay in the mean."
            )
        if results.plan.published and not summary.facts.paper:
            notes.append("No published value is shown, as this is not the paper's data in the paper's shape.")
        paragraphs.append(f"{data.title}: {' '.join(notes)}")
    return Section("Data", paragraphs)


def _fit_times(results: Results) -> Section:
    rows = []
    for points in grouped(results.select(["fit_seconds"]), ["dataset", "row"]).values():
        seconds = [[s for point in same for s in point.values] for same in grouped(points, ["bits"]).values()]
        medians = (f"{median(times):.2f}" if times else "" for times in seconds)
        rows.append([points[0].data.title, method_label(points[0].row), *medians])
    header = ["Data", "Method", *(f"{bits} bits" for bits in results.plan.datasets[0].axes["bits"])]
    return Section("Fit times", [f"Median seconds, without tuning. {timing_note(results)}"], header, rows)


def _provenance(results: Results) -> Section:
    rows = [[*platform, str(count)] for platform, count in sorted(platforms(results).items())]
    return Section("Provenance", [], ["CPU", "BLAS", "Versions", "Trained with", "Runs"], rows)
