"""The names of a data set's modalities. Users count modalities from 1, and hashbench counts views from 0."""

from collections.abc import Sequence
from dataclasses import dataclass

from hashbench.core.errors import InputError, suggest

MAX_MODALITIES = 16
_RESERVED = ("even", "unified", "cross", "heldout")


def is_usable(name: str) -> bool:
    """Return whether a modality may have this name.

    The name must not look like a number, a sum of modalities or a word that configs reserve.
    """
    is_number = name.lstrip("-").replace(".", "", 1).isdecimal()
    return bool(name.strip()) and not is_number and "+" not in name and name.lower() not in _RESERVED


def checked_names(names: list[str], views: int | None = None) -> list[str]:
    """Return the names, after checking that they are usable, distinct and as many as the `views`."""
    for name in names:
        if not is_usable(name):
            raise InputError(
                f"'{name}' cannot name a modality. A name must not be a number, contain +, or be one of the "
                f"reserved words {', '.join(_RESERVED)}. Choose another name."
            )
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("two modalities have the same name, if letter case is ignored. Rename one of them.")
    if views is not None and len(names) != views:
        raise InputError(
            f"`modalities` has {len(names)} names for {views} modalities. Give one name for each modality."
        )
    return names


def view_named(word: str, names: Sequence[str]) -> int:
    """Return the view that `word` stands for. The word is one of the `names`, or a number counted from 1."""
    spellings = [*names, *(str(number) for number in range(1, len(names) + 1))]
    for place, spelling in enumerate(spellings):
        if spelling.casefold() == word.strip().casefold():
            return place % len(names)
    if "->" in word or "→" in word:
        raise InputError(f"'{word}' is a direction. Name only one side of it, such as {names[0]}.")
    raise InputError(f"unknown modality '{word}'. {suggest(word, spellings)}")


@dataclass(frozen=True, order=True)
class Modalities:
    """One modality, or several that are used together."""

    views: tuple[int, ...] = ()

    @classmethod
    def named(cls, given: object, names: Sequence[str]) -> "Modalities":
        """Parse a config's value, such as I, I+T or 1+2."""
        views = [view_named(word, names) for word in str(given).split("+")]
        if len(set(views)) < len(views):
            raise InputError(f"'{given}' names a modality twice. Remove one.")
        return cls(tuple(sorted(views)))

    def spelled(self, names: Sequence[str] = ()) -> str:
        """Return the modalities as text, such as I+T. Without `names`, their numbers are used."""
        return "+".join(names[view] if names else str(view + 1) for view in self.views)

    def others(self, count: int) -> "Modalities":
        """Return the remaining modalities of a data set that has `count` of them."""
        return Modalities(tuple(view for view in range(count) if view not in self.views))
