"""Digests of the source code that a result depends on.

A module depends on what it imports. Comments, docstrings, layout and messages are left out, so editing them
changes no digest.
"""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from hashbench.core.digests import digest, files_digest
from hashbench.core.notes import noted

PACKAGE = Path(__file__).parent.parent
_RULES = files_digest([Path(__file__)])
_NO_ARITHMETIC = (
    "hashbench.core.claims",
    "hashbench.core.errors",
    "hashbench.core.files",
    "hashbench.core.notes",
    "hashbench.core.progress",
    "hashbench.experiment.storage",
    "hashbench.hashing.costs",
)
"""These modules word messages and move bytes, so they cannot change a number."""
_DESCRIBING = {"citation", "title", "pace", "factorises_wide_views", "cost", "working_columns"}
"""What a class of hashbench's own says about itself, under these names, changes no number either."""
_PROSE = re.compile(r"[A-Za-z]{2}[,.:;`]? \S+ \S*[A-Za-z]{2}|[a-z`] \S+\.$")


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


def content_digest(tree: ast.AST, own: bool = False) -> str:
    """Of what a module does. A user's prose may be a prompt, so it counts unless raised or warned."""

    def spelled(node: object) -> str:
        """Empty fields are left out, because they differ between versions of Python."""
        if isinstance(node, list):
            return "[" + ",".join([spelled(item) for item in node if not _only_describes(item, own)]) + "]"
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            return f"raise {spelled(node.exc.func)}"
        if own and _is_prose(node):
            return "message"
        if isinstance(node, ast.Constant):
            return repr(node.value)
        if isinstance(node, ast.AST):
            fields = [name + spelled(value) for name, value in ast.iter_fields(node) if value]
            return f"{type(node).__name__}({','.join(fields)})"
        return repr(node)

    return hashlib.sha256(spelled(tree).encode(errors="backslashreplace")).hexdigest()


def _only_describes(node: object, own: bool) -> bool:
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(attr="warn") | ast.Name("warn"))):
            return True
        case ast.Assign([ast.Name(name)]) | ast.FunctionDef(name):
            return own and name in _DESCRIBING and node.col_offset == 4  # In a class, not in its methods.
    return False


def _is_prose(node: object) -> bool:
    """Three words, or a sentence of two. Names that matter, such as a stream's purpose, are shorter."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    words = [part.value if isinstance(part, ast.Constant) else "it" for part in parts]
    return all(isinstance(word, str) for word in words) and bool(_PROSE.search("".join(map(str, words))))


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
    path = PACKAGE.joinpath(*module.split(".")[1:])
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
    source = file.read_bytes()

    def parsed() -> list[object]:
        tree = ast.parse(source)
        return [content_digest(tree, own=True), list(map(astuple, imports(tree)))]

    found, statements = noted(["source", str(file)], [hashlib.sha256(source).hexdigest(), _RULES], parsed)
    return found, [Import(*statement) for statement in statements]
