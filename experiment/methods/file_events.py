"""Hearing what running code does with files and imports.

Python's audit hooks tell of opening, listing and changing files. They do not tell of a test for a file, or of
an import of a module that is already loaded, so the functions that do those are wrapped. What a C library
or another process does is not heard, apart from the file that `torch.save` writes.
"""

import builtins
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Protocol


class Listener(Protocol):
    """Each method is called just before the thing happens, so it may still fail. Paths are absolute."""

    def on_read(self, path: Path) -> None: ...
    def on_write(self, path: Path) -> None: ...
    def on_test(self, path: Path) -> None: ...
    def on_list(self, folder: Path) -> None: ...
    def on_glob(self, pattern: Path) -> None: ...
    def on_import(self, module: str, importer: FrameType) -> None: ...
    def on_module_search(self, module: str, folders: list[Path]) -> None: ...


_LISTENERS: list[Listener] = []
_THREAD = threading.local()
_FILE_EVENTS = {"open", "os.listdir", "os.scandir", "glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob"}
_WRITTEN_ARGUMENTS = {
    "os.mkdir": [0],
    "os.remove": [0],
    "os.rmdir": [0],
    "os.rename": [0, 1],
    "os.link": [1],
    "os.symlink": [1],
}
"""For each event that changes files, these are the places of the arguments that name the changed ones."""


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell the listener what any thread does during the block."""
    _install_hooks()
    _LISTENERS.append(listener)
    try:
        yield
    finally:
        _LISTENERS.pop()


def _tell(handle: Callable[..., None], *arguments: Any) -> None:
    """Call `handle` with the listener. What the listener itself does with files is not passed on."""
    if not _LISTENERS or getattr(_THREAD, "is_telling", False):
        return
    _THREAD.is_telling = True
    try:
        # A file descriptor or a bad argument is no path. The call that was heard raises its own error.
        with suppress(OSError, ValueError, TypeError, IndexError):
            handle(_LISTENERS[-1], *arguments)
    finally:
        _THREAD.is_telling = False


def _path(*parts: Any) -> Path:
    return Path(os.path.abspath(os.path.join(*map(os.fsdecode, parts))))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _FILE_EVENTS or event in _WRITTEN_ARGUMENTS:
        _tell(_on_audit, event, arguments)


def _on_audit(listener: Listener, event: str, arguments: tuple[Any, ...]) -> None:
    match event, arguments:
        case "open", (path, _, flags) if flags & (os.O_WRONLY | os.O_CREAT):
            listener.on_write(_path(path))
        case "open", (path, *_):
            listener.on_read(_path(path))
        case "os.listdir" | "os.scandir", (folder,):
            listener.on_list(_path(folder or "."))
        case "glob.glob/2", (pattern, _, folder, _):
            listener.on_glob(_path(folder or ".", pattern))
        case "pathlib.Path.glob", (folder, pattern):
            listener.on_glob(_path(folder, pattern))
        case "pathlib.Path.rglob", (folder, pattern):
            listener.on_glob(_path(folder, "**", pattern))
        case _:
            for place in _WRITTEN_ARGUMENTS.get(event, []):
                listener.on_write(_path(arguments[place]))


def _wrap_test(module: ModuleType, name: str) -> None:
    test = getattr(module, name)

    @functools.wraps(test)
    def heard(*arguments: Any, **options: Any) -> Any:
        _tell(lambda listener: listener.on_test(_path(arguments[0] if arguments else options.get("path"))))
        return test(*arguments, **options)

    # shutil asks these sets what a function can do.
    for able in os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids:
        if test in able:
            able.add(heard)
    # With these names, pickle finds the wrapper.
    heard.__module__ = module.__name__
    heard.__qualname__ = name
    setattr(module, name, heard)


def _heard_import(load: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(load)
    def heard(name: str, *arguments: Any, **options: Any) -> Any:
        if _LISTENERS and (importer := sys._getframe().f_back):
            _tell(lambda listener: listener.on_import(name, importer))
        module = load(name, *arguments, **options)
        if _LISTENERS and name.partition(".")[0] == "torch":
            _wrap_torch_save()
        return module

    return heard


def _wrap_torch_save() -> None:
    """PyTorch writes a checkpoint from C++ and reads it from Python, so it would look like an input."""
    torch = getattr(sys.modules.get("torch"), "__dict__", {})
    save = torch.get("save")
    if save is None or hasattr(save, "is_heard"):
        return

    @functools.wraps(save)
    def heard(obj: object, f: Any, *arguments: Any, **options: Any) -> Any:
        _tell(lambda listener: listener.on_write(_path(f)))
        return save(obj, f, *arguments, **options)

    vars(heard)["is_heard"] = True
    heard.__module__ = "torch"
    torch["save"] = heard


class _SearchListener:
    """This finder finds nothing. As the first in line, it hears of every search for a module."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        folders = sys.path if path is None else path
        _tell(lambda listener: listener.on_module_search(name, [_path(folder) for folder in folders]))


@functools.cache
def _install_hooks() -> None:
    """An audit hook cannot be removed, so all the hooks stay. With no listener, they only pass calls on."""
    sys.addaudithook(_audit)
    sys.meta_path.insert(0, _SearchListener)
    for name in "stat", "lstat", "access":
        _wrap_test(os, name)
    # On Windows these do not go through `os.stat`.
    for name in "exists", "lexists", "isfile", "isdir":
        _wrap_test(os.path, name)
    builtins.__import__ = _heard_import(builtins.__import__)
    importlib.import_module = _heard_import(importlib.import_module)
