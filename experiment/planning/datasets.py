"""A data set's part of the plan: its summary, and the values that the config gives each axis on it."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.copies import copies_in_all_views, row_hashes
from hashbench.data.dataset import Dataset
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.loader import Loader
from hashbench.data.missingness import EVEN, NOTHING_HIDDEN
from hashbench.data.neighbours.index import MAX_EXACT_ROWS
from hashbench.data.spaces import why_spaces_differ
from hashbench.data.split import Split, as_count, draw_split, query_candidates, query_count
from hashbench.data.units import check_units
from hashbench.experiment.axes import AXES, FIT_AXES, TASK_AXES, Coordinates
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import DataEntry
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.plans import DataSummary, PlannedData
from hashbench.hashing.fitting import MIN_ROWS


def summarise(loader: Loader, dataset: Dataset, fingerprint: str) -> DataSummary:
    """Where a split's sizes depend on the groups or the classes that a seed draws, these are seed 0's."""
    asked = query_count(dataset, loader.query_size)
    _check_query_count(dataset, asked)
    if loader.scale is None:
        for t, name in enumerate(loader.modality_names()):
            check_units(name, dataset.views[t], dataset.observed[:, t])
    split = draw_split(dataset, loader.query_size, 0, NOTHING_HIDDEN, unseen=loader.unseen)
    has_training_part = bool(dataset.train_only.any())
    if not len(split.database) or (len(split.train) < MIN_ROWS and (loader.unseen or not has_training_part)):
        raise InputError(
            f"{len(split.train)} rows are left to train on, and {len(split.database)} to search. Change "
            f"`{'unseen' if loader.unseen else 'groups'}` or `queries`."
        )

    sizes = group_sizes(dataset.group_numbers)
    trained_items = 0
    if has_training_part and not loader.unseen:
        hashes = row_hashes(dataset.views)
        trained_items = int(np.isin(hashes[split.database], hashes[split.train]).sum())
    return DataSummary(
        fingerprint=fingerprint,
        digest=dataset.digest,
        modalities=loader.modality_names(),
        features=[view.shape[1] for view in dataset.views],
        used_features=[
            np.count_nonzero(np.bincount(X.indices)) if issparse(X) else X.shape[1] for X in dataset.views
        ],
        labels=dataset.labels.shape[1],
        rows=len(dataset),
        queries=len(split.queries),
        database=len(split.database),
        trainable=len(split.train),
        complete=int(split.observed.all(axis=1).sum()),
        fixed_split=dataset.has_fixed_split and not loader.unseen,
        separate_train=has_training_part or bool(loader.unseen),
        trained_items=trained_items,
        numbers=sum(2 * view.nnz if issparse(view) else view.size for view in dataset.views),
        whole=bool(dataset.observed.all()),
        facts=dataset.facts.adding(caveats=_unseen_caveats(loader, dataset)),
        groups_digest=dataset.groups_digest,
        groups=len(np.unique(dataset.group_numbers[sizes > 1])),
        grouped_rows=np.count_nonzero(sizes > 1),
        copied_queries=_copied_queries(loader, dataset, split),
        why_spaces_differ="" if loader.space == "shared" else why_spaces_differ(dataset),
    )


def _check_query_count(dataset: Dataset, queries: int) -> None:
    candidates = len(query_candidates(dataset))
    left = np.count_nonzero(~dataset.fixed_queries & ~dataset.train_only)
    if not dataset.has_fixed_split:
        left -= queries
    needed = 1 if dataset.train_only.any() else MIN_ROWS
    if not 1 <= queries <= candidates or left < needed:
        raise InputError(
            f"{queries:,} queries do not suit {len(dataset):,} examples, of which {candidates:,} can be one: "
            f"it takes at least 1 query, with a label, and {MIN_ROWS} examples to train on. Set the "
            "data set's `queries` option, as in `queries: 0.2` or, for rows that lack views, {last: 200}."
        )


def _unseen_caveats(loader: Loader, dataset: Dataset) -> list[str]:
    if not loader.unseen:
        return []
    classes = int(dataset.labels.any(axis=0).sum())
    return [
        f"{as_count(loader.unseen, classes)} of {classes} classes never train, and sizes are those of seed 0"
    ]


def _copied_queries(loader: Loader, dataset: Dataset, split: Split) -> int:
    """How many queries have a copy in training. A fixed split in which most have one is refused."""
    ways = {
        "equal a training row in every view": copies_in_all_views(
            dataset.views, dataset.observed, dataset.labels
        )
    }
    for name, copies in zip(loader.modality_names(), dataset.copies, strict=True):
        ways[f"equal a training row in {name}"] = copies
    if loader.groups is not True or loader.reads_groups():
        ways["share their group with a training row"] = dataset.group_numbers

    has_copy = np.zeros(len(split.queries), bool)
    for what, numbers in ways.items():
        is_copied = np.isin(numbers[split.queries], numbers[split.train])
        has_copy |= is_copied
        if dataset.has_fixed_split and loader.groups is not False and is_copied.mean() > 0.5:
            raise InputError(
                f"{is_copied.sum():,} of the {len(split.queries):,} queries {what}, so scores on this fixed "
                "split would measure memory. Draw the queries at random, as with `queries: 0.2`, or write "
                "`groups: false` to use the split as it is."
            )
    return int(has_copy.sum())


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
    exact_up_to = {"auto": MAX_EXACT_ROWS, "exact": summary.rows, "approximate": 0}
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
    if given and not MIN_ROWS <= sizes[0] <= sizes[-1] <= summary.trainable:
        wrong = sizes[0] if sizes[0] < MIN_ROWS else sizes[-1]
        raise InputError(
            f"{wrong:,} training rows cannot be drawn from a {source} of {summary.trainable:,}. Set `train` "
            f"to a count from {MIN_ROWS} to {summary.trainable:,}, or remove it to train on all."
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
