"""The source files that a user's method may depend on."""

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.sourcecode import Import, content_digest, imported_code, imports

_IMPORTERS = {"import_module", "__import__"}
_LOADERS = {"spec_from_file_location", "SourceFileLoader", "run_path", "run_module", "resolve_name", "exec"}
_HELPER_HOMES: dict[str, Path] = {}


def plugin_digest(
    files: Sequence[Path], roots: Sequence[Path], follow: bool, also_searched: Sequence[Path] = ()
) -> str:
    """A digest of the files and of the parts of hashbench that they import.

    With `follow`, all that they import from the `roots` and from `also_searched` counts too. If a module's
    name is computed, any module under the `roots` may be meant, and so all of those count.
    """
    found, statements, contents = list(files), [], []
    for file in found:
        source = file.read_bytes()
        home = next(root for root in (*roots, *also_searched, file.parent) if file.is_relative_to(root))
        contents.append([file.relative_to(home).as_posix(), content_digest(source)])
        named, computed = _imports_of(source)
        statements += named
        if follow:
            helpers = [helper for item in named for helper in _helpers(item, [*roots, *also_searched])]
            if computed:
                helpers += [module for root in roots for module in _modules_under(root)]
            found += [helper for helper in dict.fromkeys(helpers) if helper not in found]
    return digest([contents, imported_code(item for item in statements if not item.level)])


def _imports_of(source: bytes) -> tuple[list[Import], bool]:
    """The modules that a file names, and whether it may also load one whose name is computed."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return [], False
    named, spelt_out = list(imports(tree)), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _name(node.func) in _IMPORTERS and len(node.args) == 1:
            argument = node.args[0]
            if isinstance(argument, ast.Constant) and not str(argument.value).startswith("."):
                named.append(Import(str(argument.value)))
                spelt_out.append(node.func)
    computed = any(_name(node) in _IMPORTERS | _LOADERS and node not in spelt_out for node in ast.walk(tree))
    return named, computed


def _name(node: ast.AST) -> str:
    """What a piece of syntax calls, or imports under another name."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.name if isinstance(node, ast.alias) and node.asname else ""


def _helpers(statement: Import, roots: Sequence[Path]) -> list[Path]:
    """The files of the module or the package that an import names, if it is under one of the roots."""
    top = statement.module.partition(".")[0]
    if statement.level or top == "hashbench" or not top.isidentifier():
        return []
    for root in roots:
        if files := [*root.glob(f"{top}.py"), *_modules_under(root / top)]:
            # Python keeps one module of each name, so the second method would get the first one's helper.
            if _HELPER_HOMES.setdefault(top, root.resolve()) != root.resolve():
                raise InputError(f"{root} and {_HELPER_HOMES[top]} both hold a helper '{top}'. Rename one.")
            return files
    return []


def _modules_under(folder: Path) -> Iterator[Path]:
    """Python files at any depth, apart from hidden folders and installed environments."""
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "site-packages")
        files = (Path(parent, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(Path.is_file, files)
