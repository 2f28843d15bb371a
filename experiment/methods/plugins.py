"""Methods from a user's file or from an installed package."""

import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.options import matching
from hashbench.experiment.methods.dependencies import content_state
from hashbench.experiment.methods.used_files import UsedFiles


@dataclass(frozen=True)
class Plugin:
    kind: Any
    """This is the object that was asked for, which has not been checked to be a method yet."""
    source_digest: str
    """This is a digest of the plug-in's file, or of its package's modules."""
    used: UsedFiles


def from_file(path: Path, name: str) -> Plugin:
    """Return the object called `name` in a Python file."""
    if not path.is_file():
        raise InputError(
            f"{path} does not exist. Write FILE.py:Class, and check the path. In a config, the path is "
            "relative to the config's folder."
        )
    whole_file = _run_file(path)
    module = whole_file.kind
    found = matching(name, vars(module))
    if found is None:
        classes = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{path} has no class '{name}'. The file defines these classes: {', '.join(classes) or 'none'}."
        )
    # The name that was asked for tells apart classes that share a `__name__`.
    return replace(
        whole_file, kind=getattr(module, found), source_digest=digest([whole_file.source_digest, found])
    )


def from_entry_point(entry: EntryPoint) -> Plugin:
    """Return the object that an installed package offers."""
    with _importing(entry.value):
        package_digest, used = _package(entry.module.partition(".")[0])
        with used.watching():
            kind = entry.load()
    return Plugin(kind, digest([package_digest, entry.value]), used)


@cache
def _package(name: str) -> tuple[str, UsedFiles]:
    """Return a digest of a package's modules, and the record of the files that its methods use."""
    spec = find_spec(name)
    if spec is None:
        raise ModuleNotFoundError(f"No module named '{name}'")
    folders = [Path(folder) for folder in spec.submodule_search_locations or []]
    if folders:
        files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
        home = folders[0]
    else:
        files = [Path(str(spec.origin))]
        home = files[0].parent
    return digest([content_state(file) for file in files]), UsedFiles(home, package=name)


@cache
def _run_file(path: Path) -> Plugin:
    """Run a Python file once, and return its module."""
    module = types.ModuleType(f"hashbench_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Python trusts cached bytecode when a file's size and second match, which would miss a quick edit.
    sys.dont_write_bytecode = True
    source = path.read_bytes()
    file_digest = content_state(path)
    used = UsedFiles(path.parent)
    used.add_files_named_in(path)
    with _importing(str(path)), used.watching():
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return Plugin(module, file_digest, used)


@contextmanager
def _importing(what: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == what]
        place = f", line {lines[-1]}" if lines else ""
        raise InputError(
            f"importing {what}{place} raised {type(error).__name__}: {error}. Correct that source code."
        ) from None
