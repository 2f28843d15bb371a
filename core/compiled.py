"""Compilation of hot loops with numba, which is slow to import and so waits until a loop is called."""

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
    """This stands for a function until a kernel of the same module is built."""

    compiled: Callable[[Any], Any]


def inline(function: Callable[..., Any]) -> Any:
    """Mark a function that the kernels of its module can call."""
    return _Helper(lambda numba: numba.njit(inline="always")(function))


def intrinsic(function: Callable[..., Any]) -> Any:
    """Mark a function that gives the kernels of its module one instruction of the CPU."""
    return _Helper(lambda numba: numba.extending.intrinsic(function))


def kernel(signature: str, **options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Compile a function on its first call, for one signature, and keep the result on disk.

    With one signature and one CPU type to a folder, processes that fill numba's cache at the same moment
    all write the same entry. With several, they can mix up each other's entries.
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

    names = function.__globals__
    names |= {name: value.compiled(numba) for name, value in names.items() if isinstance(value, _Helper)}
    compiler = functools.partial(numba.njit, f"void({signature})", nogil=True, error_model="numpy", **options)
    previous_folder = numba.config.CACHE_DIR
    try:
        with suppress(OSError, RuntimeError):  # Where nothing can be written, nothing is kept.
            numba.config.CACHE_DIR = _folder(function.__module__)
            os.makedirs(numba.config.CACHE_DIR, exist_ok=True)
            try:
                return compiler(cache=True)(function)
            except Exception:  # Damaged files raise whatever unpickling them meets.
                shutil.rmtree(numba.config.CACHE_DIR, ignore_errors=True)
                return compiler(cache=True)(function)
        return compiler()(function)
    finally:
        numba.config.CACHE_DIR = previous_folder


def _folder(module: str) -> str:
    """numba misses an edit to a constant in another file, so the folder's name covers imported files too."""
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    cpu = f"{get_host_cpu_name()}-{digest(get_host_cpu_features().flatten())[:8]}"
    root = os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "compiled"
    return os.path.join(root, cpu, source_digest(module)[:12])
