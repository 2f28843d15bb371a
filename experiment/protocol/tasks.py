"""What is searched with what, and the codes that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hashbench.core.errors import InputError, suggest
from hashbench.data.missingness import NOTHING_HIDDEN, Missingness
from hashbench.data.modalities import Modalities

_CONVENTIONS = ("heldout", "cross", "unified")
NO_MODALITIES = Modalities()
RelevanceKind = Literal["labels", "pairs"]


@dataclass(frozen=True, order=True)
class Database:
    """What the queries search.

    This is one of the conventions `heldout`, `cross` and `unified`. With no convention, it is every item that
    is no query, hashed from the `modalities`.
    """

    convention: str = ""
    modalities: Modalities = NO_MODALITIES

    @classmethod
    def named(cls, given: object, names: Sequence[str]) -> "Database":
        text = str(given).lower()
        if text in _CONVENTIONS:
            return cls(text)
        try:
            return cls("", Modalities.named(text, names))
        except InputError:
            if "+" in text:
                raise
            raise InputError(
                f"'{text}' is not 'unified', 'cross' or 'heldout', nor a modality. "
                f"{suggest(text, [*_CONVENTIONS, *names])}"
            ) from None

    def spelled(self, names: Sequence[str] = ()) -> str:
        return self.convention or self.modalities.spelled(names)


HELDOUT = Database("heldout")
CROSS = Database("cross")
UNIFIED = Database("unified")


@dataclass(frozen=True, order=True)
class Items:
    """The queries or the database. Each item is hashed from the `views` that `hiding` does not remove.

    The `learned` ones are the database under the `unified` convention. They have `views` only where a
    method learns one code for each modality, and are then the codes that queries from that view search.
    """

    side: Literal["query", "database", "learned"]
    views: tuple[int, ...]
    hiding: Missingness = NOTHING_HIDDEN

    @property
    def name(self) -> str:
        """The name of their codes in a file, such as query_codes_1."""
        if self.side != "learned":
            words = [f"{self.side}_codes"]
        elif self.views:
            words = ["database_codes_for"]
        else:
            words = ["database_codes"]
        words += [str(view + 1) for view in self.views]
        if self.hiding.share:
            words += [f"pdr{self.hiding.share:.9g}", self.hiding.losses.spelled()]
        return "_".join(words)


@dataclass(frozen=True, order=True)
class Task:
    """Queries against a database, in a data set of `count` modalities."""

    query: Modalities
    database: Database
    count: int
    query_hiding: Missingness = NOTHING_HIDDEN
    database_hiding: Missingness = NOTHING_HIDDEN
    relevance: RelevanceKind = "labels"
    """What a query must find: the items that share one of its labels, or its own partner."""

    def with_hiding(self, queries: Missingness, database: Missingness, all_trained: bool) -> "Task":
        """Return the task with views hidden from its queries and its database, where that can touch them.

        `all_trained` says whether every item of the database trained.
        """
        if not self._can_lose_views(database, all_trained):
            database = NOTHING_HIDDEN
        return replace(self, query_hiding=queries.among(self.query.views), database_hiding=database)

    def _can_lose_views(self, hiding: Missingness, all_trained: bool) -> bool:
        """Return whether this hiding takes any view from the database."""
        if self.database == HELDOUT:
            return False
        if self.database == UNIFIED:
            return not all_trained  # A learned code stays as it is.
        lost_views = {view for lost, _ in hiding.losses.shares for view in lost.views}
        any_view_may_be_lost = not hiding.losses.shares
        return any_view_may_be_lost or bool(lost_views & set(self.target.views))

    @property
    def target(self) -> Modalities:
        """The modalities that are searched. Under `cross`, a query of them all leaves none."""
        if not self.database.convention:
            return self.database.modalities
        unused = self.query.others(self.count)
        if unused.views or self.database == CROSS:
            return unused
        return self.query

    @property
    def among_queries(self) -> bool:
        """Whether each query searches the other queries, hashed from the same modalities."""
        return self.database == HELDOUT and self.target == self.query

    def direction(self, names: Sequence[str] = ()) -> str:
        """Return text such as I→T."""
        target = "all" if self.database == UNIFIED else self.target.spelled(names)
        return f"{self.query.spelled(names)}→{target}"

    def items(self, separate: bool = False) -> tuple[Items, ...]:
        """Return the queries and the items that they search, or nothing if the task has no meaning.

        `separate` says whether the method learns one code for each modality. A joint query then has no
        learned codes to search.
        """
        queries = Items("query", self.query.views, self.query_hiding)
        if self.database == UNIFIED:
            if not separate:
                return queries, Items("learned", (), self.database_hiding)
            if len(self.query.views) > 1:
                return ()
            return queries, Items("learned", self.query.views, self.database_hiding)
        if not self.target.views:
            return ()
        side: Literal["query", "database"] = "query" if self.database == HELDOUT else "database"
        return queries, Items(side, self.target.views, self.database_hiding)


def needed_items(tasks: Sequence[Task], separate: bool) -> list[Items]:
    """Return all that must be hashed for these tasks."""
    return sorted({items for task in tasks for items in task.items(separate)})
