"""Grouping the jobs that share work into batches, and spreading the batches evenly by their estimates."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence

from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.neighbours import neighbour_searches

_START_SECONDS = 10
_NEIGHBOUR_PAIRS_A_SECOND = 7e7


def batches(jobs: Iterable[Job]) -> list[list[Job]]:
    """Group the jobs that share work, for one worker to do in turn.

    The largest data set comes first, and within a data set the longest batch.
    """
    groups = defaultdict(list)
    for job in jobs:
        groups[job.shared_work].append(job)
    sorted_groups = [sorted(group, key=_order_in_batch) for group in groups.values()]
    return sorted(sorted_groups, key=_order_of_batch)


def _order_of_batch(batch: list[Job]) -> tuple[object, ...]:
    data = batch[0].data
    return -data.rows, data.digest, -estimated_seconds(batch), batch[0].key


def _order_in_batch(job: Job) -> tuple[object, ...]:
    """This brings together the jobs that can reuse the most."""
    given = job.variant.given
    filling = str([given.get("fill"), given.get("fill_neighbours")])
    return filling, job.variant.reference, str(sorted(given.items())), job.run.at["bits"], job.key


def estimated_seconds(jobs: Sequence[Job]) -> float:
    """Return the time of these jobs on one worker. It is rounded, so that every machine computes the same."""
    own = sum(job.estimate.fit_seconds + job.estimate.scoring_seconds for job in jobs)
    searches = {job.search.key: job.estimate.search_seconds for job in jobs if job.search}
    return round(own + sum(searches.values()), 3)


def estimated_duration(jobs: Sequence[Job], workers: int) -> str:
    """Say how long these jobs take, if no neighbours are cached."""
    search_seconds = [
        search.job.data.rows**2 / _NEIGHBOUR_PAIRS_A_SECOND
        for search in neighbour_searches(jobs)
        if search.job.neighbour_cache == "data set"
    ]
    batch_seconds = [estimated_seconds(batch) for batch in batches(jobs)]
    total = _START_SECONDS + _in_parallel(search_seconds, workers) + _in_parallel(batch_seconds, workers)
    if total < 90:
        return f"{round(total, -1):.0f} seconds"
    if total < 90 * 60:
        return f"{total / 60:.0f} minutes"
    return f"{total / 3600:.0f} hours"


def _in_parallel(seconds: list[float], workers: int) -> float:
    return max(sum(seconds) / workers, max(seconds, default=0))


def divide(jobs: Iterable[Job], count: int) -> list[list[Job]]:
    """Divide jobs into at most `count` parts of similar time.

    The longest batch joins the lightest part, then the next longest does, and so on.
    """
    all_batches = batches(jobs)
    half_a_part = sum(estimated_seconds(batch) for batch in all_batches) / count / 2
    pieces = []
    for batch in all_batches:
        is_too_long = estimated_seconds(batch) > max(half_a_part, _START_SECONDS)
        pieces += _broken_up(batch) if is_too_long else [batch]

    parts: list[list[Job]] = [[] for _ in range(min(count, len(pieces)))]
    loads = [(0.0, number) for number in range(len(parts))]
    for piece in sorted(pieces, key=estimated_seconds, reverse=True):
        load, lightest = loads[0]
        parts[lightest] += piece
        heapq.heapreplace(loads, (load + estimated_seconds(piece), lightest))
    return parts


def _broken_up(batch: list[Job]) -> list[list[Job]]:
    """A long batch gives up its shared work. Only the jobs that share a search of tuning stay together."""
    pieces = defaultdict(list)
    for job in batch:
        pieces[job.search.key if job.search else job.key].append(job)
    return list(pieces.values())
