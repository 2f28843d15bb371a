"""The paragraphs that open a report: what was run, and what came out."""

from collections.abc import Sequence

from hashbench.experiment.axes import AXES, NUMERIC_AXES
from hashbench.experiment.storage.plans import Plan
from hashbench.report.document import Table
from hashbench.report.results import Results, in_order
from hashbench.report.words import SYNTHETIC, counted, joined, number


def summary(results: Results, tables: Sequence[Table]) -> list[str]:
    paragraphs = [" ".join(_what_was_run(results.plan))]
    if any(data.facts.synthetic for data in results.plan.datasets):
        paragraphs.append(SYNTHETIC)
    elif not results.is_complete:
        paragraphs.append("The experiment is unfinished, so the tables below may still change.")
    elif tables and tables[0].score_range:
        main = tables[0]
        sentences = [f"The first table {main.study.purpose}.", main.leaders, main.score_range]
        paragraphs.append(" ".join(filter(None, sentences)))
    return paragraphs


def _what_was_run(plan: Plan) -> list[str]:
    methods = list(dict.fromkeys(row.name for row in in_order(plan) if row.is_run))
    datasets = [data.title for data in plan.datasets]
    sentences = [f"This experiment runs {joined(methods)} on {joined(datasets)}."]
    for axis in dict.fromkeys(["bits", *NUMERIC_AXES]):
        values = plan.datasets[0].axes[axis]
        if values == [AXES[axis].default] or axis == "train":
            continue
        verb = "is" if len(values) == 1 else "takes the values"
        unit = ""
        if axis == "bits":
            unit = " bit" if values == [1] else " bits"
        sentences.append(f"The {AXES[axis].noun} {verb} {joined([number(value) for value in values])}{unit}.")
    runs = counted(len(plan.runs_by_key), "run")
    sentences.append(f"The experiment uses {counted(len(plan.seeds), 'random seed')}, and has {runs} in all.")
    return sentences
