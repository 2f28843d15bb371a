"""Results go to stdout, and everything else to stderr."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from hashbench.evaluation.score import Scores
from hashbench.experiment.storage.store import Store, Survey

_LISTED = 10


def note(text: str) -> None:
    click.echo(text, err=True)


def show_report(folder: Path) -> None:
    from hashbench.report.write import write_report  # Only this needs matplotlib.

    written = write_report(folder)
    click.echo(written.tables)
    for warning in written.warnings:
        note(f"Warning: {warning}")
    note(f"Tables, figures and report.md are in {folder}")


def show_status(store: Store, survey: Survey, say: Callable[[str], None] = click.echo) -> None:
    total = len(survey.done) + len(survey.failed) + len(survey.missing)
    say(f"{total} runs: {len(survey.done)} done, {len(survey.failed)} failed, {len(survey.missing)} missing")
    for run, failure in survey.failed:
        say(f"failed: {run}\n  cause: {failure.cause}\n  log: {store.log(run.key)}")
    _some(say, "damaged", survey.damaged)
    _some(say, "missing", survey.missing)
    if not survey.complete:
        say(
            "Run the config again to do these."
            + f" SLURM's logs are in {store.folder / 'slurm'}." * (store.folder / "slurm").is_dir()
        )


def _some(say: Callable[[str], None], kind: str, items: Sequence[object]) -> None:
    for item in items[:_LISTED]:
        say(f"{kind}: {item}")
    if len(items) > _LISTED:
        say(f"{kind}: {len(items) - _LISTED} more")


def show_scores(scores: Scores) -> None:
    click.echo("metric,value")
    for metric, value in scores.values.items():
        click.echo(f"{metric},{value:.10g}")
    if scores.unanswerable:
        note(f"Queries with no relevant item: {scores.unanswerable}. They score 0 and stay in the mean.")
    if scores.collapsed:
        note("Warning: the codes collapsed to one value, so they tell nothing about the items.")
    if any(metric.startswith("map@") for metric in scores.values):
        note("map@K divides by the hits in the top K.")
