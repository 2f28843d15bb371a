"""Methods from a user's file or from an installed package."""

import ast
import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import digest


def from_file(path: Path, name: str) -> tuple[object, list[Path]]:
    """The object called `name` in a Python file, and the source files that it may depend on."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Write FILE.py:Class, with the path relative to the config.")
    module, sources = _module(path)
    matches = [key for key in vars(module) if key.lower() == name.lower()]
    if name not in matches and len(matches) != 1:
        classes = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{path} has no class '{name}'. Name one that it defines: {', '.join(classes) or 'none'}."
        )
    return getattr(module, name if name in matches else matches[0]), sources


def from_entry_point(entry: EntryPoint) -> tuple[object, list[Path]]:
    with _importing(entry.value):
        found = entry.load()
    package = sys.modules[entry.module.partition(".")[0]]
    folders = getattr(package, "__path__", [])
    sources = [file for folder in folders for file in Path(folder).rglob("*.py")]
    return found, sources or [Path(str(package.__file__))]


@cache
def _module(path: Path) -> tuple[types.ModuleType, list[Path]]:
    module = types.ModuleType(f"hashbench_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    # Python trusts cached bytecode when a file's size and second match, which would miss a quick edit.
    sys.dont_write_bytecode = True
    with _importing(str(path)):
        sources = _with_helpers(path)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module, sources


_HELPERS: dict[str, Path] = {}


def _with_helpers(path: Path) -> list[Path]:
    """The file and all that it imports, directly or not, from its own folder."""
    found = [path]
    for file in found:
        for node in ast.walk(ast.parse(file.read_bytes(), file)):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += (
                [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []
            )
            for top in {name.partition(".")[0] for name in names} - {"hashbench"}:
                helpers = [*path.parent.glob(f"{top}.py"), *sorted((path.parent / top).rglob("*.py"))]
                if helpers and _HELPERS.setdefault(top, path.parent) != path.parent:
                    raise InputError(
                        f"{path.parent} and {_HELPERS[top]} both hold a helper '{top}'. Rename one."
                    )
                found += [helper for helper in helpers if helper not in found]
    return found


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
