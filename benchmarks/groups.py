"""The time that finding a data set's copies takes, beside one pass of SHA-256 over the same features."""

from dataclasses import replace

import numpy as np

from benchmarks.common import generated, show, timed
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.grouping import with_copies_grouped

CAPTIONS = 5


def run(rows: int) -> None:
    whole = generated(rows)
    # Each image, with its labels, stands once for each of its five captions.
    images = np.arange(rows) // CAPTIONS
    dataset = replace(whole, views=(whole.views[0][images], whole.views[1]), labels=whole.labels[images])
    seconds, grouped = timed(lambda: with_copies_grouped(replace(dataset), ["I", "T"]), repeats=3)
    digest_seconds, _ = timed(lambda: replace(dataset).digest, repeats=3)
    found = np.mean(group_sizes(grouped.group_numbers) == CAPTIONS)
    show("Finding copies", seconds, "the data's digest", digest_seconds, f"{found:.1%} are in groups of five")
