"""Turning the training rows of a data set into the `TrainingSet` that a method sees."""

from collections.abc import Sequence

import numpy as np

from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.preprocessing import Preprocessing, Preprocessor
from hashbench.data.split import patterns
from hashbench.data.training import TrainingSet
from hashbench.data.view import Matrix


def prepare(
    matrices: Sequence[Matrix],
    indexes: Sequence[NeighbourIndex],
    rows: np.ndarray,
    observed: np.ndarray,
    steps: Preprocessing,
) -> TrainingSet:
    """Sort the training examples by the views that they show, and preprocess those views.

    Args:
        matrices: Each view of the whole data set.
        indexes: What finds the neighbours in each of those views.
        rows: The rows that train.
        observed: Booleans, training rows x views: which views each of them shows.
        steps: The preprocessing that the method gets.
    """
    # Sorting by the mean of the views' numbers gives: only view 0, both views, only view 1.
    mean_view = observed @ np.arange(len(matrices)) / observed.sum(axis=1)
    order = np.lexsort((patterns(observed), mean_view))
    observed = observed[order]
    rows_of_view = [rows[order][has_view] for has_view in observed.T]

    preprocessors = []
    views = []
    for matrix, visible_rows in zip(matrices, rows_of_view, strict=True):
        visible = matrix[visible_rows]
        preprocessor = Preprocessor.fit(visible, steps)
        preprocessors.append(preprocessor)
        views.append(preprocessor(visible, overwrite=True))

    def nearest(view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        if steps.scale_columns:
            # Scaling the columns changes which rows are near, so the index of the raw view is of no use.
            all_rows = np.arange(len(views[view]))
            index = NeighbourIndex(views[view].stored, is_exact=indexes[view].is_exact)
            found, squared = index.nearest(all_rows[queries], all_rows[among], k)
            return found - among.start, np.sqrt(squared)
        candidates = rows_of_view[view][among]
        found, squared = indexes[view].nearest(rows_of_view[view][queries], candidates, k)
        place = np.empty(matrices[view].shape[0], np.int32)
        place[candidates] = np.arange(len(candidates))
        return place[found], np.sqrt(squared) * preprocessors[view].factor

    train = TrainingSet(views, len(rows), nearest, observed)
    train.order = order
    train.preprocessors = preprocessors
    return train
