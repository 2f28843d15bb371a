"""Breaking long headings into lines, so that a table need not be split."""

import re

from hashbench.report.mathematics import PIECE
from hashbench.report.render.latex_text import width

# Both patterns take a piece of mathematics for a single letter, so that it is never broken.
_WORD = re.compile(rf"(?:{PIECE.pattern}|[^\s→+/_-])*[\s→+/_-]*")
"""A word includes the spaces and signs that follow it."""
_LETTER = re.compile(rf"{PIECE.pattern}|.")


def wrapped(heading: str, max_ems: float) -> str:
    """Return the heading, broken into lines of at most this width.

    A line may end after a space or a sign. A word that is too long by itself is hyphenated.
    """
    words = [word for word in _WORD.findall(heading) if word]
    lines = []
    line = ""
    for word in words:
        if line and width((line + word).rstrip()) > max_ems:
            lines.append(line)
            line = ""
        if width(word.rstrip()) <= max_ems:
            line += word
            continue
        for letter in _LETTER.findall(word):
            if line and not letter.isspace() and width(f"{line}{letter}-") > max_ems:
                lines.append(f"{line}-")
                line = ""
            line += letter
    lines.append(line)
    return "\n".join(line.strip() for line in lines)
