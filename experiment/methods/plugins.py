"""Methods from a user's file or from an installed package."""

import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.options import matching
from hashbench.experiment.methods.used_files import UsedFiles, file_digest


def from_file(path: Path, name: str) -> tuple[object, str, UsedFiles]:
    """The object called `name` in a Python file, a digest of that file, and the others that it uses."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Write FILE.py:Class, with the path relative to the config.")
    module, code, used = _module(path)
    found = matching(name, vars(module))
    if found is None:
        classes = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{path} has no class '{name}'. Name one that it defines: {', '.join(classes) or 'none'}."
        )
    # The name that was asked for tells apart classes that share a `__name__`.
    return getattr(module, found), digest([code, found]), used


def from_entry_point(entry: EntryPoint) -> tuple[object, str, UsedFiles]:
    with _importing(entry.value):
        package = import_module(entry.module.partition(".")[0])
    folders = [Path(folder) for folder in getattr(package, "__path__", [])]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))] or [
        Path(str(package.__file__))
    ]
    used = UsedFiles(files[0].parent, searched=False)
    with _importing(entry.value), used.watching():
        return entry.load(), digest([list(map(file_digest, files)), entry.value]), used


@cache
def _module(path: Path) -> tuple[types.ModuleType, str, UsedFiles]:
    module = types.ModuleType(f"hashbench_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Python trusts cached bytecode when a file's size and second match, which would miss a quick edit.
    sys.dont_write_bytecode = True
    source, code, used = path.read_bytes(), file_digest(path), UsedFiles(path.parent, searched=True)
    with _importing(str(path)), used.watching():
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module, code, used


@contextmanager
def _importing(what: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == what
        ]
        place = f", line {lines[-1]}" if lines else ""
        raise InputError(
            f"importing {what}{place} raised {type(error).__name__}: {error}. Correct it."
        ) from None
