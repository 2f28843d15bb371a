"""Dataclasses as plain data: JSON for their structure, with their arrays kept beside it."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from hashbench.core.digests import Arrays

T = TypeVar("T", bound=type)

_CLASSES: dict[str, type] = {}


def saveable(name: str) -> Callable[[T], T]:
    """Let a dataclass be saved. The name and the fields are then part of the format of saved models."""

    def register(kind: T) -> T:
        _CLASSES[name] = kind
        return kind

    return register


def to_data(value: Any, arrays: Arrays) -> Any:
    """The value as JSON. Its arrays are added to `arrays`. Raises TypeError for what is not data."""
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
            fields = [field.name for field in dataclasses.fields(kind)]
            return {"class": name, "fields": {key: to_data(getattr(value, key), arrays) for key in fields}}
    raise TypeError(f"a {type(value).__name__} is not data")


def from_data(data: Any, arrays: Arrays) -> Any:
    """The reverse of `to_data`. Only classes marked `saveable` can be built."""
    if isinstance(data, list):
        return tuple(from_data(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return arrays[data["array"]]
    return _CLASSES[data["class"]](**{key: from_data(item, arrays) for key, item in data["fields"].items()})
