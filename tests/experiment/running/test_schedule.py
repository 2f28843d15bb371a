"""Dividing jobs between shards."""

import itertools
from dataclasses import replace

import pytest
from helpers import planned
from hypothesis import given
from hypothesis import strategies as st

from hashbench.experiment.running.schedule import divide


@pytest.fixture(scope="module")
def jobs():
    _, all_jobs = planned("pdr")
    return all_jobs


def test_every_job_is_in_one_part_with_all_that_share_its_work(jobs):
    parts = divide(jobs, 7)
    assert sorted(job.key for part in parts for job in part) == sorted(job.key for job in jobs)
    groups_in_parts = sum(len({job.shared_work for job in part}) for part in parts)
    assert groups_in_parts == len({job.shared_work for job in jobs})


def shortest_possible(seconds, count):
    """The time of the slowest part under the best division, found by trying every one."""
    times = []
    for choice in itertools.product(range(count), repeat=len(seconds)):
        loads = [0] * count
        for part, duration in zip(choice, seconds, strict=True):
            loads[part] += duration
        times.append(max(loads))
    return min(times)


@given(seconds=st.lists(st.integers(1, 100), min_size=1, max_size=7), count=st.integers(1, 3))
def test_the_slowest_part_is_within_grahams_bound_of_the_best_division(jobs, seconds, count):
    duration = {}
    timed_jobs = []
    for job, own_seconds in zip(jobs, seconds, strict=False):
        duration[job.key] = own_seconds
        estimate = job.estimate._replace(fit_seconds=own_seconds, scoring_seconds=0)
        timed_jobs.append(replace(job, estimate=estimate))
    slowest = max(sum(duration[job.key] for job in part) for part in divide(timed_jobs, count))
    assert 3 * count * slowest <= (4 * count - 1) * shortest_possible(seconds, count)
