"""Mathematics inside a user's label. It is held between two marks that no user's text can contain."""

import re
from collections.abc import Callable

_OPEN = "\ue000"
_CLOSE = "\ue001"
PIECE = re.compile(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
_TYPED = re.compile(r"\$(?=\S)([^$]*[^$\s\\])\$(?!\d)")
"""The rules about spaces and digits keep "$5 or $6" as text."""


def marked(label: str) -> str:
    return _TYPED.sub(lambda found: _OPEN + found[1] + _CLOSE, label)


def as_typed(text: str) -> str:
    return text.replace(_OPEN, "$").replace(_CLOSE, "$")


def around_mathematics(text: str, escape: Callable[[str], str]) -> str:
    """Return the text with its mathematics as it was typed, and all the rest escaped."""
    pieces = re.split(f"({PIECE.pattern})", text)
    return "".join(as_typed(piece) if PIECE.fullmatch(piece) else escape(piece) for piece in pieces)
