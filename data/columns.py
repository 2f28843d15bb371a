"""Matching a table's columns, by their headings, to those that a model was trained on."""

from collections.abc import Sequence

from hashbench.core.errors import InputError, abridged


def headings_of(table: object) -> list[str]:
    """The headings of a pandas DataFrame or the like. A plain array has none."""
    return [str(heading) for heading in getattr(table, "columns", [])]


def matched_columns(given: Sequence[str], trained: Sequence[str]) -> list[int] | None:
    """The place among the `given` headings of each `trained` one. Other given columns are left out.

    It is None if the columns are to be taken as they stand, because either side has no real headings.
    """
    if not (given and trained) or list(given) == list(trained):
        return None
    if _only_count(trained) and len(given) != len(trained):
        return None  # Numbers cannot say which of the columns to leave out.
    for spelling in str.strip, _plain:
        keys = list(map(spelling, given))
        wanted = list(map(spelling, trained))
        places = {key: place for place, key in enumerate(keys)}
        if len(places) == len(keys) and len(set(wanted)) == len(wanted) and places.keys() >= set(wanted):
            return [places[key] for key in wanted]
    if _only_count(given) or _only_count(trained):
        return None
    absent = [heading for heading, key in zip(trained, wanted, strict=True) if key not in places]
    if absent:
        raise InputError(
            f"the model was trained on columns that the input lacks: {abridged(absent)}. The input has "
            f"{abridged(list(given))}. Check the modality, or give the columns the same headings. "
            "A table with a row for each feature needs `examples: columns` beside its `path`."
        )
    raise InputError(
        "some headings appear twice, so the columns cannot be matched with the columns that the model was "
        "trained on. Give the input the same headings as the training data, in the same order."
    )


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().split())


def _only_count(headings: Sequence[str]) -> bool:
    """Whether the headings are 0, 1, 2, ... or V1, V2, V3, ..., as pandas and R make them up."""
    count = len(headings)
    made_up = [str(n) for n in range(count)], [f"V{n + 1}" for n in range(count)]
    return list(headings) in made_up
