"""The base of every block of a config: checked, frozen, and indifferent to letter case."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hashbench.core.errors import InputError, StorageError, suggest

T = TypeVar("T")


def listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


Many = Annotated[list[T], BeforeValidator(listed), Field(min_length=1)]
"""A list, or a single value that stands for a list of one."""


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    if not 1 <= len(text) <= 100 or not text.isprintable():
        raise ValueError("a name needs 1 to 100 printable characters. Change it.")
    return text


Name = Annotated[str, AfterValidator(_one_line)]


@contextmanager
def explaining(where: str = "") -> Iterator[None]:
    """Turn a failed check into an InputError that names the key, the value and what is allowed."""
    try:
        yield
    except ValidationError as failure:
        raise InputError("\n".join(_explain(error, where) for error in failure.errors()[:5])) from None
    except StorageError:
        raise
    except InputError as error:
        raise InputError(f"{where}: {error}" if where else str(error)) from None


def _explain(error: Any, where: str) -> str:
    key = ".".join(str(part) for part in (where, *error["loc"]) if part != "")
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}" if key else str(error["ctx"]["error"])
    rule = "it should be a mapping of keys to values" if error["type"] == "model_type" else error["msg"]
    rule = rule.replace("Input", "it", 1).replace(" after validation", "")
    hint = (
        "Write a list in brackets: [a, b]."
        if isinstance(error["input"], str) and "," in error["input"]
        else "Correct it."
    )
    return f"{key} is {reprlib.repr(error['input'])}, but {rule[0].lower()}{rule[1:]}. {hint}"


def _leaves(annotation: Any) -> set[Any]:
    """The plain types that an annotation is built from; `Literal` stands for any choice of words."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {Literal}
    if origin is Annotated:
        return _leaves(arguments[0])
    return set().union(*map(_leaves, arguments)) if arguments else {annotation}


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    def _field_named(cls, key: object) -> str:
        """The field that a config's key stands for."""
        for name, field in cls.model_fields.items():
            if str(key).lower() in (name.lower(), field.alias):
                return name
        known = [field.alias or name for name, field in cls.model_fields.items()]
        raise InputError(f"unknown key '{key}'. " + (suggest(str(key), known) if known else "Remove it."))

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tidy = {}
        for key, value in given.items():
            name = cls._field_named(key)
            field = cls.model_fields[name]
            leaves = _leaves(field.annotation)
            if Literal in leaves:
                words = [item.lower() if isinstance(item, str) else item for item in listed(value)]
                value = words if isinstance(value, list | tuple) else words[0]
            if leaves & {int, float} and bool not in leaves and bool in map(type, listed(value)):
                raise ValueError(f"'{key}' needs a number, not true or false.")
            if (field.alias or name) in tidy:
                raise ValueError(f"'{key}' is given twice. Remove one.")
            tidy[field.alias or name] = value
        return tidy
