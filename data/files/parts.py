"""The parts of a fixed split: as a config states them, and as the names in a file show them."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.variables import Variable
from hashbench.data.modalities import MAX_MODALITIES

_ROLES = {
    "train": ("training|train", "tr"),
    "database": ("database|retrieval|gallery", "db|re|r"),
    "query": ("query|queries|test", "te|qu|q"),
}
"""Words that mark a variable as one part: anywhere in its name, and only where they stand apart."""
PACK = "XAll", "YAll", "LAll"


def _as_variable(given: Any) -> Any:
    return {"variable": given} if isinstance(given, str) else given


Named = Annotated[Variable, BeforeValidator(_as_variable)]
Views = Annotated[list[Named], Field(min_length=2, max_length=MAX_MODALITIES)]


class Part(Options):
    """The arrays that describe some examples."""

    views: Views
    labels: Named
    observed: Named | None = None
    groups: Named | None = None

    def arrays(self) -> list[Variable]:
        """The views, the labels, and then `observed` and `groups` where they are given."""
        return [*self.views, self.labels, *filter(None, [self.observed, self.groups])]


class Parts(Options):
    """A fixed split. The training set and the database each default to the other."""

    query: Part
    database: Part | None = None
    train: Part | None = None

    def by_role(self) -> dict[str, Part]:
        """In the order of the data set's rows."""
        return {role: part for role in _ROLES if (part := getattr(self, role))}


def role_of(name: str) -> tuple[str, str]:
    """The part that a name such as I_tr, XTest or q_img stands for, and the name without that word."""
    for role, (anywhere, apart) in _ROLES.items():
        rest = re.sub(rf"(?i){anywhere}|(?<![^_.])({apart})(?![^_.])", "", name, count=1)
        if rest != name and rest.strip("_."):
            return role, rest.strip("_.")
    return "", name


def fixed_parts(file: ArrayFile, views: Sequence[Variable], labels: Variable) -> dict[str, Part]:
    """The parts in which the file has all of these, given as I_tr or as I. Empty if they make no split."""
    wanted, parts, broken = [*views, labels], {}, ""
    stems = [role_of(item.short_name.lower())[1] for item in wanted]
    for role in _ROLES:
        names = [[name for name in file.entries if role_of(name.lower()) == (role, stem)] for stem in stems]
        if any(len(some) > 1 for some in names) or (role == "database" and any(names) and not all(names)):
            found = ", ".join(name for some in names for name in some)
            broken = f"{found}, which do not make one whole {role} part"
        elif all(names):
            arrays = [
                item.model_copy(update={"variable": name})
                for item, (name,) in zip(wanted, names, strict=True)
            ]
            parts[role] = Part(views=arrays[:-1], labels=arrays[-1])
    if parts and broken:
        raise InputError(f"{file.source} has {broken}. Name its `parts`.")
    return parts if "query" in parts and len(parts) > 1 else {}


def variable_of_part(file: ArrayFile, wanted: Variable, role: str) -> Variable:
    """One part's own form of a variable that is given as G or as G_tr: G_te for the queries, say."""
    stem = role_of(wanted.short_name.lower())[1]
    names = [name for name in file.entries if role_of(name.lower()) == (role, stem)]
    if len(names) != 1:
        raise InputError(
            f"{file.source} has a fixed split, and no single variable that holds {wanted.short_name} for "
            f"its {role} part. Name its `parts`, each with `groups` of its own."
        )
    return wanted.model_copy(update={"variable": names[0]})


def usual_parts(file: ArrayFile) -> dict[str, Part]:
    """Empty if the file has neither of the field's two usual sets of names."""
    if all(map(file.has, PACK)):
        return {"all": Part.model_validate({"views": PACK[:2], "labels": PACK[2]})}
    first, second, labels = (Variable(variable=name) for name in "ITL")
    return fixed_parts(file, [first, second], labels)
