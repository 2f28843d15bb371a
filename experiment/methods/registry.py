"""The methods that a config can name, and the source code that each one's numbers depend on."""

import inspect
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from hashbench import baselines, hashing
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, suggest
from hashbench.core.sourcecode import module_digest, source_digest
from hashbench.experiment.methods import plugins
from hashbench.experiment.methods.used_files import UsedFiles
from hashbench.experiment.protocol import trial
from hashbench.experiment.protocol.external import External
from hashbench.hashing.method import Described, Method

_STORING_MODULES = ("hashbench.experiment.storage.codes", "hashbench.experiment.storage.models")
"""A fit may be scored from its kept codes or its kept model, which these modules read back.

Their own text counts towards every fit. Their imports do not, since those reach every method and metric.
"""


def _is_method(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Method) and not inspect.isabstract(kind)


METHODS: dict[str, type[Method]] = {
    kind.title.lower(): kind
    for kind in [*vars(hashing).values(), *vars(baselines).values()]
    if _is_method(kind)
}
BUILT_IN: dict[str, type[Described]] = {**METHODS, "external": External}


@dataclass(frozen=True)
class Registered:
    reference: str
    """This name finds the method again in another process."""
    kind: type[Any]
    """This is a subclass of `Method`, or `External`."""
    code: str
    """This digest covers the method's modules, and those that split, preprocess, encode and store."""
    used: UsedFiles | None
    """Only a plug-in has these."""


@cache
def installed() -> dict[str, EntryPoint]:
    found = {entry.name.lower(): entry for entry in entry_points(group="hashbench.methods")}
    return {name: entry for name, entry in found.items() if name not in BUILT_IN}


@cache
def method_named(name: str) -> Registered:
    file, _, attribute = name.rpartition(":")
    if file:
        return _registered_plugin(name, plugins.from_file(Path(file), attribute))
    name = name.lower()
    if name in BUILT_IN:
        kind = BUILT_IN[name]
        code = digest([name, source_digest(kind.__module__)])
        return Registered(name, kind, _with_shared_code(code), used=None)
    if name in installed():
        return _registered_plugin(name, plugins.from_entry_point(installed()[name]))
    known = suggest(name, [*BUILT_IN, *installed()])
    raise InputError(f"unknown method '{name}'. {known} Your own is written FILE.py:Class.")


def _registered_plugin(name: str, plugin: plugins.Plugin) -> Registered:
    if not _is_method(plugin.kind):
        raise InputError(
            f"{name} is not a method. Derive it from hashbench.hashing.Method (or from "
            "hashbench.baselines.FilledMethod) and define fit(self, train, bits, seed)."
        )
    return Registered(name, plugin.kind, _with_shared_code(plugin.code), plugin.used)


def _with_shared_code(code: str) -> str:
    storing = [module_digest(module) for module in _STORING_MODULES]
    return digest([code, source_digest(trial.__name__), storing])
