"""Digests of the source code that a result depends on.

A module depends on what it imports. Comments, docstrings and layout are left out, so editing them
changes no digest.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hashbench.core.digests import digest

_PACKAGE = Path(__file__).parent.parent
_NO_ARITHMETIC = (
    "hashbench.core.claims",
    "hashbench.core.errors",
    "hashbench.core.files",
    "hashbench.core.progress",
    "hashbench.experiment.storage",
)
"""These modules word messages and move bytes, so they cannot change a number."""


@dataclass(frozen=True)
class Import:
    """`from module import name` or, with no name, `import module`. `level` counts the leading dots."""

    module: str
    name: str = ""
    level: int = 0


def imports(tree: ast.AST) -> Iterator[Import]:
    """Every import statement of a file, those inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (Import(node.module or "", alias.name, node.level) for alias in node.names)


def content_digest(source: bytes) -> str:
    """A digest of what a Python file does. A file that does not parse counts byte for byte."""
    try:
        return _tree_digest(ast.parse(source))
    except (SyntaxError, ValueError):
        return hashlib.sha256(source).hexdigest()


def _tree_digest(tree: ast.AST) -> str:
    return hashlib.sha256(_spelled(tree).encode(errors="backslashreplace")).hexdigest()


def _spelled(node: object) -> str:
    """A syntax tree as text. Empty fields are left out, because they differ between versions of Python."""
    if isinstance(node, list):
        return "[" + ",".join([_spelled(item) for item in node if not _is_docstring(item)]) + "]"
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        fields = [name + _spelled(value) for name, value in ast.iter_fields(node) if value]
        return f"{type(node).__name__}({','.join(fields)})"
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def own_code(*modules: str) -> str:
    """A digest of these modules of hashbench, and of all of hashbench that they import."""
    return imported_code(map(Import, modules))


def imported_code(statements: Iterable[Import]) -> str:
    """A digest of the modules of hashbench that these imports reach, directly or not."""
    found: dict[str, str] = {}
    waiting = list(statements)
    while waiting:
        module = _defining_module(waiting.pop())
        if module and module not in found and not module.startswith(_NO_ARITHMETIC):
            found[module], further = _read(module)
            waiting += further
    return digest(found)


@cache
def _defining_module(statement: Import) -> str | None:
    """The module that an import really uses. A package that only passes a name on is not that module."""
    if statement.module.partition(".")[0] != "hashbench":
        return None
    if statement.name and _file(f"{statement.module}.{statement.name}"):
        return f"{statement.module}.{statement.name}"
    file = _file(statement.module)
    if file is None:
        return None
    if file.name == "__init__.py":
        for passed_on in _read(statement.module)[1]:
            if statement.name and passed_on.name == statement.name:
                return _defining_module(passed_on)
    return statement.module


def _file(module: str) -> Path | None:
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    for file in path.with_suffix(".py"), path / "__init__.py":
        # The listing tells `PM2H` from `pm2h.py` where the file system ignores case.
        if file.is_file() and file.name in {other.name for other in file.parent.iterdir()}:
            return file
    return None


@cache
def _read(module: str) -> tuple[str, list[Import]]:
    """A module's digest and its imports."""
    file = _file(module)
    assert file
    tree = ast.parse(file.read_bytes())
    return _tree_digest(tree), list(imports(tree))
