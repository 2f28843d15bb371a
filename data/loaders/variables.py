"""How a config names arrays in users' files, and the names that need not be given."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.modalities import MOST_MODALITIES

_ENDINGS = {"train": "_tr", "database": "_db", "query": "_te"}
_PACK = "XAll", "YAll", "LAll"


class Variable(Options):
    variable: str | None = None
    """A file of one array needs none."""
    path: str | None = None

    @property
    def short_name(self) -> str:
        return self.variable or Path(self.path or "").stem


def _as_variable(given: Any) -> Any:
    return {"variable": given} if isinstance(given, str) else given


Array = Annotated[Variable, BeforeValidator(_as_variable)]
Views = Annotated[list[Array], Field(min_length=2, max_length=MOST_MODALITIES)]


class Part(Options):
    """The arrays that describe some examples."""

    views: Views
    labels: Array
    observed: Array | None = None

    def arrays(self) -> list[Variable]:
        return [*self.views, self.labels, *([self.observed] if self.observed else [])]


class Parts(Options):
    """A fixed split. The training set and the database each default to the other."""

    query: Part
    database: Part | None = None
    train: Part | None = None

    def by_role(self) -> dict[str, Part]:
        """In the order of the data set's rows."""
        return {role: part for role in _ENDINGS if (part := getattr(self, role))}


def common_parts(file: ArrayFile, stems: list[str], labels: str = "L") -> dict[str, Part]:
    """I_tr, T_tr and L_tr are the training set, *_te the queries and any *_db the database."""
    parts = {}
    for role, ending in _ENDINGS.items():
        names = [stem + ending for stem in (*stems, labels)]
        if all(map(file.has, names)):
            parts[role] = Part.model_validate({"views": names[:-1], "labels": names[-1]})
        elif role == "database" and parts and any(map(file.has, names)):
            absent = ", ".join(name for name in names if not file.has(name))
            raise InputError(f"{file.source} has a part of a database, without {absent}. Name its `parts`.")
    return parts if "query" in parts and len(parts) > 1 else {}


def guessed_parts(file: ArrayFile) -> dict[str, Part]:
    """Empty if the file has neither of the field's two usual sets of names."""
    if all(map(file.has, _PACK)):
        return {"all": Part.model_validate({"views": _PACK[:2], "labels": _PACK[2]})}
    return common_parts(file, ["I", "T"])


def stem(name: str) -> str:
    """I_tr without its ending."""
    return name[:-3] if name.lower().endswith(tuple(_ENDINGS.values())) and len(name) > 3 else name
