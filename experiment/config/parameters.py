"""A method's parameters as text, in the way that a config would write them."""

from typing import Any


def parameters_text(values: dict[str, Any], separator: str = ";") -> str:
    """Return text such as `alpha=2;rotate=false`."""
    return separator.join(f"{name}={value_text(value)}" for name, value in sorted(values.items()))


def value_text(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
