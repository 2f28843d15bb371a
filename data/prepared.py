"""From some rows of a data set to the `TrainingSet` that a method sees."""

from collections.abc import Sequence

import numpy as np

from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.preprocessing import Preprocessing, Preprocessor
from hashbench.data.split import patterns
from hashbench.data.training import TrainingSet
from hashbench.data.view import Matrix


class Prepared:
    """A training set, with what it takes to preprocess new items and to restore the given row order.

    `rows` are the training examples' rows in `matrices`, and `observed` says which views each shows.
    The training set's example i is `rows[order[i]]`.
    """

    def __init__(
        self,
        matrices: Sequence[Matrix],
        indexes: Sequence[NeighbourIndex],
        rows: np.ndarray,
        observed: np.ndarray,
        steps: Preprocessing,
    ):
        # Sorting by the mean of the views' numbers gives: only view 0, both views, only view 1.
        mean_view = observed @ np.arange(len(matrices)) / observed.sum(axis=1)
        self.order = np.lexsort((patterns(observed), mean_view))
        observed = observed[self.order]
        sources = [rows[self.order][has_view] for has_view in observed.T]

        self.preprocessors, views = [], []
        for matrix, source in zip(matrices, sources, strict=True):
            visible = matrix[source]
            self.preprocessors.append(Preprocessor.fit(visible, steps))
            views.append(self.preprocessors[-1](visible, overwrite=True))
        factors = [preprocessor.factor for preprocessor in self.preprocessors]

        def finder(view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
            if steps.scale_columns:  # The distances are then no multiple of the raw ones.
                own = np.arange(len(views[view]))
                index = NeighbourIndex(views[view].stored, is_exact=indexes[view].is_exact)
                found, squared = index.nearest(own[queries], own[among], k)
                return found - among.start, np.sqrt(squared)
            candidates = sources[view][among]
            found, squared = indexes[view].nearest(sources[view][queries], candidates, k)
            place = np.empty(matrices[view].shape[0], np.int32)
            place[candidates] = np.arange(len(candidates))
            return place[found], np.sqrt(squared) * factors[view]

        self.train = TrainingSet(views, len(rows), finder, observed)
