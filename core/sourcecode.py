"""Digests of the source code that a result depends on.

A module depends on what it imports. A digest leaves out comments, layout, docstrings and the messages of
exceptions, and nothing else: it is better to fit again once too often than once too rarely.
"""

import ast
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from hashbench.core.digests import digest, file_digest
from hashbench.core.json_cache import cached_json

PACKAGE = Path(__file__).parent.parent
_RULES_DIGEST = file_digest(Path(__file__))
_OWN_NAME = re.compile(r"hashbench(\.\w+)+")


def content_digest(source: str | bytes) -> str:
    """Return a digest of what a module's source does. It is the same in every version of Python."""
    tree = ast.parse(source)
    _remove_messages(tree)
    return hashlib.sha256(_spelled(tree).encode()).hexdigest()


def _remove_messages(tree: ast.AST) -> None:
    """A message is the text of an `assert`, or text that is the first argument of a raised exception."""
    carrying_data = _exceptions_that_are_read(tree)
    for node in _statements(tree):
        match node:
            case ast.Raise(ast.Call(exception, [first, *_] as arguments)):
                if _last_name(exception) not in carrying_data:
                    arguments[0] = _without_text(first)
            case ast.Assert(msg=ast.expr() as message):
                node.msg = _without_text(message)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield all the statements and `except` clauses. This is quicker than a walk through every expression."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield child
            yield from _statements(child)


def _exceptions_that_are_read(tree: ast.AST) -> set[str]:
    """Return the names of the exceptions that the module catches and reads, other than to raise again."""
    names: set[str] = set()
    for handler in _statements(tree):
        if isinstance(handler, ast.ExceptHandler) and handler.type and handler.name:
            statements = [statement for statement in handler.body if not isinstance(statement, ast.Raise)]
            nodes = [node for statement in statements for node in ast.walk(statement)]
            if any(isinstance(node, ast.Name) and node.id == handler.name for node in nodes):
                names.update(_last_name(node) for node in ast.walk(handler.type))
    return names - {""}


def _last_name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def _without_text(node: ast.expr) -> ast.expr:
    """Reduce a message to the calls and assignments in it, which may have effects. Leave any other value."""
    if not _is_text(node):
        return node
    effects: list[ast.expr] = [
        part
        for part in ast.walk(node)
        if isinstance(part, ast.Call | ast.NamedExpr | ast.Await | ast.Yield) and not _is_text(part)
    ]
    return ast.Call(ast.Name("<message>", ast.Load()), effects, [])


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.BinOp(text, ast.Add() | ast.Mod()) | ast.Call(ast.Attribute(text, "format")):
            return _is_text(text)
    return False


def _spelled(node: object) -> str:
    """Write out a syntax tree without its docstrings."""
    if isinstance(node, list):
        items = [_spelled(item) for item in node if not _is_docstring(item)]
        return f"[{','.join(items)}]"
    if isinstance(node, ast.Constant):
        return f"Constant({node.value!a})"  # What `repr` escapes depends on the version of Unicode.
    if isinstance(node, ast.JoinedStr):
        # Some versions of Python put empty strings between the parts of an f-string.
        parts = [part for part in node.values if not (isinstance(part, ast.Constant) and part.value == "")]
        return f"f{_spelled(parts)}"
    if isinstance(node, ast.AST):
        # A field that a later version of Python adds is None or empty in code that does not use it.
        fields = [(name, _spelled(value)) for name, value in ast.iter_fields(node) if value is not None]
        filled = [f"{name}={value}" for name, value in fields if value != "[]"]
        return f"{type(node).__name__}({','.join(filled)})"
    return ascii(node)


def _is_docstring(node: object) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def imported_names(source: str | bytes, package: str = "") -> list[str]:
    """Return the dotted names in hashbench that a module reaches for, inside its functions too.

    `from hashbench.a import b` gives `hashbench.a.b`. So does that name as an expression, and as a string,
    which `import_module` may be given. Relative imports start from `package`.
    """
    names: set[str] = set()
    inner_parts = set()
    for node in ast.walk(ast.parse(source)):  # The walk meets `a.b.c` before its inner part `a.b`.
        match node:
            case ast.Import(aliases):
                names.update(alias.name for alias in aliases)
            case ast.ImportFrom():
                names.update(_bound_names(node, package).values())
            case ast.Attribute(inner_part):
                inner_parts.add(inner_part)
                if node not in inner_parts:
                    names.add(_dotted(node))
            case ast.Constant(str(text)) if _OWN_NAME.fullmatch(text):
                names.add(text)
    return sorted(name for name in names if name.partition(".")[0] == "hashbench")


