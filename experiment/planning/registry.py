"""The methods that a config can name, and the source code that each one's numbers depend on."""

import inspect
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from hashbench import baselines, core, data, evaluation, experiment, hashing
from hashbench.core.errors import InputError, suggest
from hashbench.core.files import digest, source_digest
from hashbench.experiment.planning import plugins
from hashbench.experiment.protocol.external import External
from hashbench.hashing import Method

METHODS: dict[str, type[Method]] = {
    "pm2h": hashing.PM2H,
    "sm2h": hashing.SM2H,
    "kpm2h": hashing.KPM2H,
    "cmfh": baselines.CMFH,
    "cca-itq": baselines.CCAITQ,
    "cvh": baselines.CVH,
    "cmssh": baselines.CMSSH,
    "external": External,
}


@dataclass(frozen=True)
class Registered:
    reference: str
    """What finds the method again in another process."""
    kind: type[Method]
    code: str
    """A digest of its source and of hashbench's numerical code."""

    @property
    def title(self) -> str:
        return vars(self.kind).get("title") or self.kind.__name__

    @property
    def family(self) -> str:
        """Runs of one family on one split share work."""
        shares_filling = self.reference in METHODS and issubclass(self.kind, baselines.FilledMethod)
        return "filled" if shares_filling else self.code if self.reference not in METHODS else self.reference


@cache
def installed() -> dict[str, EntryPoint]:
    found = {entry.name.lower(): entry for entry in entry_points(group="hashbench.methods")}
    return {name: entry for name, entry in found.items() if name not in METHODS}


@cache
def method_named(name: str) -> Registered:
    file, _, attribute = name.rpartition(":")
    if file:
        kind, sources = plugins.from_file(Path(file), attribute)
    elif (name := name.lower()) in METHODS:
        return Registered(name, METHODS[name], _own_code())
    elif name in installed():
        kind, sources = plugins.from_entry_point(installed()[name])
    else:
        known = suggest(name, [*METHODS, *installed()])
        raise InputError(f"unknown method '{name}'. {known} Your own is written FILE.py:Class.")
    if not (isinstance(kind, type) and issubclass(kind, Method)) or inspect.isabstract(kind):
        raise InputError(
            f"{name} is not a method. Derive it from hashbench.hashing.Method (or from "
            "hashbench.baselines.FilledMethod) and define fit(self, train, bits, seed)."
        )
    return Registered(name, kind, digest([_own_code(), source_digest(sources), kind.__name__]))


@cache
def _own_code() -> str:
    packages = core, data, evaluation, hashing, baselines, experiment
    return source_digest(file for package in packages for file in Path(package.__path__[0]).rglob("*.py"))
