"""The clock that times methods. It stands still while modules are imported and while loops are compiled.

A process does both once for all its runs, so counting them would charge whichever method comes first.
"""

import importlib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Clock:
    """Pauses may nest or overlap, as when compiling imports numba. Each moment is left out once."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._open_pauses = 0
        self._paused_at = 0.0
        self._seconds_paused = 0.0

    def read(self) -> float:
        with self._lock:
            moment = self._paused_at if self._open_pauses else time.perf_counter()
            return moment - self._seconds_paused

    def pause(self) -> None:
        with self._lock:
            if not self._open_pauses:
                self._paused_at = time.perf_counter()
            self._open_pauses += 1

    def resume(self) -> None:
        with self._lock:
            self._open_pauses -= 1
            if not self._open_pauses:
                self._seconds_paused += time.perf_counter() - self._paused_at


_CLOCK = _Clock()


def now() -> float:
    """Return the clock's reading in seconds. Only the difference between two readings has a meaning."""
    _pause_for_imports()
    return _CLOCK.read()


def since(start: float) -> float:
    """Return the seconds that have counted since the reading `start`, rounded as they are stored."""
    return round(now() - start, 4)


@contextmanager
def paused() -> Iterator[None]:
    """Leave the time that the block takes out of every measurement."""
    _CLOCK.pause()
    try:
        yield
    finally:
        _CLOCK.resume()


@cache
def _pause_for_imports() -> None:
    """Wrap the function through which Python loads every module that it does not have yet.

    The function is private, but no public hook sees all of `import`, `import_module` and imports made from C.
    """
    machinery = vars(importlib)["_bootstrap"]
    load = machinery._find_and_load

    def load_uncounted(*arguments: Any, **options: Any) -> Any:
        with paused():
            return load(*arguments, **options)

    machinery._find_and_load = load_uncounted
