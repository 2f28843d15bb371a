"""Printing sentences. Results go to stdout, and everything else to stderr."""

import shutil
import sys
import textwrap
from pathlib import Path
from typing import TextIO

import click


def say(text: str) -> None:
    """Print sentences that are a command's result."""
    click.echo(_wrapped(text, sys.stdout))


def tell(text: str) -> None:
    """Print a message that is not a result."""
    click.echo(_wrapped(text, sys.stderr), err=True)


def short_path(path: Path) -> Path:
    """Return the path from the working folder, if it lies inside that folder."""
    if path.is_relative_to(Path.cwd()):
        return path.relative_to(Path.cwd())
    return path


def _wrapped(text: str, stream: TextIO) -> str:
    """Break lines at spaces to fit a terminal. In a log, each message stays on one line.

    A line that begins with a space is left whole, since it may be something to copy.
    """
    if not stream.isatty():
        return text
    width = shutil.get_terminal_size().columns
    lines = []
    for line in text.split("\n"):
        if line.startswith(" ") or len(line) <= width:
            lines.append(line)
        else:
            indent = "  " if line.startswith("- ") else ""
            lines += textwrap.wrap(
                line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
    return "\n".join(lines)
