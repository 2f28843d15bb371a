"""The parts of a fixed split. A config may state them, or the names of a file's variables may show them."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from hashbench.core.errors import InputError
from hashbench.core.options import Options, listed
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.variables import Variable
from hashbench.data.modalities import MAX_MODALITIES


class _RoleWords(NamedTuple):
    """Regular expressions for the words that mark a variable as belonging to one part."""

    anywhere: str
    """These words count anywhere in the name, as in XTest."""
    apart: str
    """These abbreviations count only if _ or . sets them apart, as in I_te."""


_ROLES = {
    "train": _RoleWords(anywhere="training|train", apart="tr"),
    "database": _RoleWords(anywhere="database|retrieval|gallery", apart="db|re|r"),
    "query": _RoleWords(anywhere="query|queries|test", apart="te|qu|q"),
}


def _as_variable(given: Any) -> Any:
    return {"variable": given} if isinstance(given, str) else given


def _has_two_or_more(given: Any) -> Any:
    if len(listed(given)) < 2:
        raise ValueError("hashbench needs two or more views, as in `views: [images.npy, texts.npy]`.")
    if len(listed(given)) > MAX_MODALITIES:
        raise ValueError(f"hashbench takes at most {MAX_MODALITIES} views. Remove some.")
    return given


Named = Annotated[Variable, BeforeValidator(_as_variable)]
Views = Annotated[list[Named], BeforeValidator(_has_two_or_more)]


class Part(Options):
    """Each part of a fixed split names its own arrays.

    Write them under `query`, `database` or `train`, as in `query: {views: [qx, qy], labels: ql}`.
    """

    views: Views
    """This lists the part's features, with one array for each modality. Every part must list the modalities
    in the same order."""
    labels: Named | None = None
    """This names the part's labels. Give labels for every part, or for none."""
    observed: Named | None = None
    """This names a 0/1 matrix with a row for each of the part's examples and a column for each modality, in
    which 0 marks a missing modality. By default only the features show what is missing."""
    groups: Named | None = None
    """This names an array with the group of each of the part's examples, such as a patient's number. Give
    groups for every part, or for none. By default the data set's own option `groups` applies."""

    def arrays(self) -> dict[str | int, Variable]:
        """Return each view under its number, and the other arrays that are given under their keys."""
        others = {"labels": self.labels, "observed": self.observed, "groups": self.groups}
        arrays: dict[str | int, Variable] = dict(enumerate(self.views))
        for key, variable in others.items():
            if variable:
                arrays[key] = variable
        return arrays


class Parts(Options):
    """A fixed split may be stored as separate arrays for each part.

    Write the parts under `parts`. You need `query`, and at least one of `database` and `train`.
    """

    query: Part
    """These arrays hold the queries, as in `{views: [qx, qy], labels: ql}`."""
    database: Part | None = None
    """These arrays hold the database, which the queries search under every `database` setting but `heldout`.
    By default the training set is also the database."""
    train: Part | None = None
    """These arrays hold the examples that are used for training. By default the database is also the training
    set."""

    def by_role(self) -> dict[str, Part]:
        """Return the parts that are given, in the order in which their rows stand in the data set."""
        parts = {"train": self.train, "database": self.database, "query": self.query}
        return {role: part for role, part in parts.items() if part}


def role_of(name: str) -> str:
    """Return the part that a name such as I_tr, XTest or q_img belongs to, or an empty string."""
    role, _ = _split_name(name)
    return role


def stem_of(name: str) -> str:
    """Return a name without the word for its part. For example, I_tr gives I, and XTest gives X."""
    _, stem = _split_name(name)
    return stem


def _split_name(name: str) -> tuple[str, str]:
    for role, words in _ROLES.items():
        rest = re.sub(rf"(?i){words.anywhere}|(?<![^_.])({words.apart})(?![^_.])", "", name, count=1)
        stem = rest.strip("_.")
        if rest != name and stem:
            return role, stem
    return "", name


def _names_in_part(file: ArrayFile, wanted: Variable, role: str) -> list[str]:
    """Return the file's variables that have the stem of `wanted` and belong to this part."""
    stem = stem_of(wanted.short_name.lower())
    return [name for name in file.entries if _split_name(name.lower()) == (role, stem)]


def fixed_parts(file: ArrayFile, views: Sequence[Variable], labels: Variable | None) -> dict[str, Part]:
    """Return the parts for which the file has all these variables, which may be given as I_tr or as I.

    The result is empty unless the file has queries and at least one other part.
    """
    wanted = [*views, labels] if labels else [*views]
    parts = {}
    fault = ""
    for role in _ROLES:
        matches = [_names_in_part(file, variable, role) for variable in wanted]
        is_ambiguous = any(len(names) > 1 for names in matches)
        is_partial_database = role == "database" and any(matches) and not all(matches)
        if is_ambiguous or is_partial_database:
            found = ", ".join(name for names in matches for name in names)
            fault = (
                f"{found}, which do not give exactly one array for each view and for the labels of the "
                f"{role} part"
            )
        elif all(matches):
            arrays = [_renamed(variable, names[0]) for variable, names in zip(wanted, matches, strict=True)]
            parts[role] = Part(views=arrays[: len(views)], labels=arrays[-1] if labels else None)
    if parts and fault:
        raise InputError(f"{file.source} has {fault}. List the arrays of each part under `parts`.")
    return parts if "query" in parts and len(parts) > 1 else {}


def usual_labels(file: ArrayFile) -> Variable | None:
    """Return the labels of a fixed split if they have their usual names, such as L_tr and L_te."""
    labels = Variable(variable="L")
    return labels if any(_names_in_part(file, labels, role) for role in _ROLES) else None


def variable_of_part(file: ArrayFile, wanted: Variable, role: str) -> Variable:
    """Return one part's form of a variable. For example, G or G_tr gives G_te for the queries."""
    names = _names_in_part(file, wanted, role)
    if len(names) != 1:
        raise InputError(
            f"{file.source} has a fixed split, but no single variable holds {wanted.short_name} for the "
            f"{role} part. List the arrays of each part under `parts`, and give each part its own `groups`."
        )
    return _renamed(wanted, names[0])


def _renamed(variable: Variable, name: str) -> Variable:
    return variable.model_copy(update={"variable": name})


def usual_parts(file: ArrayFile) -> dict[str, Part]:
    """Return the parts of a file that has one of the field's two usual sets of names, or else no parts.

    One set is XAll, YAll and LAll. The other is I_tr, T_tr, L_tr, I_te and so on.
    """
    if file.has("XAll") and file.has("YAll"):
        labels = "LAll" if file.has("LAll") else None
        return {"all": Part.model_validate({"views": ["XAll", "YAll"], "labels": labels})}
    views = [Variable(variable="I"), Variable(variable="T")]
    return fixed_parts(file, views, usual_labels(file))
