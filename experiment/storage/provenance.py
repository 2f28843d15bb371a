"""The software and hardware that can change a run's last digits."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_info


@cache
def environment() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name  # Slow to import.

    libraries = [library for library in threadpool_info() if library["user_api"] == "blas"]
    kernels = {
        f"{item['internal_api']} {item['version']} {item.get('architecture', '')}".strip()
        for item in libraries
    }
    versions = {name: version(name) for name in ("hashbench", "numpy", "scipy", "numba")}
    return {
        "versions": versions | {"python": platform.python_version()},
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "blas": ", ".join(sorted(kernels)) or "unknown",
    }
