"""The software and hardware that can change a run's last digits."""

import platform
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution, packages_distributions, version
from pathlib import Path
from types import ModuleType
from typing import Any

from threadpoolctl import threadpool_info

from hashbench.experiment.storage.records import Provenance

_ALWAYS_RECORDED = ("hashbench", "numpy", "scipy", "numba")


@cache
def environment() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name  # It is slow to import.

    libraries = [library for library in threadpool_info() if library["user_api"] == "blas"]
    kernels = {
        f"{library['internal_api']} {library['version']} {library.get('architecture', '')}".strip()
        for library in libraries
    }
    versions = {name: version(name) for name in _ALWAYS_RECORDED}
    return {
        "versions": versions | {"python": platform.python_version()},
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "blas": ", ".join(sorted(kernels)) or "unknown",
    }


def with_libraries(provenance: Provenance, modules: Iterable[ModuleType]) -> Provenance:
    """Add the versions of the installed libraries among the top-level modules that a plug-in imported."""
    versions = dict(provenance.versions)
    for module in modules:
        if module.__name__ not in _ALWAYS_RECORDED:
            versions |= _installed_versions(module)
    return provenance.model_copy(update={"versions": versions})


@cache
def _installed_versions(module: ModuleType) -> dict[str, str]:
    """Return the version of each distribution that installed a module. A user's own module has none."""
    places = vars(module).get("__path__") or [vars(module).get("__file__")]
    folders = {Path(place).parent.resolve() for place in places if place}
    versions = {}
    for name in _distribution_names().get(module.__name__, []):
        installed = distribution(name)
        if Path(str(installed.locate_file(""))).resolve() in folders:
            versions[name] = installed.version
    return versions


@cache
def _distribution_names() -> dict[str, list[str]]:
    """Return the distributions' names by top-level module. A broken installation can lack its name."""
    return {module: list(filter(None, names)) for module, names in packages_distributions().items()}


def count_mixed(runs: Iterable[tuple[int, Provenance]]) -> int:
    """Return the largest number of CPU types, of devices or of one library's versions that the runs mix.

    Each run comes with the number of its method's row. A library is compared only between the runs that used
    it, so methods that use different libraries mix nothing.
    """
    seen: defaultdict[tuple[object, ...], set[object]] = defaultdict(set)
    for row, provenance in runs:
        seen["machine",].add((provenance.cpu, provenance.blas))
        for library, number in provenance.versions.items():
            seen["version", library].add(number)
            seen["release", library].add(number.partition("+")[0])
        if provenance.trained_with:
            seen["row", row].add(provenance.trained_with)
        # The built-in networks say "torch 2.4.0+cu121 on cpu", where the distribution may be just 2.4.0.
        if stated := re.fullmatch(r"(\S+) ([^\s+]+)\S* on .+", provenance.trained_with):
            library, release = stated.groups()
            seen["device", library].add(provenance.trained_with)
            seen["release", library].add(release)
    return max(map(len, seen.values()), default=0)
