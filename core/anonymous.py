"""Removing folder names and the host's name from the files of a results folder.

A results folder may be sent for blind review, so it must not show who made it.
"""

import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hashbench.core.files import data_folder

_ROOT = r"(?:/|[A-Za-z]:[\\/])"
_QUOTED_PATH = re.compile(rf"""(["']){_ROOT}[^"'\n]*[\\/]([^"'\\/\n]*)\1""")
_BARE_PATH = re.compile(rf"""(?<![\w./\\}}$)]){_ROOT}(?:[^\s"'\\/]+[\\/])+""")


def anonymous(value: Any, folders: Sequence[Path] = ()) -> Any:
    """Return a config's value, with each absolute path cut down to its file's name.

    A path under one of the `folders` is given relative to that folder, as a config there writes it.
    """
    if isinstance(value, dict):
        return {key: anonymous(item, folders) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [anonymous(item, folders) for item in value]
    if not (isinstance(value, str) and os.path.isabs(value)):
        return value
    path = Path(value)
    prefixes = {data_folder().absolute(): "$HASHBENCH_DATA/"}
    prefixes |= dict.fromkeys(folders, "")
    deepest_first = sorted(prefixes, key=lambda folder: len(folder.parts), reverse=True)
    for folder in deepest_first:
        if folder.parent != folder and path.is_relative_to(folder):
            return prefixes[folder] + path.relative_to(folder).as_posix()
    return f".../{path.name}"


def anonymous_text(text: str) -> str:
    """Return a message or a log, with no folder of an absolute path and no host's name."""
    text = _QUOTED_PATH.sub(r"\1.../\2\1", text)
    # The names of these folders may hold spaces, where a bare path would otherwise seem to end.
    known = {os.getcwd(), os.path.expanduser("~"), *filter(os.path.isabs, sys.path)}
    for folder in sorted(known, key=len, reverse=True):
        if os.path.dirname(folder) != folder:
            text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w.-])", "/folder", text)
    text = _BARE_PATH.sub(".../", text)
    full_name = platform.node()
    short_name = full_name.partition(".")[0]
    for host in full_name, short_name:
        if host:
            text = re.sub(rf"\b{re.escape(host)}\b", "HOST", text)
    return text
