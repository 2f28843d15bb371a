"""A data set's part of the plan: its summary, and the values that the config gives each axis on it."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.loader import Loader
from hashbench.data.missingness import EVEN, NOTHING_HIDDEN
from hashbench.data.neighbours.index import EXACT_UP_TO
from hashbench.data.split import as_count, draw_split, query_candidates, query_count
from hashbench.data.units import check_units
from hashbench.experiment.axes import AXES, FIT_AXES, TASK_AXES, Coordinates
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import DataEntry
from hashbench.experiment.protocol.fitting import FEWEST_ROWS
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.plans import DataSummary, PlannedData


def summarise(loader: Loader, dataset: Dataset, fingerprint: str) -> DataSummary:
    queries, separate = query_count(dataset, loader.query_size), int(dataset.train_only.sum())
    database = ~dataset.fixed_queries & ~dataset.train_only
    candidates, drawn = len(query_candidates(dataset)), 0 if dataset.fixed_queries.any() else queries
    items = int(database.sum()) - drawn
    if not 1 <= queries <= candidates or items < (1 if separate else FEWEST_ROWS):
        raise InputError(
            f"{queries:,} queries do not suit {len(dataset):,} examples, of which {candidates:,} can be one: "
            f"it takes at least 1 query, with a label, and {FEWEST_ROWS} examples to train on. Set the "
            "data set's `queries` option, as in `queries: 0.2` or, for rows that lack views, {last: 200}."
        )
    if loader.scale is None:
        for t, name in enumerate(loader.modality_names()):
            check_units(name, dataset.views[t], dataset.observed[:, t])
    identities = dataset.identities() if separate else np.zeros(len(dataset))
    summary = DataSummary(
        fingerprint=fingerprint,
        digest=dataset.digest,
        modalities=loader.modality_names(),
        features=[view.shape[1] for view in dataset.views],
        used_features=[
            np.count_nonzero(np.bincount(X.indices)) if issparse(X) else X.shape[1] for X in dataset.views
        ],
        labels=dataset.labels.shape[1],
        rows=len(dataset),
        queries=queries,
        database=items,
        trainable=separate or items,
        complete=int(dataset.observed[dataset.train_only if separate else database].all(axis=1).sum())
        - drawn,
        fixed_split=not drawn,
        separate_train=bool(separate),
        trained_items=int(np.isin(identities[database], identities[dataset.train_only]).sum()),
        numbers=sum(2 * view.nnz if issparse(view) else view.size for view in dataset.views),
        whole=bool(dataset.observed.all()),
        facts=dataset.facts,
    )
    return _with_unseen(summary, loader, dataset) if loader.unseen else summary


def _with_unseen(summary: DataSummary, loader: Loader, dataset: Dataset) -> DataSummary:
    """The sizes depend on the classes that a seed draws. These are seed 0's."""
    split = draw_split(dataset, loader.query_size, 0, NOTHING_HIDDEN, unseen=loader.unseen)
    if len(split.train) < FEWEST_ROWS or not len(split.database):
        raise InputError(
            f"{len(split.train)} rows are left to train on, and {len(split.database)} to search. Change "
            "`unseen` or `queries`."
        )
    classes = int(dataset.labels.any(axis=0).sum())
    count = as_count(loader.unseen or 0, classes)
    caveat = f"{count} of {classes} classes never train, and sizes are those of seed 0"
    sizes = {"queries": len(split.queries), "database": len(split.database), "trainable": len(split.train)}
    apart = {
        "complete": int(split.observed.all(axis=1).sum()),
        "separate_train": True,
        "trained_items": 0,
        "fixed_split": False,
    }
    return summary.model_copy(update=sizes | apart | {"facts": summary.facts.adding(caveats=[caveat])})


def plan_data(config: Config, entry: DataEntry, summary: DataSummary) -> PlannedData:
    with explaining(f"datasets.{entry.name}.train"):
        given = dict(config) | {"train": _training_sizes(entry.loader.train, summary)}
    given["query"] = config.query or summary.modalities
    axes = {}
    for axis in *FIT_AXES, *TASK_AXES:
        with explaining(f"{axis}, on {entry.name}"):
            axes[axis] = list(
                dict.fromkeys(AXES[axis].value(word, summary.modalities) for word in given[axis])
            )
    exact_up_to = {"auto": EXACT_UP_TO, "exact": summary.rows, "approximate": 0}
    return PlannedData(
        name=entry.name,
        title=entry.title,
        citation=entry.loader.citation,
        summary=summary,
        centre=entry.loader.centre,
        scale=True if entry.loader.scale is None else entry.loader.scale,
        normalize=entry.loader.normalisations(),
        approximate=[size for size in axes["train"] if size > exact_up_to[config.neighbours]],
        axes=axes,
    )


def _training_sizes(given: Sequence[float] | None, summary: DataSummary) -> list[int]:
    sizes = sorted({as_count(size, summary.trainable) for size in given or [summary.trainable]})
    source = "training part" if summary.separate_train else "database"
    if given and not FEWEST_ROWS <= sizes[0] <= sizes[-1] <= summary.trainable:
        wrong = sizes[0] if sizes[0] < FEWEST_ROWS else sizes[-1]
        raise InputError(
            f"{wrong:,} training rows cannot be drawn from a {source} of {summary.trainable:,}. Set `train` "
            f"to a count from {FEWEST_ROWS} to {summary.trainable:,}, or remove it to train on all."
        )
    return sizes


def pairs_at(summary: DataSummary, at: Coordinates) -> int:
    """The training examples that keep every view. For a subset of partial data, the expected number."""
    complete = round(summary.complete * at["train"] / summary.trainable)
    return int(complete - round(at["pdr"] * complete))


def setting_of(loader: Loader, data: PlannedData, at: Coordinates, seed: int) -> Setting:
    """Ways of asking for the same split give the same setting, and so share their fits."""
    return Setting(
        queries=float(loader.query_size),
        seed=seed,
        pdr=at["pdr"],
        train=None
        if at["train"] == data.summary.trainable and not (loader.unseen and loader.train)
        else at["train"],
        unseen=loader.unseen,
        missing=at["missing"] if at["pdr"] else EVEN,
        centre=data.centre,
        scale=data.scale,
        exact_neighbours=at["train"] not in data.approximate,
    )
