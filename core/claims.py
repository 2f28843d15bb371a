"""Letting one process build a file while the others that need it wait.

This is no lock, and nothing depends on it for being right. A claim whose owner has died, or has shown no
sign of life for a while, is ignored. At worst, the work is done twice.
"""

import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_HEARTBEAT = 2.0
_SILENCE = 90.0
"""Seconds. NFS can take 60 to show that a file was touched."""


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Wait until no other live process is building this file, and keep others waiting during the block."""
    claim, done = path.with_name(f".{path.name}.claim"), threading.Event()
    while not _take(claim):
        _outwait(claim)

    def show_life() -> None:
        while not done.wait(_HEARTBEAT):
            with suppress(OSError):
                os.utime(claim)

    threading.Thread(target=show_life, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(OSError):
            claim.unlink()


def _take(claim: Path) -> bool:
    """Also true where no claim can be written. Writing the file itself then says what is wrong."""
    with suppress(OSError):
        claim.parent.mkdir(parents=True, exist_ok=True)
        try:
            with claim.open("x") as file:
                file.write(f"{platform.node()} {os.getpid()}")
        except FileExistsError:
            return not os.access(claim.parent, os.W_OK)
    return True


def _outwait(claim: Path) -> None:
    touched, since = 0, time.monotonic()
    with suppress(FileNotFoundError):
        while time.monotonic() - since < _SILENCE and _may_be_alive(claim.read_text()):
            if (now := claim.stat().st_mtime_ns) != touched:
                touched, since = now, time.monotonic()
            time.sleep(0.1)
        claim.unlink()


def _may_be_alive(owner: str) -> bool:
    host, _, number = owner.rpartition(" ")
    if host != platform.node() or not number.isdecimal():
        return True
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(int(number)).status() != psutil.STATUS_ZOMBIE)
    return False
