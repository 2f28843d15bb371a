"""Letting a command show that it is using a folder, so that nothing is cleaned away under it.

The sign is a hidden file, which its owner touches every few seconds. A killed command leaves its sign behind,
so a sign holds only a digest of the host's name.
"""

import json
import os
import platform
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from hashbench.core.digests import digest

_PREFIX = ".in-use-"
_HEARTBEAT_SECONDS = 10.0
_MAX_SILENT_SECONDS = 120.0
"""NFS can take 60 seconds to show that a file was touched."""


@contextmanager
def using(folder: Path, purpose: str = "run") -> Iterator[None]:
    """Show that this process is using the folder during the block. An absent folder has nothing to lose."""
    sign = folder / f"{_PREFIX}{purpose}-{uuid.uuid4().hex}"
    with suppress(OSError):
        sign.write_text(json.dumps([_host(), os.getpid()]))
    done = threading.Event()
    threading.Thread(target=_show_life, args=(sign, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(OSError):
            sign.unlink()


def is_in_use(folder: Path, purpose: str = "run") -> bool:
    return any(map(_is_alive, folder.glob(f"{_PREFIX}{purpose}-*")))


def dead_signs(folder: Path) -> list[Path]:
    return [sign for sign in folder.glob(f"{_PREFIX}*-{'[0-9a-f]' * 32}") if not _is_alive(sign)]


def _host() -> str:
    return digest(platform.node())[:12]


def _show_life(sign: Path, done: threading.Event) -> None:
    while not done.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):
            os.utime(sign)


def _is_alive(sign: Path) -> bool:
    """A process of this host is alive even if it is suspended. Any other must have shown life lately."""
    try:
        touched = sign.stat().st_mtime
    except OSError:
        return False
    with suppress(OSError, ValueError, TypeError, psutil.AccessDenied):
        host, process_id = json.loads(sign.read_text())
        if host == _host():
            try:
                process = psutil.Process(process_id)
                has_taken_over_the_id = process.create_time() > touched + _MAX_SILENT_SECONDS
                return process.status() != psutil.STATUS_ZOMBIE and not has_taken_over_the_id
            except psutil.NoSuchProcess:
                return False
    return time.time() - touched < _MAX_SILENT_SECONDS
