"""The base class of every data set's loader. It holds the shared options, the caching and the row filters.

A subclass finds its files and parses them. Users read the docstrings of loaders and of their fields, in
`hashbench list` and in the manual.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, StrictBool, field_validator, model_validator

from hashbench.core.cache import cached
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, abridged, suggest
from hashbench.core.options import Many, Name, Options, listed, matching
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset
from hashbench.data.features import check_offset
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.downloads import Download
from hashbench.data.loaders.grouping import equal_in_view, with_copies_grouped
from hashbench.data.modalities import checked_names
from hashbench.data.preprocessing import Normalisation, Scaling, normalise_rows


class Last(Options):
    """The last rows of the data set are the queries.

    Write `queries: {last: 693}` for a file whose test examples stand at its end. The split is then the same
    for every seed.
    """

    last: int = Field(ge=1)
    """This many examples at the end of the data set are the queries. Where an image has a row for each of its
    captions, the number counts images."""


class Loader(Options):
    """Every data set takes these options.

    Write the options beside `loader` in an entry of `datasets`, as in
    `datasets: {loader: mfeat, queries: 500}`.
    """

    title: ClassVar[str]
    citation: ClassVar[str] = ""
    default_queries: ClassVar[float] = 0.2
    default_modalities: ClassVar[tuple[str, ...]] = ("I", "T")
    downloads: ClassVar[tuple[Download, ...]] = ()
    how_to_name_labels: ClassVar[str] = "To use those labels, name them with `labels`."

    queries: float | Last | None = None
    """This sets which examples are the queries, which are never used for training. Give a share such as `0.2`
    or a count such as `2000`, and that many examples are drawn at random for each seed. Only an example that
    has every modality can be drawn. Under `relevance: labels`, it must also have a label. `{last: 693}` makes
    the last 693 examples the queries for every seed. By default, a data set with a fixed split uses that
    split. Each other data set has its own default, which its description gives."""
    train: Many[float] | None = None
    """Only this many examples are used for training, given as a count such as `5000` or a share such as
    `0.5`. They are drawn for each seed from the examples that are not queries, or from the training part of a
    fixed split. A list such as `[500, 1000]` repeats the experiment at each size. By default all of those
    examples are used."""
    unseen: float | None = None
    """This many classes are kept out of training, given as a count such as `3` or a share such as `0.25`; by
    default none is. The classes are drawn for each seed, their examples make up the queries and the database,
    and the other examples are used for training. This shows whether a supervised method has learned more than
    its training classes (Sablayrolles et al., ICASSP 2017). The numbers of training examples, queries and
    database items then vary with the seed, and the report states the numbers for seed 0."""
    modalities: list[Name] | None = None
    """This gives each modality a name for configs and tables, as in `[image, text]`. A name cannot be a
    number, contain `+`, or be `even`, `unified`, `cross` or `heldout`. Each data set's description gives its
    default names. If you use your own feature files, the modalities are by default named after the files, or
    after the variables in them."""
    normalize: Many[Normalisation] = Field(["none"])
    """This rescales each example's features before any other step. `l1` makes their absolute values sum to 1,
    `l2` gives them a Euclidean length of 1, `sqrt` takes the square roots after `l1`, and `none` leaves them
    as they are. Give one value for all modalities, or one for each, as in `[sqrt, none]`."""
    centre: bool = True
    """With `true`, the mean of the training examples is subtracted from each modality's features. With
    `false`, nothing is subtracted."""
    scale: Scaling | None = None
    """With `true`, each modality is divided by one number, so that the mean squared length of its training
    rows is 1, and with `false` it is left as it is. `columns` first gives every column the same variance,
    which suits columns in different units. The default acts as `true`, but first checks whether a few columns
    dominate a modality. If they do, the data is refused until you choose a value yourself. Up to ten columns
    count as dominant if they hold 90% of the variance together, and each has at least four times the standard
    deviation of any remaining column."""
    drop_unlabelled: bool = False
    """With `true`, the examples that have no label are removed from the data set. With `false`, they are used
    for training and stay in the database."""
    groups: StrictBool | Name = True
    """This says which examples must stay on the same side of every split, so that no query has a copy in the
    training set. With `true`, hashbench finds the copies itself, such as an image whose row is repeated for
    each of its captions. The name of a modality keeps together all the examples that are equal in that
    modality, and `false` splits the examples one by one. In a manifest you can also name a column, such as
    `patient`, and the examples with the same value there stay together."""
    relevance: Literal["labels", "pairs"] | None = None
    """This says what a query must find. With `labels`, an item is relevant if it shares a label with the
    query. With `pairs`, only the query's own partner is relevant, as when a caption must find its own image.
    The default is the config's own `relevance` or, if that is not set, `labels` for a data set that has
    labels and `pairs` for one that has none."""
    space: Literal["shared"] | None = None
    """Write `shared` if all the modalities lie in one feature space, as the image and text vectors of CLIP
    do. The method `unhashed` then compares the features as they are. By default a shared space is taken for
    granted only if one encoder made both modalities.

    The method Shared-ITQ needs a shared space, so hashbench checks the data for that method unless you write
    `shared`. If hashbench made the features with two different encoders, the data is refused. If the features
    were made elsewhere, hashbench looks at their values. In a shared space, the first column of one modality
    should be correlated with the first column of the other, and so on for the other columns. The data is
    refused if these correlations are too weak overall."""

    @field_validator("queries", mode="before")
    @classmethod
    def _share_count_or_last(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return Last.model_validate(given)
        if given is None or isinstance(given, Last) or _is_share_or_count(given):
            return given
        raise ValueError(f"{given!r} is not a share between 0 and 1, a whole count, or {{last: N}}.")

    @field_validator("groups", mode="before")
    @classmethod
    def _yes_or_no(cls, given: Any) -> Any:
        """Read `yes`, `off` and the like as true or false, as other keys do, and not as names."""
        words = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
        return words.get(given.strip().lower(), given) if isinstance(given, str) else given

    @field_validator("train", "unseen", mode="before")
    @classmethod
    def _shares_or_counts(cls, given: Any) -> Any:
        if given is None:
            return None
        for size in listed(given):
            if not _is_share_or_count(size):
                raise ValueError(f"{size!r} is not a share between 0 and 1 or a whole count, such as 5000.")
        return given

    @model_validator(mode="after")
    def _one_for_each_view(self) -> "Loader":
        views = len(self.view_names())
        if self.modalities is not None:
            checked_names(self.modalities, views)
        if len(self.normalize) not in (1, views):
            raise ValueError(
                f"`normalize` has {len(self.normalize)} values for {views} modalities. Give one value for "
                "all the modalities, or one for each."
            )
        return self

    @abstractmethod
    def sources(self) -> dict[str, Source]:
        """Return the files that `parse` reads, each under a name of the loader's choice."""

    @abstractmethod
    def parse(self, sources: dict[str, Source]) -> Dataset:
        """Return the data set as its files hold it."""

    def view_names(self) -> list[str]:
        """Return the names that the views have unless the option `modalities` renames them."""
        return list(self.default_modalities)

    def modality_names(self) -> list[str]:
        return self.modalities or self.view_names()

    def normalisations(self) -> list[str]:
        """Return the value of `normalize` for each view."""
        views = len(self.view_names())
        return [*self.normalize] if len(self.normalize) == views else [self.normalize[0]] * views

    @property
    def query_size(self) -> float:
        """The share or count of queries, where they are drawn at random."""
        return self.queries if isinstance(self.queries, int | float) else self.default_queries

    def fingerprint(self) -> str:
        """Return a digest that changes whenever `load` may return something else. Nothing is parsed."""
        return digest([type(self).__name__, self.model_dump(mode="json"), self._version(self.sources())])

    def _version(self, sources: dict[str, Source]) -> object:
        """Return a value that changes when one of the files changes, or when the loader's source does."""
        stamps = [[str(source), source.stamp()] for source in sources.values()]
        return [stamps, source_digest(type(self).__module__)]

    def load(self) -> Dataset:
        """Return the data set, with all the options applied."""
        dataset = self._parsed()
        dataset = self._with_relevance(dataset)
        dataset = self.with_queries(dataset)
        dataset = self._filtered(dataset)
        dataset = self._normalised(dataset)
        if self._changes_the_protocol() or dataset.facts.synthetic:
            # The scores can then not be compared with those of the paper.
            dataset = replace(dataset, facts=replace(dataset.facts, paper=None))
        return self._with_groups(dataset)

    def _parsed(self) -> Dataset:
        """Return what `parse` returns, from the cache if the files have not changed."""
        sources = self.sources()
        first_file = str(next(iter(sources.values()), ""))
        identity = [type(self).__name__, self.parse_options(), first_file]
        arrays = cached("data", identity, self._version(sources), lambda: self.parse(sources).pack())
        return Dataset.unpack(arrays)

    def parse_options(self) -> dict[str, Any]:
        """Return the options that `parse` reads. Each set of them has its own copy in the cache."""
        ignored = set(Loader.model_fields)
        if self.reads_groups():
            ignored.discard("groups")
        return self.model_dump(mode="json", exclude=ignored)

    def _with_relevance(self, dataset: Dataset) -> Dataset:
        if dataset.has_labels:
            return replace(dataset, queries_need_labels=self.relevance != "pairs")
        if dataset.facts.unread_labels and self.relevance != "pairs":
            raise InputError(
                f"the config names no labels, but {abridged(dataset.facts.unread_labels)} may hold some. "
                f"{self.how_to_name_labels} If each query should instead find the other modality of its own "
                "example, write `relevance: pairs`."
            )
        options = {
            "relevance: labels": self.relevance == "labels",
            "unseen": self.unseen,
            "drop_unlabelled": self.drop_unlabelled,
        }
        for option, is_stated in options.items():
            if is_stated:
                raise InputError(
                    f"`{option}` needs labels, and this data set has none. Remove that option, or add labels."
                )
        return replace(dataset, queries_need_labels=False)

    def has_shared_space(self) -> bool:
        """Return whether the views are known to lie in one space, with no look at their values."""
        return self.space == "shared"

    def _normalised(self, dataset: Dataset) -> Dataset:
        kinds = self.normalisations()
        for name, offset, kind in zip(self.modality_names(), dataset.facts.offsets, kinds, strict=False):
            check_offset(name, offset, self.centre and kind == "none")
        words = replace(dataset.words, normalize=kinds[dataset.words.view]) if dataset.words else None
        return replace(dataset, views=tuple(map(normalise_rows, dataset.views, kinds)), words=words)

    def _changes_the_protocol(self) -> bool:
        """Return whether an option changes which rows are queries, are searched, are relevant or train."""
        has_other_queries = isinstance(self.queries, Last) or self.query_size != self.default_queries
        has_other_rows = self.drop_unlabelled or has_other_queries or self.train or self.unseen
        return bool(has_other_rows or self.relevance == "pairs")

    def grouping_view(self) -> int | None:
        """Return the view that the option `groups` names, or None if it names no view."""
        names = self.modality_names()
        found = matching(self.groups, names) if isinstance(self.groups, str) else None
        return names.index(found) if found else None

    def reads_groups(self) -> bool:
        """Return whether `groups` names something in the data set's files, which `parse` then reads."""
        return False

    def _with_groups(self, dataset: Dataset) -> Dataset:
        if self.groups is False or self.reads_groups():
            return dataset
        if self.groups is True:
            return with_copies_grouped(dataset, self.modality_names())
        view = self.grouping_view()
        if view is None:
            choices = suggest(str(self.groups), ["true", "false", *self.modality_names()])
            raise InputError(f"groups: this data set has no modality '{self.groups}'. {choices}")
        return dataset.grouped_by(equal_in_view(dataset, view))

    def with_queries(self, dataset: Dataset) -> Dataset:
        """Apply the option `queries`. A share or a count undoes a fixed split, and {last: N} makes one."""
        if not isinstance(self.queries, int | float | Last):
            return dataset
        if dataset.train_only.any():
            raise InputError(
                "the data set's fixed split already sets the queries, the database and the training set. "
                "Remove `queries`."
            )
        last = self.queries.last if isinstance(self.queries, Last) else 0
        # A caption with no image has a number past the listed images, and is not among the last of those.
        count = dataset.repeats.listed if dataset.repeats else len(dataset)
        if last >= count:
            unit = "items" if dataset.repeats else "rows"
            raise InputError(
                f"queries: if the last {last:,} of {count:,} {unit} are queries, nothing is left for "
                "training. Lower `last`."
            )
        is_query = np.isin(dataset.item_numbers, np.arange(count - last, count))
        if last and not is_query.any():
            raise InputError(
                f"queries: `rows` names none of the last {last:,} items, so there would be no queries. "
                "Raise `last`."
            )
        return replace(dataset, fixed_queries=is_query)

    def _filtered(self, dataset: Dataset) -> Dataset:
        """Drop the rows that cannot be used, and add a caveat about each kind of incomplete row."""
        is_query = dataset.fixed_queries
        unlabelled = ~dataset.can_be_query
        empty = ~dataset.observed.any(axis=1)
        partial = ~dataset.observed.all(axis=1) & ~empty
        dropped_as_unlabelled = ~dataset.labelled & ~empty & self.drop_unlabelled
        keep = ~empty & ~dropped_as_unlabelled
        if is_query.any() and not (is_query & keep & ~unlabelled).any():
            raise InputError(
                "none of the fixed queries has both a label and features. To draw the queries at random, "
                "set `queries` to a share, such as 0.2."
            )

        no_view = "neither modality" if len(dataset.views) == 2 else "no modality"
        kept_unlabelled = unlabelled & keep & ~is_query
        one_partial_query = "is hashed from its remaining modalities"
        partial_queries = "are hashed from their remaining modalities"
        if not dataset.queries_need_labels:
            one_partial_query = "is left out of the tasks that need that modality"
            partial_queries = "are left out of the tasks that need that modality"
        # Each case has its rows, the words for one row, and the words for several.
        cases = [
            (empty, f"example with {no_view} was dropped", f"examples with {no_view} were dropped"),
            (
                dropped_as_unlabelled,
                "example with no label was dropped",
                "examples with no label were dropped",
            ),
            (
                is_query & keep & unlabelled,
                "query with no label was left out",
                "queries with no label were left out",
            ),
            (
                is_query & partial & ~unlabelled,
                f"query lacks a modality in the original data and {one_partial_query}",
                f"queries lack a modality in the original data and {partial_queries}",
            ),
            (
                ~is_query & partial & keep,
                "example lacks a modality in the original data and is not counted in the partial data ratio",
                "examples lack a modality in the original data and are not counted in the partial data ratio",
            ),
            (
                kept_unlabelled,
                "example has no label and is never a query",
                "examples have no label and are never queries",
            ),
        ]
        caveats = []
        for rows, singular, plural in cases:
            count = int(rows.sum())
            if count:
                caveats.append(f"{count:,} {singular if count == 1 else plural}")
        notes = []
        if kept_unlabelled.any():
            notes.append("`drop_unlabelled: true` removes the examples with no label.")
        dataset = replace(dataset, facts=dataset.facts.adding(caveats=caveats, notes=notes))
        return dataset if keep.all() else dataset.take(keep)


def _is_share_or_count(size: object) -> bool:
    return (isinstance(size, float) and 0 < size < 1) or (isinstance(size, int) and size >= 1)
