"""Converting dataclasses to and from plain data: JSON for the structure, with the arrays kept beside it."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from hashbench.core.digests import Arrays

T = TypeVar("T", bound=type)

_CLASSES: dict[str, type] = {}
NOT_SAVED = {"saved": False}
"""The `metadata` of a field that is left out, and that has its default once the value is rebuilt."""


class NotData(TypeError):
    """A value cannot be saved."""

    def __init__(self, value: object):
        super().__init__(f"a {type(value).__name__} is not data")
        self.value = value


def saveable(name: str) -> Callable[[T], T]:
    """Let a dataclass be saved. The name and the fields are then part of the format of saved models."""

    def register(kind: T) -> T:
        _CLASSES[name] = kind
        return kind

    return register


def to_data(value: Any, arrays: Arrays) -> Any:
    """Return the value in a form that JSON can hold, and add the value's arrays to `arrays`.

    Raises NotData for a value that cannot be saved, such as a function.
    """
    if isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"array": name}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [to_data(item, arrays) for item in value]
    for name, kind in _CLASSES.items():
        if type(value) is kind:
            keys = [field.name for field in dataclasses.fields(kind) if field.metadata != NOT_SAVED]
            fields = {key: to_data(getattr(value, key), arrays) for key in keys}
            return {"class": name, "fields": fields}
    raise NotData(value)


def from_data(data: Any, arrays: Arrays) -> Any:
    """Rebuild a value that `to_data` converted. Only classes that are marked `saveable` can be built."""
    if isinstance(data, list):
        return tuple(from_data(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return arrays[data["array"]]
    kind = _CLASSES[data["class"]]
    fields = {key: from_data(item, arrays) for key, item in data["fields"].items()}
    return kind(**fields)
