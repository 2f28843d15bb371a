"""Results go to stdout, and everything else to stderr."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from hashbench.core.files import cache_folder
from hashbench.evaluation.metrics import MEDIAN_RANK
from hashbench.evaluation.score import Scores
from hashbench.experiment.running.slurm import slurm_folder
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import (
    Statuses,
    are_all_well,
    damaged_records,
    run_statuses,
    runs_that_are,
)
from hashbench.experiment.storage.store import Store
from hashbench.report.mathematics import as_typed
from hashbench.report.render import terminal

_MAX_LISTED = 10


def tell(text: str) -> None:
    """Print a message that is not a result."""
    click.echo(text, err=True)


def show_report(store: Store, plan: Plan, statuses: Statuses | None = None, redraw: bool = False) -> None:
    """Write the report, and print its tables and warnings."""
    if not os.access(Path.home(), os.W_OK):
        os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    from hashbench.report.write import write_report  # Only a report needs all that it imports.

    document, where = write_report(store, plan, statuses or run_statuses(store, plan), redraw)
    click.echo(as_typed("\n\n\n".join(terminal.render(table) for table in document.tables)))
    for warning in document.warnings:
        tell(f"Warning: {warning}")
    tell(where)


def show_status(
    store: Store, plan: Plan, statuses: Statuses, say: Callable[[str], None] = click.echo
) -> None:
    done = runs_that_are("done", plan, statuses)
    failed = runs_that_are("failed", plan, statuses)
    missing = runs_that_are("missing", plan, statuses)
    total = len(done) + len(failed) + len(missing)
    say(f"{total} runs: {len(done)} done, {len(failed)} failed, {len(missing)} missing")
    failures = {key: status for key, status in statuses.items() if status.has_failed}
    logs = store.logs() if failures else {}
    for key, status in failures.items():
        if status.failure:
            what = "failed to make a kept file" if status.state == "done" else "failed"
            say(f"{what}: {plan.describe(plan.runs_by_key[key][0])}")
            say(f"  cause: {status.failure.cause}")
            if key in logs:
                say(f"  log: {logs[key]}")
    _list_some(say, "damaged", damaged_records(statuses))
    _list_some(say, "missing", [plan.describe(run) for run in missing])
    if not are_all_well(statuses):
        if failures:
            say("With --debug, a run shows its prints and its traceback at once, and breakpoint() works.")
        say("Run the config again to do these.")
        if slurm_folder(store).is_dir():
            say(f"SLURM's logs are in {slurm_folder(store)}.")


def _list_some(say: Callable[[str], None], kind: str, items: Sequence[object]) -> None:
    for item in items[:_MAX_LISTED]:
        say(f"{kind}: {item}")
    if len(items) > _MAX_LISTED:
        say(f"{kind}: {len(items) - _MAX_LISTED} more")


def show_scores(scores: Scores, warnings: Sequence[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")
    click.echo("metric,value")
    for metric, value in scores.values.items():
        click.echo(f"{metric},{value:.10g}")
    for metric, best in scores.perfect.items():
        if round(best, 9) != 1:
            tell(f"The best possible {metric} on these labels is {best:.4g}.")
    if scores.unanswerable_queries:
        tell(
            f"Queries with no relevant item: {scores.unanswerable_queries}. "
            "They score 0 and stay in the mean."
        )
        if MEDIAN_RANK in scores.values:
            tell(f"For {MEDIAN_RANK}, their rank is the size of the database plus one.")
    for radius, share in scores.empty_balls.items():
        tell(f"Queries with no item within radius {radius}: {share:.1%}. They score 0 and stay in the mean.")
    if scores.collapsed:
        tell("Warning: the codes collapsed to one value, so they tell nothing about the items.")
    if any(metric.startswith("map@") for metric in scores.values):
        tell("map@K divides by the hits in the top K.")
