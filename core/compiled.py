"""Compiling slow loops with numba. A function that is compiled in this way is called a kernel.

numba takes long to import, so it is imported only when a kernel is first called.
"""

import functools
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hashbench.core import clock
from hashbench.core.digests import digest
from hashbench.core.files import cache_folder
from hashbench.core.sourcecode import source_digest

_BUILDING = threading.Lock()


@dataclass(frozen=True)
class _Helper:
    """A placeholder for a function that kernels call. Compiling a kernel of its module replaces it."""

    compile_with: Callable[[Any], Any]
    """This takes the module `numba`, and returns the compiled function."""


def inline(function: Callable[..., Any]) -> Any:
    """Mark a function that the kernels of its module can call."""
    return _Helper(lambda numba: numba.njit(inline="always")(function))


def intrinsic(function: Callable[..., Any]) -> Any:
    """Mark a function that gives the kernels of its module one instruction of the CPU."""
    return _Helper(lambda numba: numba.extending.intrinsic(function))


def kernel(signature: str, **options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Compile a function on its first call, for one signature, and keep the result on disk.

    Each kernel has one signature, and each type of CPU has its own folder. Processes that fill numba's cache
    at the same moment therefore write the same entry. Otherwise they could mix up each other's entries.
    """

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.cache
        def build() -> Callable[..., None]:
            with clock.paused():
                return _compile(function, signature, options)

        @functools.wraps(function)
        def call(*arguments: Any) -> None:
            with _BUILDING:
                compiled = build()
            compiled(*arguments)

        return call

    return decorate


def _compile(function: Callable[..., None], signature: str, options: dict[str, Any]) -> Callable[..., None]:
    import numba.extending

    namespace = function.__globals__
    for name, value in list(namespace.items()):
        if isinstance(value, _Helper):
            namespace[name] = value.compile_with(numba)
    compiler = functools.partial(numba.njit, f"void({signature})", nogil=True, error_model="numpy", **options)
    previous_folder = numba.config.CACHE_DIR
    try:
        with suppress(OSError, RuntimeError):  # If the folder cannot be written, no cache is used.
            numba.config.CACHE_DIR = _cache_folder_of(function.__module__)
            os.makedirs(numba.config.CACHE_DIR, exist_ok=True)
            try:
                return compiler(cache=True)(function)
            except Exception:  # Unpickling a damaged cache file can raise any kind of error.
                shutil.rmtree(numba.config.CACHE_DIR, ignore_errors=True)
                return compiler(cache=True)(function)
        return compiler()(function)
    finally:
        numba.config.CACHE_DIR = previous_folder


def _cache_folder_of(module: str) -> str:
    """Return the folder in which numba keeps the kernels of a module.

    numba does not notice an edit to a constant in another file. So the folder's name is a digest of the
    module's source and of all the source that the module imports.
    """
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    cpu = f"{get_host_cpu_name()}-{digest(get_host_cpu_features().flatten())[:8]}"
    root = os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "compiled"
    return os.path.join(root, cpu, source_digest(module)[:12])
