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
from hashbench.core.sourcecode import own_code
from hashbench.experiment.methods import plugins
from hashbench.experiment.methods.used_files import UsedFiles
from hashbench.experiment.protocol import trial
from hashbench.experiment.protocol.external import External
from hashbench.hashing.method import Described, Method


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
    """What finds the method again in another process."""
    kind: type[Any]
    """A `Method`, or `External`."""
    code: str
    """A digest of the modules that it uses, and of those that split, preprocess and encode."""
    used: UsedFiles | None
    """For a plug-in."""


@cache
def installed() -> dict[str, EntryPoint]:
    found = {entry.name.lower(): entry for entry in entry_points(group="hashbench.methods")}
    return {name: entry for name, entry in found.items() if name not in BUILT_IN}


@cache
def method_named(name: str) -> Registered:
    file, _, attribute = name.rpartition(":")
    if file:
        kind, code, used = plugins.from_file(Path(file), attribute)
    elif (name := name.lower()) in BUILT_IN:
        kind, code, used = BUILT_IN[name], digest([name, own_code(BUILT_IN[name].__module__)]), None
    elif name in installed():
        kind, code, used = plugins.from_entry_point(installed()[name])
    else:
        known = suggest(name, [*BUILT_IN, *installed()])
        raise InputError(f"unknown method '{name}'. {known} Your own is written FILE.py:Class.")
    if used and not _is_method(kind):
        raise InputError(
            f"{name} is not a method. Derive it from hashbench.hashing.Method (or from "
            "hashbench.baselines.FilledMethod) and define fit(self, train, bits, seed)."
        )
    assert isinstance(kind, type)
    return Registered(name, kind, digest([code, own_code(trial.__name__)]), used)
