"""What is searched with what: the pairs of a database and a query, and the codes that each pair needs."""

from typing import Literal, NamedTuple

from hashbench.data.modalities import views_numbered

CONVENTIONS = ("unified", "cross", "heldout")


class Cell(NamedTuple):
    """`query` is modalities as in 1 or 1+2. `database` is the same, or one of the conventions."""

    database: str
    query: str


class Part(NamedTuple):
    """A set of codes: of the queries or of the database, hashed from `views`.

    The `learned` ones are the database under the `unified` convention. They have `views` only where a
    method learns one code for each modality, and are then the codes that queries from that view search.
    """

    side: Literal["query", "database", "learned"]
    views: tuple[int, ...]

    @property
    def name(self) -> str:
        """In a file of codes."""
        numbers = "_".join(str(view + 1) for view in self.views)
        if self.side != "learned":
            return f"{self.side}_codes_{numbers}"
        return f"database_codes_for_{numbers}" if self.views else "database_codes"


def parts_of(cell: Cell, modalities: int, separate: bool) -> tuple[Part, Part] | None:
    """The queries' codes and the codes that they search. None if the cell has no meaning."""
    used = views_numbered(cell.query)
    unused = tuple(view for view in range(modalities) if view not in used)
    queries = Part("query", used)
    if cell.database == "unified" and not separate:
        return queries, Part("learned", ())
    if cell.database == "unified":
        return (queries, Part("learned", used)) if len(used) == 1 else None
    if cell.database == "cross":
        return (queries, Part("database", unused)) if unused else None
    if cell.database == "heldout":
        return queries, Part("query", unused or used)
    return queries, Part("database", views_numbered(cell.database))
