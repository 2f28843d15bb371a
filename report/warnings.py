"""What a reader must know before trusting the report."""

from collections.abc import Iterator
from statistics import fmean

from hashbench.experiment.axes import combinations
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.storage.plans import Parameters
from hashbench.experiment.storage.provenance import count_mixed
from hashbench.experiment.storage.records import Choice
from hashbench.report.appendix import searches
from hashbench.report.references import lacking
from hashbench.report.results import Results
from hashbench.report.words import SYNTHETIC

_WORTH_A_WORD = 0.005
"""Of validation mAP, between the two values of a parameter that has no more."""


def warnings(results: Results) -> list[str]:
    plan, found = results.plan, []
    for data in plan.datasets:
        facts = data.summary.facts
        found += [
            f"{data.title}: {text}" for text in ([SYNTHETIC] if facts.synthetic else []) + facts.warnings
        ]
        for at in combinations(data.axes, ["database", "query"]):
            if not Task(at["query"], at["database"], len(data.summary.features)).items():
                query = data.spelled(at["query"])
                found.append(
                    f"{data.title}: the query {query} leaves no modality for `cross`, and is skipped there."
                )
    found += [text for row in plan.rows for text in row.warnings]
    if plan.section:
        found += [
            f"No BibTeX entry has the key '{key}'. Name its file as `bibliography`." for key in lacking(plan)
        ]
    found += _about_runs(results)
    if not plan.wanted.timing and any(
        item.kind == "time" for item in [*(plan.tables or []), *(plan.figures or [])]
    ):
        found.append("These runs shared work, so their times are left out. Run the config again.")
    if plan.tune:
        untuned = dict.fromkeys(row.name for row in plan.rows if row.is_run and not row.is_tuned)
        found += [f"{name} was not tuned: it has no grid, or its entry turns tuning off." for name in untuned]
    for (dataset, row), choices in searches(results).items():
        if edges := list(_edges(row.parameters[dataset], choices)):
            found.append(
                f"Tuning {row.name} on {dataset} chose the edge of its grid: {', '.join(edges)}. "
                "A wider grid may score higher."
            )
    return list(dict.fromkeys(found))


def _about_runs(results: Results) -> Iterator[str]:
    survey, plan = results.survey, results.plan
    if not survey.complete:
        yield (
            f"UNFINISHED: {len(survey.done)} of {len(plan.runs)} runs are done; {len(survey.failed)} failed "
            f"and {len(survey.missing)} are missing. Marked cells have fewer seeds than planned."
        )
    for path in survey.damaged:
        yield f"{path.parent.name}/{path.name} is damaged or cut short, and is left out."
    scores = [scores for _, result in survey.done for scores in result.scoring.results]
    if any(own.values and not own.blocks for own in scores):
        yield (
            "An earlier release stored these scores without what the test for a star and the row Perfect "
            "need, so the tables have neither. Run the config again to get them."
        )
    collapsed = [point for point in results.select(plan.wanted.metrics) if point.collapsed]
    for method, dataset in dict.fromkeys((point.row.name, point.data.name) for point in collapsed):
        yield (
            f"The codes of {method} on {dataset} collapsed to one value, for all queries or all items, in "
            "some runs. Tables mark those with c, and figures with a cross. Such scores say nothing about "
            "the method."
        )
    mixed = count_mixed((run.row, result.fit.provenance) for run, result in survey.done)
    if mixed > 1:
        yield (
            f"These runs mix {mixed} CPU types, devices or sets of library versions, which can move a run's "
            "score as another random start does. The report lists them under Provenance."
        )
    if "models" in plan.wanted.keep:
        unsaved = {
            plan.rows[run.row].name: result.fit.unsaveable
            for run, result in survey.done
            if result.fit.unsaveable
        }
        yield from (f"The models of {method} were not kept: {reason}." for method, reason in unsaved.items())


def _edges(method: Parameters, choices: list[Choice]) -> Iterator[str]:
    """The numbers that most searches took from one end of the grid, where the parameter could go further."""
    for name, values in method.grid.items():
        if len(values) < 2 or not all(type(value) in (int, float) for value in values):
            continue
        for end in {min(values), max(values)} - set(method.limits.get(name, [])):
            count = sum(choice.best[name] == end for choice in choices)
            often = 2 * count > len(choices)
            if len(values) == 2:
                # Each of two values is an edge, so it takes more: a clear gain, away from the default.
                gain = fmean(_gain(choice, name, end) for choice in choices)
                often = count == len(choices) and gain > _WORTH_A_WORD and end != method.defaults.get(name)
            if often:
                yield f"{name}={end:g} in {count} of {len(choices)}"


def _gain(choice: Choice, name: str, value: float) -> float:
    """By how much the best point with this value beats the best without it."""
    scored = list(zip(choice.scores, choice.tried, strict=True))
    with_it = max(score for score, point in scored if point[name] == value)
    return with_it - max((score for score, point in scored if point[name] != value), default=with_it)
