"""What loading a data set shows: its sizes, its groups and its copies. The plan keeps these facts."""

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.copies import copies_in_all_views, is_mostly_repeated, row_hashes
from hashbench.data.dataset import Dataset
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.loader import Loader
from hashbench.data.missingness import NOTHING_HIDDEN
from hashbench.data.spaces import why_spaces_differ
from hashbench.data.split import Split, as_count, draw_split, query_candidates, query_count
from hashbench.data.units import check_units
from hashbench.data.view import Matrix
from hashbench.experiment.protocol.tasks import RelevanceKind
from hashbench.experiment.storage.plans import PlannedData
from hashbench.hashing.fitting import MIN_ROWS


def describe(loader: Loader, dataset: Dataset, fingerprint: str) -> PlannedData:
    """Check a data set, and return its facts. Sizes that depend on what a seed draws are those of seed 0."""
    _check_query_count(dataset, query_count(dataset, loader.query_size))
    if loader.scale is None:
        for t, name in enumerate(loader.modality_names()):
            check_units(name, dataset.views[t], dataset.observed[:, t], dataset.facts.column_labels(t))
    split = draw_split(dataset, loader.query_size, 0, NOTHING_HIDDEN, unseen=loader.unseen)
    _check_sizes(loader, dataset, split)

    items = dataset.one_for_each_item(np.arange(len(dataset)))
    groups = dataset.group_numbers[items]
    is_grouped = group_sizes(groups) > 1
    relevance: RelevanceKind = "labels" if dataset.queries_need_labels else "pairs"
    facts = dataset.facts.adding(
        caveats=_unseen_caveats(loader, dataset),
        warnings=_unstated_repeats(loader, dataset) if relevance == "pairs" else [],
    )
    trainable_items = _trainable_items(loader, dataset, split)
    return PlannedData(
        fingerprint=fingerprint,
        digest=dataset.digest,
        modalities=loader.modality_names(),
        features=[view.shape[1] for view in dataset.views],
        used_features=[_used_features(view) for view in dataset.views],
        labels=dataset.labels.shape[1],
        rows=len(dataset),
        items=len(items) if len(items) < len(dataset) else None,
        queries=dataset.count_items(split.queries),
        database=dataset.count_items(split.database),
        trainable=dataset.count_items(split.train),
        complete=dataset.count_items(split.train[split.observed.all(axis=1)]),
        fixed_split=dataset.has_fixed_split and not loader.unseen,
        separate_train=bool(dataset.train_only.any() or loader.unseen),
        trainable_items=(trainable_items, trainable_items),
        numbers=sum(2 * view.nnz if issparse(view) else view.size for view in dataset.views),
        whole=bool(dataset.observed.all()),
        facts=facts,
        groups_digest=dataset.groups_digest,
        words_digest=dataset.words_digest,
        items_digest=dataset.items_digest,
        repeated_views=list(dataset.repeated_views),
        relevance=relevance,
        groups=len(np.unique(groups[is_grouped])),
        grouped_rows=np.count_nonzero(is_grouped),
        copied_queries=_copied_queries(loader, dataset, split),
        why_spaces_differ="" if loader.space == "shared" else why_spaces_differ(dataset),
    )


def _check_sizes(loader: Loader, dataset: Dataset, split: Split) -> None:
    """Whole groups, or unseen classes, can leave fewer rows than the count of queries suggests."""
    training_rows_are_drawn = loader.unseen or not dataset.train_only.any()
    trainable = dataset.count_items(split.train)
    if not len(split.database) or (training_rows_are_drawn and trainable < MIN_ROWS):
        raise InputError(
            f"{trainable} examples are left to train on, and {len(split.database)} to search. Change "
            f"`{'unseen' if loader.unseen else 'groups'}` or `queries`."
        )


def _used_features(view: Matrix) -> int:
    if issparse(view):
        return int(np.count_nonzero(np.bincount(view.indices)))
    return int(view.shape[1])


def _trainable_items(loader: Loader, dataset: Dataset, split: Split) -> int:
    """Count the database items that are, or that equal, a row which can train."""
    if loader.unseen:
        return 0
    if not dataset.train_only.any():
        return dataset.count_items(split.database)
    hashes = row_hashes(dataset.views)
    return dataset.count_items(split.database[np.isin(hashes[split.database], hashes[split.train])])


def _check_query_count(dataset: Dataset, queries: int) -> None:
    examples = dataset.count_items(np.arange(len(dataset)))
    candidates = dataset.count_items(query_candidates(dataset))
    left = dataset.count_items(np.flatnonzero(~dataset.fixed_queries & ~dataset.train_only))
    if not dataset.has_fixed_split:
        left -= queries
    needed = 1 if dataset.train_only.any() else MIN_ROWS
    with_a_label = ", with a label," if dataset.queries_need_labels else ""
    if not 1 <= queries <= candidates or left < needed:
        raise InputError(
            f"cannot set {queries:,} queries aside. The data set has {examples:,} examples, of which "
            f"{candidates:,} can be queries. An experiment needs at least 1 query{with_a_label} and "
            f"{MIN_ROWS} examples to train on. Set the data set's `queries` option, as in `queries: 0.2`. To "
            "use rows that lack a view as queries, choose them by position, as in `queries: {last: 200}`."
        )


def _unseen_caveats(loader: Loader, dataset: Dataset) -> list[str]:
    if not loader.unseen:
        return []
    classes = int(dataset.labels.any(axis=0).sum())
    return [
        f"{as_count(loader.unseen, classes)} of {classes} classes are never used for training, and these "
        "sizes are for seed 0"
    ]


def _unstated_repeats(loader: Loader, dataset: Dataset) -> list[str]:
    """Under `pairs`, an image that stands once for each caption ties with its own copies."""
    warnings = []
    items = dataset.one_for_each_item(np.arange(len(dataset)))
    for name, copies in zip(loader.modality_names(), dataset.copies, strict=True):
        if is_mostly_repeated(copies[items]):
            warnings.append(
                f"most rows of {name} have a copy. A query that finds a copy of its partner gets no credit, "
                "so the scores will be lower than in papers on image-text matching. To count the copies as "
                "one item, store each item once, and give that view the option `rows`, which says which "
                "stored row each example uses."
            )
    return warnings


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
                "split would reward a method for memorising its training data. Draw the queries at random, "
                "as with `queries: 0.2`, or write `groups: false` to use the split as it is."
            )
    return dataset.count_items(split.queries[has_copy])
