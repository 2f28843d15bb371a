"""Turning partial data into complete data, as in section 3.2 of the PM2H paper."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, eye_array, vstack

from hashbench.data.training import TrainingSet, complete_examples
from hashbench.data.view import mix
from hashbench.evaluation import Codesets
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.graphs import edges, gaussian


class FilledMethod(Method):
    """A method whose `fit` receives both views of every example."""

    fill: Literal["neighbours", "zeros", "drop"] = "neighbours"
    fill_neighbours: int = Field(5, ge=1, le=1000)

    def _learn(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if train.complete == slice(0, train.size):
            return self.fit(train, bits, seed)
        model = self.fit(train.shared(completed, self.fill, self.fill_neighbours), bits, seed)
        if self.fill != "drop":
            return model
        first, second = (model.encode(X[train._within(t)[0]], t) for t, X in enumerate(train.views))
        codes = np.vstack([first, model.codes, second])
        return replace(model, codes=Codesets(codes, first.size) if isinstance(first, Codesets) else codes)

    def _neighbours_needed(self, partial: bool) -> int:
        return self.fill_neighbours if partial and self.fill == "neighbours" else 0


def completed(train: TrainingSet, fill: str, k: int) -> TrainingSet:
    if fill == "drop":
        return complete_examples(train)
    views = []
    for t, X in enumerate(train.views):
        estimates = _donors(train, t, k) if fill == "neighbours" else csr_array((train.size - len(X), len(X)))
        own = eye_array(len(X))
        views.append(mix(vstack([own, estimates] if t == 0 else [estimates, own], format="csr"), X))
    return TrainingSet(views, train.size)._with_labels(train.labels)


def _donors(train: TrainingSet, missing: int, k: int) -> csr_array:
    """For each example that lacks a view, weights on the rows of that view.

    They fall on its k nearest complete examples in the view that it has, in proportion to
    exp(-d^2 / s^2), where s is the distance to the farthest of them.
    """
    partial, complete = train._within(1 - missing)
    if partial.start == partial.stop:
        return csr_array((0, len(train.views[missing])))
    nearest, distances = train._nearest(1 - missing, partial, complete, k)
    weights = gaussian(distances**2, distances[:, -1:] ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    return edges(nearest + train._within(missing)[1].start, weights, len(train.views[missing]))
