"""The parts of a report that are neither a table of scores nor a figure."""

import math
from collections import Counter, defaultdict
from statistics import median
from typing import Any

from hashbench.experiment.config.parameters import parameters_text, value_text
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
        counts = Counter(_choice_text(choice, row) for choice in choices)
        commonest, count = counts.most_common(1)[0]
        rows.append(
            [
                results.plan.data[dataset].title,
                method_label(row),
                _kind_of_search(choices[0]),
                _values_text(_values_tried(choices)),
                commonest,
                f"{count} of {len(choices)}",
            ]
        )
    header = ["Data", "Method", "Search", "Values tried", "Commonest choice", "Searches that chose it"]
    explanation = (
        "The file tuning.csv has every choice. The value null means that the method worked out the "
        "parameter from the data, as it does by default."
    )
    return Section("Tuning", [explanation], header, rows)


def _choice_text(choice: Choice, row: PlannedRow) -> str:
    """Under `tune: once`, the row's swept values replace what the search chose, so those are left out."""
    used = {name: value for name, value in choice.best.items() if name not in row.swept}
    return parameters_text(used, separator=", ")


def _values_tried(choices: list[Choice]) -> dict[str, list[Any]]:
    """Return each parameter's values, in the order in which they were first tried."""
    values: dict[str, list[Any]] = defaultdict(list)
    for choice in choices:
        for point in choice.tried:
            for name, value in point.items():
                if value not in values[name]:
                    values[name].append(value)
    return values


def _values_text(values: dict[str, list[Any]]) -> str:
    return "; ".join(f"{name}: {', '.join(map(value_text, own))}" for name, own in values.items())


def _kind_of_search(choice: Choice) -> str:
    combinations = math.prod(map(len, _values_tried([choice]).values()))
    if len(choice.tried) < combinations:
        return f"{len(choice.tried)} points, one parameter at a time"
    return f"All {combinations} combinations"


def _data(results: Results) -> Section:
    return Section("Data", [_data_paragraph(results, data) for data in results.plan.datasets])


def _data_paragraph(results: Results, data: PlannedData) -> str:
    widths = joined([f"{width:,}" for width in data.features])
    sentences = [f"{data.title} has modalities of {widths} features, and the checksum {data.digest[:12]}."]
    if data.facts.caveats:
        sentences.append(f"Note the following: {'; '.join(data.facts.caveats)}.")
    sentences += data.facts.notes
    scorings = [scoring for run, _, scoring in results.finished if run.at["dataset"] == data.name]
    unanswerable = [
        scores.unanswerable_queries for scoring in scorings for scores in scoring.scores if scores
    ]
    if any(unanswerable):
        sentences.append(
            f"In each run, up to {max(unanswerable):,} queries have no relevant item. They score 0, and are "
            "counted in the mean."
        )
    if results.plan.published and not data.facts.paper:
        sentences.append(
            "No published score is shown, because this data or its options differ from the PM2H paper's."
        )
    return " ".join(sentences)


def _fit_times(results: Results) -> Section:
    rows = []
    for points in grouped(results.select(["fit_seconds"]), ["dataset", "row"]).values():
        row = [points[0].data.title, method_label(points[0].row)]
        for bits in points[0].data.axes["bits"]:
            seconds = [value for point in points if point.at["bits"] == bits for value in point.values]
            row.append(f"{median(seconds):.2f}" if seconds else "")
        rows.append(row)
    header = ["Data", "Method", *(f"{bits} bits" for bits in results.plan.datasets[0].axes["bits"])]
    explanation = f"Each cell is the median training time, without tuning. {timing_sentence(results.plan)}"
    return Section("Fit times", [explanation], header, rows)


def _provenance(results: Results) -> Section:
    counts: Counter[tuple[str, str, str, str]] = Counter()
    for _, fit, _ in results.finished:
        provenance = fit.provenance
        versions = ", ".join(f"{name} {version}" for name, version in sorted(provenance.versions.items()))
        counts[provenance.cpu, provenance.blas, versions, provenance.trained_with] += 1
    rows = [[*platform, str(count)] for platform, count in sorted(counts.items())]
    return Section(
        "Provenance",
        ["The runs were made on these machines, with these libraries."],
        ["CPU", "BLAS", "Versions", "Trained with", "Runs"],
        rows,
    )
