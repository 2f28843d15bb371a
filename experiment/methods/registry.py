"""The methods that a config can name, and the source that each one's numbers depend on.

A method's reference finds it again in any process. It is a built-in or installed method's name in lower case,
or FILE.py:Class. Importing this module also registers every step that a saved model can hold.
"""

import inspect
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import hashbench.hashing.stored_steps  # noqa: F401
from hashbench import baselines, hashing
from hashbench.baselines.unhashed import Unhashed
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, suggest
from hashbench.core.sourcecode import module_digest, source_digest
from hashbench.experiment.methods import plugins
from hashbench.experiment.methods.used_files import UsedFiles
from hashbench.experiment.protocol import trial
from hashbench.experiment.protocol.external import External
from hashbench.hashing.method import Described, Method

_CODES_MODULE = "hashbench.experiment.storage.codes"
"""A fit may be scored from its kept codes, which this module reads back.

Its own text counts towards every fit. Its imports do not, since those reach every metric.
"""


def _is_method(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Method) and not inspect.isabstract(kind)


METHODS: dict[str, type[Method]] = {
    kind.title.lower(): kind
    for kind in [*vars(hashing).values(), *vars(baselines).values()]
    if _is_method(kind)
}
BUILT_IN: dict[str, type[Described]] = {**METHODS, "unhashed": Unhashed, "external": External}


@cache
def installed() -> dict[str, EntryPoint]:
    """Return the methods that other packages offer."""
    offered = {entry.name.lower(): entry for entry in entry_points(group="hashbench.methods")}
    return {name: entry for name, entry in offered.items() if name not in BUILT_IN}


def reference_of(name: str) -> str:
    """Return the reference of a method that a config names."""
    file, _, _ = name.rpartition(":")
    return name if file else name.lower()


def method_class(reference: str) -> type[Any]:
    """Return a subclass of `Method`, or `External`."""
    if reference in BUILT_IN:
        return BUILT_IN[reference]
    return _plugin(reference).kind


def used_files(reference: str) -> UsedFiles | None:
    """Return the record of the user's files that a plug-in has used. A built-in method has none."""
    if reference in BUILT_IN:
        return None
    return _plugin(reference).used


@cache
def method_digest(reference: str) -> str:
    """Return a digest of the method's source, and of the source that splits, preprocesses and hashes."""
    if reference in BUILT_IN:
        own = digest([reference, source_digest(BUILT_IN[reference].__module__)])
    else:
        own = _plugin(reference).source_digest
    return digest([own, source_digest(trial.__name__), module_digest(_CODES_MODULE)])


@cache
def _plugin(reference: str) -> plugins.Plugin:
    file, _, class_name = reference.rpartition(":")
    if file:
        plugin = plugins.from_file(Path(file), class_name)
    elif reference in installed():
        plugin = plugins.from_entry_point(installed()[reference])
    elif "," in reference:
        raise InputError(f"unknown method '{reference}'. Write a list in brackets: [{reference}].")
    else:
        known = suggest(reference, [*BUILT_IN, *installed()])
        raise InputError(
            f"unknown method '{reference}'. {known} To use a method of your own, write FILE.py:Class."
        )
    if not _is_method(plugin.kind):
        raise InputError(
            f"{reference} is not a method. Derive the class from hashbench.hashing.Method (or from "
            "hashbench.baselines.FilledMethod) and define fit(self, train, bits, seed). A TorchMethod also "
            "needs build_network(self, widths, classes, bits)."
        )
    return plugin
