"""The user's files that a plug-in really imported or opened. Its fits hold while those are unchanged."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from hashbench.core.digests import digest
from hashbench.core.files import cache_folder
from hashbench.core.sourcecode import PACKAGE, content_digest, imported_code, imports
from hashbench.data.formats.sources import Source

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr", "/lib", "/System", "/Library")
_PARTS = ("baselines", "cli", "core", "data", "evaluation", "experiment", "hashing", "report")
_OPENED: list[list[tuple[Any, int]]] = []
"""While a plug-in is at work, the files that are opened, each with its flags."""
_HELPERS: set[str] = set()
"""The names of the user's modules that any plug-in has imported."""
_PLAIN_PATH = list(sys.path)


class UsedFiles:
    """One plug-in's. It has its own imports, so that a helper which another has loaded is seen here too."""

    def __init__(self, home: Path, searched: bool):
        """With `searched`, the plug-in imports from its `home` first."""
        self._home, self._path = home.resolve(), [str(home)] * searched + _PLAIN_PATH
        self._modules: dict[str, ModuleType] = {}
        self._read: dict[Path, str] = {}
        self._written: set[Path] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _listen()
        for name in _HELPERS:
            sys.modules.pop(name, None)
        sys.modules.update(self._modules)
        others, sys.path, before = sys.path, self._path, set(sys.modules)
        _OPENED.append([])
        try:
            yield
        finally:
            opened, self._path = _OPENED.pop(), sys.path
            sys.path = list(dict.fromkeys([*self._path, *others]))
            for name in sys.modules.keys() - before:
                module = vars(sys.modules[name]) if isinstance(sys.modules[name], ModuleType) else {}
                places = [module["__file__"]] if module.get("__file__") else list(module.get("__path__", []))
                if places and all(_is_users(Path(place)) for place in places):
                    self._modules[name] = sys.modules[name]
                    opened += [(place, os.O_RDONLY) for place in places]
            _HELPERS.update(self._modules)
            for file, flags in dict.fromkeys(opened):
                self.note(file, flags)

    def note(self, file: Any, flags: int = os.O_RDONLY) -> None:
        """A file that the plug-in writes, such as its log or its cache, is no input."""
        with suppress(OSError, ValueError, TypeError):
            if (path := Path(os.fsdecode(file)).absolute()).is_file() and _is_users(path):
                if flags & (os.O_WRONLY | os.O_CREAT):
                    self._written.add(path)
                self._read.setdefault(path, file_digest(path))

    def digests(self) -> dict[str, str]:
        """By the way from the plug-in's folder to each file. Its names are hashed, to keep them private."""
        ways = {
            path: Path(os.path.relpath(path.parent.resolve() / path.name, self._home)) for path in self._read
        }
        return {
            "/".join(map(_hidden, way.parts)): self._read[path]
            for path, way in ways.items()
            if path not in self._written
        }

    def have_changed(self, stored: dict[str, str]) -> bool:
        return any(self._digest_at(way) != content for way, content in stored.items())

    @cache  # noqa: B019 (There is one for each plug-in, for the life of the process.)
    def _digest_at(self, way: str) -> str | None:
        path = self._home
        with suppress(OSError, StopIteration):
            for step in way.split("/"):
                path /= (
                    step if step == ".." else next(name for name in os.listdir(path) if _hidden(name) == step)
                )
            return file_digest(path)
        return None


def _hidden(name: str) -> str:
    return name if name == ".." else digest(name)[:8]


def file_digest(path: Path) -> str:
    """Of what a module does, with the parts of hashbench that it imports; or of any other file's bytes."""
    return _file_digest(path, str(Source(path).stamp()))[:20]


@cache
def _file_digest(path: Path, stamp: str) -> str:
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(path.read_bytes())
            return digest(
                [content_digest(tree), imported_code(item for item in imports(tree) if not item.level)]
            )
    return digest(Source(path).content_digest())


def _is_users(path: Path) -> bool:
    """Not a library's, the system's, hashbench's or a cache's."""
    own = [PACKAGE / name for name in _PARTS]
    libraries = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    caches = [cache_folder(), Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder())]
    if {"site-packages", "dist-packages", "__pycache__", ".cache", ".config"} & set(path.parts):
        return False
    folders = [*map(Path, _SYSTEM), *own, *libraries, *caches]
    return not any(path.is_relative_to(folder.absolute()) for folder in folders)


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _OPENED and isinstance(arguments[0], str | bytes | os.PathLike):
            _OPENED[-1].append((os.path.abspath(arguments[0]), arguments[2]))

    sys.addaudithook(hear)