def _bound_names(statement: ast.ImportFrom, package: str) -> dict[str, str]:
    """Return the full name of each thing that a `from` statement imports, by the name that it is given."""
    parts = []
    if statement.level:
        parts = package.rsplit(".", statement.level - 1)[:1]
    if statement.module:
        parts.append(statement.module)
    module = ".".join(parts)
    return {
        alias.asname or alias.name: module if alias.name == "*" else f"{module}.{alias.name}"
        for alias in statement.names
    }


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return _last_name(node)


@dataclass(frozen=True)
class _Module:
    digest: str
    imports: list[str]
    exports: dict[str, str] | None
    """What each name stands for, if the module only passes names on and sets constants. Otherwise None."""


@cache
def source_digest(*modules: str) -> str:
    """Return a digest of these modules of hashbench, and of all of hashbench that they import."""
    return imported_code(modules)


def module_digest(module: str) -> str:
    """Return a digest of one module of hashbench, without the modules that it imports."""
    return _read(module).digest


def imported_code(names: Iterable[str]) -> str:
    """Return a digest of the modules of hashbench that these dotted names reach, directly or not."""
    digests: dict[str, str] = {}
    exports: dict[str, str] = {}
    waiting = list(names)
    seen = set()
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        for module in _modules_behind(name):
            digests[module] = _read(module).digest
            waiting += _read(module).imports
        for alias, original in _exports_behind(name):
            exports[alias] = original
            waiting.append(original)
    return digest([digests, exports])


def _steps(name: str) -> Iterator[tuple[str, str]]:
    """Yield each module along a dotted name, with the part of the name that follows it, if there is one."""
    parts = name.split(".")
    for length in range(2, len(parts) + 1):
        module = ".".join(parts[:length])
        if not _file(module):
            return
        yield module, parts[length] if length < len(parts) else ""


def _modules_behind(name: str) -> Iterator[str]:
    """Yield the modules whose code a dotted name uses.

    A package that only passes names on is left out, so that a new method in `baselines/__init__.py` changes
    no other method's digest. A name that stands for a whole package uses every module in the package.
    """
    for module, following in _steps(name):
        exports = _read(module).exports
        if exports is None or not (following in exports or _file(f"{module}.{following}")):
            yield module
    yield from _submodules(name)


def _exports_behind(name: str) -> Iterator[tuple[str, str]]:
    """Yield each part of a dotted name that a package passes on, with the name that it stands for."""
    for module, following in _steps(name):
        exports = _read(module).exports or {}
        if following in exports:
            yield f"{module}.{following}", exports[following]


def _submodules(package: str) -> Iterator[str]:
    for entry in _entries(_path(package)):
        module = f"{package}.{entry.removesuffix('.py')}"
        if entry != "__init__.py" and _file(module):
            yield module
            yield from _submodules(module)


def _path(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:])


@cache
def _entries(folder: Path) -> list[str]:
    """Unlike a test for a file, a listing tells `PM2H` from `pm2h` where the file system ignores case."""
    return os.listdir(folder) if folder.is_dir() else []


def _file(module: str) -> Path | None:
    path = _path(module)
    if not all(part.isidentifier() for part in module.split(".")):
        return None
    if path.name in _entries(path.parent) and "__init__.py" in _entries(path):
        return path / "__init__.py"
    if f"{path.name}.py" in _entries(path.parent):
        return path.with_suffix(".py")
    return None


@cache
def _read(module: str) -> _Module:
    file = _file(module)
    assert file, f"hashbench has no module {module}."
    source = file.read_bytes()
    is_package = file.name == "__init__.py"
    package = module if is_package else module.rpartition(".")[0]

    def parse() -> dict[str, object]:
        exports = _exports(source, package) if is_package else None
        return asdict(_Module(content_digest(source), imported_names(source, package), exports))

    version = [hashlib.sha256(source).hexdigest(), _RULES_DIGEST]
    return _Module(**cached_json(["source", str(file)], version, parse))


def _exports(source: bytes, package: str) -> dict[str, str] | None:
    exports: dict[str, str] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.ImportFrom(names=[first, *_]) if first.name != "*":
                exports |= _bound_names(statement, package)
            case ast.Assign([ast.Name(name)], value) if name == "__all__" or isinstance(value, ast.Constant):
                exports.pop(name, None)
            case _ if not _is_docstring(statement):
                return None
    return {name: original for name, original in exports.items() if _OWN_NAME.fullmatch(original)}
