"""Grouping runs that share work, and spreading the groups evenly."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence

from hashbench.experiment.planning.jobs import Job
from hashbench.experiment.protocol.tuning import points

Bundle = list[Job]
"""Runs that share work. One worker does them in turn."""


def bundles(jobs: Iterable[Job]) -> list[Bundle]:
    """The largest data set and the costliest bundles come first."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.group].append(job)

    def order(bundle: Bundle) -> tuple[object, ...]:
        summary = bundle[0].data.summary
        return -summary.rows, summary.digest, -cost(bundle), bundle[0].key

    return sorted((sorted(group, key=_sharing_order) for group in groups.values()), key=order)


def _sharing_order(job: Job) -> tuple[object, ...]:
    """Brings together the runs that can reuse the most."""
    filling = str([job.parameters.get(name) for name in ("fill", "fill_neighbours")])
    return filling, job.reference, job.columns, str(sorted(job.parameters.items())), job.bits, job.key


def cost(jobs: Sequence[Job]) -> int:
    """Roughly in proportion to time. It depends on the plan alone, so every shard computes the same."""

    def of_fit(job: Job, rows: int) -> int:
        return rows * (job.columns + 16) * (1 if job.family == "filled" else 4)

    searches = {}
    for job in jobs:
        if search := job.search:
            fits = search.folds * len(points(search.grid))
            searches[search.key] = fits * of_fit(job, min(search.rows, job.train_rows))
    return sum(of_fit(job, job.train_rows) for job in jobs) + sum(searches.values())


def share_out(all_bundles: Sequence[Bundle], count: int) -> list[list[Job]]:
    """At most `count` shares of similar cost: the costliest bundle joins the lightest share, and so on."""
    shares: list[list[Job]] = [[] for _ in range(min(count, len(all_bundles)))]
    loads = [(0, place) for place in range(len(shares))]
    for bundle in sorted(all_bundles, key=cost, reverse=True):
        load, lightest = loads[0]
        shares[lightest] += bundle
        heapq.heapreplace(loads, (load + cost(bundle), lightest))
    return shares
