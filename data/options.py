"""The base of every block of a config: checked, frozen, and indifferent to letter case."""

from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from hashbench.data.errors import suggest

T = TypeVar("T")


def listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


Many = Annotated[list[T], BeforeValidator(listed), Field(min_length=1)]
"""A list, or a single value that stands for a list of one."""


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
        raise ValueError(f"unknown key '{key}'. " + (suggest(str(key), known) if known else "Remove it."))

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
