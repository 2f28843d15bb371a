"""A few queries, and the items that each method ranks first."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.dataset import Dataset
from hashbench.data.loaders import photo_locations
from hashbench.data.raw.items import IMAGE_VIEW, PhotoItems
from hashbench.data.raw.photos import photo
from hashbench.evaluation.codes import Codes
from hashbench.evaluation.searching import nearest
from hashbench.experiment.axes import FIT_AXES
from hashbench.experiment.config.layout import FigureLayout
from hashbench.experiment.planning.datasets import setting_of
from hashbench.experiment.protocol.scoring import taking_part
from hashbench.experiment.protocol.tasks import Items, Task
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.storage.codes import read_codes
from hashbench.experiment.storage.store import Store
from hashbench.report.figures.shapes import PAGE_INCHES
from hashbench.report.points import Point
from hashbench.report.results import Results
from hashbench.report.words import method_label

_QUERY_COLOUR = "0.3"
_RELEVANT_COLOUR = "#009E73"
_IRRELEVANT_COLOUR = "#D55E00"


def note(task: Task) -> str:
    relevant = "an item that shares a label with the query"
    if task.relevance == "pairs":
        relevant = "the query's own paired item"
    return (
        "The queries were drawn at random from the test set of the first run. The nearest item stands on the "
        f"left, and ties are in a random order. A solid green frame and a tick mark {relevant}."
    )


def examples(results: Results, store: Store, layout: FigureLayout, points: Sequence[Point]) -> Figure:
    """Draw one row of items for each query and method. The points are of one task, one for each method."""
    task = points[0].task
    seed = results.plan.seeds[0]
    items, trial = _photographs(points[0], seed)
    queries, _ = task.items()
    is_query, _ = taking_part(trial, task)
    candidates = np.flatnonzero(is_query)
    query_places = stream(seed, "examples").permutation(candidates)[: layout.queries]
    query_rows = trial.rows(queries)[query_places]

    methods = len(points)
    grid_rows = len(query_places) * methods
    row_inches = PAGE_INCHES / (layout.top + 1.6)
    figure = Figure(layout.size or (PAGE_INCHES, row_inches * grid_rows), layout="constrained")
    grid = figure.add_gridspec(grid_rows, layout.top + 1, width_ratios=[1.3] + [1] * layout.top)
    for i, query_row in enumerate(query_rows):
        axes = figure.add_subplot(grid[i * methods : (i + 1) * methods, 0])
        _show_item(axes, items, query_row, IMAGE_VIEW in task.query.views, font_size=6.5)
        _frame(axes, _QUERY_COLOUR, width=0.6, style="-")
        axes.set_title("Query" if i == 0 else "")
    for j, point in enumerate(points):
        query_codes, database, database_codes = _stored_codes(results, store, point, seed)
        for i, query_row in enumerate(query_rows):
            is_offered = trial.counted(database)
            if task.among_queries:
                groups = trial.dataset.group_numbers
                is_offered = is_offered & (groups[trial.rows(database)] != groups[query_row])
            (places,), _ = nearest(query_codes[[query_places[i]]], database_codes[is_offered], layout.top)
            for rank, row in enumerate(trial.rows(database)[is_offered][places], 1):
                axes = figure.add_subplot(grid[i * methods + j, rank])
                _show_item(axes, items, row, IMAGE_VIEW in task.target.views, font_size=5.5)
                _mark_relevance(axes, _is_relevant(trial.dataset, task, query_row, row))
                axes.set_ylabel(textwrap.fill(method_label(point.row), 14) if rank == 1 else "")
    return figure


def _is_relevant(dataset: Dataset, task: Task, query_row: int, row: int) -> bool:
    if task.relevance == "pairs":
        return bool(dataset.item_numbers[row] == dataset.item_numbers[query_row])
    return bool((dataset.labels[row] & dataset.labels[query_row]).any())


def _photographs(point: Point, seed: int) -> tuple[PhotoItems, Trial]:
    """Return the photographs and texts of a point's data set, and the split that its run had."""
    data = point.data
    loader, dataset = photo_locations.load(data.identity, data.digest)
    if not data.groups_digest:  # The codes are of a split that was drawn row by row.
        dataset = replace(dataset, groups=None)
    if not data.words_digest:  # Any bag of words had the same words in every split.
        dataset = replace(dataset, words=None)
    if not data.describes(dataset):
        raise InputError(
            "the groups or the words of its photographs have changed. Run its config here again."
        )
    return loader.items(), setting_of(loader, data, point.at, seed).trial(dataset)


def _stored_codes(results: Results, store: Store, point: Point, seed: int) -> tuple[Codes, Items, Codes]:
    """Return the codes of a point's queries, the database that they search, and its codes."""
    for run, fit, _ in results.finished:
        is_at_point = all(run.at[axis] == point.at[axis] for axis in ["dataset", *FIT_AXES])
        if run.row == point.row.id and run.seed == seed and is_at_point:
            stored = read_codes(store.kept_path("codes", run.key), fit.digest)
            queries, database = point.task.items(fit.separate)
            if queries.name in stored and database.name in stored:
                return stored[queries.name][0], database, stored[database.name][0]
    raise InputError(
        f"the codes of {point.row.name} are not stored. Run its config with `keep: [codes, models]`."
    )


def _show_item(axes: Any, items: PhotoItems, row: int, prefers_image: bool, font_size: float) -> None:
    axes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1), aspect="equal")
    if items.images[row] and (prefers_image or not items.texts[row]):
        image = photo(items.path(row))
        image.thumbnail((256, 256))
        half_width, half_height = np.array(image.size) / max(image.size) / 2
        extent = (0.5 - half_width, 0.5 + half_width, 0.5 - half_height, 0.5 + half_height)
        axes.imshow(image, extent=extent, interpolation="none")
    else:
        words = textwrap.fill(items.texts[row][0], 15, max_lines=6, placeholder=" ...")
        axes.text(0.5, 0.5, words, ha="center", va="center", fontsize=font_size, clip_on=True)


def _mark_relevance(axes: Any, is_relevant: bool) -> None:
    colour = _RELEVANT_COLOUR if is_relevant else _IRRELEVANT_COLOUR
    _frame(axes, colour, width=1.6, style="-" if is_relevant else ":")
    mark = "\N{CHECK MARK}" if is_relevant else "\N{BALLOT X}"
    box = {"facecolor": colour, "linewidth": 0, "pad": 1}
    axes.text(0.97, 0.03, mark, color="white", ha="right", va="bottom", bbox=box)


def _frame(axes: Any, colour: str, width: float, style: str) -> None:
    for spine in axes.spines.values():
        spine.set(visible=True, color=colour, linewidth=width, linestyle=style)
