"""The user's files that a plug-in imported, read or looked for. Its fits hold while those are unchanged."""

import ast
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType

from hashbench.core import clock
from hashbench.experiment.methods import file_events
from hashbench.experiment.methods.dependencies import (
    ABSENT,
    CurrentStates,
    Selection,
    content_state,
    existence_state,
    hidden_way,
    module_names,
)
from hashbench.experiment.methods.ownership import Ownership

_HELPER_NAMES: set[str] = set()
"""These are the names of the user's modules that any plug-in has imported."""
_PLAIN_SEARCH_PATH = list(sys.path)
_HOOK_MODULES = {__name__, file_events.__name__, clock.__name__}
_HOUSEKEEPING_MODULES = ("importlib", "_frozen_importlib", "linecache", "hashbench.core.sourcecode")
"""These modules list and test the plug-in's folder for purposes of their own."""


@dataclass
class _Call:
    """How a call was reached from the user's nearest frame."""

    through_library: bool = False
    through_glob: bool = False
    is_housekeeping: bool = False


class UsedFiles:
    """What one plug-in has used in this process.

    Each plug-in has its own imports, so a helper module that another plug-in has loaded is seen here too.
    """

    def __init__(self, home: Path, package: str = ""):
        """`home` is the plug-in's folder. Imports look there first, unless it is an installed `package`."""
        self._home = home.resolve()
        self._given_home = Path(os.path.abspath(home))
        self._package = package
        self._search_path = list(_PLAIN_SEARCH_PATH) if package else [str(home), *_PLAIN_SEARCH_PATH]
        self._ownership = Ownership(home)
        self._is_users = cache(self._ownership.is_users)
        self._is_users_file = cache(self._names_users_file)
        self._current = CurrentStates(self._home, self._ownership)
        self._started = time.time()
        self._helpers: dict[str, ModuleType] = {}
        self._imported: set[str] = set()
        self._named: set[Path] = set()
        self._opened: set[Path] = set()
        self._searched: dict[str, list[Path]] = {}
        self._written: set[Path] = set()
        self._contents: dict[Path, str] = {}
        self._existence: dict[Path, str] = {}
        self._absent_modules: set[Path] = set()
        self._listings: dict[tuple[Path, Selection], list[Path]] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run the block with the plug-in's own imports, and record what it uses."""
        for name in _HELPER_NAMES:
            sys.modules.pop(name, None)
        sys.modules.update(self._helpers)
        loaded_before = set(sys.modules)
        outer_search_path = sys.path
        sys.path = self._search_path
        try:
            with file_events.listening(self):
                yield
        finally:
            self._search_path = sys.path
            sys.path = list(dict.fromkeys([*self._search_path, *outer_search_path]))
            self._record_helpers(sys.modules.keys() - loaded_before)
            while self._opened:
                self._record_content(self._opened.pop())

    def add_path(self, text: str) -> None:
        """Take a parameter's text for the path of a file that the method reads, or would read."""
        with suppress(OSError, ValueError):
            path = Path(os.path.abspath(text))
            if os.path.exists(path):
                self._record_content(path)
            elif self._is_users(path):
                self._existence.setdefault(path, ABSENT)

    def add_files_named_in(self, module_file: Path) -> None:
        """Count the files that a module's source names, since a C library may read them unheard.

        A name is looked for beside the module and in the working folder.
        """
        for text in _strings_in(module_file):
            for folder in module_file.parent, Path():
                path = os.path.join(folder, os.path.expanduser(text))
                if os.path.isfile(path):
                    self._named.add(Path(os.path.abspath(path)))

    def digests(self) -> dict[str, str]:
        """Return the state of all that the plug-in depends on, by keys that name no file."""
        for path in self._named:
            with suppress(OSError):
                if path.stat().st_mtime <= self._started:  # A file that has changed since is an output.
                    self._record_content(path)
        states = {}
        for path, state in self._contents.items():
            if self._is_input(path):
                states[self._way(path)] = state
        for path, state in self._existence.items():
            if self._is_input(path):
                states[f"{self._way(path)}:exists"] = state
        for path in self._absent_modules:
            if self._is_input(path) and path.with_suffix(".py") not in self._written:
                states[f"{self._way(path)}:module"] = ABSENT
        for (folder, selection), found in self._listings.items():
            if not self._was_temporary(folder) and not self._ownership.is_result(folder):
                outputs = [path.relative_to(folder) for path in self._written if folder in path.parents]
                inputs = selection.without(outputs)
                states[f"{self._way(folder)}:list:{inputs}"] = inputs.state(found)
        return dict(sorted(states.items()))

    def have_changed(self, stored: dict[str, str]) -> bool:
        """Return whether anything differs now from what `digests` gave when a fit was made."""
        return any(self._current.of(key) != state for key, state in stored.items())

    def libraries(self) -> list[ModuleType]:
        """Return the top-level modules that the user's code imported, apart from Python's and its own."""
        names = self._imported - sys.stdlib_module_names - {self._package}
        modules = [sys.modules.get(name) for name in sorted(names)]
        return [module for module in modules if isinstance(module, ModuleType)]

    def on_read(self, path: Path) -> None:
        if os.path.exists(path):
            self._opened.add(path)  # It is digested after the block, so that the method's time is not hurt.
        else:
            self.on_test(path)

    def on_write(self, path: Path) -> None:
        self._written.add(path)

    def on_test(self, path: Path) -> None:
        if path in self._existence:
            return
        call = self._trace_call()
        if not call.through_glob and self._counts(path, call):
            self._existence[path] = existence_state(path)

    def on_list(self, folder: Path) -> None:
        call = self._trace_call()
        if not call.through_glob and self._counts(folder, call):
            self._record_listing(folder, Selection())

    def on_glob(self, pattern: Path) -> None:
        folder, selection = Selection.of_pattern(pattern)
        if self._counts(folder, self._trace_call()):
            self._record_listing(folder, selection)

    def on_import(self, module: str, importer: FrameType) -> None:
        if self._is_users_frame(importer):
            self._imported.add(module.partition(".")[0])

    def on_module_search(self, module: str, folders: list[Path]) -> None:
        if not self._trace_call().through_library:
            name = module.rpartition(".")[2]
            with clock.paused():
                self._searched[module] = [
                    place / name for place in folders if name not in module_names(place)
                ]

    def _trace_call(self) -> _Call:
        call = _Call()
        frame: FrameType | None = sys._getframe()
        while frame and not self._is_users_frame(frame):
            module = str(frame.f_globals.get("__name__"))
            function = frame.f_code.co_name
            if module.partition(".")[0] not in sys.stdlib_module_names and module not in _HOOK_MODULES:
                call.through_library = True
            if module == "glob" or (module.startswith("pathlib") and function in ("glob", "rglob")):
                call.through_glob = True
            if module.startswith(_HOUSEKEEPING_MODULES) or function == "realpath":
                call.is_housekeeping = True
            frame = frame.f_back
        return call

    def _counts(self, path: Path, call: _Call) -> bool:
        """A library looks for compilers and caches all over a machine, so only its looks nearby count."""
        if call.is_housekeeping or not self._is_users(path):
            return False
        return not call.through_library or self._ownership.is_nearby(path)

    def _is_users_frame(self, frame: FrameType) -> bool:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        return package == self._package or self._is_users_file(frame.f_code.co_filename)

    def _names_users_file(self, filename: str) -> bool:
        return not filename.startswith("<") and self._is_users(Path(os.path.abspath(filename)))

    def _record_listing(self, folder: Path, selection: Selection) -> None:
        if (folder, selection) not in self._listings:
            with clock.paused():
                self._listings[folder, selection] = selection.find(folder, self._ownership)

    def _record_content(self, path: Path) -> None:
        with suppress(OSError, ValueError):
            if path not in self._contents and self._is_users(path) and path.is_file():
                self._contents[path] = content_state(path)

    def _record_helpers(self, new_modules: set[str]) -> None:
        """Record the user's modules among the new ones, and the places where a module was sought in vain."""
        for name in new_modules:
            module = sys.modules[name]
            # An installed plug-in's key covers its whole package.
            if name.partition(".")[0] == self._package or not isinstance(module, ModuleType):
                continue
            file = vars(module).get("__file__")
            places = [file] if file else list(vars(module).get("__path__", []))
            if places and all(os.path.exists(place) and self._is_users_file(place) for place in places):
                self._helpers[name] = module
                self._opened.update(Path(os.path.abspath(place)) for place in places)
                if file:
                    self.add_files_named_in(Path(file))
        _HELPER_NAMES.update(self._helpers)
        while self._searched:
            name, paths = self._searched.popitem()
            # After a failed import, installing a library of that name changes what the method does too.
            has_failed = name not in sys.modules
            self._absent_modules.update(path for path in paths if has_failed or self._is_users(path))

    def _is_input(self, path: Path) -> bool:
        """A file that the plug-in writes, such as its log or its cache, is no input."""
        if path in self._written or self._was_temporary(path.parent):
            return False
        return not self._ownership.is_result(path)

    def _was_temporary(self, folder: Path) -> bool:
        return any(path in self._written and not os.path.exists(path) for path in (folder, *folder.parents))

    def _way(self, path: Path) -> str:
        """Links inside the plug-in's folder stay in the way, so that pointing one elsewhere is noticed."""
        for home in self._home, self._given_home:
            if path.is_relative_to(home):
                return hidden_way(self._home, self._home / path.relative_to(home))
        return hidden_way(self._home, Path(os.path.realpath(path.parent), path.name))


def _strings_in(module_file: Path) -> set[str]:
    """Return the strings that a module's source spells out, and that could name a file."""
    try:
        tree = ast.parse(module_file.read_bytes())
    except (OSError, SyntaxError, ValueError):  # It may be a compiled module.
        return set()
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return {text for text in constants if isinstance(text, str) and "." in text and text.isprintable()}
