"""A few queries, and the items that each method ranks first."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.loaders import photo_locations
from hashbench.data.raw.items import PhotoItems
from hashbench.data.raw.photos import photo
from hashbench.evaluation.nearest import nearest
from hashbench.experiment.axes import FIT_AXES
from hashbench.experiment.config.layout import FigureLayout
from hashbench.experiment.planning.datasets import setting_of
from hashbench.experiment.storage.codes import read_codes
from hashbench.experiment.storage.store import Store
from hashbench.report.figures.shapes import PAGE_INCHES
from hashbench.report.results import Point, Results
from hashbench.report.words import method_label

NOTE = (
    "The queries are drawn at random, from the first seed. Items stand nearest first, with ties in a random "
    "order. A solid green frame and a tick mark one that shares a label with the query."
)


def examples(results: Results, store: Store, layout: FigureLayout, points: Sequence[Point]) -> Figure:
    """The points are of one task, and one for each method."""
    data, at, task, seed = points[0].data, points[0].at, points[0].task, results.plan.seeds[0]
    loader, dataset = photo_locations.load(data.summary.identity, data.summary.digest)
    if not data.summary.groups_digest:  # The codes are of a split that was drawn row by row.
        dataset = replace(dataset, groups=None)
    if not data.summary.describes(dataset):
        raise InputError("the groups of its photographs have changed. Run its config here again.")
    groups = dataset.group_numbers
    items, trial = loader.items(), setting_of(loader, data, at, seed).trial(dataset)
    able = np.flatnonzero(trial.coded(task.items()[0]))
    drawn = stream(seed, "examples").permutation(able)[: layout.queries]
    size = PAGE_INCHES / (layout.top + 1.6)
    figure = Figure(layout.size or (PAGE_INCHES, size * len(drawn) * len(points)), layout="constrained")
    grid = figure.add_gridspec(
        len(drawn) * len(points), layout.top + 1, width_ratios=[1.3] + [1] * layout.top
    )
    for j, point in enumerate(points):
        codes, (asking, searched) = _stored(results, store, point, seed)
        for i, place in enumerate(drawn):
            query = trial.rows(asking)[place]
            if j == 0:
                axes = figure.add_subplot(grid[i * len(points) : (i + 1) * len(points), 0])
                _show(axes, items, query, 0 in task.query.views, frame=None)
                axes.set_title("Query" if i == 0 else "")
            offered = np.flatnonzero(
                trial.coded(searched)
                & (groups[trial.rows(searched)] != groups[query] if task.among_queries else True)
            )
            places, _ = nearest(codes[asking.name][[place]], codes[searched.name][offered], layout.top)
            for rank, row in enumerate(trial.rows(searched)[offered[places]], 1):
                axes = figure.add_subplot(grid[i * len(points) + j, rank])
                _show(
                    axes,
                    items,
                    row,
                    0 in task.target.views,
                    frame=(dataset.labels[row] & dataset.labels[query]).any(),
                )
                axes.set_ylabel(textwrap.fill(method_label(point.row), 14) if rank == 1 else "")
    return figure


def _stored(results: Results, store: Store, point: Point, seed: int) -> tuple[dict[str, Any], Any]:
    """A point's codes by name, and its task's queries and database."""
    for run, result in results.survey.done:
        if (run.row, run.seed) == (point.row.id, seed) and all(
            run.at[axis] == point.at[axis] for axis in ("dataset", *FIT_AXES)
        ):
            timed, both = (
                read_codes(store.kept_path("codes", run.key), result.fit.outcome),
                point.task.items(result.fit.separate),
            )
            if all(items.name in timed for items in both):
                return {name: codes for name, (codes, _) in timed.items()}, both
    raise InputError(
        f"the codes of {point.row.name} are not stored. Run its config with `keep: [codes, models]`."
    )


def _show(axes: Any, items: PhotoItems, row: int, as_image: bool, frame: bool | None) -> None:
    """`frame` says whether the item is relevant, and is None for a query."""
    axes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1), aspect="equal")
    if (as_image or not items.texts[row]) and items.images[row]:
        image = photo(items.path(row))
        image.thumbnail((256, 256))
        width, height = np.array(image.size) / max(image.size) / 2
        axes.imshow(
            image, extent=(0.5 - width, 0.5 + width, 0.5 - height, 0.5 + height), interpolation="none"
        )
    else:
        words = textwrap.fill(items.texts[row][0], 17, max_lines=6, placeholder=" ...")
        axes.text(
            0.5, 0.5, words, ha="center", va="center", fontsize=6.5 if frame is None else 5.5, clip_on=True
        )
    colour = "0.3" if frame is None else "#009E73" if frame else "#D55E00"
    for spine in axes.spines.values():
        spine.set(
            visible=True,
            color=colour,
            linewidth=0.6 if frame is None else 1.6,
            linestyle="-" if frame is None or frame else ":",
        )
    if frame is not None:
        mark, box = (
            "\N{CHECK MARK}" if frame else "\N{BALLOT X}",
            {"facecolor": colour, "linewidth": 0, "pad": 1},
        )
        axes.text(0.97, 0.03, mark, color="white", ha="right", va="bottom", bbox=box)
