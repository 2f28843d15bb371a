"""Turning partial data into complete data, as in section 3.2 of the PM2H paper."""

from dataclasses import replace
from typing import Literal

from pydantic import Field
from scipy.sparse import csr_array, eye_array, vstack

from hashbench.data.training import TrainingSet, ViewPattern, complete_examples
from hashbench.data.view import mix
from hashbench.hashing.joint import with_partial_examples
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.graphs import edges, gaussian


class FilledMethod(Method):
    """The base class of a method that needs every view of every example.

    A view is one modality's features. hashbench fills in the missing views before it calls `fit`, so every
    view has `train.size` rows. The method gains the parameters `fill` and `fill_neighbours`, which say how
    that is done. Everything that a `Method` may declare applies here too.
    """

    fill: Literal["neighbours", "zeros", "drop"] = "neighbours"
    """What is done with a training example that lacks a modality. `neighbours` fills in a weighted mean of
    that modality over the nearest complete examples. `zeros` fills in zeros, which after centring are the
    modality's mean. `drop` leaves the example out of training, and hashes it afterwards."""
    fill_neighbours: int = Field(5, ge=1, le=1000)
    """How many of the nearest complete examples are averaged, under `fill: neighbours`."""

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if train.complete == slice(0, train.size):
            return self.fit(train, bits, seed)
        whole = train.unlabelled.shared(completed, self.fill, self.fill_neighbours)
        if self.fill != "drop":
            return self.fit(whole.with_labels(train.labels), bits, seed)
        labels = None if train.labels is None else train.labels[train.complete]
        model = self.fit(whole.with_labels(labels), bits, seed)
        return replace(model, codes=with_partial_examples(model, train))

    def neighbours_needed(self, partial: bool) -> int:
        return self.fill_neighbours if partial and self.fill == "neighbours" else 0


def completed(train: TrainingSet, fill: str, k: int) -> TrainingSet:
    """Return a training set with no missing view. `fill` and k are the options of `FilledMethod`."""
    if fill == "drop":
        return complete_examples(train)
    neighbour_weights: list[csr_array | None] = []
    for group in train.groups:
        if fill == "neighbours" and group.rows != train.complete:
            neighbour_weights.append(_neighbour_weights(train, group, k))
        else:
            neighbour_weights.append(None)

    # Each row of a filled view is a weighted sum of the view's observed rows.
    views = []
    for t, X in enumerate(train.views):
        identity = eye_array(len(X), format="csr")
        weights = []
        for group, shares in zip(train.groups, neighbour_weights, strict=True):
            shape = group.rows.stop - group.rows.start, len(X)
            if t in group.views:
                weights.append(identity[train.within(t, group.rows)])
            elif shares is None:
                weights.append(csr_array(shape))
            else:
                columns = shares.indices + train.within(t, train.complete).start
                weights.append(csr_array((shares.data, columns, shares.indptr), shape))
        views.append(mix(vstack(weights, format="csr"), X))
    filled = TrainingSet(views, train.size)
    filled.before_filling = train
    filled.repeats = train.repeats
    return filled


def _neighbour_weights(train: TrainingSet, group: ViewPattern, k: int) -> csr_array:
    """Give each example of a partial group weights on the complete examples, which sum to 1.

    In each view that the example has, its k nearest complete examples get weights in proportion to
    exp(-d^2 / s^2), where s is the distance to the farthest of the k. The views count equally.
    """
    by_view = []
    for t in group.views:
        nearest, distances = train.nearest(t, train.within(t, group.rows), train.within(t, train.complete), k)
        weights = gaussian(distances**2, distances[:, -1:] ** 2)
        weights /= weights.sum(axis=1, keepdims=True) * len(group.views)
        by_view.append(edges(nearest, weights, train.complete.stop - train.complete.start))
    return sum(by_view[1:], by_view[0])
