"""The base of every block of a config: checked, frozen, and indifferent to letter case."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from hashbench.core.errors import InputError, StorageError, suggest

T = TypeVar("T")

_RULES = {
    "model_type": "it should be a mapping of keys to values",
    "float_parsing": "it should be a number",
    "int_parsing": "it should be a whole number",
    "bool_parsing": "it should be true or false",
}
"""Our own words for some of pydantic's kinds of error."""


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
    rule = _RULES.get(error["type"], error["msg"])
    rule = rule.replace("Input", "it", 1).replace(" after validation", "")
    hint = "Correct it."
    if isinstance(error["input"], str) and "," in error["input"]:
        hint = "Write a list in brackets: [a, b]."
    elif isinstance(error["input"], str) and error["input"].endswith("%"):
        hint = "Write a share as a fraction, such as 0.4 for 40%."
    return f"{key} is {reprlib.repr(error['input'])}, but {rule[0].lower()}{rule[1:]}. {hint}"


def _leaves(annotation: Any) -> list[Any]:
    """The plain types, and the words of any `Literal`, that an annotation is built from."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return _leaves(arguments[0])
    if not arguments:
        return [annotation]
    return [leaf for argument in arguments for leaf in _leaves(argument)]


def matching(given: str, known: Iterable[str]) -> str | None:
    """The known word that is meant: the same one or, failing that, the only one that differs in
    case alone."""
    close = {word for word in known if word.casefold() == given.casefold()}
    if given in close:
        return given
    return close.pop() if len(close) == 1 else None


def check_distinct_names(names: Iterable[str], key: str) -> None:
    """Refuse two entries of one name under a config's key, whatever their letter case."""
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{key}: the name '{name}' is already taken. Give this entry another `name`.")
        seen.add(name.casefold())


class Options(BaseModel):
    """Keyword arguments that are checked. A field's docstring explains it in `help` and `hashbench list`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def field_named(cls, key: object) -> str:
        """The field that a config's key stands for."""
        fields = {field.alias or name: name for name, field in cls.model_fields.items()}
        spellings = {name: name for name in cls.model_fields} | fields
        if found := matching(str(key), spellings):
            return spellings[found]
        raise InputError(f"unknown key '{key}'. " + (suggest(str(key), fields) if fields else "Remove it."))

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tidy = {}
        for key, value in given.items():
            name = cls.field_named(key)
            field = cls.model_fields[name]
            leaves = _leaves(field.annotation)
            if words := [leaf for leaf in leaves if type(leaf) is str]:
                value = _respelled(value, words)
            takes_numbers = (int in leaves or float in leaves) and bool not in leaves
            if takes_numbers and any(isinstance(item, bool) for item in listed(value)):
                raise ValueError(f"'{key}' needs a number, not true or false.")
            if (field.alias or name) in tidy:
                raise ValueError(f"'{key}' is given twice. Remove one of the two.")
            tidy[field.alias or name] = value
        return tidy


def explanation(field: FieldInfo) -> str:
    """Return the docstring of an option, on one line."""
    return " ".join((field.description or "").split())


def _respelled(value: Any, words: list[str]) -> Any:
    """The value, with each of a field's words in the letter case that the field declares."""
    if isinstance(value, list | tuple):
        return [_respelled(item, words) for item in value]
    if isinstance(value, str):
        return matching(value, words) or value
    return value
