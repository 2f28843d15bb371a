"""Breaking long headings into lines, so that a table need not be split."""

import re

from hashbench.core.mathematics import PIECE
from hashbench.report.render.latex_text import width

_WORDS = re.compile(rf"(?:{PIECE.pattern}|[^\s→+/_-])*[\s→+/_-]*")
_LETTERS = re.compile(rf"{PIECE.pattern}|.")


def wrapped(heading: str, ems: float) -> str:
    """With line breaks after spaces and signs. A word that is too long by itself is hyphenated."""
    lines = [""]
    for word in filter(None, _WORDS.findall(heading)):
        if lines[-1] and width((lines[-1] + word).rstrip()) > ems:
            lines.append("")
        if width(word.rstrip()) <= ems:
            lines[-1] += word
            continue
        for letter in _LETTERS.findall(word):
            if lines[-1] and letter.strip() and width(f"{lines[-1]}{letter}-") > ems:
                lines[-1:] = [f"{lines[-1]}-", ""]
            lines[-1] += letter
    return "\n".join(line.strip() for line in lines)
