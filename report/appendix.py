"""The parts of a report that are neither a table of scores nor a figure."""

from collections import Counter, defaultdict
from statistics import median

from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.storage.plans import PlannedData, PlannedRow
from hashbench.experiment.storage.records import Choice
from hashbench.report.document import Section
from hashbench.report.notes import timing_sentence
from hashbench.report.points import grouped
from hashbench.report.results import Results
from hashbench.report.words import joined, method_label


def sections(results: Results) -> list[Section]:
    """A section whose table would have no rows is left out."""
    found = [_tuning(results), _data(results), _fit_times(results), _provenance(results)]
    return [section for section in found if section.rows or not section.header]


def searches(results: Results) -> dict[tuple[str, PlannedRow], list[Choice]]:
    """Return the distinct searches of each data set and row."""
    found: defaultdict[tuple[str, PlannedRow], dict[str, Choice]] = defaultdict(dict)
    for run, fit, _ in results.finished:
        if fit.tuning:
            found[run.at["dataset"], results.plan.rows[run.row]][fit.tuning.key] = fit.tuning
    return {place: list(choices.values()) for place, choices in found.items()}


def _tuning(results: Results) -> Section:
    rows = []
    for (dataset, row), choices in searches(results).items():
        counts = Counter(parameters_text(choice.best, separator=", ") for choice in choices)
        commonest, count = counts.most_common(1)[0]
        grid = row.parameters[dataset].grid
        grid_text = "; ".join(
            f"{name}: {', '.join(map(_value_text, values))}" for name, values in grid.items()
        )
        tries = max(len(choice.tried) for choice in choices)
        title = results.plan.data[dataset].title
        rows.append(
            [title, method_label(row), grid_text, str(tries), commonest, f"{count} of {len(choices)}"]
        )
    header = ["Data", "Method", "Grid", "Points tried", "Commonest choice", "Times"]
    return Section("Tuning", ["tuning.csv has every choice."], header, rows)


def _value_text(value: object) -> str:
    return "default" if value is None else str(value)


def _data(results: Results) -> Section:
    return Section("Data", [_data_paragraph(results, data) for data in results.plan.datasets])


def _data_paragraph(results: Results, data: PlannedData) -> str:
    widths = joined([f"{width:,}" for width in data.features])
    sentences = [f"{widths} features; digest {data.digest[:12]}."]
    sentences += [f"{caveat[0].upper()}{caveat[1:]}." for caveat in data.facts.caveats]
    sentences += data.facts.notes
    scorings = [scoring for run, _, scoring in results.finished if run.at["dataset"] == data.name]
    unanswerable = [
        scores.unanswerable_queries for scoring in scorings for scores in scoring.scores if scores
    ]
    if any(unanswerable):
        sentences.append(
            f"Up to {max(unanswerable):,} queries a run have no relevant item; they score 0 and stay in the "
            "mean."
        )
    if results.plan.published and not data.facts.paper:
        sentences.append("No published value is shown, as this is not the paper's data in the paper's shape.")
    return f"{data.title}: {' '.join(sentences)}"


def _fit_times(results: Results) -> Section:
    rows = []
    for points in grouped(results.select(["fit_seconds"]), ["dataset", "row"]).values():
        row = [points[0].data.title, method_label(points[0].row)]
        for bits in points[0].data.axes["bits"]:
            seconds = [value for point in points if point.at["bits"] == bits for value in point.values]
            row.append(f"{median(seconds):.2f}" if seconds else "")
        rows.append(row)
    header = ["Data", "Method", *(f"{bits} bits" for bits in results.plan.datasets[0].axes["bits"])]
    explanation = f"Median seconds, without tuning. {timing_sentence(results.plan)}"
    return Section("Fit times", [explanation], header, rows)


def _provenance(results: Results) -> Section:
    counts: Counter[tuple[str, str, str, str]] = Counter()
    for _, fit, _ in results.finished:
        provenance = fit.provenance
        versions = ", ".join(f"{name} {version}" for name, version in sorted(provenance.versions.items()))
        counts[provenance.cpu, provenance.blas, versions, provenance.trained_with] += 1
    rows = [[*platform, str(count)] for platform, count in sorted(counts.items())]
    return Section("Provenance", [], ["CPU", "BLAS", "Versions", "Trained with", "Runs"], rows)
