"""The methods that a config can name, and the source code that each one's numbers depend on."""

import inspect
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from hashbench import baselines, hashing
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, suggest
from hashbench.core.sourcecode import own_code
from hashbench.experiment.planning import plugins
from hashbench.experiment.protocol import trial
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
    "lssh": baselines.LSSH,
    "stmh": baselines.STMH,
    "fsh": baselines.FSH,
    "jimfh": baselines.JIMFH,
    "scm": baselines.SCM,
    "dlfh": baselines.DLFH,
    "batch": baselines.BATCH,
    "gsph": baselines.GSPH,
    "amsh": baselines.AMSH,
    "ucch": baselines.UCCH,
    "djsrh": baselines.DJSRH,
    "dcmh": baselines.DCMH,
    "external": External,
}
_LINEAR_ON_FILLED = {"cmfh", "cca-itq", "cvh", "cmssh", "jimfh", "scm", "dlfh", "stmh"}
"""These share the filling-in and the Gram matrices, and keep little else in memory."""


@dataclass(frozen=True)
class Registered:
    reference: str
    """What finds the method again in another process."""
    kind: type[Method]
    code: str
    """A digest of the modules that it uses, and of those that split, preprocess and encode."""

    @property
    def title(self) -> str:
        return vars(self.kind).get("title") or self.kind.__name__

    @property
    def family(self) -> str:
        """Runs of one family on one split share work."""
        if self.reference not in METHODS:
            return self.code  # A plug-in could alter what it is given, so it shares with no other method.
        return "filled" if self.reference in _LINEAR_ON_FILLED else self.reference


@cache
def installed() -> dict[str, EntryPoint]:
    found = {entry.name.lower(): entry for entry in entry_points(group="hashbench.methods")}
    return {name: entry for name, entry in found.items() if name not in METHODS}


@cache
def method_named(name: str) -> Registered:
    file, _, attribute = name.rpartition(":")
    if file:
        kind, code = plugins.from_file(Path(file), attribute)
    elif (name := name.lower()) in METHODS:
        kind, code = METHODS[name], digest([name, own_code(METHODS[name].__module__)])
    elif name in installed():
        kind, code = plugins.from_entry_point(installed()[name])
    else:
        known = suggest(name, [*METHODS, *installed()])
        raise InputError(f"unknown method '{name}'. {known} Your own is written FILE.py:Class.")
    if not (isinstance(kind, type) and issubclass(kind, Method)) or inspect.isabstract(kind):
        raise InputError(
            f"{name} is not a method. Derive it from hashbench.hashing.Method (or from "
            "hashbench.baselines.FilledMethod) and define fit(self, train, bits, seed)."
        )
    return Registered(name, kind, digest([code, own_code(trial.__name__)]))
