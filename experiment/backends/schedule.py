"""Grouping runs that share work, and spreading the groups evenly."""

import heapq
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from hashbench.experiment.backends.executor import Job
from hashbench.experiment.protocol.tuning import points

Bundle = list[Job]


def bundles(jobs: Iterable[Job]) -> list[Bundle]:
    """Runs that share work, in an order that lets them. The costliest data set and bundles come first."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.group].append(job)
    found = [sorted(group, key=_sharing_order) for group in groups.values()]
    return sorted(
        found, key=lambda bundle: (-bundle[0].data.rows, bundle[0].data.digest, -cost(bundle), bundle[0].key)
    )


def _sharing_order(job: Job) -> tuple[object, ...]:
    filling = str([job.parameters.get(name) for name in ("fill", "fill_neighbours")])
    return filling, job.reference, job.columns, json.dumps(job.parameters), job.bits, job.key


def cost(bundle: Bundle) -> int:
    """Roughly in proportion to time. It depends on the plan alone, so every shard computes the same."""

    def fit(job: Job, rows: int) -> int:
        return rows * (job.columns + 16) * (1 if job.family == "filled" else 4)

    searches = {job.search.key: job for job in bundle if job.search}.values()
    return sum(fit(job, job.data.rows) for job in bundle) + sum(
        fit(job, min(job.search.rows, job.data.rows)) * job.search.folds * len(points(job.search.grid))
        for job in searches
        if job.search
    )


def deal(all_bundles: Sequence[Bundle], hands: int) -> list[list[Bundle]]:
    """At most `hands` lists of similar cost: the costliest bundle goes to the lightest list, and so on."""
    dealt: list[list[Bundle]] = [[] for _ in range(min(hands, len(all_bundles)))]
    loads = [(0, hand) for hand in range(len(dealt))]
    for bundle in sorted(all_bundles, key=cost, reverse=True):
        load, hand = loads[0]
        dealt[hand].append(bundle)
        heapq.heapreplace(loads, (load + cost(bundle), hand))
    return dealt
