"""The names of a data set's modalities. Users count modalities from 1, and the code counts views from 0."""

from collections.abc import Sequence

from hashbench.core.errors import InputError, suggest

MOST_MODALITIES = 16
_RESERVED = ("even", "unified", "cross", "heldout")


def is_usable(name: str) -> bool:
    """Whether the name cannot be taken for a number, a sum of modalities or one of a config's own words."""
    is_number = name.lstrip("-").replace(".", "", 1).isdecimal()
    return bool(name.strip()) and not is_number and "+" not in name and name.lower() not in _RESERVED


def checked_names(names: list[str], views: int | None = None) -> list[str]:
    for name in names:
        if not is_usable(name):
            raise InputError(
                f"'{name}' cannot name a modality: a name is not a number, has no +, and is none of "
                f"{', '.join(_RESERVED)}. Choose another."
            )
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("two modalities have one name, apart from letter case. Rename one.")
    if views is not None and len(names) != views:
        raise InputError(f"`modalities` has {len(names)} names for {views} views. Give one for each.")
    return names


def view_named(word: str, names: Sequence[str]) -> int:
    """The view that a name, or a number from 1, stands for."""
    spellings = [*names, *(str(number) for number in range(1, len(names) + 1))]
    for place, spelling in enumerate(spellings):
        if spelling.casefold() == word.strip().casefold():
            return place % len(names)
    raise InputError(f"unknown modality '{word}'. {suggest(word, spellings)}")


def views_named(text: str, names: Sequence[str]) -> tuple[int, ...]:
    """The views of a sum such as I+T or 1+2, in rising order."""
    views = [view_named(word, names) for word in text.split("+")]
    if len(set(views)) < len(views):
        raise InputError(f"'{text}' names a modality twice. Remove one.")
    return tuple(sorted(views))


def numbered(views: Sequence[int]) -> str:
    """How output files write some views: 1, or 1+2."""
    return "+".join(str(view + 1) for view in views)


def views_numbered(text: str) -> tuple[int, ...]:
    """The reverse of `numbered`."""
    return tuple(int(number) - 1 for number in text.split("+"))
