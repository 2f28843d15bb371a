"""What is searched with what, and the codes that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hashbench.core.errors import InputError, suggest
from hashbench.data.missingness import NOTHING_HIDDEN, Missingness
from hashbench.data.modalities import Modalities

_CONVENTIONS = ("heldout", "cross", "unified")
NO_MODALITIES = Modalities()


@dataclass(frozen=True, order=True)
class Database:
    """One of the conventions or, with none, every item that is no query, hashed from these modalities."""

    convention: str = ""
    modalities: Modalities = NO_MODALITIES

    @classmethod
    def named(cls, given: object, names: Sequence[str]) -> "Database":
        if (text := str(given).lower()) in _CONVENTIONS:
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


HELDOUT, CROSS, UNIFIED = map(Database, _CONVENTIONS)


@dataclass(frozen=True, order=True)
class Items:
    """The queries or the database, each hashed from what `hiding` leaves it of `views`.

    The `learned` ones are the database under the `unified` convention. They have `views` only where a
    method learns one code for each modality, and are then the codes that queries from that view search.
    """

    side: Literal["query", "database", "learned"]
    views: tuple[int, ...]
    hiding: Missingness = NOTHING_HIDDEN

    @property
    def name(self) -> str:
        """Of their codes in a file."""
        words = [f"{self.side}_codes", *(str(view + 1) for view in self.views)]
        if self.side == "learned":
            words[0] = "database_codes_for" if self.views else "database_codes"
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

    def with_hiding(self, queries: Missingness, database: Missingness, all_trained: bool) -> "Task":
        """Hiding that cannot touch the task is left out. `all_trained` is whether the whole database did."""
        losses = [lost for lost, _ in database.losses.shares]
        elsewhere = losses and not any(set(lost.views) & set(self.target.views) for lost in losses)
        untouched = all_trained if self.database == UNIFIED else self.database == HELDOUT or elsewhere
        database = NOTHING_HIDDEN if untouched else database
        return replace(self, query_hiding=queries.among(self.query.views), database_hiding=database)

    @property
    def target(self) -> Modalities:
        """The modalities that are searched. Under `cross`, a query of them all leaves none."""
        unused = self.query.others(self.count)
        if self.database == CROSS or (unused.views and self.database.convention):
            return unused
        return self.query if self.database.convention else self.database.modalities

    @property
    def among_queries(self) -> bool:
        """Whether each query searches the other queries, hashed from the same modalities."""
        return self.database == HELDOUT and self.target == self.query

    def direction(self, names: Sequence[str] = ()) -> str:
        return (
            f"{self.query.spelled(names)}→{'all' if self.database == UNIFIED else self.target.spelled(names)}"
        )

    def items(self, separate: bool = False) -> tuple[Items, ...]:
        """The queries and what they search. Neither, if the task has no meaning for such a method."""
        queries = Items("query", self.query.views, self.query_hiding)
        if self.database == UNIFIED:
            learned = Items("learned", self.query.views if separate else (), self.database_hiding)
            return () if len(learned.views) > 1 else (queries, learned)
        side: Literal["query", "database"] = "query" if self.database == HELDOUT else "database"
        return (queries, Items(side, self.target.views, self.database_hiding)) if self.target.views else ()


def needed_items(tasks: Sequence[Task], separate: bool) -> list[Items]:
    return sorted({items for task in tasks for items in task.items(separate)})
