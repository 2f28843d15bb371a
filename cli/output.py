"""Results go to stdout, and everything else to stderr."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from hashbench.core.files import cache_folder
from hashbench.evaluation.score import Scores
from hashbench.experiment.backends.slurm import slurm_folder
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import Survey

_LISTED = 10


def note(text: str) -> None:
    click.echo(text, err=True)


def show_report(store: Store, plan: Plan) -> None:
    if not os.access(Path.home(), os.W_OK):
        os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    from hashbench.report.write import write_report  # Only a report needs all that it imports.

    written = write_report(store, plan)
    click.echo(written.tables)
    for warning in written.warnings:
        note(f"Warning: {warning}")
    note(written.where)


def show_status(store: Store, plan: Plan, survey: Survey, say: Callable[[str], None] = click.echo) -> None:
    total = len(survey.done) + len(survey.failed) + len(survey.missing)
    say(f"{total} runs: {len(survey.done)} done, {len(survey.failed)} failed, {len(survey.missing)} missing")
    for run, failure in survey.failed:
        say(f"failed: {plan.describe(run)}\n  cause: {failure.cause}\n  log: {store.log(run.key)}")
    _some(say, "damaged", survey.damaged)
    _some(say, "missing", [plan.describe(run) for run in survey.missing])
    if not survey.complete:
        say("Run the config again to do these.")
        if slurm_folder(store).is_dir():
            say(f"SLURM's logs are in {slurm_folder(store)}.")


def _some(say: Callable[[str], None], kind: str, items: Sequence[object]) -> None:
    for item in items[:_LISTED]:
        say(f"{kind}: {item}")
    if len(items) > _LISTED:
        say(f"{kind}: {len(items) - _LISTED} more")


def show_scores(scores: Scores, warnings: Sequence[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")
    click.echo("metric,value")
    for metric, value in scores.values.items():
        click.echo(f"{metric},{value:.10g}")
    for metric, best in scores.perfect.items():
        if round(best, 9) < 1:
            note(f"The best possible {metric} on these labels is {best:.4g}.")
    if scores.unanswerable_queries:
        note(
            f"Queries with no relevant item: {scores.unanswerable_queries}. "
            "They score 0 and stay in the mean."
        )
    for radius, share in scores.empty_balls.items():
        note(f"Queries with no item within radius {radius}: {share:.1%}. They score 0 and stay in the mean.")
    if scores.collapsed:
        note("Warning: the codes collapsed to one value, so they tell nothing about the items.")
    if any(metric.startswith("map@") for metric in scores.values):
        note("map@K divides by the hits in the top K.")
