"""The protocol: one split of one data set, on which methods are fitted and scored."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from hashbench.data.dataset import Dataset
from hashbench.data.split import Split
from hashbench.data.training import Prepared
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Codes, Scores, score
from hashbench.experiment.protocol.fitting import Hasher
from hashbench.hashing import Method

Encoder = Callable[[np.ndarray, int], Codes]
"""(row numbers in the data set, view) -> codes."""


def applicable(metrics: Sequence[str], database: str) -> list[str]:
    """A query's own partner is in the `heldout` database only."""
    return [name for name in metrics if database == "heldout" or not Metric.parse(name).needs_partners]


class Trial:
    def __init__(self, dataset: Dataset, split: Split, scale: bool, reveal: bool = True):
        """With `reveal`, the `cross` database also hashes the views that the simulator hid."""
        self.dataset, self.split, self.scale = dataset, split, scale
        self._available = dataset.observed[split.train] if reveal else split.observed

    @cached_property
    def prepared(self) -> Prepared:
        return Prepared(
            self.dataset.views, self.dataset.indexes, self.split.train, self.split.observed, self.scale
        )

    def fit(self, method: Method, bits: int, seed: int) -> Hasher:
        return Hasher(method, self.prepared, self.dataset.labels[self.split.train], bits, seed)

    def encoder(self, hasher: Hasher) -> Encoder:
        return lambda rows, view: hasher._encode(self.dataset.views[view][rows], view)

    def score(
        self, unified: Codes | None, encode: Encoder, databases: Sequence[str], metrics: Sequence[str]
    ) -> dict[tuple[str, int], Scores]:
        """Scores by database and query modality (1 or 2)."""
        labels, train, queries = self.dataset.labels, self.split.train, self.split.queries
        query_codes = cache(lambda view: encode(queries, view))
        results = {}
        for database in databases:
            for view, other in ((0, 1), (1, 0)):
                if database == "heldout":
                    rows, codes = queries, query_codes(other)
                elif database == "cross":
                    rows = train[self._available[:, other]]
                    codes = encode(rows, other)
                else:
                    assert unified is not None
                    rows, codes = train, unified
                wanted = applicable(metrics, database)
                results[database, view + 1] = score(
                    query_codes(view), codes, labels[queries], labels[rows], wanted
                )
        return results
