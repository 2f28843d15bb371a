"""What a fit depends on in the user's folders, stored in a form that names no file.

A fit's record maps a key to a state. The key is the way from the plug-in's folder to a path, with each name
replaced by its digest. To follow the way again, each folder is listed and its names are compared by digest.
After the way, the key says what was learnt about the path:

    WAY                 the content of a file
    WAY:exists          whether there is a file or a folder
    WAY:module          whether the folder above has a module of that name
    WAY:list:SELECTION  the names in a folder
"""

import inspect
import os
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.sourcecode import content_digest, imported_code, imported_names
from hashbench.data.files.formats.sources import Source
from hashbench.experiment.methods.ownership import Ownership

ABSENT = "absent"
_MAX_DEPTH = 30
"""This bounds a recursive pattern, which could otherwise follow a circle of links."""
_WILDCARD = re.compile(r"[*?\[\]]")
_NUMBER = re.compile(r"[0-9a-f-]{8,}|\d+")


def content_state(path: Path) -> str:
    """Return a digest of a file's bytes, or of what a module does and of the hashbench that it imports."""
    return _content_state(path, str(Source(path).stamp()))[:20]


@cache
def _content_state(path: Path, stamp: str) -> str:
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError, RecursionError):
            source = path.read_bytes()
            return digest([content_digest(source), imported_code(imported_names(source))])
    return digest(Source(path).content_digest())


def existence_state(path: Path) -> str:
    if os.path.isdir(path):
        return "folder"
    return "file" if os.path.exists(path) else ABSENT


def module_names(folder: Path) -> set[str]:
    """Return the names that an import could find in a folder."""
    return {inspect.getmodulename(name) or name for name in _names_in(folder)}


@dataclass(frozen=True)
class Selection:
    """The names that a listing is about. By default, those are all the names in one folder.

    A pattern such as `weights_*.npy` may not be stored, so a selection keeps the lengths and a digest of its
    fixed start and end. That selects all that the pattern matches, and sometimes more.
    """

    depth: int = 1
    start_length: int = 0
    end_length: int = 0
    ends_digest: str = ""
    own_outputs: tuple[str, ...] = ()
    """These are digests of the names that the method writes, without their numbers. They are left out."""

    @classmethod
    def of_pattern(cls, pattern: Path) -> tuple[Path, "Selection"]:
        """Return the folder where a pattern's wildcards start, and the selection below that folder."""
        folder = next(parent for parent in pattern.parents if not _WILDCARD.search(str(parent)))
        parts = pattern.relative_to(folder).parts
        depth = _MAX_DEPTH if "**" in parts else len(parts)
        start, *rest = _WILDCARD.split(pattern.name)
        end = rest[-1] if rest else ""
        return folder, cls(depth, len(start), len(end), _hidden((start + end).lower()))

    @classmethod
    def parse(cls, text: str) -> "Selection":
        depth, start_length, end_length, ends_digest, *own_outputs = text.split(",")
        return cls(int(depth), int(start_length), int(end_length), ends_digest, tuple(own_outputs))

    def __str__(self) -> str:
        fields = [self.depth, self.start_length, self.end_length, self.ends_digest, *self.own_outputs]
        return ",".join(map(str, fields))

    def without(self, outputs: Iterable[Path]) -> "Selection":
        """Leave out a method's outputs. With `log_0.txt`, that leaves out another run's `log_1.txt` too."""
        return replace(self, own_outputs=tuple(sorted({_without_numbers(path) for path in outputs})))

    def find(self, folder: Path, ownership: Ownership) -> list[Path]:
        """Return the selected paths, relative to the folder."""
        return [path.relative_to(folder) for path in self._find(folder, ownership, self.depth)]

    def state(self, found: Iterable[Path]) -> str:
        inputs = [path.as_posix() for path in found if _without_numbers(path) not in self.own_outputs]
        return digest(sorted(inputs))[:20]

    def _find(self, folder: Path, ownership: Ownership, depth: int) -> Iterator[Path]:
        for name in _names_in(folder):
            path = folder / name
            is_selected = self._matches(name)
            is_searched = depth > 1 and os.path.isdir(path)
            if (is_selected or is_searched) and ownership.matters_in_a_listing(path):
                if is_selected:
                    yield path
                if is_searched and not folder.resolve().is_relative_to(path.resolve()):
                    yield from self._find(path, ownership, depth - 1)

    def _matches(self, name: str) -> bool:
        ends = name[: self.start_length] + name[len(name) - self.end_length :]
        return not self.ends_digest or _hidden(ends.lower()) == self.ends_digest


def hidden_way(home: Path, path: Path) -> str:
    """Return the way from a plug-in's folder to a path, with a digest in place of each name."""
    try:
        steps = [_hidden(name) for name in Path(os.path.relpath(path, home)).parts]
    except ValueError:  # On Windows, no relative path leads to another drive.
        steps = [f"@{_hidden(path.anchor.upper())}", *map(_hidden, path.parts[1:])]
    return "/".join(steps) or "."


class CurrentStates:
    """This finds the state that a stored key has now. It looks up each key only once."""

    def __init__(self, home: Path, ownership: Ownership):
        self._home = home
        self._ownership = ownership
        self._states: dict[str, str | None] = {}
        self._listings: dict[Path, dict[str, str]] = {}

    def of(self, key: str) -> str | None:
        """Return the key's state, or None if the state cannot be found out."""
        if key not in self._states:
            try:
                self._states[key] = self._find_state(key)
            except (OSError, InputError, ValueError, LookupError):
                self._states[key] = None
        return self._states[key]

    def _find_state(self, key: str) -> str | None:
        way, *question = key.split(":")
        steps = way.split("/")
        if question == ["module"]:
            folder = self._follow(steps[:-1])
            modules = module_names(folder) if folder else set()
            return "module" if steps[-1] in map(_hidden, modules) else ABSENT
        path = self._follow(steps)
        match question:
            case []:
                return content_state(path) if path else ABSENT
            case ["exists"]:
                return existence_state(path) if path else ABSENT
            case ["list", text]:
                selection = Selection.parse(text)
                return selection.state(selection.find(path, self._ownership) if path else [])
        return None

    def _follow(self, steps: list[str]) -> Path | None:
        """Return the path that a hidden way leads to, or None if it does not exist."""
        path = self._home
        for step in steps:
            if step == "..":
                path = path.parent
            elif step.startswith("@"):
                path = _drives()[step[1:]]
            elif step != ".":
                if path not in self._listings:
                    self._listings[path] = {_hidden(name): name for name in _names_in(path)}
                if step not in self._listings[path]:
                    return None
                path /= self._listings[path][step]
        return path


def _drives() -> dict[str, Path]:
    anchors = [Path.cwd().anchor, *(f"{letter}:\\" for letter in string.ascii_uppercase)]
    return {_hidden(anchor.upper()): Path(anchor) for anchor in anchors}


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _hidden(name: str) -> str:
    return name if name == ".." else digest(name)[:8]


def _without_numbers(path: Path) -> str:
    return _hidden(_NUMBER.sub("0", path.as_posix()))
