"""What a reader must know before trusting the report."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from hashbench.experiment.axes import combinations
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.storage.plans import Parameters, PlannedData
from hashbench.experiment.storage.provenance import count_mixed
from hashbench.experiment.storage.records import Choice
from hashbench.experiment.storage.status import damaged_records, runs_that_are
from hashbench.report.appendix import searches
from hashbench.report.document import Table
from hashbench.report.references import unknown_keys
from hashbench.report.results import Results
from hashbench.report.words import SYNTHETIC, details

MIN_MAP_GAIN = 0.005
"""In a grid of two values, the chosen one must gain this much validation mAP for a warning about the edge."""


def warnings(results: Results) -> list[str]:
    plan = results.plan
    found = [f"{data.title}: {text}" for data in plan.datasets for text in _about_data(data)]
    found += [text for row in plan.rows for text in row.warnings]
    if plan.section:
        for key in unknown_keys(plan):
            found.append(f"No BibTeX entry has the key '{key}'. Name your .bib file under `bibliography`.")
    found += _about_missing_runs(results)
    found += plan.warnings
    found += _about_finished_runs(results)
    found += _about_tuning(results)
    return list(dict.fromkeys(found))


def about_empty_tables(results: Results, tables: Sequence[Table]) -> Iterator[str]:
    if not results.is_complete:
        return
    for table in tables:
        if not any(cell.has_score for row in table.rows for cell in row.cells):
            yield f"The table '{table.name}' has no score. Its note says why."


def _about_data(data: PlannedData) -> Iterator[str]:
    if data.facts.synthetic:
        yield SYNTHETIC
    yield from data.facts.warnings
    for at in combinations(data.axes, ["database", "query"]):
        if not Task(at["query"], at["database"], len(data.features)).items():
            query = data.spelled(at["query"])
            yield (
                f"the query {query} uses every modality, which leaves no modality for the database `cross` "
                "to be hashed from. That combination is skipped."
            )


def _about_missing_runs(results: Results) -> Iterator[str]:
    if not results.is_complete:
        done = runs_that_are("done", results.plan, results.statuses)
        failed = runs_that_are("failed", results.plan, results.statuses)
        missing = runs_that_are("missing", results.plan, results.statuses)
        yield (
            f"UNFINISHED: {len(done)} of {len(results.statuses)} runs are done; {len(failed)} "
            f"failed and {len(missing)} are missing. Marked cells have fewer seeds than planned."
        )
    for path in damaged_records(results.statuses):
        yield f"{path.parent.name}/{path.name} is damaged or cut short, and is left out."


def _about_finished_runs(results: Results) -> Iterator[str]:
    plan = results.plan
    for point in results.select(plan.metrics):
        if point.collapsed:
            yield (
                f"The codes of {point.row.name} on {point.data.name} collapsed to one value, for all queries "
                "or all items, in some runs. Such a score says nothing about the method. Tables mark it "
                "with c, and figures with a cross."
            )
    mixed = count_mixed((run.row, fit.provenance) for run, fit, _ in results.finished)
    if mixed > 1:
        yield (
            f"These runs mix {mixed} CPU types, devices or sets of library versions, which can change a "
            "score about as much as another seed does. The report lists them under Provenance."
        )
    if "models" in plan.keep:
        for run, fit, _ in results.finished:
            if fit.unsaveable:
                yield f"The models of {plan.rows[run.row].name} were not kept: {fit.unsaveable}."


def _about_tuning(results: Results) -> Iterator[str]:
    if results.plan.tune:
        for row in results.plan.rows:
            if row.is_tested and not row.is_tuned:
                yield (
                    f"{row.name} was not tuned. Either the method has no `grid` of values to try, or its "
                    "entry has `tune: false`, or its entry sets every parameter of the grid."
                )
    for (dataset, row), choices in searches(results).items():
        edges = list(_chosen_edges(row.parameters[dataset], choices))
        if edges:
            yield (
                f"Tuning {row.name}{details(row)} on {dataset} chose the edge of its grid: "
                f"{', '.join(edges)}. A value beyond that edge may score higher. To try one, give the "
                "method's entry a wider grid under `tune`."
            )


def _chosen_edges(parameters: Parameters, choices: list[Choice]) -> Iterator[str]:
    """Yield the numbers that most searches took from one end of the grid, where going there still gained."""
    for name, values in parameters.grid.items():
        numbers = [value for value in values if value is not None]
        if len(numbers) < 2 or not all(type(value) in (int, float) for value in numbers):
            continue
        ends = {min(numbers), max(numbers)} - set(parameters.limits.get(name, []))
        # Each of two values is an edge, so it takes more: every search must choose it, against the default.
        if len(numbers) == 2:
            ends.discard(parameters.defaults.get(name))
        needed = len(choices) if len(numbers) == 2 else len(choices) // 2 + 1
        for end in sorted(ends):
            at_end = [choice for choice in choices if choice.best[name] == end]
            if len(at_end) >= needed and fmean(_gain(choice, name, end) for choice in at_end) > MIN_MAP_GAIN:
                yield f"{name}={end:g} in {len(at_end)} of {len(choices)} searches"


def _gain(choice: Choice, name: str, value: float) -> float:
    """Return by how much this value beats the parameter's other values, with all else equal.

    The other parameters are those of the best point at which such a comparison was made.
    """
    best_first = sorted(zip(choice.scores, choice.tried, strict=True), key=lambda pair: -pair[0])
    for score, point in best_first:
        if point[name] != value:
            continue
        for other_score, other in best_first:
            if other[name] != value and other | {name: value} == point:
                return score - other_score
    return 0.0
